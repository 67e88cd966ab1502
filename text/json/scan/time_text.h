// Times and durations as JSON's strings spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "text/well_known_text.h"

namespace pinstripe::json {

struct IsoTime {
  // Whether the protobuf JSON mapping would spell it so.
  bool is_canonical() const;

  SecondsAndNanos since_epoch;
  char separator = 'T';
  int fraction_digits = 0;
  std::string_view zone;  // Empty, which counts as UTC, or "Z", "+02", "+0200" or "+02:00".
};

// Takes "2024-05-01T12:00:00.25+02:00", with a T or a space, up to nine digits after the point, and
// within the years 1 to 9999. Returns whether it fits; copying an optional would double the time.
bool ParseIsoTime(PaddedView text, IsoTime& time);

// Takes "-1.5s", up to 10,000 years.
std::optional<SecondsAndNanos> ParseDuration(PaddedView text);

}  // namespace pinstripe::json
