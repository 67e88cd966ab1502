// What the ending of an output's name promises of its bytes.
#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "pinstripe/output.h"

namespace pinstripe {

enum class Packing { kPlain, kGzip, kZstd };

// How `content` has to be compressed to go by that name. InvalidArgument if it cannot go by it.
absl::StatusOr<Packing> PackingFor(const std::string& path, Content content);

// For messages: "JSON", "a web page".
const char* Describe(Content content);

}  // namespace pinstripe
