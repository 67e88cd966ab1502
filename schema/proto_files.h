// Compiles `.proto` files, and supplies the well-known ones.
#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/descriptor.pb.h>

#include <string>
#include <vector>

namespace pinstripe {

// The file of that name that is built into libprotobuf, or null.
const google::protobuf::FileDescriptor* WellKnownFile(const std::string& name);

// Appends `file` to `set`, after those of its imports that are not there yet.
void AddWithImports(const google::protobuf::FileDescriptor& file,
                    google::protobuf::FileDescriptorSet& set);

// Refuses options, as yet uninterpreted, that libprotobuf would parse until its stack overflows.
absl::Status CheckOptionNesting(const google::protobuf::FileDescriptorProto& file);

struct CompiledProtos {
  google::protobuf::FileDescriptorSet files;
  // What the given paths are called in `files`.
  std::vector<std::string> names;
};

absl::StatusOr<CompiledProtos> CompileProtos(const std::vector<std::string>& paths,
                                             const std::vector<std::string>& import_dirs);

}  // namespace pinstripe
