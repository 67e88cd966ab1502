#pragma once

#include <absl/status/statusor.h>

#include "shredder/parse_table.h"
#include "table/table.h"

namespace pinstripe {

// Shreds the messages that one page holds in an Any, a message set or bytes. The result has the
// columns at and below `envelope` that are `needed`, in a page of the same number. Bytes that do
// not parse count as absent, since nothing says that they were meant to; any other payload that
// does not is InvalidArgument.
absl::StatusOr<OpenRowGroup> OpenEnvelope(const RowGroupReader& row_group, size_t page,
                                          const Column& envelope, const Projection& needed,
                                          ParseTables& tables);

}  // namespace pinstripe
