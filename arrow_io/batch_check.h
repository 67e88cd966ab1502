#pragma once

#include "arrow_io/in_column.h"

namespace pinstripe::arrow_io {

// Fails, naming the column, unless `batch` is laid out as `rows` says and all of its offsets and
// dictionary codes lead somewhere. Arrow's C interface gives neither the types of a batch nor the
// sizes of most buffers, so it cannot tell one kind of number from another.
void CheckBatch(const InColumn& rows, const ArrowArray& batch);

}  // namespace pinstripe::arrow_io
