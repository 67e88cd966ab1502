// The well-known types that JSON spells as one string. Each takes wire bytes, and gives
// nothing for a value that the mapping cannot spell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/padded.h"

namespace pinstripe {

// The fields of a Timestamp or a Duration.
struct SecondsAndNanos {
  int64_t seconds = 0;
  int32_t nanos = 0;
};

std::optional<std::string> TimestampText(PaddedView wire);
std::optional<std::string> DurationText(PaddedView wire);
std::optional<std::string> FieldMaskText(PaddedView wire);

// A Timestamp as some JSON spelled it. `zone` is empty, or like "Z", "+02", "+0200" or "+02:00".
std::optional<std::string> TimestampText(PaddedView wire, char separator, int fraction_digits,
                                         std::string_view zone);

}  // namespace pinstripe
