// The pass that sets Field::need, and so decides which columns a scan reads and what a sort or a
// join stores. It runs before each run, since each form of the result wants other fields.
#pragma once

#include <vector>

#include "query/plan/plan.h"

namespace pinstripe::query {

// What whoever takes a query's result will ask its batches for.
struct WantedFields {
  std::vector<const Field*> values;
  std::vector<const Field*> scopes;  // Only where these occur.
  Exprs computed;
};

// Fails if the inputs of a union disagree on a field that is required.
void FindRequiredFields(Plan& plan, const WantedFields& wanted);

// These add to what is required already, in order to run a part of a plan: what `node` and those
// below it need for their own work, and what computing `expr` needs.
void RequireFieldsOf(PlanNode& node);
void RequireFieldsOf(const Expr& expr);

}  // namespace pinstripe::query
