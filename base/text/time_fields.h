// Reading the fields of a time. Each Take moves `text` past what it reads, and says whether it fit.
#pragma once

#include <absl/strings/ascii.h>

#include <cstdint>
#include <string_view>

namespace pinstripe {

inline bool TakeText(std::string_view& text, std::string_view wanted) {
  const bool fits = wanted.size() == 1 ? text.starts_with(wanted[0]) : text.starts_with(wanted);
  if (fits) text.remove_prefix(wanted.size());
  return fits;
}

template <typename Number>
bool TakeDigits(std::string_view& text, size_t least, size_t most, Number& number) {
  size_t count = 0;
  Number value = 0;
  for (; count < most && count < text.size() && absl::ascii_isdigit(text[count]); ++count)
    value = 10 * value + (text[count] - '0');
  text.remove_prefix(count);
  number = value;
  return count >= least;
}

// The digits after a point. Those beyond nanoseconds are dropped.
inline bool TakeFraction(std::string_view& text, int64_t& nanoseconds) {
  const size_t before = text.size();
  if (!TakeDigits(text, 1, 9, nanoseconds)) return false;
  for (size_t count = before - text.size(); count < 9; ++count) nanoseconds *= 10;
  while (!text.empty() && absl::ascii_isdigit(text[0])) text.remove_prefix(1);
  return true;
}

// Such as +02, -0330 or +05:45. It may be a day or more.
inline bool TakeOffset(std::string_view& text, bool takes_colon, int64_t& seconds) {
  const bool is_behind = TakeText(text, "-");
  int hours = 0;
  int minutes = 0;
  if ((!is_behind && !TakeText(text, "+")) || !TakeDigits(text, 2, 2, hours)) return false;
  const bool has_minutes =
      (takes_colon && TakeText(text, ":")) || (!text.empty() && absl::ascii_isdigit(text[0]));
  if (has_minutes && (!TakeDigits(text, 2, 2, minutes) || minutes > 59)) return false;
  seconds = int64_t{hours * 60 + minutes} * (is_behind ? -60 : 60);
  return true;
}

// The same with colons allowed, and perhaps with seconds, as in +00:19:32.
inline bool TakeOffsetToTheSecond(std::string_view& text, int64_t& seconds) {
  const int sign = text.starts_with('-') ? -1 : 1;
  int more = 0;
  if (!TakeOffset(text, /*takes_colon=*/true, seconds)) return false;
  if (TakeText(text, ":") && !TakeDigits(text, 2, 2, more)) return false;
  seconds += int64_t{sign} * more;
  return true;
}

}  // namespace pinstripe
