#pragma once

#include <absl/status/statusor.h>

#include <string_view>

namespace pinstripe {

// The size of the UTF-8 byte order mark at the start of a text, or 0. Text in UTF-16 or UTF-32,
// with or without a mark, is InvalidArgument. Four bytes are enough to tell.
absl::StatusOr<size_t> ByteOrderMarkSize(std::string_view start);

}  // namespace pinstripe
