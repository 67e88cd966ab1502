#pragma once

#include "pinstripe/query.h"
#include "query/plan/plan.h"

namespace pinstripe::query {

// Parses `plan.statement.sql`, opens its tables, and fills in the plan as the query is written.
void BindQuery(const QueryOptions& options, Plan& plan);

// The same for a reading of records: those that `options.where` picks, unpruned, up to its limit.
void BindScan(const std::string& pattern, const ReadOptions& options, Plan& plan);

}  // namespace pinstripe::query
