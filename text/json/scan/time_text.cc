#include "text/json/scan/time_text.h"

#include <chrono>

#include "base/text/time_fields.h"
#include "text/json/scan/numbers.h"

namespace pinstripe::json {
namespace {

// Far out of any range if they are not digits.
int TwoDigits(const char* at) {
  const unsigned high = at[0] - '0';
  const unsigned low = at[1] - '0';
  return high < 10 && low < 10 ? static_cast<int>(high * 10 + low) : 10'000;
}

// Takes a point and its digits off the front, if it has one. Returns how many, or -1.
[[gnu::always_inline]] inline int TakePointAndFraction(PaddedView& text, int32_t& nanos) {
  if (!TakeText(text, ".")) return 0;
  const size_t before = text.size();
  int64_t fraction = 0;
  if (!TakeFraction(text, fraction) || before - text.size() > 9) return -1;
  nanos = static_cast<int32_t>(fraction);
  return static_cast<int>(before - text.size());
}

std::optional<int64_t> OffsetSeconds(std::string_view zone) {
  if (zone.empty() || zone == "Z" || zone == "z") return 0;
  int64_t seconds = 0;
  const bool fits = TakeOffset(zone, /*takes_colon=*/true, seconds) && zone.empty();
  return fits && std::abs(seconds) < 86'400 ? std::optional(seconds) : std::nullopt;
}

}  // namespace

bool IsoTime::is_canonical() const {
  const int32_t nanos = since_epoch.nanos;
  const int digits = nanos == 0 ? 0 : nanos % 1'000'000 == 0 ? 3 : nanos % 1000 == 0 ? 6 : 9;
  return separator == 'T' && zone == "Z" && fraction_digits == digits;
}

bool ParseIsoTime(PaddedView text, IsoTime& time) {
  constexpr int64_t kYear1 = -62'135'596'800;
  constexpr int64_t kYear10000 = 253'402'300'800;
  const char* at = text.data();
  if (text.size() < 19 || at[4] != '-' || at[7] != '-' || at[13] != ':' || at[16] != ':' ||
      (at[10] != 'T' && at[10] != 't' && at[10] != ' ')) [[unlikely]]
    return false;
  const int year = TwoDigits(at) * 100 + TwoDigits(at + 2);
  const int month = TwoDigits(at + 5);
  const int day = TwoDigits(at + 8);
  const int hour = TwoDigits(at + 11);
  const int minute = TwoDigits(at + 14);
  const int second = TwoDigits(at + 17);
  if (year > 9999 || month > 12 || day > 31 || hour > 23 || minute > 59 || second > 59) [[unlikely]]
    return false;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;

  PaddedView zone = text.substr(19);
  int32_t nanos = 0;
  const int fraction_digits = TakePointAndFraction(zone, nanos);
  const std::optional<int64_t> offset = OffsetSeconds(zone);
  if (!date.ok() || fraction_digits < 0 || !offset) [[unlikely]]
    return false;
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  const int64_t seconds = ((days * 24 + hour) * 60 + minute) * 60 + second - *offset;
  time = {{seconds, nanos}, at[10], fraction_digits, zone};
  return seconds >= kYear1 && seconds < kYear10000;
}

std::optional<SecondsAndNanos> ParseDuration(PaddedView text) {
  constexpr uint64_t kMaxSeconds = 315'576'000'000;
  if (!text.ends_with('s')) return std::nullopt;
  const int sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0) text.remove_prefix(1);
  uint64_t seconds = 0;
  const size_t count = TakeDigits(text.data(), seconds) - text.data();
  text.remove_prefix(count);
  int32_t nanos = 0;
  if (count == 0 || count > kWordDigits || seconds > kMaxSeconds ||
      TakePointAndFraction(text, nanos) < 0 || text != "s")
    return std::nullopt;
  return SecondsAndNanos{sign * static_cast<int64_t>(seconds), sign * nanos};
}

}  // namespace pinstripe::json
