#include "query/values/time_format.h"

#include <absl/time/time.h>

#include <algorithm>

#include "base/status.h"
#include "base/time_fields.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

constexpr std::string_view kMonthNames = "JanFebMarAprMayJunJulAugSepOctNovDec";

// How many digits of a second a code stands for, or 0.
int FractionDigits(char code) { return code == 'n' ? 9 : code == 'f' ? 6 : code == 'g' ? 3 : 0; }

bool TakeMonthName(std::string_view& text, unsigned& month) {
  for (month = 1; month <= 12; ++month) {
    if (TakeText(text, kMonthNames.substr(size_t{3} * (month - 1), 3))) return true;
  }
  return false;
}

}  // namespace

TimeFormat::TimeFormat(std::string_view format) : text_(format) {
  Add(format);
  for (const Step& step : steps_) {
    for_parsing_ += FractionDigits(step.code) > 0        ? "%E*f"
                    : step.code == 0 && step.text == "%" ? "%%"
                                                         : step.text;
  }
  MakeStencil();
}

void TimeFormat::MakeStencil() {
  // In the order of Append's `pairs`, after the century.
  constexpr std::string_view kCodes = "YmdHMS";
  for (const Step& step : steps_) {
    const size_t part = kCodes.find(step.code) + 1;
    if (step.code != 0 && part == 0) return gaps_.clear();
    for (size_t pair = step.code == 'Y' ? 0 : part; part != 0 && pair <= part; ++pair) {
      gaps_.push_back({stencil_.size(), pair});
      stencil_ += "00";
    }
    if (step.code == 0) stencil_ += step.text;
  }
}

void TimeFormat::Add(std::string_view format) {
  while (!format.empty()) {
    const size_t size =
        format[0] != '%'
            ? format.find('%')
            : std::min(format.find_first_not_of("-_^#:*EO0123456789", 1), format.size() - 1) + 1;
    const std::string_view piece = format.substr(0, size);
    format.remove_prefix(piece.size());
    if (piece[0] != '%' || piece == "%%") {
      steps_.push_back({0, std::string(piece[0] == '%' ? "%" : piece)});
    } else if (piece == "%c") {
      // This and the next two would follow a locale, and stand for the ISO forms.
      Add("%F %T");
    } else if (piece == "%x" || piece == "%F") {
      Add("%Y-%m-%d");
    } else if (piece == "%X" || piece == "%T") {
      Add("%H:%M:%S");
    } else {
      steps_.push_back({piece.size() == 2 ? piece[1] : '%', std::string(piece)});
    }
  }
}

void TimeFormat::Append(Int128 timestamp, Buffer<char>& out) const {
  const auto [day, nanoseconds] = SplitAtDay(timestamp);
  const Date date = Date::OfDay(day);
  const auto second = static_cast<uint32_t>(nanoseconds / kSecond);
  if (!gaps_.empty() && date.year >= 1000 && date.year <= 9999) {
    const auto year = static_cast<uint32_t>(date.year);
    const uint32_t pairs[] = {year / 100,    year % 100,       date.month, date.day,
                              second / 3600, second / 60 % 60, second % 60};
    char* const to = out.Extend(stencil_.size());
    std::ranges::copy(stencil_, to);
    for (const auto [offset, pair] : gaps_) std::memcpy(to + offset, &kDigitPairs[pairs[pair]], 2);
    return;
  }
  for (const Step& step : steps_) {
    switch (step.code) {
      case 0:
        step.text.size() == 1 ? out.push_back(step.text[0]) : out.Append(step.text);
        continue;
      case 'Y':
        if (date.year < 1000 || date.year > 9999) break;
        AppendDigits<4>(date.year, out);
        continue;
      case 'm':
        AppendDigits<2>(date.month, out);
        continue;
      case 'b':
        out.Append(kMonthNames.substr(size_t{3} * (date.month - 1), 3));
        continue;
      case 'd':
        AppendDigits<2>(date.day, out);
        continue;
      case 'H':
        AppendDigits<2>(second / 3600, out);
        continue;
      case 'M':
        AppendDigits<2>(second / 60 % 60, out);
        continue;
      case 'S':
        AppendDigits<2>(second % 60, out);
        continue;
      case 'n':
      case 'f':
      case 'g':
        AppendDigits<9>(nanoseconds % kSecond, out);
        out.resize(out.size() - 9 + FractionDigits(step.code));
        continue;
      default:
        break;
    }
    const auto seconds = static_cast<int64_t>(FloorDivide(timestamp, kSecond));
    out.Append(absl::FormatTime(step.text, absl::FromUnixSeconds(seconds), absl::UTCTimeZone()));
  }
}

// Takes only what has every field at its full width, and in its range.
std::optional<Int128> TimeFormat::ParseUsual(std::string_view text) const {
  TimeFields fields;
  const auto take = [&](const Step& step) {
    switch (step.code) {
      case 0:
        return TakeText(text, step.text);
      case 'Y':
        return TakeDigits(text, 4, 4, fields.date.year);
      case 'm':
        return TakeDigits(text, 2, 2, fields.date.month);
      case 'b':
        return TakeMonthName(text, fields.date.month);
      case 'd':
        return TakeDigits(text, 2, 2, fields.date.day);
      case 'H':
        return TakeDigits(text, 2, 2, fields.hour);
      case 'M':
        return TakeDigits(text, 2, 2, fields.minute);
      case 'S':
        return TakeDigits(text, 2, 2, fields.second);
      case 'z':
        return TakeOffset(text, /*takes_colon=*/false, fields.offset_seconds) &&
               std::abs(fields.offset_seconds) * kSecond < kDay;
      default:
        return FractionDigits(step.code) > 0 && TakeFraction(text, fields.nanoseconds);
    }
  };
  return std::ranges::all_of(steps_, take) && text.empty() ? fields.ToTimestamp() : std::nullopt;
}

std::optional<Int128> TimeFormat::Parse(std::string_view text) const {
  if (const std::optional<Int128> usual = ParseUsual(text)) return usual;
  absl::Time time;
  if (std::string error; !absl::ParseTime(for_parsing_, Absl(text), &time, &error))
    return std::nullopt;
  const timespec parts = absl::ToTimespec(time);
  return Int128{parts.tv_sec} * kSecond + parts.tv_nsec;
}

}  // namespace pinstripe::query
