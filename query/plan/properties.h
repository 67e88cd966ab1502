// What is certain about the records of a node, as opposed to estimated.
#pragma once

#include <vector>

#include "query/plan/plan.h"

namespace pinstripe::query {

// The keys that all its records, from the first to the last, are sorted by.
std::vector<SortedBy> KnownOrder(PlanNode& node);

// Whether pulling its batches, and asking them only for summaries, decodes nothing.
bool StreamsPages(PlanNode& node);

}  // namespace pinstripe::query
