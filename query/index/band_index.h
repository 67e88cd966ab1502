#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// Finds the rows whose band, from a low value to a high one, may overlap another. It compares
// values by their first 64 bits, so it errs only by finding too many. A NULL end overlaps nothing.
// Any number of threads may use it at once.
class BandIndex {
 public:
  // In these two, `ends` are the low and the high ends, and `storages` theirs.
  BandIndex(std::span<const Vector> ends, std::span<const Storage> storages);
  // Sets first[i] to a row that overlaps band i, or to kNoRow, and lows[i] to what Next needs.
  void Find(std::span<const Vector> ends, std::span<const Storage> storages, uint32_t* first,
            int64_t* lows, Arena& arena) const;

  // The next such row after `row`, or kNoRow.
  uint32_t Next(uint32_t row, int64_t low) const { return Reaching(links_[row].previous, low); }

 private:
  // The rows are chained downwards by their low ends.
  struct Link {
    int64_t high;
    uint32_t previous;
    uint32_t previous_higher;  // The nearest in the chain with a greater high end.
  };

  uint32_t Reaching(uint32_t row, int64_t low) const {
    while (row != kNoRow && links_[row].high < low) row = links_[row].previous_higher;
    return row;
  }

  Buffer<Link> links_;
  Buffer<uint32_t> rows_;  // Ascending by their low ends,
  Buffer<int64_t> lows_;   // which are these.
};

}  // namespace pinstripe::query
