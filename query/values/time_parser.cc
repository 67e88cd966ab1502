#include "query/values/time_parser.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <span>

#include "base/text/time_fields.h"
#include "query/runtime/failure.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "query/values/weeks.h"

namespace pinstripe::query {
namespace {

constexpr int kDefaultYear = 1900;

bool TakeSpaces(std::string_view& text) {
  const size_t before = text.size();
  while (!text.empty() && absl::ascii_isspace(text[0])) text.remove_prefix(1);
  return text.size() < before;
}

// A run of spaces in `plain` stands for any run of spaces.
bool TakePlainText(std::string_view& text, std::string_view plain) {
  while (!plain.empty()) {
    if (TakeSpaces(plain)) {
      if (!TakeSpaces(text)) return false;
    } else {
      if (!text.starts_with(plain[0])) return false;
      text.remove_prefix(1);
      plain.remove_prefix(1);
    }
  }
  return true;
}

// Leading zeros may be left out.
template <size_t kMaxDigits, typename Number>
bool TakeNumber(std::string_view& text, int low, int high, Number& number) {
  int value = 0;
  if (!TakeDigits(text, 1, kMaxDigits, value)) return false;
  number = value;
  return value >= low && value <= high;
}

bool TakeFractionOf(std::string_view& text, size_t max_digits, int64_t& nanoseconds) {
  std::string_view digits = text.substr(0, max_digits);
  const size_t before = digits.size();
  if (!TakeFraction(digits, nanoseconds)) return false;
  text.remove_prefix(before - digits.size());
  return true;
}

// Takes the first `letters` of one of `names`, in any case. `number` is its place, from 1.
bool TakeName(std::string_view& text, std::span<const std::string_view> names, size_t letters,
              unsigned& number) {
  for (number = 1; number <= names.size(); ++number) {
    const std::string_view name = names[number - 1].substr(0, letters);
    const auto same = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
    if (!std::ranges::equal(text.substr(0, name.size()), name, same)) continue;
    text.remove_prefix(name.size());
    return true;
  }
  return false;
}

// A zone's name is ambiguous, as CST and IST are, or needs a database of its rules.
bool TakeUtc(std::string_view& text) {
  TakeSpaces(text);
  const auto ends_name = [](char c) {
    return !absl::ascii_isalnum(c) && !absl::StrContains("_/+-:", c);
  };
  const std::string_view name =
      text.substr(0, std::ranges::find_if(text, ends_name) - text.begin());
  text.remove_prefix(name.size());
  if (name.empty()) return false;
  if (absl::EqualsIgnoreCase(Absl(name), "UTC") || absl::EqualsIgnoreCase(Absl(name), "GMT"))
    return true;
  Fail("%Z reads only UTC and GMT, not ", Excerpt(name),
       "; put the zone's offset in its place with REPLACE, and read that with %z");
}

}  // namespace

struct TimeParser::Fields {
  TimeFields time = {.date = {kDefaultYear}};
  int iso_year = kDefaultYear;
  int day_of_year = 1;
  std::optional<int> week;
  std::optional<int> weekday;  // Both 0 and 7 are Sunday.
  unsigned half_of_day = 0;    // 1 for AM and 2 for PM.
};

TimeParser::TimeParser(std::string_view format)
    : steps_(SplitTimeFormat(format)), day_by_(ChooseDayBy()) {}

bool TimeParser::HasAny(std::string_view codes) const {
  return std::ranges::any_of(
      steps_, [&](const FormatStep& step) { return codes.find(step.code) != codes.npos; });
}

// DuckDB passes over the codes that do not go with the others, and so gives another day than the
// text names. Such formats are refused.
TimeParser::DayBy TimeParser::ChooseDayBy() const {
  if (HasAny("Yy") && HasAny("mbB") && HasAny("d")) return DayBy::kMonth;
  if (HasAny("mbBd") + HasAny("j") + HasAny("GV") + HasAny("U") + HasAny("W") > 1) {
    Fail(
        "the format mixes ways to give the day; use one of %Y-%m-%d, %Y-%j, %G-%V-%u, %Y-%U-%w "
        "and %Y-%W-%w");
  }
  if (HasAny("GV")) {
    if (HasAny("YyaAw")) Fail("an ISO week %V goes with the year %G and the weekday %u");
    return DayBy::kIsoWeek;
  }
  if (HasAny("UW")) {
    if (HasAny("aAu")) Fail("the weeks %U and %W go with the weekday %w");
    return HasAny("U") ? DayBy::kWeekFromSunday : DayBy::kWeekFromMonday;
  }
  return HasAny("j") ? DayBy::kDayOfYear : DayBy::kMonth;
}

inline bool TimeParser::Take(const FormatStep& step, std::string_view& text, Fields& fields) {
  static constexpr std::string_view kHalvesOfDay[] = {"AM", "PM"};
  constexpr size_t kWholeName = std::string_view::npos;
  TimeFields& time = fields.time;
  switch (unsigned unused = 0; step.code) {
    case 'Y':
      return TakeNumber<4>(text, 0, 9999, time.date.year);
    case 'y':
      if (!TakeNumber<2>(text, 0, 99, time.date.year)) return false;
      time.date.year += time.date.year < 69 ? 2000 : 1900;
      return true;
    case 'm':
      return TakeNumber<2>(text, 1, 12, time.date.month);
    case 'b':
    case 'B':
      return TakeName(text, kMonthNames, step.code == 'b' ? kShortNameBytes : kWholeName,
                      time.date.month);
    case 'd':
      return TakeNumber<2>(text, 1, 31, time.date.day);
    case 'j':
      return TakeNumber<3>(text, 1, 366, fields.day_of_year);
    case 'a':
    case 'A':
      return TakeName(text, kWeekdayNames, step.code == 'a' ? kShortNameBytes : kWholeName, unused);
    case 'u':
      return TakeNumber<1>(text, 1, 7, fields.weekday);
    case 'w':
      return TakeNumber<1>(text, 0, 6, fields.weekday);
    case 'U':
    case 'W':
      return TakeNumber<2>(text, 0, 53, fields.week);
    case 'G':
      return TakeNumber<4>(text, 0, 9999, fields.iso_year);
    case 'V':
      return TakeNumber<2>(text, 1, 53, fields.week);
    case 'H':
      return TakeNumber<2>(text, 0, 23, time.hour);
    case 'I':
      return TakeNumber<2>(text, 1, 12, time.hour);
    case 'p':
      return TakeName(text, kHalvesOfDay, kWholeName, fields.half_of_day);
    case 'M':
      return TakeNumber<2>(text, 0, 59, time.minute);
    case 'S':
      return TakeNumber<2>(text, 0, 59, time.second);
    case 'g':
      return TakeFractionOf(text, 3, time.nanoseconds);
    case 'f':
      return TakeFractionOf(text, 6, time.nanoseconds);
    case 'n':
      return TakeFractionOf(text, 9, time.nanoseconds);
    case 'z':
      return TakeText(text, "Z") || TakeOffsetToTheSecond(text, time.offset_seconds);
    case 'Z':
      return TakeUtc(text);
    default:
      return TakePlainText(text, step.text);
  }
}

std::optional<int64_t> TimeParser::DayOf(const Fields& fields) const {
  const int64_t year = fields.time.date.year;
  if (day_by_ == DayBy::kDayOfYear) {
    const int64_t day = Date{year}.days() + fields.day_of_year - 1;
    return day < Date{year + 1}.days() ? std::optional(day) : std::nullopt;
  }
  const int first_weekday = day_by_ == DayBy::kWeekFromSunday ? kSunday : kMonday;
  const int64_t first_week = day_by_ == DayBy::kIsoWeek
                                 ? FirstDayOfIsoYear(fields.iso_year)
                                 : NextWeekday(Date{year}.days(), first_weekday);
  return NextWeekday(first_week + int64_t{7} * (fields.week.value_or(1) - 1),
                     fields.weekday.value_or(first_weekday));
}

std::optional<Int128> TimeParser::Parse(std::string_view text) const {
  Fields fields;
  TakeSpaces(text);
  for (const FormatStep& step : steps_) {
    if (!Take(step, text, fields)) return std::nullopt;
  }
  TakeSpaces(text);
  if (!text.empty()) return std::nullopt;
  if (fields.half_of_day != 0) {
    if (fields.time.hour > 12) return std::nullopt;
    fields.time.hour = fields.time.hour % 12 + (fields.half_of_day == 2 ? 12 : 0);
  }
  if (day_by_ != DayBy::kMonth) {
    const std::optional<int64_t> day = DayOf(fields);
    if (!day) return std::nullopt;
    fields.time.date = Date::OfDay(*day);
  }
  return fields.time.ToTimestamp();
}

}  // namespace pinstripe::query
