#include "query/values/time_format.h"

#include <algorithm>

#include "query/runtime/failure.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "query/values/weeks.h"

namespace pinstripe::query {
namespace {

constexpr std::string_view kCodes = "aAbBdfgGHIjmMnpSuUVwWyYzZ";
constexpr std::string_view kCodesWithoutPadding = "dHIjmMSy";

struct Spelling {
  std::string_view code;
  std::string_view meaning;
};

constexpr Spelling kShorthands[] = {{"%c", "%Y-%m-%d %H:%M:%S"}, {"%x", "%Y-%m-%d"},
                                    {"%F", "%Y-%m-%d"},          {"%X", "%H:%M:%S"},
                                    {"%T", "%H:%M:%S"},          {"%h", "%b"}};

// What to write for the codes that C has and DuckDB lacks.
constexpr Spelling kAdvice[] = {
    {"%D", "%m/%d/%y"}, {"%e", "%-d"},         {"%k", "%-H"},
    {"%l", "%-I"},      {"%P", "%p"},          {"%R", "%H:%M"},
    {"%N", "%n"},       {"%r", "%I:%M:%S %p"}, {"%s", "EPOCH or TO_TIMESTAMP"}};

[[noreturn]] void FailOnCode(std::string_view code) {
  const auto* advice = std::ranges::find(kAdvice, code, &Spelling::code);
  Fail(Excerpt(code), " is not a code of a time format; use ",
       advice != std::end(kAdvice)
           ? advice->meaning
           : "codes such as %Y-%m-%d %H:%M:%S.%f%z, and %% for a percent sign");
}

// `number` has at most kWidth digits.
template <int kWidth>
void AppendNumber(int64_t number, const FormatStep& step, Buffer<char>& out) {
  if (step.padded) return AppendDigits<kWidth>(number, out);
  Append(out, Concat(number));
}

void AppendYear(int64_t year, Buffer<char>& out) {
  year >= 0 && year <= 9999 ? AppendDigits<4>(year, out) : Append(out, Concat(year));
}

// Week 1 starts on the year's first `first_weekday`, and the days before it are week 0.
int64_t WeekOfYear(int64_t day, int first_weekday) {
  return (DayOfYear(day) + 6 - (IsoWeekday(day) + 7 - first_weekday) % 7) / 7;
}

void AppendStep(const FormatStep& step, const DayAndTime& time, const Date& date,
                Buffer<char>& out) {
  const auto second = static_cast<uint32_t>(time.nanoseconds / kSecond);
  switch (step.code) {
    case 'Y':
      return AppendYear(date.year, out);
    case 'y':
      return AppendNumber<2>(std::abs(date.year) % 100, step, out);
    case 'm':
      return AppendNumber<2>(date.month, step, out);
    case 'b':
      return Append(out, kMonthNames[date.month - 1].substr(0, kShortNameBytes));
    case 'B':
      return Append(out, kMonthNames[date.month - 1]);
    case 'd':
      return AppendNumber<2>(date.day, step, out);
    case 'j':
      return AppendNumber<3>(DayOfYear(time.day), step, out);
    case 'a':
      return Append(out, kWeekdayNames[IsoWeekday(time.day) % 7].substr(0, kShortNameBytes));
    case 'A':
      return Append(out, kWeekdayNames[IsoWeekday(time.day) % 7]);
    case 'u':
      return AppendDigits<1>(IsoWeekday(time.day), out);
    case 'w':
      return AppendDigits<1>(IsoWeekday(time.day) % 7, out);
    case 'U':
      return AppendDigits<2>(WeekOfYear(time.day, kSunday), out);
    case 'W':
      return AppendDigits<2>(WeekOfYear(time.day, kMonday), out);
    case 'G':
      return AppendYear(IsoYear(time.day), out);
    case 'V':
      return AppendDigits<2>(IsoWeek(time.day), out);
    case 'H':
      return AppendNumber<2>(second / 3600, step, out);
    case 'I':
      return AppendNumber<2>((second / 3600 + 11) % 12 + 1, step, out);
    case 'p':
      return Append(out, second / 3600 < 12 ? "AM" : "PM");
    case 'M':
      return AppendNumber<2>(second / 60 % 60, step, out);
    case 'S':
      return AppendNumber<2>(second % 60, step, out);
    case 'g':
      return AppendDigits<3>(time.nanoseconds % kSecond / kMillisecond, out);
    case 'f':
      return AppendDigits<6>(time.nanoseconds % kSecond / kMicrosecond, out);
    case 'n':
      return AppendDigits<9>(time.nanoseconds % kSecond, out);
    case 'z':
      return Append(out, "+00");
    default:
      return step.text.size() == 1 ? out.push_back(step.text[0]) : Append(out, step.text);
  }
}

}  // namespace

std::vector<FormatStep> SplitTimeFormat(std::string_view format) {
  if (format.empty()) Fail("a time format cannot be empty");
  std::vector<FormatStep> steps;
  while (!format.empty()) {
    const bool padded = !format.starts_with("%-");
    const size_t size = format[0] != '%' ? format.find('%') : padded ? 2 : 3;
    const std::string_view piece = format.substr(0, size);
    format.remove_prefix(piece.size());
    const auto* shorthand = std::ranges::find(kShorthands, piece, &Spelling::code);
    if (piece[0] != '%' || piece == "%%") {
      steps.push_back({.text = std::string(piece[0] == '%' ? "%" : piece)});
    } else if (shorthand != std::end(kShorthands)) {
      std::ranges::move(SplitTimeFormat(shorthand->meaning), std::back_inserter(steps));
    } else if ((padded ? kCodes : kCodesWithoutPadding).find(piece.back()) != piece.npos) {
      steps.push_back({piece.back(), padded});
    } else {
      FailOnCode(piece);
    }
  }
  return steps;
}

TimeFormat::TimeFormat(std::string_view format) : steps_(SplitTimeFormat(format)) {
  // DuckDB writes "UTC" for one of its two types of timestamp, and nothing for the other.
  if (std::ranges::count(steps_, 'Z', &FormatStep::code) > 0)
    Fail("STRFTIME does not take %Z, since every time is in UTC; write UTC in the format");
  MakeStencil();
}

void TimeFormat::MakeStencil() {
  // In the order of Append's `pairs`, after the century.
  constexpr std::string_view kStencilCodes = "YmdHMS";
  for (const FormatStep& step : steps_) {
    const size_t part = kStencilCodes.find(step.code) + 1;
    if (step.code != 0 && (part == 0 || !step.padded)) return gaps_.clear();
    for (size_t pair = step.code == 'Y' ? 0 : part; part != 0 && pair <= part; ++pair) {
      gaps_.push_back({stencil_.size(), pair});
      stencil_ += "00";
    }
    stencil_ += step.text;
  }
}

void TimeFormat::Append(Int128 timestamp, Buffer<char>& out) const {
  const DayAndTime time = SplitAtDay(timestamp);
  const Date date = Date::OfDay(time.day);
  if (gaps_.empty() || date.year < 0 || date.year > 9999) {
    for (const FormatStep& step : steps_) AppendStep(step, time, date, out);
    return;
  }
  const auto second = static_cast<uint32_t>(time.nanoseconds / kSecond);
  const auto year = static_cast<uint32_t>(date.year);
  const uint32_t pairs[] = {year / 100,    year % 100,       date.month, date.day,
                            second / 3600, second / 60 % 60, second % 60};
  char* const to = out.Extend(stencil_.size());
  std::ranges::copy(stencil_, to);
  for (const auto [offset, pair] : gaps_) std::memcpy(to + offset, &kDigitPairs[pairs[pair]], 2);
}

}  // namespace pinstripe::query
