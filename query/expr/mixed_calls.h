// Calls, casts and aggregates of values of mixed types. Each is built from the plain ones of the
// value's parts, so a value gives what it would give in a column of its own type.
#pragma once

#include <string_view>

#include "query/expr/expression.h"

namespace pinstripe::query {

inline bool IsMixed(const Expr* value) { return value->type.kind == Kind::kMixed; }

// Whether it is mixed, or a plain value of JSON, which other records might have made a mixed one.
bool MayBeMixed(const Expr* value);

// `value`, or the mixed values that it stands for if it is a kMixedNumber.
const Expr* Unpacked(ExprBuilder& builder, const Expr* value);

// Of values that are to get one type, as those of CASE are: makes them all mixed if that type would
// change a value of JSON, or if there is none.
void KeepOwnTypes(ExprBuilder& builder, Exprs& values);

const Expr* CastMixed(ExprBuilder& builder, const Expr* value, const CastTarget& to, bool or_null);

// Of any function but a comparison. Those of `args` for which `is_mixed` holds count as mixed.
const Expr* CallOnMixed(ExprBuilder& builder, std::string_view name, const Exprs& args,
                        bool (*is_mixed)(const Expr*));

// Argument `i` of the aggregate `name`, in the form that its accumulator takes.
const Expr* MixedForAggregate(ExprBuilder& builder, std::string_view name, size_t i,
                              const Expr* value);

}  // namespace pinstripe::query
