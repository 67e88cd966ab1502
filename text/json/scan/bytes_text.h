// Bytes as JSON's strings spell them. Each function returns the end of what it wrote to `out`, or
// null if the text is not of its kind.
#pragma once

#include <string_view>

namespace pinstripe::json {

// Takes either alphabet, with or without padding, as the protobuf JSON mapping does.
char* DecodeBase64(std::string_view text, char* out);

char* DecodeHex(std::string_view text, char* out);

}  // namespace pinstripe::json
