#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "pinstripe/options.h"
#include "pinstripe/schema.h"
#include "pinstripe/writer.h"

namespace pinstripe {

// Writes the records of .pin files to a new one, in full row groups. `inputs` are paths, folders or
// globs, and are read as one table. The output has their united schema or, if given, `schema`,
// under which stored unknown fields become columns. An output that is also an input, a schema
// that contradicts theirs or would lose or change a value, or inputs in different `key=value`
// folders are InvalidArgument.
absl::StatusOr<WriteSummary> MergeFiles(const std::vector<std::string>& inputs,
                                        const std::string& output,
                                        const std::optional<Schema>& schema = std::nullopt,
                                        const WriteOptions& options = {});

}  // namespace pinstripe
