#include "query/plan/split.h"

#include "query/exec/scan/scan.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

// Each machine reads and holds the other side of a join, which has to be small for that to pay.
constexpr double kMaxBroadcastRows = 1 << 24;

// The operators from the largest scan below `top` up to `top`. Empty if there is no scan.
std::vector<Operator*> PathFromLargestScan(Operator& top) {
  std::vector<Operator*> path;
  for (const auto& input : top.inputs()) {
    std::vector<Operator*> other = PathFromLargestScan(*input);
    if (path.empty() || (!other.empty() && other[0]->EstimateRows() > path[0]->EstimateRows()))
      path = std::move(other);
  }
  if (!path.empty() || IsScan(top)) path.push_back(&top);
  return path;
}

[[noreturn]] void Refuse(const std::string& cause) {
  Raise(absl::UnimplementedError(
      Concat("the query cannot be split, since ", cause, "; run it on one machine")));
}

}  // namespace

Split Split::Of(Operator& top) {
  const std::vector<Operator*> path = PathFromLargestScan(top);
  if (path.empty()) Refuse("it reads no table");
  for (size_t i = 1; i < path.size(); ++i) {
    Operator& step = *path[i];
    auto* gatherer = dynamic_cast<Splittable*>(&step);
    if (gatherer != nullptr && gatherer->CanSplit()) return {path[0], gatherer};
    if (step.DistributesOver() != path[i - 1])
      Refuse(Concat("\"", step.Describe(), "\" has to see all records at once"));
    for (const auto& input : step.inputs()) {
      if (input.get() != path[i - 1] && input->EstimateRows() > kMaxBroadcastRows)
        Refuse(Concat("both sides of \"", step.Describe(), "\" are large"));
    }
  }
  return {path[0]};
}

}  // namespace pinstripe::query
