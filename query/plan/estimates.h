// Guesses at the size of a node's result, from the metadata of the files alone.
#pragma once

#include "query/plan/plan.h"

namespace pinstripe::query {

// The node keeps the answer, so ask only once no more conditions will move into it.
double EstimateRows(PlanNode& node);

// How many different values `value`, an expression of its records, has.
double EstimateDistinct(PlanNode& node, const Expr& value);

// What reading the required columns takes, before any page is skipped.
uint64_t EstimateBytes(const ScanSource& scan);

// Whether the first input of `join` is the one to hold in memory.
bool BuildsFirstInput(PlanNode& join);

}  // namespace pinstripe::query
