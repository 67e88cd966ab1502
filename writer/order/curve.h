// Places records on a Hilbert curve through the ranks of their keys. Ranks make every column count
// alike, whatever its type, range or skew. Unlike the Z curve it never jumps, so a page's records
// lie in one compact box.
//
// Here a record's key is that of each column, each after its varint size.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <queue>
#include <span>
#include <string>
#include <vector>

#include "writer/order/runs.h"

namespace pinstripe {

// A uniform sample of keys, which does not depend on the order in which threads offer them.
class KeySample {
 public:
  void Offer(std::span<const KeyedRecord> records);
  // Empties the sample.
  std::vector<std::string> Take();

 private:
  std::mutex mutex_;
  // The keys that drew the lowest lots.
  std::priority_queue<std::pair<uint64_t, std::string>> drawn_;
  std::atomic<uint64_t> highest_lot_ = UINT64_MAX;
};

class Curve {
 public:
  // `sample` must not be empty.
  Curve(const std::vector<std::string>& sample, size_t dimensions);

  uint64_t PositionOf(PaddedView key) const;

 private:
  struct Axis {
    std::vector<SortKey> values;  // The highest of each rank, ascending.
    std::vector<uint32_t> ranks;
  };

  Buffer<char> text_;
  std::vector<Axis> axes_;
  unsigned rank_bits_;
};

// The position of a cell whose coordinates have `bits` each, and 64 at most in all. It overwrites
// `point`.
uint64_t HilbertPosition(std::span<uint32_t> point, unsigned bits);

}  // namespace pinstripe
