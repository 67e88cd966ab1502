// Refuses conditions on lists that would give a plausible answer to another question.
#pragma once

#include "query/plan/bind/binder.h"
#include "query/sql/rewriting.h"

namespace pinstripe::query {

// Fails if `terms`, which AND joins, ask one item of a list to equal a constant and to differ from
// it, as `tags = 'a' AND tags = 'b'` does.
void RefuseItemWithTwoValues(Binder& binder, const Nodes& terms);

// Fails if `test` is about the items of a list that also takes lone values, and holds for NULL. A
// record without that key passes it in a file that has only lone values, but has no item here.
void RefuseTestThatAbsencePasses(const Expr& test, Place place, std::string_view text);

// Fails if `alias`, whose value is `value`, sums up a list that one of `terms` prunes. WHERE would
// test its value before the pruning, and the result show the one after.
void RefusePrunedAlias(const Node& alias, const Expr& value, const Exprs& terms);

}  // namespace pinstripe::query
