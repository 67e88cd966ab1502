// How the conditions of a join relate to its two inputs.
#pragma once

#include <optional>

#include "query/plan/plan.h"

namespace pinstripe::query {

// The inputs of a join that an expression depends on.
enum class JoinSides { kNeither, kFirst, kSecond, kBoth };

// `expr` is in the relation of `join`. The mark of a join depends on both.
JoinSides SidesOf(const Expr& expr, const PlanNode& join);

// An equality of a value of each input, by which a join can find partners.
struct JoinKey {
  const Expr* values[2];  // Of each input, but in the relation of the join.
  bool nulls_are_equal;
};

std::optional<JoinKey> AsJoinKey(const Expr& test, const PlanNode& join);

// Whether `expr` is an equality, for which NULL may or may not equal NULL.
bool IsEquality(const Expr& expr);

}  // namespace pinstripe::query
