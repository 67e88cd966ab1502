#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "pinstripe/options.h"
#include "pinstripe/query.h"
#include "pinstripe/schema.h"
#include "pinstripe/writer.h"

namespace pinstripe {

// Writes the records of .pin files to a new one, in full row groups. `inputs` are paths, folders or
// globs, and are read as one table. The output has their united schema or, if given, `schema`,
// under which stored unknown fields become columns. An output that is or would become an input, a
// schema that contradicts theirs or would lose or change a value, or inputs in different
// `key=value` folders are InvalidArgument.
absl::StatusOr<WriteSummary> MergeFiles(const std::vector<std::string>& inputs,
                                        const std::string& output,
                                        const std::optional<Schema>& schema = std::nullopt,
                                        const WriteOptions& options = {});

// Add the records of a table, or of a query's result, to `writer` exactly as they are stored, and
// make its output as private as their files. The writer's type may be another version of theirs,
// as for MergeFiles. If it is an unrelated type, they write nothing and return false; WriteArrow
// can then fill it by name. The first refuses whole records that lie in `key=value` folders.
absl::StatusOr<bool> CopyRecords(const std::string& path, const ReadOptions& options,
                                 Writer& writer);
absl::StatusOr<bool> CopyRecords(Query& query, Writer& writer);

}  // namespace pinstripe
