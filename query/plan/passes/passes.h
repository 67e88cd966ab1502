// The passes that turn a plan as it was written into the one that runs. Each has a file of its
// name, and none changes the result. One more, ../required_fields.h, runs before each run.
#pragma once

#include "query/plan/plan.h"

namespace pinstripe::query {

// Runs all of the below, in this order.
void Optimise(Plan& plan);

void DeriveConditions(Plan& plan);
void PushConditions(Plan& plan);
void ChooseSortMethods(Plan& plan);
void ChooseWindowMethods(Plan& plan);
void OrderJoins(Plan& plan);
// Fails if a join would need a key that repeats.
void ChooseJoinMethods(Plan& plan);

// Whether the conditions of a filter on `node` could move down to a join.
bool LeadsToJoin(PlanNode& node);

}  // namespace pinstripe::query
