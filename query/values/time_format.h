// The formats of STRFTIME and STRPTIME, whose codes are DuckDB's.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "query/values/type.h"

namespace pinstripe::query {

inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kWeekdayNames = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
// The short form of a name is this many of its letters.
inline constexpr size_t kShortNameBytes = 3;

// A code of a format, or the plain text between two codes.
struct FormatStep {
  char code = 0;       // The letter after %, or 0 for plain text.
  bool padded = true;  // With zeros, unless the code is written as in %-d.
  std::string text;
};

// A code that stands for several, such as %c, is replaced by those. Fails for an unknown code.
std::vector<FormatStep> SplitTimeFormat(std::string_view format);

// Writes times as STRFTIME does.
class TimeFormat {
 public:
  // Fails if `format` is not valid.
  explicit TimeFormat(std::string_view format);

  void Append(Int128 timestamp, Buffer<char>& out) const;

 private:
  void MakeStencil();

  std::vector<FormatStep> steps_;
  // A format of numbers from years to seconds is this text, with pairs of digits put in its gaps.
  struct Gap {
    size_t offset;
    size_t pair;
  };
  std::string stencil_;
  std::vector<Gap> gaps_;
};

}  // namespace pinstripe::query
