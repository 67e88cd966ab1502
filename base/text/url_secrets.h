#pragma once

#include <string>
#include <string_view>

namespace pinstripe {

// Puts a star for each byte of the passwords in the URLs within `text`, and of the queries of HTTP
// ones, which is where signatures go. The rest keeps its place.
std::string MaskUrlSecrets(std::string_view text);

}  // namespace pinstripe
