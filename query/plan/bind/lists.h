// The syntax in which a repeated field stands for its list, and not for each occurrence.
#pragma once

#include "query/plan/bind/binder.h"

namespace pinstripe::query {

// Their names, separated by commas.
inline constexpr std::string_view kListLengthNames = "array_length,list_length";
inline constexpr std::string_view kListContainsNames =
    "list_contains,list_has,array_contains,array_has,= any";

// Binds a call that takes a list, and refuses one that could mean the list or its items. Gives null
// for any other node. Inside SOME and EVERY only a function that takes nothing but lists takes one.
const Expr* BindListCall(RecordBinder& binder, const Node& call, bool is_in_quantifier);

}  // namespace pinstripe::query
