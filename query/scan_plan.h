#pragma once

#include <string>

#include "query/plan/bind/planner.h"

namespace pinstripe::query {

// Plans a reading of records: those that `options.where` picks, unpruned, up to its limit.
void PlanScan(const std::string& pattern, const ReadOptions& options, Plan& plan);

}  // namespace pinstripe::query
