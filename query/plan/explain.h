#pragma once

#include <string>
#include <vector>

#include "query/exec/core/operator.h"

namespace pinstripe::query {

// The lines of EXPLAIN: each operator above its input. Once `analyzed`, with what each did.
std::vector<std::string> Explain(Operator& top, bool analyzed);

}  // namespace pinstripe::query
