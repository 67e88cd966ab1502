// Most differences between a file's schema and its table's leave the stored columns as they are.
// For the rest, a row group's records are assembled in part, and shredded again in the table's.
#pragma once

#include <absl/status/statusor.h>

#include <optional>

#include "table/table.h"

namespace pinstripe {

// The file's columns from which those that are `needed` of the table have to be made. Nothing if
// all can be read as they are. `adapter` is null if the schemas were inferred. With
// `checks_names`, a column whose name stands for another field in the file is InvalidArgument.
absl::StatusOr<std::optional<Projection>> SourcesOfConversion(const RowGroupReader& row_group,
                                                              const ColumnMatch& match,
                                                              const RecordAdapter* adapter,
                                                              const Projection& needed,
                                                              bool checks_names);

// The result has the same pages. `first_record` is the row group's place in its file, for errors.
absl::StatusOr<OpenRowGroup> Convert(const RowGroupReader& row_group, const Projection& sources,
                                     const ColumnMatch& match, const RecordAdapter* adapter,
                                     const Projection& needed, uint64_t first_record);

}  // namespace pinstripe
