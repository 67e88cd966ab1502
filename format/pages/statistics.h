#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/padded.h"
#include "schema/column.h"

namespace pinstripe {

// A longer string is cut to this length to serve as a bound.
inline constexpr size_t kMaxBoundBytes = 64;

// Describes the stored occurrences of a column in a page or a row group. A singular column is
// absent as often as its count falls short of its parent's, and the defaults that absence may
// stand for (Column::absent_is_default) are not in the bounds.
struct Statistics {
  static Statistics OfNumbers(ValueKind kind, PaddedSpan<const uint64_t> values);
  static Statistics OfStrings(uint64_t count, std::string_view min, std::string_view max);

  void Merge(ValueKind kind, const Statistics& other);

  uint64_t count = 0;
  // False for a message, and where there are no values but NaNs.
  bool has_bounds = false;
  bool has_nan = false;
  // As the column's ValueKind holds them, except that floats are widened to doubles. Without NaNs.
  uint64_t min = 0;
  uint64_t max = 0;
  // Of integers only.
  __int128 sum = 0;
  // A bound that is cut is a prefix of the true one. So a cut `max_bytes` is no upper bound by
  // itself: it bounds the first kMaxBoundBytes of each value.
  std::string min_bytes;
  std::string max_bytes;
  bool min_is_cut = false;
  bool max_is_cut = false;
};

}  // namespace pinstripe
