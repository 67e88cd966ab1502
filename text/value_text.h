// Single values as text, spelled as libprotobuf's JSON printer spells them.
#pragma once

#include <charconv>
#include <string_view>

#include "base/buffer.h"
#include "base/text/number_text.h"

namespace pinstripe {

// Appends `text` as a quoted JSON string, with control characters escaped. If it is not UTF-8,
// returns false, and `out` ends in a part of it.
[[nodiscard]] bool AppendJsonString(std::string_view text, Buffer<char>& out);

// Standard alphabet, padded.
void AppendBase64(std::string_view bytes, Buffer<char>& out);
// Returns the end of the digits.
char* WriteBase64(std::string_view bytes, char* to);

// A JSON number that reads back exactly, or one of the strings "NaN", "Infinity" and "-Infinity".
void AppendJsonNumber(double value, Buffer<char>& out);
void AppendJsonNumber(float value, Buffer<char>& out);

template <typename Integer>
void AppendInteger(Integer value, Buffer<char>& out) {
  char* const to = out.Extend(kNumberTextBytes);
  if constexpr (sizeof value > sizeof(uint64_t)) {
    out.resize(std::to_chars(to, out.end(), value).ptr - out.data());
  } else if constexpr (std::is_signed_v<Integer>) {
    out.resize(WriteSigned(value, to) - out.data());
  } else {
    out.resize(WriteUnsigned(value, to) - out.data());
  }
}

}  // namespace pinstripe
