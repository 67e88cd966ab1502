#include "base/text/number_text.h"

#include <dragonbox/dragonbox.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace pinstripe {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, 19> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

template <typename Real>
char* WriteShortest(Real value, char* to) {
  *to = '-';
  to += std::signbit(value);
  const auto whole = static_cast<int64_t>(std::abs(value));
  char* const point = WriteUnsigned(whole, to);
  if (static_cast<Real>(whole) == std::abs(value)) return point;
  const auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
  // A 1 in front keeps the zeros that the fraction starts with, and is then overwritten.
  const int zeros = std::max(-decimal.exponent - int{kPowersOfTen.size() - 1}, 0);
  const uint64_t one = kPowersOfTen[-decimal.exponent - zeros];
  point[1] = '0';
  char* const end = WriteUnsigned(decimal.significand - whole * one + one, point + zeros);
  point[zeros] = '0';
  *point = '.';
  return end;
}

}  // namespace

char* WriteFixed(double value, char* to) { return WriteShortest(value, to); }
char* WriteFixed(float value, char* to) { return WriteShortest(value, to); }

}  // namespace pinstripe
