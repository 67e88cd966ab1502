#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "query/plan/plan.h"

namespace pinstripe::query {

// The operators for one run. They borrow from the plan.
struct OperatorTree {
  Operator& Of(const PlanNode& node) const { return *by_node.at(&node); }

  std::unique_ptr<Operator> top;
  absl::flat_hash_map<const PlanNode*, Operator*> by_node;
};

// The passes have to have chosen the methods, and found the required fields.
OperatorTree BuildOperators(PlanNode& top);

}  // namespace pinstripe::query
