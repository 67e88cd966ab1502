#pragma once

#include <vector>

#include "query/plan/bind/source.h"

namespace pinstripe::query {

// Opens the tables of `items`, which is not empty, and joins them as they are written. `subqueries`
// binds those in ON. If it is null, ON is left out, and the result is good only for its names.
Source BindFrom(const Context& context, const std::vector<FromItem>& items,
                SubqueryBinder* subqueries);

}  // namespace pinstripe::query
