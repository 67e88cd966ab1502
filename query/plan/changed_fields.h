// Refusals for what would mean something else in a table than in a record's own file, because the
// schema has changed. docs/tables.md, "Schemas that change", has the rules.
#pragma once

#include <string_view>

#include "query/plan/planner.h"

namespace pinstripe::query {

// `value`, which is about to be cast to text. It fails at a value whose text has changed.
const Expr* WithUnchangedText(ExprBuilder& builder, const Expr* value);

// Makes the arguments of a function that counts characters fail at a string that has become bytes.
void GuardCharacters(ExprBuilder& builder, std::string_view function, Exprs& args);

// Fails if the query names a field whose name some file has for another one, and does not name
// that one too. A star reads both, but a condition beside it would test only the later.
void RefuseReusedNames(const Plan& plan);

}  // namespace pinstripe::query
