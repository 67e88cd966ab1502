#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "query/values/time_format.h"

namespace pinstripe::query {

// Reads times as STRPTIME does. What a format leaves out is taken from 1900-01-01 00:00:00 UTC.
class TimeParser {
 public:
  // Fails if `format` is not valid, or if some of what it reads could not count towards the date.
  explicit TimeParser(std::string_view format);

  // Nothing if `text` does not fit. Fails if it names a time zone other than UTC.
  std::optional<Int128> Parse(std::string_view text) const;

 private:
  // How a format says which day of the year it is.
  enum class DayBy { kMonth, kDayOfYear, kIsoWeek, kWeekFromSunday, kWeekFromMonday };
  struct Fields;

  bool HasAny(std::string_view codes) const;
  DayBy ChooseDayBy() const;
  static bool Take(const FormatStep& step, std::string_view& text, Fields& fields);
  std::optional<int64_t> DayOf(const Fields& fields) const;

  std::vector<FormatStep> steps_;
  DayBy day_by_;
};

}  // namespace pinstripe::query
