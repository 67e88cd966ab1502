// Timestamps and durations: counts of nanoseconds, in UTC and without leap seconds.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/text/calendar.h"
#include "query/values/type.h"

namespace pinstripe::query {

inline constexpr int64_t kMicrosecond = 1000;
inline constexpr int64_t kMillisecond = 1000 * kMicrosecond;
inline constexpr int64_t kSecond = 1000 * kMillisecond;
inline constexpr int64_t kMinute = 60 * kSecond;
inline constexpr int64_t kHour = 60 * kMinute;
inline constexpr int64_t kDay = 24 * kHour;

inline Int128 FloorDivide(Int128 value, Int128 positive) {
  if (!FitsWord(value) || !FitsWord(positive)) return FloorQuotient<Int128>(value, positive);
  return FloorQuotient(static_cast<int64_t>(value), static_cast<int64_t>(positive));
}
inline Int128 FloorTo(Int128 value, Int128 step) { return FloorDivide(value, step) * step; }

struct DayAndTime {
  int64_t day;  // Since 1970.
  int64_t nanoseconds;
};

inline DayAndTime SplitAtDay(Int128 timestamp) {
  if (const auto word = static_cast<int64_t>(timestamp); word == timestamp && word >= 0)
    return {word / kDay, word % kDay};
  const Int128 day = FloorDivide(timestamp, kDay);
  return {static_cast<int64_t>(day), static_cast<int64_t>(timestamp - day * kDay)};
}

// A time as it is written.
struct TimeFields {
  // Unless a field is out of its range.
  std::optional<Int128> ToTimestamp() const {
    if (!date.exists() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
    return Int128{date.days()} * kDay +
           (hour * kHour + minute * kMinute + (second - offset_seconds) * kSecond + nanoseconds);
  }

  Date date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int64_t nanoseconds = 0;
  int64_t offset_seconds = 0;  // From UTC.
};

// A length of time. Months have no fixed length, so they are counted apart.
struct Interval {
  int64_t months = 0;
  Int128 nanoseconds = 0;
};

// Takes names such as "minute", "Hours" and "ms".
std::optional<Interval> ParseUnit(std::string_view name);
// Takes texts such as "1 hour 30 minutes", "1.5s" and "01:30:00".
std::optional<Interval> ParseInterval(std::string_view text);
// Takes a date, then perhaps a time after a space or T, then perhaps Z or an offset.
std::optional<Int128> ParseTimestamp(std::string_view text);

// As SQL writes them: "2024-05-01 12:00:00.25" and "1 day 02:00:00".
inline void AppendDate(Int128 timestamp, Buffer<char>& out) {
  AppendDate(Date::OfDay(SplitAtDay(timestamp).day), out);
}
void AppendTimestamp(Int128 timestamp, Buffer<char>& out);
void AppendDuration(Int128 duration, Buffer<char>& out);
std::string FormatDate(Int128 timestamp);

// Appends the wire bytes of a google.protobuf.Timestamp or Duration.
void AppendTimeMessage(const Type& type, Int128 time, Buffer<char>& out);

}  // namespace pinstripe::query
