#pragma once

#include <cstdint>
#include <string_view>

namespace pinstripe {

// The checksum of every part of a file: the low half of XXH3-64.
uint32_t Checksum(std::string_view bytes);

}  // namespace pinstripe
