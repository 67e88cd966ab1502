// Assembles a column at a time, which suits whole pages: the loops are tight, an absent field costs
// nothing, and no branch depends on which fields a record has or how often they repeat.
#pragma once

#include "assembler/states.h"
#include "base/buffer.h"

namespace pinstripe {

// Appends every record, as Assemble does. The states must be fresh.
void SweepRecords(const State& record, Buffer<char>& out);

}  // namespace pinstripe
