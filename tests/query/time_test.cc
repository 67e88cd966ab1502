// The engine's own calendar and formats, against Abseil's.
#include "query/values/time.h"

#include <absl/time/time.h>
#include <gtest/gtest.h>

#include "query/values/divisor.h"
#include "query/values/time_format.h"
#include "query/values/time_parser.h"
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

// A time in the years 1000 to 9999, which Abseil and DuckDB write alike.
int64_t RandomMilliseconds(test::Random& random) {
  constexpr int64_t kFirst = -30'610'000'000'000;
  constexpr int64_t kLast = 253'402'000'000'000;
  return kFirst + static_cast<int64_t>(random.Below(kLast - kFirst));
}

TEST(Times, FormatsWriteAndReadAsAbseilsDo) {
  test::Random random(3);
  for (const auto& [ours, abseils] : std::initializer_list<std::pair<const char*, const char*>>{
           {"%d/%b/%Y:%H:%M:%S.%n", "%d/%b/%Y:%H:%M:%E9S"},
           {"%G-W%V-%uT%T.%f", "%G-W%V-%uT%H:%M:%E6S"},
           {"%Y %j %I %p %M %S %g", "%Y %j %I %p %M %S %E3f"},
           {"%Y %U %w %T.%g", "%Y %U %w %H:%M:%E3S"},
           {"%Y %W %w %T.%g", "%Y %W %w %H:%M:%E3S"},
           {"100%% on %A, %c.%g", "100%% on %A, %Y-%m-%d %H:%M:%E3S"}}) {
    const TimeFormat format(ours);
    const TimeParser parser(std::string(ours) + " %z");
    for (int i = 0; i < 3000; ++i) {
      const int64_t milliseconds = RandomMilliseconds(random);
      const absl::Time time = absl::FromUnixMillis(milliseconds);
      const Int128 timestamp = Int128{milliseconds} * kMillisecond;
      Buffer<char> text;
      format.Append(timestamp, text);
      ASSERT_EQ(text.view(), absl::FormatTime(abseils, time, absl::UTCTimeZone()));
      const absl::TimeZone zone =
          absl::FixedTimeZone(900 * (static_cast<int>(random.Below(97)) - 48));
      const std::string local = absl::FormatTime(std::string(abseils) + " %z", time, zone);
      ASSERT_TRUE(parser.Parse(local) == timestamp) << local;
    }
  }
  for (int i = 0; i < 3000; ++i) {
    const int64_t seconds = RandomMilliseconds(random) / 1000;
    const char* numeric = "%d.%m.%Y, 5%% at %H%M:%S";
    Buffer<char> text;
    TimeFormat(numeric).Append(Int128{seconds} * kSecond, text);
    ASSERT_EQ(text.view(),
              absl::FormatTime(numeric, absl::FromUnixSeconds(seconds), absl::UTCTimeZone()));
  }
  EXPECT_FALSE(TimeParser("%Y-%m-%d").Parse("2023-02-29"));
  EXPECT_TRUE(TimeParser("%Y%m%d").Parse("19700102") == kDay);
}

}  // namespace
}  // namespace pinstripe::query
