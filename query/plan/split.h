#pragma once

#include "query/plan/plan.h"

namespace pinstripe::query {

// Where a plan is cut for a run on many machines, each of which reads one shard of a table.
struct Split {
  // Fails if there is no such place.
  static Split Of(PlanNode& top);

  // Of the largest table.
  ScanStep* scan = nullptr;
  // The first node above it that has to see all records. Its operator is Splittable. Null if there
  // is none.
  PlanNode* gatherer = nullptr;
};

}  // namespace pinstripe::query
