// Refusals for what would mean something else in a table than in a record's own file, because the
// schema has changed. docs/tables.md, "Schemas that change", has the rules.
#pragma once

#include <string_view>

#include "query/expr/expression.h"

namespace pinstripe::query {

// `value`, which is about to be cast to text. It fails at a value whose text has changed.
const Expr* WithUnchangedText(ExprBuilder& builder, const Expr* value);

// Makes the arguments of a function that counts characters fail at a string that has become bytes.
void GuardCharacters(ExprBuilder& builder, std::string_view function, Exprs& args);

}  // namespace pinstripe::query
