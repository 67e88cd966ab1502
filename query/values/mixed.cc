#include "query/values/mixed.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "query/runtime/failure.h"
#include "query/values/text.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

using Unsigned128 = unsigned __int128;

// The least double that no Int128 holds.
constexpr double kPastWide = 0x1p127;

// The last byte of a number. The ordinal of a double does not tell the two zeros apart.
enum NumberForm : char { kIntegerForm, kRealForm, kNegativeZeroForm };

void AppendBigEndian(Unsigned128 value, int size_bytes, Buffer<char>& out) {
  char* to = out.Extend(size_bytes);
  for (int i = size_bytes; i-- > 0; value >>= 8) to[i] = static_cast<char>(value);
}

Unsigned128 ReadBigEndian(std::string_view bytes) {
  Unsigned128 value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// A number as the greatest double that is not above it, and the rest. These pairs compare exactly.
struct SplitNumber {
  explicit SplitNumber(const MixedValue& number) {
    double floor = number.real;
    if (number.kind == MixedKind::kInteger) {
      floor = FitsWord(number.integer) ? static_cast<double>(static_cast<int64_t>(number.integer))
                                       : static_cast<double>(number.integer);
      if (std::abs(floor) >= kMaxExactInteger) {
        if (floor >= kPastWide || static_cast<Int128>(floor) > number.integer)
          floor = std::nextafter(floor, -INFINITY);
        rest = number.integer - static_cast<Int128>(floor);
      }
    }
    ordinal = OrdinalOf(floor);
  }
  auto operator<=>(const SplitNumber&) const = default;

  int64_t ordinal = 0;
  Unsigned128 rest = 0;
};

void AppendNumber(const MixedValue& number, Buffer<char>& out) {
  const SplitNumber split(number);
  AppendFixed(out, __builtin_bswap64(split.ordinal ^ kMinWord));
  int rest_bytes = 0;
  while (split.rest >> (8 * rest_bytes) != 0) ++rest_bytes;
  out.push_back(static_cast<char>(rest_bytes));
  AppendBigEndian(split.rest, rest_bytes, out);
  out.push_back(number.kind == MixedKind::kInteger              ? kIntegerForm
                : number.real == 0 && std::signbit(number.real) ? kNegativeZeroForm
                                                                : kRealForm);
}

MixedValue DecodeNumber(std::string_view bytes) {
  uint64_t big_endian = 0;
  std::memcpy(&big_endian, bytes.data(), sizeof big_endian);
  const double floor =
      RealOfOrdinal(static_cast<int64_t>(__builtin_bswap64(big_endian)) ^ kMinWord);
  if (bytes.back() != kIntegerForm)
    return {.kind = MixedKind::kReal, .real = bytes.back() == kRealForm ? floor : -0.0};
  if (std::abs(floor) < kMaxExactInteger) return {MixedKind::kInteger, static_cast<int64_t>(floor)};
  const Unsigned128 rest = ReadBigEndian(bytes.substr(9, bytes[8]));
  return {MixedKind::kInteger, static_cast<Int128>(floor) + static_cast<Int128>(rest)};
}

MixedValue Decode(PaddedView bytes) {
  const auto kind = static_cast<MixedKind>(bytes[0]);
  bytes.remove_prefix(1);
  switch (kind) {
    case MixedKind::kBool:
      return {kind, bytes[0]};
    case MixedKind::kInteger:
      return DecodeNumber(bytes);
    case MixedKind::kTime:
      return {kind, static_cast<Int128>(ReadBigEndian(bytes)) ^ kMinWide};
    default:
      return {.kind = kind, .text = bytes};
  }
}

bool TakeAnyOf(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

bool SkipDigits(std::string_view& text) {
  const size_t count = std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
  text.remove_prefix(count);
  return count > 0;
}

}  // namespace

MixedValue MixedValue::At(const Type& type, const Vector& values, size_t i) {
  if (type.kind == Kind::kMixed) return Decode(values.text(i));
  if (type.is_text()) return {.kind = *MixedKindOf(type), .text = values.text(i)};
  if (!type.is_real()) return {*MixedKindOf(type), values.integer(i)};
  const double real = values.real(i);
  if (type == kMixedNumber && std::abs(real) <= kMaxExactInteger) {
    if (const auto whole = static_cast<int64_t>(real); static_cast<double>(whole) == real)
      return {MixedKind::kInteger, whole};
  }
  return {.kind = MixedKind::kReal, .real = real};
}

void AppendMixed(const MixedValue& value, ValueStore& out) {
  Buffer<char>& bytes = out.text();
  bytes.push_back(static_cast<char>(value.is_number() ? MixedKind::kInteger : value.kind));
  if (value.is_number()) {
    AppendNumber(value, bytes);
  } else if (value.has_text()) {
    bytes.Append(value.text);
  } else if (value.kind == MixedKind::kTime) {
    AppendBigEndian(value.integer ^ kMinWide, sizeof(Int128), bytes);
  } else {
    bytes.push_back(static_cast<char>(value.integer));
  }
  out.EndText();
}

void AppendInOwnType(const MixedValue& value, ValueStore& out) {
  if (value.has_text()) return out.AppendText(value.text);
  value.kind == MixedKind::kReal ? out.AppendReal(value.real) : out.AppendInteger(value.integer);
}

void AppendAsText(const MixedValue& value, Buffer<char>& out) {
  AppendValue(TypeOf(value.kind), OneValue(value).view(), 0, out);
}

MixedValue Canonical(MixedValue value) {
  if (value.kind != MixedKind::kReal || !(std::abs(value.real) < kPastWide) ||
      value.real != std::trunc(value.real))
    return value;
  return {MixedKind::kInteger, static_cast<Int128>(value.real)};
}

int CompareNumbers(const MixedValue& a, const MixedValue& b) {
  const std::strong_ordering order = SplitNumber(a) <=> SplitNumber(b);
  return (order > 0) - (order < 0);
}

std::optional<MixedValue> SpelledNumber(std::string_view text) {
  std::string_view rest = text;
  TakeAnyOf(rest, "+-");
  const bool has_whole_part = SkipDigits(rest);
  if (has_whole_part && rest.empty()) {
    MixedValue number{MixedKind::kInteger};
    if (std::from_chars(text.begin() + text.starts_with('+'), text.end(), number.integer).ec ==
        std::errc())
      return number;
  }
  const bool has_fraction = TakeAnyOf(rest, ".") && SkipDigits(rest);
  if (!has_whole_part && !has_fraction) return std::nullopt;
  if (TakeAnyOf(rest, "eE")) {
    TakeAnyOf(rest, "+-");
    if (!SkipDigits(rest)) return std::nullopt;
  }
  MixedValue number{MixedKind::kReal};
  if (!rest.empty() || !absl::SimpleAtod(Absl(text), &number.real) || std::isinf(number.real))
    return std::nullopt;
  return number;
}

bool BeginsWithDate(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00";
  return text.size() >= kShape.size() &&
         std::ranges::equal(kShape, text.substr(0, kShape.size()), [](char shape, char given) {
           return shape == '0' ? absl::ascii_isdigit(given) : given == shape;
         });
}

std::optional<Int128> SpelledTime(std::string_view text) {
  if (!BeginsWithDate(text)) return std::nullopt;
  // ISO 8601 allows a comma before the fraction, and the loggers of Python and Java write one.
  constexpr size_t kFractionAt = sizeof "2024-05-01 12:00:00" - 1;
  if (text.size() <= kFractionAt || text[kFractionAt] != ',') return ParseTimestamp(text);
  std::string with_point(text);
  with_point[kFractionAt] = '.';
  return ParseTimestamp(with_point);
}

Type PlainType(const Type& type) {
  if (type.kind != Kind::kMixed) return type;
  if (type.mixed_kinds == BitOf(MixedKind::kInteger)) return kHugeInteger;
  return (type.mixed_kinds & ~kNumberKinds) == 0 ? kDouble : kString;
}

Vector PlainValues(const Type& type, const Vector& values, Arena& arena) {
  if (type.kind != Kind::kMixed) return values;
  const Type plain = PlainType(type);
  ValueStore& out = arena.NewStore(plain.storage());
  for (uint32_t i = 0; i < values.size; ++i) {
    if (values.is_null(i)) {
      out.AppendNull();
      continue;
    }
    const MixedValue value = Decode(values.text(i));
    if (plain == kString) {
      AppendAsText(value, out.text());
      out.EndText();
    } else if (plain == TypeOf(value.kind)) {
      AppendInOwnType(value, out);
    } else if (SplitNumber(value).rest == 0) {
      out.AppendReal(static_cast<double>(value.integer));
    } else {
      FailOutOfRange("the integer ", FormatInteger(value.integer),
                     " is in a column with decimals, and no double equals it; CAST the column to "
                     "HUGEINT, DOUBLE or VARCHAR");
    }
  }
  return out.view();
}

}  // namespace pinstripe::query
