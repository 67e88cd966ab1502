#include "query/values/time.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <re2/re2.h>

#include "base/bytes.h"
#include "base/text/time_fields.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

// `nanoseconds` are less than a day.
void AppendClock(int64_t nanoseconds, Buffer<char>& out) {
  AppendTimeOfDay(nanoseconds / kSecond, out);
  if (nanoseconds % kSecond == 0) return;
  out.push_back('.');
  AppendDigits<9>(nanoseconds % kSecond, out);
  out.resize(out.view().find_last_not_of('0') + 1);
}

// The seconds may be left out.
bool TakeClock(std::string_view& text, TimeFields& fields) {
  if (!TakeDigits(text, 1, 2, fields.hour) || !TakeText(text, ":") ||
      !TakeDigits(text, 1, 2, fields.minute))
    return false;
  if (!TakeText(text, ":")) return true;
  if (!TakeDigits(text, 1, 2, fields.second)) return false;
  if (TakeText(text, ".")) TakeFraction(text, fields.nanoseconds);
  return true;
}

// Its parts are separated by one of - / \ and a space.
bool TakeDate(std::string_view& text, Date& date) {
  if (!TakeDigits(text, 4, 6, date.year) || text.empty()) return false;
  const std::string_view separator = text.substr(0, 1);
  return (text[0] == '-' || text[0] == '/' || text[0] == '\\' || text[0] == ' ') &&
         TakeText(text, separator) && TakeDigits(text, 1, 2, date.month) &&
         TakeText(text, separator) && TakeDigits(text, 1, 2, date.day);
}

// `whole`.`fraction` times `unit`, without the rounding of a double.
Int128 Scale(int64_t whole, std::string_view fraction, Int128 unit) {
  Int128 part = 0;
  for (size_t i = fraction.size(); i-- > 0;) part = (part + (fraction[i] - '0') * unit) / 10;
  return whole * unit + part;
}

}  // namespace

std::optional<Interval> ParseUnit(std::string_view name) {
  static constexpr struct {
    std::string_view names;
    Interval length;
  } kUnits[] = {
      {" nanosecond ns ", {0, 1}},
      {" microsecond us usec ", {0, kMicrosecond}},
      {" millisecond ms msec ", {0, kMillisecond}},
      {" second s sec ", {0, kSecond}},
      {" minute m min ", {0, kMinute}},
      {" hour h hr ", {0, kHour}},
      {" day d ", {0, kDay}},
      {" week w ", {0, Int128{7} * kDay}},
      {" month mon ", {1, 0}},
      {" quarter ", {3, 0}},
      {" year y yr ", {12, 0}},
      {" decade ", {120, 0}},
  };
  std::string word = absl::AsciiStrToLower(Absl(name));
  if (word.size() > 2 && word.back() == 's') word.pop_back();
  if (word.find(' ') != std::string::npos) return std::nullopt;
  for (const auto& unit : kUnits) {
    if (unit.names.find(Concat(" ", word, " ")) != std::string_view::npos) return unit.length;
  }
  return std::nullopt;
}

std::optional<Interval> ParseInterval(std::string_view text) {
  static const LazyRE2 kAmount = {R"(\s*([-+]?)(\d{1,18})(?:\.(\d+))?\s*([a-zA-Z]+)\s*)"};
  static const LazyRE2 kClock = {
      R"(\s*([-+]?)(\d{1,9}):([0-5]?\d)(?::([0-5]?\d)(?:\.(\d+))?)?(?:\s+|$))"};
  constexpr int64_t kMaxMonths = 1 << 30;
  text = Std(absl::StripAsciiWhitespace(Absl(text)));
  TakeText(text, "@");
  const bool is_ago = absl::EndsWithIgnoreCase(Absl(text), " ago");
  if (is_ago) text.remove_suffix(std::string_view(" ago").size());
  re2::StringPiece rest(text.data(), text.size());
  Interval total;
  do {
    std::string sign;
    std::string fraction;
    std::string word;
    int64_t whole = 0;
    int minutes = 0;
    Interval part;
    if (RE2::Consume(&rest, *kClock, &sign, &whole, &minutes, &word, &fraction)) {
      part.nanoseconds = Int128{whole * 60 + minutes} * kMinute +
                         Scale(word.empty() ? 0 : std::stoi(word), fraction, kSecond);
    } else if (RE2::Consume(&rest, *kAmount, &sign, &whole, &fraction, &word)) {
      const std::optional<Interval> unit = ParseUnit(word);
      if (!unit || (unit->months != 0 && (!fraction.empty() || whole > kMaxMonths))) return {};
      part = {whole * unit->months, Scale(whole, fraction, unit->nanoseconds)};
    } else {
      return std::nullopt;
    }
    total.months += sign == "-" ? -part.months : part.months;
    total.nanoseconds += sign == "-" ? -part.nanoseconds : part.nanoseconds;
    if (total.nanoseconds > kDuration.max() || total.nanoseconds < kDuration.min()) return {};
  } while (!rest.empty());
  return is_ago ? Interval{-total.months, -total.nanoseconds} : total;
}

std::optional<Int128> ParseTimestamp(std::string_view text) {
  text = Std(absl::StripAsciiWhitespace(Absl(text)));
  TimeFields fields;
  if (!TakeDate(text, fields.date)) return std::nullopt;
  if (TakeText(text, " ") || TakeText(text, "T") || TakeText(text, "t")) {
    text = Std(absl::StripLeadingAsciiWhitespace(Absl(text)));
    const bool is_zone = text.starts_with('+') || text.starts_with('-') || text == "UTC";
    if (!is_zone && !TakeClock(text, fields)) return std::nullopt;
  }
  text = Std(absl::StripLeadingAsciiWhitespace(Absl(text)));
  const bool is_utc = text.empty() || text == "Z" || text == "z" || text == "UTC" || text == "GMT";
  if (!is_utc && (!TakeOffsetToTheSecond(text, fields.offset_seconds) || !text.empty()))
    return std::nullopt;
  // ISO 8601 writes the end of a day as 24:00:00.
  if (fields.hour == 24 && fields.minute == 0 && fields.second == 0 && fields.nanoseconds == 0) {
    fields.hour = 0;
    fields.offset_seconds -= kDay / kSecond;
  }
  return fields.ToTimestamp();
}

void AppendTimestamp(Int128 timestamp, Buffer<char>& out) {
  AppendDate(timestamp, out);
  out.push_back(' ');
  AppendClock(SplitAtDay(timestamp).nanoseconds, out);
}

void AppendDuration(Int128 duration, Buffer<char>& out) {
  const char* sign = duration < 0 ? "-" : "";
  const auto [days, nanoseconds] = SplitAtDay(duration < 0 ? -duration : duration);
  if (days != 0) {
    Append(out, Concat(sign, days, days == 1 ? " day" : " days"));
    if (nanoseconds == 0) return;
    out.push_back(' ');
  }
  Append(out, sign);
  AppendClock(nanoseconds, out);
}

std::string FormatDate(Int128 timestamp) {
  Buffer<char> text;
  AppendDate(timestamp, text);
  return std::string(text.view());
}

void AppendTimeMessage(const Type& type, Int128 time, Buffer<char>& out) {
  const Int128 seconds = type.is_instant() ? FloorDivide(time, kSecond) : time / kSecond;
  for (const auto& [tag, part] : {std::pair('\x08', seconds), {'\x10', time - seconds * kSecond}}) {
    if (part == 0) continue;
    out.push_back(tag);
    AppendVarint(out, static_cast<uint64_t>(part));
  }
}

}  // namespace pinstripe::query
