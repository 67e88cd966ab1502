// Ids are stored as bytes, but written as text: in hex, as a UUID, or in base64 as JSON has them.
// So bytes equal a string that is such a spelling of them, and a pasted id finds its record.
#pragma once

#include <string_view>

#include "query/expr/expression.h"

namespace pinstripe::query {

// `name` is a comparison, or "is distinct from". Null unless it is one of bytes with a string.
const Expr* CompareIfIds(ExprBuilder& builder, std::string_view name, const Expr* a, const Expr* b);

bool AreBytesAndString(const Expr* a, const Expr* b);
// Of bytes or a string: a key that all spellings of an id share.
const Expr* IdKey(ExprBuilder& builder, const Expr* value);

// Fails for a call that looks for a pasted id in a way that cannot find it.
void RefuseHopelessIdSearch(std::string_view name, const Exprs& args);

}  // namespace pinstripe::query
