#include "query/plan/split.h"

#include "query/plan/estimates.h"
#include "query/plan/explain.h"

namespace pinstripe::query {
namespace {

// Each machine reads and holds the other side of a join, which has to be small for that to pay.
constexpr double kMaxBroadcastRows = 1 << 24;

// The nodes from the largest scan below `top` up to `top`. Empty if there is no scan.
std::vector<PlanNode*> PathFromLargestScan(PlanNode& top) {
  std::vector<PlanNode*> path;
  for (const PlanPtr& input : top.inputs) {
    std::vector<PlanNode*> other = PathFromLargestScan(*input);
    if (path.empty() || (!other.empty() && EstimateRows(*other[0]) > EstimateRows(*path[0])))
      path = std::move(other);
  }
  if (!path.empty() || top.As<ScanStep>()) path.push_back(&top);
  return path;
}

bool MergesPartialStates(PlanNode& node) {
  const auto* sort = node.As<SortStep>();
  return sort != nullptr ? !sort->plan.passes_all() : node.As<AggregateStep>() != nullptr;
}

// Whether running it on each shard of its first input, with the others whole, gives its result.
bool RunsOnShards(PlanNode& node) {
  if (const auto* join = node.As<JoinStep>()) return !join->plan.keeps_build();
  return node.As<FilterStep>() || node.As<ProjectStep>() || node.As<UnnestStep>() ||
         node.As<SubqueriesStep>() || node.As<SortStep>();
}

[[noreturn]] void RefuseToSplit(const std::string& cause) {
  Raise(absl::UnimplementedError(
      Concat("the query cannot be split, since ", cause, "; run it on one machine")));
}

}  // namespace

Split Split::Of(PlanNode& top) {
  const std::vector<PlanNode*> path = PathFromLargestScan(top);
  if (path.empty()) RefuseToSplit("it reads no table");
  auto* scan = path[0]->As<ScanStep>();
  for (size_t i = 1; i < path.size(); ++i) {
    PlanNode& node = *path[i];
    if (MergesPartialStates(node)) return {scan, &node};
    if (!RunsOnShards(node) || &node.input() != path[i - 1])
      RefuseToSplit(Concat("\"", DescribeNode(node), "\" has to see all records at once"));
    for (const PlanPtr& input : std::span(node.inputs).subspan(1)) {
      if (EstimateRows(*input) > kMaxBroadcastRows)
        RefuseToSplit(Concat("both sides of \"", DescribeNode(node), "\" are large"));
    }
  }
  return {scan};
}

}  // namespace pinstripe::query
