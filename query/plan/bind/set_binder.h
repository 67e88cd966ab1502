#pragma once

#include "query/plan/bind/source.h"

namespace pinstripe::query {

// The operands of `select`, combined by its set operator. The columns are named as the first's.
BoundQuery BindSetOperation(const Context& context, const Select& select);

}  // namespace pinstripe::query
