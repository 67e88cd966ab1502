#include "table/payload_types.h"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>

#include "base/status.h"
#include "schema/proto_files.h"
#include "schema/quiet_protobuf.h"

namespace pinstripe {
namespace {

namespace pb = google::protobuf;

pb::FileDescriptorSet FilesOf(const Schema& schema) {
  const QuietProtobuf quiet;
  pb::FileDescriptorSet files;
  files.ParseFromString(schema.DescriptorSet());
  return files;
}

// The top-level types of `file` that `pool` lacks.
pb::FileDescriptorProto MissingTypes(pb::FileDescriptorProto file, const pb::DescriptorPool& pool) {
  const auto drop_known = [&](auto& types) {
    const auto is_known = [&](const auto& type) {
      const std::string dot = file.package().empty() ? "" : ".";
      return pool.FindFileContainingSymbol(file.package() + dot + type.name()) != nullptr;
    };
    types.erase(std::remove_if(types.begin(), types.end(), is_known), types.end());
  };
  drop_known(*file.mutable_message_type());
  drop_known(*file.mutable_enum_type());
  file.clear_extension();
  file.clear_service();
  return file;
}

}  // namespace

Schema WithPayloadTypes(Schema united, const Schema& earlier) {
  if (earlier.root().file()->pool()->FindMessageTypeByName("google.protobuf.Any") == nullptr)
    return united;
  const pb::FileDescriptorSet candidates = FilesOf(earlier);
  for (const pb::FileDescriptorProto& file : candidates.file()) {
    pb::FileDescriptorProto missing = MissingTypes(file, *united.root().file()->pool());
    if (missing.message_type().empty() && missing.enum_type().empty()) continue;
    pb::FileDescriptorSet files = FilesOf(united);
    if (WellKnownFile(file.name()) == nullptr) {
      // What it refers to may have moved to any file.
      missing.set_name(absl::StrCat("earlier/", files.file_size(), "/", file.name()));
      missing.clear_dependency();
      missing.clear_public_dependency();
      missing.clear_weak_dependency();
      for (const pb::FileDescriptorProto& present : files.file())
        missing.add_dependency(present.name());
    }
    *files.add_file() = std::move(missing);
    const QuietProtobuf quiet;
    absl::StatusOr<Schema> grown =
        Schema::FromDescriptorSet(files.SerializeAsString(), Std(united.root().full_name()));
    if (grown.ok()) united = *std::move(grown);
  }
  return united;
}

}  // namespace pinstripe
