// Comparisons of values that are mixed, or that come from JSON and so might have been.
#pragma once

#include <optional>
#include <string_view>

#include "query/expr/expression.h"

namespace pinstripe::query {

// `name` is a comparison, or "is distinct from". Null if the declared types of `a` and `b` decide.
const Expr* CompareIfMixed(ExprBuilder& builder, std::string_view name, const Expr* a,
                           const Expr* b);

// Whether the two are compared by the rules for mixed values, and not by their declared types.
bool CompareAsMixed(const Expr* a, const Expr* b);

// Keys for two such values, whose bytes are equal exactly where `a = b` is true.
Exprs MixedKeys(ExprBuilder& builder, const Expr* a, const Expr* b);

}  // namespace pinstripe::query
