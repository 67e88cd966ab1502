// Weeks, on days since 1970.
#pragma once

#include "base/text/calendar.h"

namespace pinstripe::query {

// As IsoWeekday gives them.
inline constexpr int kMonday = 1;
inline constexpr int kSunday = 7;

// The first day from `day` on that is this weekday.
inline int64_t NextWeekday(int64_t day, int weekday) {
  return day + (weekday + 7 - IsoWeekday(day)) % 7;
}

// An ISO week runs from Monday to Sunday, and belongs to the year of its Thursday.
inline int64_t ThursdayOfWeek(int64_t day) { return day + 4 - IsoWeekday(day); }
inline int64_t IsoYear(int64_t day) { return Date::OfDay(ThursdayOfWeek(day)).year; }
inline int64_t IsoWeek(int64_t day) { return (DayOfYear(ThursdayOfWeek(day)) + 6) / 7; }
inline int64_t FirstDayOfIsoYear(int64_t year) {
  return NextWeekday(Date{year}.days() - 3, kMonday);
}

}  // namespace pinstripe::query
