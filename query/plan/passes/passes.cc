#include "query/plan/passes/passes.h"

namespace pinstripe::query {

void Optimise(Plan& plan) {
  DeriveConditions(plan);
  PushConditions(plan);
  // From here on the passes use estimates.
  ChooseSortMethods(plan);
  ChooseWindowMethods(plan);
  OrderJoins(plan);
  ChooseJoinMethods(plan);
}

bool LeadsToJoin(PlanNode& node) {
  if (node.As<FilterStep>() || node.As<UnnestStep>()) return LeadsToJoin(node.input());
  return node.As<JoinStep>() != nullptr;
}

}  // namespace pinstripe::query
