#include "query/plan/join_conditions.h"

namespace pinstripe::query {

JoinSides SidesOf(const Expr& expr, const PlanNode& join) {
  bool of_first = false;
  bool of_second = false;
  ForEachInput(expr, [&](const Field& field) {
    const Relation* origin = field.source != nullptr ? field.source->relation : nullptr;
    of_first |= origin != join.input(1).relation;
    of_second |= origin != join.input(0).relation;
  });
  if (of_first) return of_second ? JoinSides::kBoth : JoinSides::kFirst;
  return of_second ? JoinSides::kSecond : JoinSides::kNeither;
}

std::optional<JoinKey> AsJoinKey(const Expr& test, const PlanNode& join) {
  if (!IsEquality(test) || SidesOf(test, join) != JoinSides::kBoth) return std::nullopt;
  JoinKey key{{test.comparison->left, test.comparison->right},
              test.comparison->test == Comparison::Test::kNotDistinct};
  if (SidesOf(*key.values[0], join) == JoinSides::kSecond) std::swap(key.values[0], key.values[1]);
  const bool separates = SidesOf(*key.values[0], join) == JoinSides::kFirst &&
                         SidesOf(*key.values[1], join) == JoinSides::kSecond;
  return separates ? std::optional(key) : std::nullopt;
}

bool IsEquality(const Expr& expr) {
  return expr.comparison && (expr.comparison->test == Comparison::Test::kEqual ||
                             expr.comparison->test == Comparison::Test::kNotDistinct);
}

}  // namespace pinstripe::query
