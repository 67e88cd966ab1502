#pragma once

#include "query/exec/core/operator.h"
#include "query/exec/core/splittable.h"

namespace pinstripe::query {

// Where a plan is cut for a run on many machines.
struct Split {
  // Fails if there is no such place.
  static Split Of(Operator& top);

  // Of the largest table.
  Operator* scan = nullptr;
  // The first operator above it that has to see all records. Null if there is none.
  Splittable* gatherer = nullptr;
};

}  // namespace pinstripe::query
