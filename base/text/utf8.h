#pragma once

#include <algorithm>
#include <bit>
#include <string_view>

#include "base/hash.h"

namespace pinstripe {

// As libprotobuf judges it: no surrogates, no overlong forms, and nothing above U+10FFFF.
bool IsUtf8(std::string_view text);

inline constexpr uint64_t kHighBits = 0x8080808080808080;

inline bool IsAsciiPadded(PaddedView text) {
  const Prefix prefix(text);
  uint64_t bits = prefix.low | prefix.high;
  for (size_t done = 16; done < text.size(); done += 16) {
    const char* next = text.data() + std::min(done, text.size() - 16);
    bits |= Load<uint64_t>(next) | Load<uint64_t>(next + 8);
  }
  return (bits & kHighBits) == 0;
}

inline size_t AsciiPrefixSize(PaddedView text) {
  for (size_t done = 0; done < text.size(); done += 8) {
    if (const uint64_t high = Load<uint64_t>(text.data() + done) & kHighBits; high != 0)
      return std::min(done + std::countr_zero(high) / 8, text.size());
  }
  return text.size();
}

inline bool IsUtf8Padded(PaddedView text) { return IsAsciiPadded(text) || IsUtf8(text); }

}  // namespace pinstripe
