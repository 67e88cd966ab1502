// Drops the keys of a sort whose input is in that order already, and lets a small LIMIT search the
// statistics of the pages.
#include <algorithm>

#include "query/plan/estimates.h"
#include "query/plan/passes/passes.h"
#include "query/plan/properties.h"

namespace pinstripe::query {
namespace {

bool IsSortedBy(PlanNode& input, const std::vector<SortedBy>& keys) {
  const std::vector<SortedBy> known = KnownOrder(input);
  return keys.size() <= known.size() &&
         std::equal(keys.begin(), keys.end(), known.begin(), [](SortedBy a, SortedBy b) {
           return a.field == b.field && a.order.descending == b.order.descending &&
                  a.order.nulls_first == b.order.nulls_first;
         });
}

bool SuitsTopSearch(PlanNode& input, uint64_t wanted) {
  constexpr uint64_t kMostWanted = 1024;
  constexpr double kLeastRowsForEach = 1024;
  return wanted > 0 && wanted <= kMostWanted && StreamsPages(input) &&
         EstimateRows(input) >= kLeastRowsForEach * static_cast<double>(wanted);
}

}  // namespace

void ChooseSortMethods(Plan& plan) {
  ForEachNode(plan.top, [](PlanPtr& node) {
    auto* step = node->As<SortStep>();
    if (step == nullptr || step->plan.keys.empty()) return;
    SortPlan& sort = step->plan;
    if (IsSortedBy(node->input(), sort.keys)) return sort.keys.clear();
    sort.searches_top = sort.limit && SuitsTopSearch(node->input(), *sort.limit + sort.offset);
  });
}

}  // namespace pinstripe::query
