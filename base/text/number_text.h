// Numbers in decimal. These are faster than std::to_chars, which branches on the length
// and finds the digits of a double by an older method. Each returns the end of what it wrote.
#pragma once

#include <bit>
#include <cstdint>

#include "base/bytes.h"

namespace pinstripe {

// The room that each needs, which is more than it fills.
inline constexpr size_t kNumberTextBytes = 48;

// The digits of a number below 10^8, as the values of bytes, the first in the lowest. Each step
// halves all the groups of digits at once.
inline uint64_t EightDigits(uint32_t number) {
  uint64_t groups = number / 10000 | uint64_t{number % 10000} << 32;
  uint64_t first = groups * 10486 >> 20 & 0x0000007f0000007f;
  groups = first | (groups - 100 * first) << 16;
  first = groups * 103 >> 10 & 0x000f000f000f000f;
  return first | (groups - 10 * first) << 8;
}

inline char* WriteUnsigned(uint64_t number, char* to) {
  constexpr uint64_t kGroup = 100'000'000;
  constexpr uint64_t kZeros = 0x3030303030303030;
  const auto leading = [&](uint64_t group) {
    const uint64_t digits = EightDigits(static_cast<uint32_t>(group));
    const int unused_bits = std::countr_zero(digits | uint64_t{1} << 56) & 56;
    Store((digits | kZeros) >> unused_bits, to);
    to += 8 - unused_bits / 8;
  };
  const auto whole = [&](uint64_t group) {
    Store(EightDigits(static_cast<uint32_t>(group)) | kZeros, to);
    to += 8;
  };
  if (number < kGroup) {
    leading(number);
    return to;
  }
  if (number < kGroup * kGroup) {
    leading(number / kGroup);
  } else {
    leading(number / kGroup / kGroup);
    whole(number / kGroup % kGroup);
  }
  whole(number % kGroup);
  return to;
}

inline char* WriteSigned(int64_t number, char* to) {
  *to = '-';
  const auto bits = static_cast<uint64_t>(number);
  return WriteUnsigned(number < 0 ? -bits : bits, to + (number < 0));
}

// The fewest digits that read back as `value`, without an exponent. Its magnitude is 0, or from
// 0.0001 up to where not every integer is one of its type.
char* WriteFixed(double value, char* to);
char* WriteFixed(float value, char* to);

}  // namespace pinstripe
