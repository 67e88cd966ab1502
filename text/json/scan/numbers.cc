#include "text/json/scan/numbers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <charconv>
#include <cmath>

#include "base/status.h"

namespace pinstripe::json {
namespace {

constexpr int kMaxExactDigits = 20;

// A magnitude, with no zero at the end of its digits.
struct Decimal {
  bool operator==(const Decimal&) const = default;

  __int128 digits = 0;
  int64_t exponent = 0;
};

// None if it has more than kMaxExactDigits between its first and last that are not zero.
std::optional<Decimal> ExactValue(std::string_view text) {
  Decimal value;
  int64_t count = 0;
  int64_t zeros = 0;
  bool in_fraction = false;
  for (const char& c : text) {
    if (c == 'e' || c == 'E') {
      int64_t exponent = 0;
      TakeExponent(&c + 1, exponent);
      value.exponent += exponent;
      break;
    }
    in_fraction |= c == '.';
    if (!absl::ascii_isdigit(c)) continue;
    value.exponent -= in_fraction ? 1 : 0;
    if (c == '0') {
      zeros += count > 0 ? 1 : 0;
      continue;
    }
    if ((count += zeros + 1) > kMaxExactDigits) return std::nullopt;
    for (; zeros > 0; --zeros) value.digits *= 10;
    value.digits = value.digits * 10 + (c - '0');
  }
  value.exponent = count == 0 ? 0 : value.exponent + zeros;
  return value;
}

// `precision` is nothing, for the shortest form, or the digits after the first.
template <typename... Precision>
bool PrintsAs(const Number& number, double value, Precision... precision) {
  char text[48] = {};
  std::to_chars(text, text + 32, value, std::chars_format::scientific, precision...);
  Number printed;
  if (!ParseNumber(text, printed)) return false;
  if (number.digit_count <= kWordDigits && printed.exponent == number.exponent)
    return printed.digits == number.digits;
  return ExactValue(printed.text) == ExactValue(number.text);
}

}  // namespace

const char* TakeExponent(const char* at, int64_t& exponent) {
  // Far past any double, and past what the digits of a record could make up for.
  constexpr int64_t kHuge = int64_t{1} << 40;
  const bool negative = *at == '-';
  if (*at == '-' || *at == '+') ++at;
  if (!absl::ascii_isdigit(*at)) return nullptr;
  for (exponent = 0; absl::ascii_isdigit(*at); ++at)
    exponent = std::min(exponent * 10 + (*at - '0'), kHuge);
  if (negative) exponent = -exponent;
  return at;
}

double NearestDouble(std::string_view text) {
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc())
    return value;
  // Abseil says on which side of the range it lies.
  return absl::SimpleAtod(Absl(text), &value) ? value : NAN;
}

std::optional<__int128> WholeValue(std::string_view text) {
  constexpr __int128 kLimit = __int128{10'000'000'000} * 10'000'000'000;
  std::optional<Decimal> value = ExactValue(text);
  if (!value || value->exponent < 0) return std::nullopt;
  for (; value->exponent > 0; --value->exponent) {
    if ((value->digits *= 10) >= kLimit) return std::nullopt;
  }
  return text.starts_with('-') ? -value->digits : value->digits;
}

std::string_view SpellingOf(const Number& number, double nearest) {
  if (number.integer) return number.digit_count <= kSafeDigits ? "%d" : number.text;
  if (number.is_short_decimal() || PrintsAs(number, nearest)) return {};
  if (PrintsAs(number, nearest, 16)) return "%17";
  return PrintsAs(number, nearest, 15) ? "%16" : number.text;
}

}  // namespace pinstripe::json
