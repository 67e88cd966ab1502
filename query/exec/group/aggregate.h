// What lets the records behind DISTINCT and UNION reach the result as they are stored. See
// query/output/packed_record.h.
#pragma once

#include "query/exec/core/operator.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

// Notes that `copy`, which is computed from the groups, is the key that the input has as `source`.
void NoteCopyOfKey(Operator& aggregate, const Field& copy, Field& source);

// That source. Null if there is none, or if `groups` is some other operator.
Field* SourceOfKey(const Operator& groups, const Field& copy);

// Adds an aggregate before the query runs, and returns its field in the groups.
Field& AddAggregate(Operator& aggregate, AggregateCall call);

}  // namespace pinstripe::query
