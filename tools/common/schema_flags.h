#pragma once

#include <absl/status/statusor.h>

#include "pinstripe/schema.h"
#include "tools/common/command.h"

namespace pinstripe::tools {

// --proto, -I and --descriptors.
struct SchemaFlags {
  void AddSchema(CLI::App& command, const std::string& purpose);

  bool has_schema() const { return !protos.empty() || !descriptors.empty(); }
  absl::StatusOr<Schema> LoadSchema(const std::string& type_name) const;

  std::vector<std::string> protos;
  std::vector<std::string> import_dirs;
  std::string descriptors;
};

}  // namespace pinstripe::tools
