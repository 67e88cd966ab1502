#pragma once

#include <string>
#include <vector>

#include "query/plan/build_operators.h"

namespace pinstripe::query {

// What `node` does, in one line. Empty if it is not worth showing.
std::string DescribeNode(PlanNode& node);

// The lines of EXPLAIN: each node above its inputs. With a `run`, they also say what each did.
std::vector<std::string> Explain(PlanNode& top, const OperatorTree* run = nullptr);

}  // namespace pinstripe::query
