#pragma once

#include "query/expr/expression.h"

namespace pinstripe::query {

// Fails if a term of WHERE or FILTER offers alternatives of different scopes, however they are
// spelled. The outer one could hold of a record whose list is empty, which the term would remove.
void RefuseOrAcrossScopes(const Expr& term);

}  // namespace pinstripe::query
