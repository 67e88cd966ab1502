// JSON's numbers. A raw pointer is a token, or the like: words are loaded past the end.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace pinstripe::json {

// Any decimal of this many digits comes back from a double, and fits an int64.
inline constexpr size_t kSafeDigits = 15;
// Any decimal of this many digits fits a uint64.
inline constexpr size_t kWordDigits = 19;

// It stands for digits * 10^exponent, unless it has more than kWordDigits.
struct Number {
  bool is_short_integer() const { return integer && digit_count < kWordDigits; }
  // Whether the shortest form of the nearest double is sure to have the same value.
  bool is_short_decimal() const { return digit_count <= kSafeDigits && std::abs(exponent) < 290; }
  int64_t short_integer() const { return static_cast<int64_t>(negative ? 0 - digits : digits); }

  std::string_view text;
  uint64_t digits = 0;
  int64_t exponent = 0;
  size_t digit_count = 0;  // Zeros at either end count too.
  bool negative = false;
  bool integer = true;  // It has neither a point nor an exponent.
};

// Appends a run of digits to `value`, eight at a time, and returns its end.
[[gnu::always_inline]] inline const char* TakeDigits(const char* at, uint64_t& value) {
  static constexpr uint32_t kPowers[] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000};
  const auto join = [](uint64_t digits) {
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return digits * (1 + (uint64_t{10'000} << 32)) >> 32;
  };
  for (;; at += 8) {
    const uint64_t word = Load<uint64_t>(at) ^ 0x3030303030303030;
    if (const uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080) {
      const unsigned count = std::countr_zero(others) / 8;
      value = value * kPowers[count] + join(word << 8 << (56 - 8 * count));
      return at + count;
    }
    value = value * 100'000'000 + join(word);
  }
}

// Returns the end of an exponent whose `e` lies just before `at`, or null.
const char* TakeExponent(const char* at, int64_t& exponent);

// Reads the number that starts at `at`, whatever follows it. Returns whether there is one.
[[gnu::always_inline]] inline bool ParseNumber(const char* at, Number& number) {
  number = {.negative = *at == '-'};
  const char* const first = at + (number.negative ? 1 : 0);
  const char* end = TakeDigits(first, number.digits);
  number.digit_count = end - first;
  if (end == first || (*first == '0' && number.digit_count > 1)) [[unlikely]]
    return false;
  if (*end == '.') {
    const char* const fraction = end + 1;
    end = TakeDigits(fraction, number.digits);
    if (end == fraction) return false;
    number.digit_count += end - fraction;
    number.exponent = fraction - end;
    number.integer = false;
  }
  if ((*end | 0x20) == 'e') [[unlikely]] {
    int64_t exponent = 0;
    if ((end = TakeExponent(end + 1, exponent)) == nullptr) return false;
    number.exponent += exponent;
    number.integer = false;
  }
  number.text = {at, end};
  return true;
}

// The double nearest to a number's text; infinite if it is too large.
double NearestDouble(std::string_view text);

inline double NearestDouble(const Number& number) {
  static constexpr auto kPowers = [] {
    std::array<double, 23> powers = {1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  if (number.digit_count > kSafeDigits || static_cast<uint64_t>(-number.exponent) >= kPowers.size())
    return NearestDouble(number.text);
  // Both operands are exact, so the quotient is rounded only once.
  const double value =
      static_cast<double>(static_cast<int64_t>(number.digits)) / kPowers[-number.exponent];
  return number.negative ? -value : value;
}

// The value of a number's text, however it is written, if that is whole and below 10^20.
std::optional<__int128> WholeValue(std::string_view text);

// How `number` is spelled, given its nearest double, as schema/inferred.h defines it. Empty if the
// double's shortest form has the same value.
std::string_view SpellingOf(const Number& number, double nearest);

}  // namespace pinstripe::json
