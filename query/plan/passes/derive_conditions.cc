// Adds the terms that every side of an OR has in common, where there is a join. On its own, such a
// term can be the key of the join or filter one of its inputs.
#include <algorithm>

#include "query/plan/join_conditions.h"
#include "query/plan/passes/passes.h"

namespace pinstripe::query {
namespace {

Exprs Conjuncts(const Expr* test) { return test->op == Expr::Op::kAnd ? test->args : Exprs{test}; }

void AddCommonTerms(const Statement& statement, Conditions& conditions) {
  for (const Condition& condition : Conditions(conditions)) {
    const Expr& either = *condition.test;
    if (either.op != Expr::Op::kOr || Repeats(&either)) continue;
    for (const Expr* term : Conjuncts(either.args[0])) {
      // The terms before it may be there to keep it from failing.
      if (term->fallible && !IsEquality(*term)) continue;
      if (std::ranges::all_of(either.args, [&](const Expr* alternative) {
            return std::ranges::count(Conjuncts(alternative), term) > 0;
          }))
        conditions.push_back({term, term->place, statement.TextAt(term->place)});
    }
  }
}

}  // namespace

void DeriveConditions(Plan& plan) {
  ForEachNode(plan.top, [&](PlanPtr& node) {
    if (auto* join = node->As<JoinStep>()) AddCommonTerms(plan.statement, join->conditions);
    if (auto* filter = node->As<FilterStep>(); filter != nullptr && LeadsToJoin(*node))
      AddCommonTerms(plan.statement, filter->conditions);
  });
}

}  // namespace pinstripe::query
