#include "text/well_known_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdlib>

#include "base/scratch.h"
#include "base/status.h"
#include "base/text/calendar.h"
#include "base/text/time_fields.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

constexpr int32_t kNanosPerSecond = 1'000'000'000;

SecondsAndNanos ReadTime(PaddedView wire) {
  SecondsAndNanos time;
  for (WireField field; !wire.empty() && TakeField(wire, kMaxNesting, field) == nullptr;) {
    if (field.tag == MakeTag(1, WireType::kVarint))
      time.seconds = static_cast<int64_t>(field.number);
    if (field.tag == MakeTag(2, WireType::kVarint)) time.nanos = static_cast<int32_t>(field.number);
  }
  return time;
}

int FractionDigits(int32_t nanos) {
  return nanos == 0 ? 0 : nanos % 1'000'000 == 0 ? 3 : nanos % 1000 == 0 ? 6 : 9;
}

void AppendFraction(int32_t nanos, int digits, Buffer<char>& out) {
  if (digits <= 0) return;
  out.push_back('.');
  AppendDigits<9>(nanos, out);
  out.resize(out.size() - 9 + std::min(digits, 9));
}

int64_t OffsetSeconds(std::string_view zone) {
  int64_t seconds = 0;
  return TakeOffset(zone, /*takes_colon=*/true, seconds) ? seconds : 0;
}

std::optional<std::string> TextOf(SecondsAndNanos time, char separator, int fraction_digits,
                                  std::string_view zone) {
  constexpr int64_t kYear1 = -62'135'596'800;
  constexpr int64_t kYear10000 = 253'402'300'800;
  constexpr int64_t kDaySeconds = 86'400;
  const auto [seconds, nanos] = time;
  if (seconds < kYear1 || seconds >= kYear10000 || nanos < 0 || nanos >= kNanosPerSecond)
    return std::nullopt;
  const int64_t local = seconds + OffsetSeconds(zone);
  const int64_t day = FloorQuotient(local, kDaySeconds);
  Scratch<char> text;
  AppendDate(Date::OfDay(day), text);
  text.push_back(separator);
  AppendTimeOfDay(local - day * kDaySeconds, text);
  AppendFraction(nanos, fraction_digits, text);
  Append(text, zone);
  return std::string(text.view());
}

}  // namespace

std::optional<std::string> TimestampText(PaddedView wire) {
  const SecondsAndNanos time = ReadTime(wire);
  return TextOf(time, 'T', FractionDigits(time.nanos), "Z");
}

std::optional<std::string> TimestampText(PaddedView wire, char separator, int fraction_digits,
                                         std::string_view zone) {
  return TextOf(ReadTime(wire), separator, fraction_digits, zone);
}

std::optional<std::string> DurationText(PaddedView wire) {
  constexpr int64_t kMaxSeconds = 315'576'000'000;
  const auto [seconds, nanos] = ReadTime(wire);
  if (seconds < -kMaxSeconds || seconds > kMaxSeconds || nanos <= -kNanosPerSecond ||
      nanos >= kNanosPerSecond || (seconds < 0 && nanos > 0) || (seconds > 0 && nanos < 0)) {
    return std::nullopt;
  }
  Scratch<char> fraction;
  AppendFraction(std::abs(nanos), FractionDigits(nanos), fraction);
  return absl::StrCat(seconds < 0 || nanos < 0 ? "-" : "", std::abs(seconds), Absl(fraction.view()),
                      "s");
}

std::optional<std::string> FieldMaskText(PaddedView wire) {
  std::string text;
  bool first = true;
  for (WireField path; !wire.empty() && TakeField(wire, kMaxNesting, path) == nullptr;) {
    if (path.tag != MakeTag(1, WireType::kDelimited)) continue;
    if (!std::exchange(first, false)) text += ',';
    // Only names that read back the same from camel case can be spelled.
    bool capitalise = false;
    for (const char c : path.payload) {
      if (absl::ascii_isupper(c) || c == ',' || (capitalise && !absl::ascii_islower(c)))
        return std::nullopt;
      if (c != '_') text += capitalise ? absl::ascii_toupper(c) : c;
      capitalise = c == '_';
    }
    if (capitalise) return std::nullopt;
  }
  return text;
}

}  // namespace pinstripe
