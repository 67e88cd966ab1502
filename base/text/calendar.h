// The Gregorian calendar, on days since 1970. Abseil's takes some 60 ns for each date.
#pragma once

#include <absl/strings/str_format.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <type_traits>

#include "base/buffer.h"

namespace pinstripe {

// The standard library's years end at 32767, but the calendar repeats after each such era.
inline constexpr int64_t kEraYears = 400;
inline constexpr int64_t kEraDays = 146097;

template <typename T = int64_t>
T FloorQuotient(std::type_identity_t<T> value, std::type_identity_t<T> positive) {
  return value / positive - (value % positive < 0);
}

struct Date {
  static Date OfDay(int64_t day) {
    const int64_t era = FloorQuotient(day, kEraDays);
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(day - era * kEraDays))};
    return {int{date.year()} + era * kEraYears, unsigned{date.month()}, unsigned{date.day()}};
  }
  // The first day of a month, counted from January of the year 0.
  static Date OfMonth(int64_t months) {
    const int64_t year = FloorQuotient(months, 12);
    return {year, static_cast<unsigned>(months - 12 * year + 1)};
  }

  int64_t months() const { return 12 * year + month - 1; }
  bool exists() const { return month <= 12 && day <= 31 && InFirstEra().ok(); }
  int64_t days() const {
    return std::chrono::sys_days(InFirstEra()).time_since_epoch().count() +
           FloorQuotient(year, kEraYears) * kEraDays;
  }

  int64_t year = 1970;
  unsigned month = 1;
  unsigned day = 1;

 private:
  std::chrono::year_month_day InFirstEra() const {
    const auto within = static_cast<int>(year - FloorQuotient(year, kEraYears) * kEraYears);
    return {std::chrono::year(within), std::chrono::month(month), std::chrono::day(day)};
  }
};

// From 1 for Monday to 7.
inline int64_t IsoWeekday(int64_t day) { return day + 3 - 7 * FloorQuotient(day + 3, 7) + 1; }
// From 1.
inline int64_t DayOfYear(int64_t day) { return day - Date{Date::OfDay(day).year}.days() + 1; }

inline constexpr auto kDigitPairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i)
    pairs[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
  return pairs;
}();

// The last kCount digits, of at most 9, with leading zeros.
template <int kCount>
void WriteDigits(uint64_t number, char* to) {
  auto rest = static_cast<uint32_t>(number);
  for (int i = kCount; i >= 2; i -= 2, rest /= 100)
    std::memcpy(to + i - 2, kDigitPairs[rest % 100].data(), 2);
  if (kCount % 2 != 0) to[0] = static_cast<char>('0' + rest % 10);
}
template <int kCount>
void AppendDigits(uint64_t number, Buffer<char>& out) {
  WriteDigits<kCount>(number, out.Extend(kCount));
}

// As 2024-05-01.
inline void AppendDate(const Date& date, Buffer<char>& out) {
  if (date.year >= 0 && date.year <= 9999) {
    AppendDigits<4>(date.year, out);
  } else {
    Append(out, absl::StrFormat("%04d", date.year));
  }
  char* const to = out.Extend(6);
  to[0] = to[3] = '-';
  WriteDigits<2>(date.month, to + 1);
  WriteDigits<2>(date.day, to + 4);
}

// Seconds since midnight, as 12:00:00.
inline void AppendTimeOfDay(uint32_t seconds, Buffer<char>& out) {
  char* const to = out.Extend(8);
  to[2] = to[5] = ':';
  WriteDigits<2>(seconds / 3600, to);
  WriteDigits<2>(seconds / 60 % 60, to + 3);
  WriteDigits<2>(seconds % 60, to + 6);
}

}  // namespace pinstripe
