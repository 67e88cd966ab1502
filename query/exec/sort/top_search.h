// ORDER BY with a small LIMIT, on an input whose batches can be come back to at little cost.
//
// Most candidates lose in the end. So it looks at the statistics of all batches, then at the keys
// of those that promise the most, then at the keys of any others that could still hold a winner,
// and last at the rest of the winners.
#pragma once

#include "query/exec/sort/sorter.h"

namespace pinstripe::query {

// Adds the first `wanted` records of `source`, which `runner` runs, to `sorter`. The layout has
// at least one key.
void SearchTop(Operator& source, PartRunner& runner, const SortLayout& layout, uint64_t wanted,
               OperatorProfile& profile, Sorter& sorter);

}  // namespace pinstripe::query
