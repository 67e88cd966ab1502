#include "tools/common/schema_flags.h"

namespace pinstripe::tools {

void SchemaFlags::AddSchema(CLI::App& command, const std::string& purpose) {
  CLI::Option* proto =
      command.add_option("--proto", protos, purpose + ", as a .proto file; may be repeated")
          ->type_name("FILE")
          ->allow_extra_args(false);
  command.add_option("-I,--import-dir", import_dirs, "Where imports are found; may be repeated")
      ->type_name("DIR")
      ->allow_extra_args(false);
  command.add_option("--descriptors", descriptors, purpose + ", as a descriptor set")
      ->type_name("FILE")
      ->excludes(proto);
}

absl::StatusOr<Schema> SchemaFlags::LoadSchema(const std::string& type_name) const {
  return protos.empty() ? Schema::FromDescriptorSetFile(descriptors, type_name)
                        : Schema::FromProtoFiles(protos, import_dirs, type_name);
}

}  // namespace pinstripe::tools
