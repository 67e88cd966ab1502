#include "arrow_io/decimals.h"

#include <charconv>

#include "query/functions/cast.h"
#include "query/runtime/failure.h"
#include "query/values/text.h"

namespace pinstripe::arrow_io {

using query::Concat;
using query::Int128;

std::string DecimalText(Int128 digits, size_t scale) {
  const std::string text = query::FormatInteger(digits);
  const std::string_view sign = digits < 0 ? "-" : "";
  const std::string padded = Concat(std::string(scale + 1, '0'), text.substr(sign.size()));
  const size_t point = padded.size() - scale;
  const size_t first = std::min(padded.find_first_not_of('0'), point - 1);
  return Concat(sign, padded.substr(first, point - first), scale > 0 ? "." : "",
                padded.substr(point));
}

std::optional<Int128> DigitsOfReal(double real, size_t scale) {
  // Scientific, since the fixed form of a large double shows more digits than tell it apart.
  char buffer[32];
  const std::string_view text(
      buffer, std::to_chars(buffer, std::end(buffer), real, std::chars_format::scientific).ptr);
  const size_t mark = text.find('e');
  if (mark == std::string_view::npos) return std::nullopt;
  std::string digits(text.substr(0, mark));
  const size_t fraction = std::erase(digits, '.') > 0 ? mark - text.find('.') - 1 : 0;
  const int zeros =
      std::stoi(std::string(text.substr(mark + 1))) + static_cast<int>(scale - fraction);
  if (zeros < 0) return std::nullopt;
  return query::ParseInteger(digits.append(zeros, '0'));
}

std::optional<double> RealOfDigits(Int128 digits, size_t scale) {
  const std::string text = DecimalText(digits, scale);
  double real = 0;
  std::from_chars(text.data(), text.data() + text.size(), real);
  return DigitsOfReal(real, scale) == digits ? std::optional(real) : std::nullopt;
}

}  // namespace pinstripe::arrow_io
