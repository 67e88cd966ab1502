#pragma once

#include "format/pages/statistics.h"
#include "query/values/summary.h"

namespace pinstripe::query {

// What a page's statistics tell of a column. Of its `rows`, `count` are not NULL, and those of them
// that are not stored hold the default.
Summary SummaryOfStored(ValueKind kind, const Statistics& stored, uint64_t count, uint64_t rows);

}  // namespace pinstripe::query
