// What `shred` and `merge` share.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <optional>

#include "pinstripe/writer.h"
#include "tools/common/schema_flags.h"

namespace pinstripe::tools {

struct WriteFlags : SchemaFlags {
  void AddOutputAndSchema(CLI::App& command);
  void AddLayout(CLI::App& command);

  using Write = absl::FunctionRef<absl::StatusOr<WriteSummary>(const std::optional<Schema>&,
                                                               const WriteOptions&)>;
  // Loads the schema, if one is given, shows the progress of `write`, and prints its summary.
  absl::Status Run(Write write) const;

  std::string output;
  std::string type;
  WriteOptions options;
};

}  // namespace pinstripe::tools
