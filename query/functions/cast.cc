#include "query/functions/cast.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <charconv>
#include <cmath>

#include "base/text/number_text.h"
#include "query/functions/text_results.h"
#include "query/values/kernels.h"
#include "query/values/text.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

// Returns `text`, or a copy in `scratch` without the underscores that stand between digits.
std::string_view WithoutSeparators(std::string_view text, std::string& scratch,
                                   bool (*is_digit)(unsigned char) = absl::ascii_isdigit) {
  if (text.find('_') == std::string_view::npos) return text;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool separates = text[i] == '_' && i > 0 && i + 1 < text.size() &&
                           is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (!separates) scratch += text[i];
  }
  return scratch;
}

template <typename Real>
bool ParseReal(std::string_view text, Real& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end()) return true;
  // Only at these does the slower way go further.
  if (end != text.end() && !absl::ascii_isspace(*end) && *end != '_' && *end != '+') return false;
  if (text.find_first_of("xX") != std::string_view::npos) return false;
  std::string scratch;
  if constexpr (std::is_same_v<Real, float>) {
    return absl::SimpleAtof(Absl(WithoutSeparators(text, scratch)), &value);
  } else {
    return absl::SimpleAtod(Absl(WithoutSeparators(text, scratch)), &value);
  }
}

// Rounds the digits themselves, half away from zero, since a double would lose some of them.
std::optional<Int128> ParseRounded(std::string_view text) {
  double real = 0;
  if (!ParseReal(text, real) || !(std::abs(real) < 1.7e38)) return std::nullopt;
  if (std::abs(real) < 0.25) return 0;
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  int64_t whole_digits = 0;
  if (mark < text.size() && !absl::SimpleAtoi(Absl(text.substr(mark + 1)), &whole_digits))
    return std::nullopt;
  std::string digits;
  for (size_t i = 0, point = text.find('.'); i < mark; ++i) {
    if (!absl::ascii_isdigit(text[i])) continue;
    digits += text[i];
    whole_digits += i < point;
  }
  digits.resize(whole_digits + 1, '0');
  const bool rounds_up = digits.back() >= '5';
  digits.pop_back();
  const Int128 magnitude = *ParseInteger("0" + digits) + rounds_up;
  return real < 0 ? -magnitude : magnitude;
}

std::optional<Int128> IntegerNear(double value) {
  if (!(std::abs(value) < 1.7e38)) return std::nullopt;
  return static_cast<Int128>(value);
}

// Digits after 0x or 0b, which take no sign.
std::optional<Int128> ParseInBase(std::string_view digits, int base) {
  std::string scratch;
  digits = WithoutSeparators(digits, scratch, absl::ascii_isxdigit);
  Int128 value = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || stop != digits.end() || digits[0] == '-') return std::nullopt;
  return value;
}

std::optional<Int128> ParseAs(Kind kind, std::string_view text) {
  if (kind == Kind::kInteger) {
    int64_t word = 0;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), word);
    if (error == std::errc() && stop == text.end()) return word;
    // No number goes on with any other letter.
    const char next = stop != text.end() ? absl::ascii_tolower(*stop) : '\0';
    if (absl::ascii_isalpha(next) && next != 'e' && next != 'x' && next != 'b') return std::nullopt;
    text = Std(absl::StripAsciiWhitespace(Absl(text)));
    if (const size_t mark = text.find_first_of("xXbB"); mark != std::string_view::npos) {
      if (mark != 1 || text[0] != '0') return std::nullopt;
      return ParseInBase(text.substr(2), absl::ascii_tolower(text[1]) == 'x' ? 16 : 2);
    }
    if (const std::optional<Int128> exact = ParseInteger(text)) return exact;
    std::string scratch;
    return ParseRounded(WithoutSeparators(text, scratch));
  }
  if (kind == Kind::kBool) {
    bool value = false;
    return absl::SimpleAtob(Absl(text), &value) ? std::optional<Int128>(value) : std::nullopt;
  }
  if (kind != Kind::kDuration) return ParseTimestamp(text);
  std::optional<Interval> interval = ParseInterval(text);
  // A number by itself counts seconds.
  if (!interval && text.find_first_not_of("-0123456789. ") == std::string_view::npos)
    interval = ParseInterval(Concat(text, " seconds"));
  return interval && interval->months == 0 ? std::optional(interval->nanoseconds) : std::nullopt;
}

// Undoes the escapes that bytes are printed with.
void AppendUnescaped(std::string_view text, ValueStore& out) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\\x") && i + 3 < text.size() &&
        absl::ascii_isxdigit(text[i + 2]) && absl::ascii_isxdigit(text[i + 3])) {
      Append(out.text(), absl::HexStringToBytes(Absl(text.substr(i + 2, 2))));
      i += 3;
    } else {
      out.text().push_back(text[i]);
    }
  }
  out.EndText();
}

bool AppendAsReal(const Type& from, const Type& to, const RowArguments& row, ValueStore& out) {
  double value = 0;
  if (!from.is_text()) {
    value = from.is_real() ? row.real(0) : static_cast<double>(row.integer(0));
  } else if (float narrow = 0; to.kind == Kind::kFloat) {
    // By way of a double, the number would be rounded twice.
    if (!ParseReal(row.text(0), narrow)) return false;
    value = narrow;
  } else if (!ParseReal(row.text(0), value)) {
    return false;
  }
  const double rounded = to.kind == Kind::kFloat ? static_cast<float>(value) : value;
  if (std::isinf(rounded) && !std::isinf(value)) return false;
  out.AppendReal(rounded);
  return true;
}

bool AppendAsInteger(const Type& from, const CastTarget& to, const RowArguments& row,
                     ValueStore& out) {
  std::optional<Int128> value;
  if (from.is_text()) {
    value = ParseAs(to.type.kind, row.text(0));
  } else if (to.type.kind == Kind::kBool) {
    value = row.args[0].ordinal(row.row, from.storage()) != 0;
  } else {
    value = from.is_real() ? IntegerNear(std::nearbyint(row.real(0))) : row.integer(0);
  }
  if (!value || *value < to.min || *value > to.max) return false;
  out.AppendInteger(to.type.kind == Kind::kDate ? FloorTo(*value, kDay) : *value);
  return true;
}

bool IsNumeric(const Type& type) { return type.is_number() || type.kind == Kind::kBool; }

bool Converts(const Type& from, const Type& to) {
  if (from.kind == Kind::kMessage || to.kind == Kind::kMessage || to.kind == Kind::kEnum)
    return false;
  return from.kind == Kind::kString || to.kind == Kind::kString ||
         ((IsNumeric(from) || from.kind == Kind::kEnum) && IsNumeric(to)) ||
         (from.is_instant() && to.is_instant());
}

// Whether every value is held the same way in both types.
bool KeepsValues(const Type& from, const CastTarget& to) {
  if (from.kind == Kind::kFloat) return to.type.is_real();
  if (from.kind == Kind::kDate) return to.type.is_instant();
  return from.storage() == Storage::kInteger && to.type.kind == Kind::kInteger &&
         from.min() >= to.min && from.max() <= to.max;
}

// Adding this to a double leaves the nearest integer, or else the even one, in the lowest bits.
// That converts either way in vectors, which have no instruction for it before AVX-512.
constexpr double kShift = 0x1.8p52;
constexpr int64_t kMaxShifted = int64_t{1} << 50;

Vector IntegersAsDoubles(const Call& call) {
  const Vector values = Flatten(call.args[0], call.arena);
  if (values.wides != nullptr) {
    return ComputeWords(call, [&](size_t i) { return static_cast<double>(values.wides[i]); });
  }
  if (values.low >= -kMaxShifted && values.high <= kMaxShifted) {
    return ComputeWords(call, [words = values.words](size_t i) {
      return std::bit_cast<double>(words[i] + std::bit_cast<uint64_t>(kShift)) - kShift;
    });
  }
  return ComputeWords(call,
                      [words = values.words](size_t i) { return static_cast<double>(words[i]); });
}

Vector WordsAsTexts(const Call& call) {
  constexpr uint64_t kMaxDigitsAndSign = 20;
  return WriteTexts(call, kMaxDigitsAndSign * call.size,
                    [words = Flatten(call.args[0], call.arena).words](size_t i, char* to) {
                      return WriteSigned(words[i], to);
                    });
}

Vector DoublesAsTexts(const Call& call) {
  constexpr uint64_t kMaxBytes = 24;
  return WriteTexts(call, kMaxBytes * call.size,
                    [bits = Flatten(call.args[0], call.arena).words](size_t i, char* to) {
                      return WriteReal(std::bit_cast<double>(bits[i]), to);
                    });
}

// Numbers as integers, if all are well within words and within `to`.
std::optional<Vector> WordsAsIntegers(const Call& call, bool are_reals, const CastTarget& to) {
  Vector out = Flatten(call.args[0], call.arena);
  if (are_reals) {
    out = ComputeWords(call, [bits = out.words](size_t i) {
      return static_cast<int64_t>(std::bit_cast<uint64_t>(std::bit_cast<double>(bits[i]) + kShift) -
                                  std::bit_cast<uint64_t>(kShift));
    });
  }
  const auto [low, high] = BoundsOf(out.words, call.size);
  if (low < to.min || high > to.max || (are_reals && (low < -kMaxShifted || high > kMaxShifted)))
    return std::nullopt;
  return Bounded(out, low, high);
}

}  // namespace

std::optional<Int128> ParseInteger(std::string_view text) {
  text = Std(absl::StripAsciiWhitespace(Absl(text)));
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  unsigned __int128 magnitude = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, magnitude, hex ? 16 : 10);
  if (parsed.ec != std::errc() || parsed.ptr != end || magnitude >= kMaxWide) return std::nullopt;
  return negative ? -static_cast<Int128>(magnitude) : static_cast<Int128>(magnitude);
}

CastTarget CastTarget::Named(std::string_view name) {
  static constexpr struct {
    std::string_view names;
    Type type;
    Int128 min = 0;
    Int128 max = 0;
  } kTypes[] = {
      {"boolean,bool", kBool},
      {"tinyint", kInteger, INT8_MIN, INT8_MAX},
      {"smallint", kInteger, INT16_MIN, INT16_MAX},
      {"integer,int,int32", kInteger, INT32_MIN, INT32_MAX},
      {"bigint,int64,long", kInteger},
      {"utinyint", kInteger, 0, UINT8_MAX},
      {"usmallint", kInteger, 0, UINT16_MAX},
      {"uinteger,uint32", kInteger, 0, UINT32_MAX},
      {"ubigint,uint64", {Kind::kInteger, Range::kUnsigned}},
      {"hugeint,int128", kHugeInteger},
      {"float,real", {Kind::kFloat}},
      {"double,float64", kDouble},
      {"varchar,text,string,char", kString},
      {"blob,bytes,bytea", kBytes},
      {"date", kDate},
      {"timestamp,timestamptz,timestamp_ns,datetime", kTimestamp},
      {"interval", kDuration},
  };
  for (const auto& [names, type, min, max] : kTypes) {
    if (IsAmong(name, names)) return max == 0 ? Of(type) : CastTarget{type, min, max};
  }
  Fail("there is no type ", name,
       "; use BOOLEAN, INTEGER, BIGINT, UBIGINT, HUGEINT, FLOAT, DOUBLE, VARCHAR, BLOB, DATE, "
       "TIMESTAMP or INTERVAL");
}

Function CastFunction(const Type& from, const CastTarget& to, bool or_null) {
  if (!Converts(from, to.type)) {
    Fail("cannot convert ", from.name(), " to ", to.type.name(),
         from.is_number() && to.type.is_instant()
             ? "; use TIMESTAMP_SECONDS, TIMESTAMP_MILLIS, TIMESTAMP_MICROS or TIMESTAMP_NANOS"
             : "");
  }
  if (KeepsValues(from, to))
    return Monotonic({to.type, [](const Call& call) { return call.args[0]; }});
  if (from.storage() == Storage::kInteger && to.type.kind == Kind::kDouble) {
    return Monotonic({kDouble, IntegersAsDoubles});
  }
  if (to.type.is_text()) {
    if (from.kind == Kind::kDouble) return {to.type, DoublesAsTexts};
    const Function spelled = RowWise(to.type, [from](const RowArguments& row, ValueStore& out) {
      if (from.kind == Kind::kString) return AppendUnescaped(row.text(0), out);
      AppendValue(from, row.args[0], row.row, out.text());
      out.EndText();
    });
    return from.kind == Kind::kInteger ? WithShortcut(spelled, WordsAsTexts) : spelled;
  }
  Function function = RowWise(to.type, [=](const RowArguments& row, ValueStore& out) {
    if (to.type.is_real() ? AppendAsReal(from, to.type, row, out)
                          : AppendAsInteger(from, to, row, out)) {
      return;
    }
    if (or_null) return out.AppendNull();
    const bool narrow = to.max != to.type.max();
    Fail("cannot convert ", Excerpt(FormatValue(from, row.args[0], row.row)), " to ",
         narrow ? Concat("an integer from ", FormatInteger(to.min), " to ", FormatInteger(to.max))
                : to.type.name(),
         from.is_text() ? "; TRY_CAST gives NULL for such text" : "");
  });
  if (from.is_number() && to.type.kind == Kind::kInteger) {
    function = WithShortcut(function, [to, are_reals = from.is_real()](const Call& call) {
      return WordsAsIntegers(call, are_reals, to);
    });
  }
  function.fallible = !or_null;
  function.monotonic = !or_null && !from.is_text() && to.type.kind != Kind::kBool;
  return function;
}

}  // namespace pinstripe::query
