// Functions of timestamps and intervals, all in UTC.
#include <absl/functional/function_ref.h>
#include <absl/strings/ascii.h>
#include <absl/time/clock.h>

#include <cmath>

#include "query/functions/function.h"
#include "query/values/divisor.h"
#include "query/values/kernels.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "query/values/time_format.h"
#include "query/values/time_parser.h"
#include "query/values/weeks.h"

namespace pinstripe::query {
namespace {

// Buckets are counted from this Monday, 2000-01-03, so that weeks start on Mondays.
constexpr Int128 kBucketOrigin = Int128{10959} * kDay;
constexpr int64_t kMonthOrigin = int64_t{12} * 2000;

// For a function that cuts time into pieces of `unit`, starting from `origin`.
Function InStepsOf(Int128 unit, Function function, Int128 origin = 0) {
  function.needs_only_seconds = unit % kSecond == 0 && origin % kSecond == 0;
  return function;
}

// `compute(time, in_units)` of each time, where `in_units` divides by `unit` and rounds down. Until
// the year 2116 it works on words, so its results may stray from the times by two units at most.
template <typename Compute>
Vector OverTimes(const Call& call, size_t arg, Int128 unit, Compute compute) {
  constexpr int64_t kMaxTime = int64_t{1} << 62;
  const Vector times = Flatten(call.args[arg], call.arena);
  if (times.words != nullptr && unit < kMaxTime / 4 && call.size > 0) {
    const auto is_within = [](WordBounds of) { return of.low > -kMaxTime && of.high < kMaxTime; };
    if (is_within({times.low, times.high}) || is_within(BoundsOf(times.words, call.size))) {
      return ComputeWords(call,
                          [=, words = times.words, in_units = Divisor(static_cast<int64_t>(unit))](
                              size_t i) -> int64_t { return compute(words[i], in_units); });
    }
  }
  ValueStore& out = call.arena.NewStore(Storage::kInteger);
  const auto in_units = [unit](Int128 time) { return FloorDivide(time, unit); };
  for (uint32_t i = 0; i < call.size; ++i) out.AppendInteger(compute(times.integer(i), in_units));
  return out.view();
}

Vector InUnits(const Call& call, size_t arg, Int128 unit) {
  if (call.args[arg].constant && call.size > 0) {
    ValueStore& one = call.arena.NewStore(Storage::kInteger);
    one.AppendInteger(FloorDivide(call.args[arg].integer(0), unit));
    return Flatten(Repeat(one.view(), call.size, call.arena), call.arena);
  }
  return OverTimes(call, arg, unit, [](auto time, auto in_units) { return in_units(time); });
}

// `of(day)` for the day of each time. A page of a log has few days, so each is worked out once.
Vector ByDay(const Call& call, size_t arg, absl::FunctionRef<Int128(int64_t)> of) {
  const int64_t* days = InUnits(call, arg, kDay).words;
  const auto [first, last] = call.size > 0 ? BoundsOf(days, call.size) : WordBounds{};
  ValueStore& out = call.arena.NewStore(Storage::kInteger);
  if (last - first >= call.size / 2) {
    for (uint32_t i = 0; i < call.size; ++i) out.AppendInteger(of(days[i]));
    return out.view();
  }
  for (int64_t day = first; day <= last; ++day) out.AppendInteger(of(day));
  auto* __restrict places = call.arena.Allocate<uint32_t>(call.size);
  for (uint32_t i = 0, size = call.size; i < size; ++i) places[i] = days[i] - first;
  return Gather(out.view(), places, call.size, call.arena);
}

// The unit that a function's name ends in.
int64_t UnitOfName(std::string_view name) {
  if (name.ends_with("_ms") || name.ends_with("_millis")) return kMillisecond;
  if (name.ends_with("_us") || name.ends_with("_micros") || name == "make_timestamp")
    return kMicrosecond;
  return name.ends_with("_ns") || name.ends_with("_nanos") ? 1 : kSecond;
}

Interval UnitNamed(std::string_view name) {
  const std::optional<Interval> unit = ParseUnit(name);
  if (!unit) Fail(Excerpt(name), " is not a unit of time, such as 'second', 'hour' or 'month'");
  return *unit;
}

// A count of `unit` as a timestamp or an interval.
Function FromCount(Arguments& args, const Type& type, int64_t unit) {
  if (args.ExpectNumber(0).is_real()) {
    return Monotonic(Fallible(RowWise(type, [=](const RowArguments& row, ValueStore& out) {
      // A double near today's date is no finer than a microsecond; more digits would be noise.
      const int64_t step = unit > kMicrosecond ? kMicrosecond : 1;
      const int64_t steps_per_unit = unit / step;
      const double steps = std::nearbyint(row.real(0) * static_cast<double>(steps_per_unit));
      if (!(std::abs(steps) < 1e30)) FailOutOfRange("the number is out of range for ", type.name());
      out.AppendInteger(Checked(static_cast<Int128>(steps) * step, type));
    })));
  }
  const Function exact = RowWise(type, [=](const RowArguments& row, ValueStore& out) {
    out.AppendInteger(Checked(Checked(row.integer(0), type) * unit, type));
  });
  return Monotonic(Fallible(WithShortcut(exact, [unit](const Call& call) -> std::optional<Vector> {
    const Vector counts = Flatten(call.args[0], call.arena);
    if (!FitsWord(Int128{counts.low} * unit) || !FitsWord(Int128{counts.high} * unit)) return {};
    const Vector out = ComputeWords(call, [unit, words = counts.words](size_t i) {
      return static_cast<int64_t>(static_cast<uint64_t>(words[i]) * unit);
    });
    return Bounded(out, counts.low * unit, counts.high * unit);
  })));
}

Function BindToTimestamp(Arguments& args) {
  return FromCount(args, kTimestamp, UnitOfName(args.function_name()));
}

Function BindToInterval(Arguments& args) {
  const Interval unit = UnitNamed(args.function_name().substr(3));
  return FromCount(args, kDuration, static_cast<int64_t>(unit.nanoseconds));
}

void ExpectTime(Arguments& args, size_t i) {
  if (args.type(i).kind != Kind::kDuration) args.Expect(i, kTimestamp);
}

Function Seconds(size_t time) {
  return Monotonic(RowWise(kDouble, [time](const RowArguments& row, ValueStore& out) {
    out.AppendReal(static_cast<double>(static_cast<long double>(row.integer(time)) / kSecond));
  }));
}

Function BindEpoch(Arguments& args) {
  const std::string_view name = args.function_name();
  if (name == "epoch_ms" && args.type(0).is_number()) return BindToTimestamp(args);
  ExpectTime(args, 0);
  if (name == "epoch") return Seconds(0);
  const int64_t unit = UnitOfName(name);
  // As in DuckDB, only the milliseconds of a timestamp are rounded. All else is cut towards zero.
  const int64_t half = unit == kMillisecond && args.type(0).is_instant() ? unit / 2 : 0;
  return Monotonic({kHugeInteger, [unit, half](const Call& call) {
                      return OverTimes(call, 0, unit, [half](auto time, auto in_units) {
                        return time < 0 ? -in_units(half - time) : in_units(time + half);
                      });
                    }});
}

// Counted from January of the year 0.
int64_t FirstMonthOfBucket(int64_t day, int64_t months) {
  return kMonthOrigin + FloorQuotient(Date::OfDay(day).months() - kMonthOrigin, months) * months;
}

// The start of the bucket that the second argument falls in.
Function Bucket(Arguments& args, const Interval& width) {
  if (width.months != 0 ? width.months < 0 || width.nanoseconds != 0 : width.nanoseconds <= 0) {
    Fail("a bucket must be a positive number of months, or of shorter units");
  }
  if (width.months == 0)
    ExpectTime(args, 1);
  else
    args.Expect(1, kTimestamp);
  const Type type = args.type(1);
  Int128 origin = type.is_instant() ? kBucketOrigin : 0;
  if (args.size() > 2) {
    if (width.months != 0) Fail("buckets of months take no origin");
    origin = args.ExpectConstant(2, type).integer(0);
  }
  if (width.months != 0) {
    const auto start = [months = width.months](int64_t day) {
      return Int128{Date::OfMonth(FirstMonthOfBucket(day, months)).days()} * kDay;
    };
    return InStepsOf(
        kDay, Monotonic({type, [start](const Call& call) { return ByDay(call, 1, start); }}));
  }
  const Int128 unit = width.nanoseconds;
  const auto starts = [unit, phase = origin - FloorTo(origin, unit)](const Call& call) {
    return OverTimes(call, 1, unit, [=]<typename Time>(Time time, auto in_units) {
      return static_cast<Time>(phase) +
             in_units(time - static_cast<Time>(phase)) * static_cast<Time>(unit);
    });
  };
  return InStepsOf(unit, Monotonic({type, starts}), origin);
}

Function BindTruncate(Arguments& args) {
  const Interval unit = UnitNamed(args.ExpectConstant(0, kString).text(0));
  if (args.type(1).kind != Kind::kDuration || unit.months != 0) return Bucket(args, unit);
  // An interval is cut towards zero.
  return Monotonic(
      RowWise(kDuration, [step = unit.nanoseconds](const RowArguments& row, ValueStore& out) {
        out.AppendInteger(row.integer(1) / step * step);
      }));
}

Interval BucketWidth(Arguments& args) {
  if (args.type(0).kind != Kind::kString) return {0, args.ExpectConstant(0, kDuration).integer(0)};
  const std::string_view text = args.ExpectConstant(0, kString).text(0);
  const std::optional<Interval> width = ParseInterval(text);
  if (!width) Fail(Excerpt(text), " is not an interval, such as '5 minutes'");
  return *width;
}

// The bucket of a date is the date on which it starts.
Function BindBucket(Arguments& args) {
  const bool gives_date = args.type(1).kind == Kind::kDate &&
                          (args.size() < 3 || args.type(2).kind != Kind::kTimestamp);
  Function starts = Bucket(args, BucketWidth(args));
  if (!gives_date) return starts;
  return Monotonic({kDate, [kernel = starts.kernel](const Call& call) {
                      const Vector times[] = {kernel(call)};
                      return ByDay({times, call.size, call.arena}, 0,
                                   [](int64_t day) { return Int128{day} * kDay; });
                    }});
}

// How many boundaries of the unit lie between two times. Weeks are whole runs of seven days.
Function BindDifference(Arguments& args) {
  const Interval unit = UnitNamed(args.ExpectConstant(0, kString).text(0));
  args.Expect(1, kTimestamp);
  args.Expect(2, kTimestamp);
  const auto differences = [unit](const Call& call) {
    const Int128 step = std::min<Int128>(unit.nanoseconds, kDay);
    const auto steps_of = [&](size_t arg) {
      return unit.months == 0 ? InUnits(call, arg, step) : ByDay(call, arg, [&](int64_t day) {
        return FloorQuotient(Date::OfDay(day).months(), unit.months);
      });
    };
    const Vector from = steps_of(1);
    const Vector to = steps_of(2);
    const auto steps_per_unit =
        static_cast<int64_t>(unit.months == 0 ? unit.nanoseconds / step : 1);
    // Any time is a count of minutes that leaves room in a word.
    if (steps_per_unit == 1 && (unit.months != 0 || step >= kMinute))
      return ComputeWords(call, [=](size_t i) { return to.words[i] - from.words[i]; });
    ValueStore& out = call.arena.NewStore(Storage::kInteger);
    for (uint32_t i = 0; i < call.size; ++i)
      out.AppendInteger((to.integer(i) - from.integer(i)) / steps_per_unit);
    return out.view();
  };
  return InStepsOf(unit.nanoseconds, {kHugeInteger, differences});
}

// A part of the time in argument `time`. Parts below a second include the seconds.
Function Part(Arguments& args, std::string_view name, size_t time) {
  static constexpr struct {
    std::string_view names;
    int64_t (*of)(int64_t day);
  } kDateParts[] = {
      {"decade,decades", [](int64_t day) { return Date::OfDay(day).year / 10; }},
      {"year,years,y,yr,yrs", [](int64_t day) { return Date::OfDay(day).year; }},
      {"quarter,quarters", [](int64_t day) -> int64_t { return (Date::OfDay(day).month + 2) / 3; }},
      {"month,months,mon,mons", [](int64_t day) -> int64_t { return Date::OfDay(day).month; }},
      {"day,days,d,dayofmonth", [](int64_t day) -> int64_t { return Date::OfDay(day).day; }},
      {"doy,dayofyear", DayOfYear},
      {"dow,dayofweek,weekday", [](int64_t day) { return IsoWeekday(day) % 7; }},
      {"isodow", IsoWeekday},
      {"week,weeks,w,weekofyear", IsoWeek},
      {"isoyear", IsoYear},
  };
  ExpectTime(args, time);
  if (name == "epoch") return Seconds(time);
  const bool instant = args.type(time).is_instant();
  for (const auto& part : kDateParts) {
    if (!instant || !IsAmong(name, part.names)) continue;
    return InStepsOf(
        kDay, {kInteger, [of = part.of, time](const Call& call) { return ByDay(call, time, of); }});
  }
  const Int128 unit = UnitNamed(name).nanoseconds;
  if (unit == 0 || unit > kDay || (instant && unit == kDay))
    Fail("cannot extract ", name, " from ", args.type(time).name());
  const Int128 period = unit == kDay      ? kMaxWide
                        : unit == kHour   ? kDay
                        : unit == kMinute ? kHour
                                          : kMinute;
  if (!instant) {
    return RowWise(kInteger, [=](const RowArguments& row, ValueStore& out) {
      out.AppendInteger(row.integer(time) % period / unit);
    });
  }
  const auto parts = [=, in_units = Divisor(static_cast<int64_t>(unit))](const Call& call) {
    const auto part = [=]<typename Time>(Time value, auto in_periods) {
      return in_units.OfNonNegative(
          static_cast<uint64_t>(value - in_periods(value) * static_cast<Time>(period)));
    };
    return Bounded(OverTimes(call, time, period, part), 0, static_cast<int64_t>(period / unit));
  };
  return InStepsOf(unit, {kInteger, parts});
}

Function BindExtract(Arguments& args) {
  return Part(args, absl::AsciiStrToLower(Absl(args.ExpectConstant(0, kString).text(0))), 1);
}

Function BindNamedPart(Arguments& args) { return Part(args, args.function_name(), 0); }

// A day that the new month lacks becomes its last.
Function BindAddMonths(Arguments& args) {
  args.Expect(0, kTimestamp);
  args.Expect(1, kInteger);
  return Fallible(RowWise(kTimestamp, [](const RowArguments& row, ValueStore& out) {
    const auto [day, nanoseconds] = SplitAtDay(row.integer(0));
    const Date date = Date::OfDay(day);
    const int64_t month = date.months() + row.count(1);
    const int64_t moved =
        std::min(Date::OfMonth(month).days() + date.day, Date::OfMonth(month + 1).days()) - 1;
    out.AppendInteger(Checked(Int128{moved} * kDay + nanoseconds, kTimestamp));
  }));
}

// Calls `append(format, row, out)`, where the Format is made from argument `arg`.
template <typename Format, typename Append>
Function WithFormat(Arguments& args, size_t arg, const Type& type, Append append) {
  args.Expect(arg, kString);
  std::optional<Format> constant;
  if (args.constant(arg)) constant.emplace(args.constant(arg)->text(0));
  Function function{
      type, [=](const Call& call) {
        ValueStore& out = call.arena.NewStore(type.storage());
        std::optional<Format> latest;
        for (RowArguments row{call.args, 0}; row.row < call.size; ++row.row) {
          if (!constant && (!latest || row.text(arg) != call.args[arg].text(row.row - 1)))
            latest.emplace(row.text(arg));
          append(constant ? *constant : *latest, row, out);
        }
        return out.view();
      }};
  function.fallible = !constant;
  return function;
}

Function BindFormat(Arguments& args) {
  const size_t time = args.type(1).is_instant() ? 1 : 0;
  args.Expect(time, kTimestamp);
  return WithFormat<TimeFormat>(
      args, 1 - time, kString,
      [time](const TimeFormat& format, const RowArguments& row, ValueStore& out) {
        format.Append(row.integer(time), out.text());
        out.EndText();
      });
}

Function BindParse(Arguments& args) {
  args.Expect(0, kString);
  return Fallible(WithFormat<TimeParser>(
      args, 1, kTimestamp, [](const TimeParser& parser, const RowArguments& row, ValueStore& out) {
        const std::optional<Int128> time = parser.Parse(row.text(0));
        if (!time) Fail(Excerpt(row.text(0)), " does not fit the format ", Excerpt(row.text(1)));
        out.AppendInteger(*time);
      }));
}

Function BindNow(Arguments&) {
  const int64_t now = absl::ToUnixMicros(absl::Now()) * kMicrosecond;
  return RowWise(kTimestamp,
                 [now](const RowArguments&, ValueStore& out) { out.AppendInteger(now); });
}

}  // namespace

FunctionFamily TimeFunctions() {
  static constexpr Definition<Function> kFamily[] = {
      {"to_timestamp,make_timestamp,make_timestamp_ms,make_timestamp_ns,timestamp_seconds,"
       "timestamp_millis,timestamp_micros,timestamp_nanos",
       1, 1, BindToTimestamp},
      {"to_weeks,to_days,to_hours,to_minutes,to_seconds,to_milliseconds,to_microseconds,"
       "to_nanoseconds",
       1, 1, BindToInterval},
      {"epoch,epoch_ms,epoch_us,epoch_ns", 1, 1, BindEpoch},
      {"date_trunc", 2, 2, BindTruncate},
      {"time_bucket", 2, 3, BindBucket},
      {"date_diff,datediff", 3, 3, BindDifference},
      {"extract,date_part", 2, 2, BindExtract},
      {"year,quarter,month,week,day,dayofmonth,dayofweek,dayofyear,isodow,isoyear,hour,minute,"
       "second,millisecond,microsecond,nanosecond",
       1, 1, BindNamedPart},
      {"add_months", 2, 2, BindAddMonths},
      {"strftime", 2, 2, BindFormat},
      {"strptime", 2, 2, BindParse},
      {"now", 0, 0, BindNow},
  };
  return kFamily;
}

}  // namespace pinstripe::query
