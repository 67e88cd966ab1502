#pragma once

#include <vector>

#include "query/exec/core/operator.h"

namespace pinstripe::query {

// The result of an aggregation, in memory. The keys stay where the last two hash tables had them,
// which saves a copy on one thread.
struct FinishedGroups {
  uint64_t size() const { return first_groups + later_rows.size(); }
  size_t size_bytes() const;
  size_t parts() const;
  // Its batches have the keys and then the aggregates, as the members of `groups`.
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace, const Relation& groups) const;

  uint32_t first_groups = 0;
  // The keys of the first groups, and then the aggregates of all.
  std::vector<ValueStore> columns;
  // The keys of the other groups are at these rows of these columns.
  Buffer<uint32_t> later_rows;
  std::vector<ValueStore> later_keys;
};

}  // namespace pinstripe::query
