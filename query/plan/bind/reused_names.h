#pragma once

#include "query/plan/plan.h"

namespace pinstripe::query {

// Fails if the query names a field whose name some file has for another one, and does not name
// that one too. A star reads both, but a condition beside it would test only the later.
void RefuseReusedNames(Plan& plan);

}  // namespace pinstripe::query
