#pragma once

#include "query/aggregates/accumulator.h"
#include "query/exec/sort/sorter.h"

namespace pinstripe::query {

// The items of one aggregate, for groups that have more of them than fit in memory.
class ItemSorter {
 public:
  ItemSorter(const ItemLayout& layout, const Settings& settings, uint64_t memory_bytes,
             SpillCounts& counts);

  // Moves in what `from` holds, which is then spoilt.
  void Take(ItemAccumulator& from);
  // Appends the value of each group of `empty`, which has no items of its own.
  void Finish(ItemAccumulator& empty, ValueStore& out);

 private:
  Settings settings_;
  // The group, and then the columns of the items.
  Relation relation_;
  std::optional<Sorter> sorter_;
  uint64_t position_ = 0;
  std::vector<uint64_t> counts_;
};

}  // namespace pinstripe::query
