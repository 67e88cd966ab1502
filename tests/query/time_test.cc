// The engine's own calendar and formats, against Abseil's.
#include "query/values/time.h"

#include <absl/time/time.h>
#include <gtest/gtest.h>

#include "query/values/divisor.h"
#include "query/values/time_format.h"
#include "tests/support/random.h"

namespace pinstripe::query {
namespace {

TEST(Times, DivisorRoundsDown) {
  test::Random random(1);
  for (int i = 0; i < 100'000; ++i) {
    const auto dividend =
        static_cast<int64_t>(i % 100 == 0 ? kMinWord + i / 100 % 2 * ~0ULL : random.Number());
    const auto divisor = std::max<int64_t>(1, static_cast<int64_t>(random.Number() >> 1));
    ASSERT_TRUE(Divisor(divisor)(dividend) == dividend / divisor - (dividend % divisor < 0))
        << dividend << " / " << divisor;
  }
}

TEST(Times, DatesAreAbseilsInAnyEra) {
  test::Random random(2);
  for (int i = 0; i < 20'000; ++i) {
    const int64_t day = static_cast<int64_t>(random.Number()) >> 17;
    const absl::CivilDay expected = absl::CivilDay(1970) + day;
    const Date date = Date::OfDay(day);
    ASSERT_EQ(std::tuple(date.year, date.month, date.day),
              std::tuple(expected.year(), expected.month(), expected.day()));
    ASSERT_EQ(date.days(), day);
    ASSERT_EQ(DayOfYear(day), absl::GetYearDay(expected));
    ASSERT_EQ(IsoWeekday(day), static_cast<int>(absl::GetWeekday(expected)) + 1);
  }
}

TEST(Times, FormatsWriteAndReadAsAbseilsDo) {
  test::Random random(3);
  for (const auto& [ours, abseils] : std::initializer_list<std::pair<const char*, const char*>>{
           {"%d/%b/%Y:%H:%M:%S.%n %z", "%d/%b/%Y:%H:%M:%E9S %z"},
           {"%FT%T.%f%Ez", "%Y-%m-%dT%H:%M:%E6S%Ez"},
           {"100%% on %A, %c.%g", "100%% on %A, %Y-%m-%d %H:%M:%E3S"}}) {
    const TimeFormat format(ours);
    for (int i = 0; i < 3000; ++i) {
      const int64_t milliseconds = static_cast<int64_t>(random.Number()) >> 16;
      const absl::Time time = absl::FromUnixMillis(milliseconds);
      const Int128 timestamp = Int128{milliseconds} * kMillisecond;
      Buffer<char> text;
      format.Append(timestamp, text);
      ASSERT_EQ(text.view(), absl::FormatTime(abseils, time, absl::UTCTimeZone()));
      const absl::TimeZone zone =
          absl::FixedTimeZone(900 * (static_cast<int>(random.Below(97)) - 48));
      const bool has_zone = format.text().ends_with('z');
      const std::string local =
          absl::FormatTime(abseils, time, has_zone ? zone : absl::UTCTimeZone());
      ASSERT_TRUE(format.Parse(local) == timestamp) << local;
    }
  }
  for (int i = 0; i < 3000; ++i) {
    const int64_t seconds = static_cast<int64_t>(random.Number()) >> 24;
    const char* numeric = "%d.%m.%Y, 5%% at %H%M:%S";
    Buffer<char> text;
    TimeFormat(numeric).Append(Int128{seconds} * kSecond, text);
    ASSERT_EQ(text.view(),
              absl::FormatTime(numeric, absl::FromUnixSeconds(seconds), absl::UTCTimeZone()));
  }
  EXPECT_FALSE(TimeFormat("%Y-%m-%d").Parse("2023-02-29"));
  EXPECT_TRUE(TimeFormat("%Y%m%d").Parse("19700102") == kDay);
}

}  // namespace
}  // namespace pinstripe::query
