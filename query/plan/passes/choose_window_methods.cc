// Computes aggregates over whole partitions by grouping, which spares the sort.
#include <algorithm>

#include "query/plan/passes/passes.h"

namespace pinstripe::query {
namespace {

// Whether every call is an aggregate of its whole partition, in no order.
bool TakesWholePartitions(const WindowPlan& plan) {
  return plan.order_by.empty() && std::ranges::all_of(plan.calls, [](const WindowCall& call) {
           // Without ORDER BY, all rows of a partition are peers.
           const auto reaches_end = [&](const WindowFrame::Bound& bound) {
             return bound.kind == WindowFrame::Bound::Kind::kUnbounded ||
                    (bound.kind == WindowFrame::Bound::Kind::kCurrentRow &&
                     call.frame.unit != WindowFrame::Unit::kRows);
           };
           return call.function == WindowCall::Function::kAggregate &&
                  reaches_end(call.frame.start) && reaches_end(call.frame.end);
         });
}

PartitionLookupPlan PlanPartitionLookup(Plan& plan, const WindowPlan& window, Relation& records) {
  Relation& groups = plan.relations.emplace_back();
  AggregatePlan grouping{.key_scope = &records.root()};
  JoinPlan join{.kind = JoinKind::kLeft, .probe_keys = window.partition_by, .builds_groups = true};
  for (const Field* key : window.partition_by) {
    grouping.keys.push_back(plan.expressions.Read(*key));
    join.build_keys.push_back(&groups.AddMember(groups.root(), "", key->type));
  }
  for (const WindowCall& call : window.calls) {
    Field& member = groups.AddMember(groups.root(), "", call.result->type);
    member.whole = true;
    call.result->source = &member;
    for (const Expr*& arg : grouping.aggregates.emplace_back(call.aggregate).args)
      arg = plan.expressions.Lift(arg, &records.root());
  }
  return {&groups, std::move(grouping), std::move(join)};
}

}  // namespace

void ChooseWindowMethods(Plan& plan) {
  ForEachNode(plan.top, [&](PlanPtr& node) {
    auto* window = node->As<WindowStep>();
    if (window != nullptr && TakesWholePartitions(window->plan))
      window->lookup = PlanPartitionLookup(plan, window->plan, *node->input().relation);
  });
}

}  // namespace pinstripe::query
