#include "table/renumbering.h"

#include <absl/container/flat_hash_map.h>
#include <google/protobuf/descriptor.pb.h>

#include "base/status.h"
#include "schema/column_names.h"
#include "schema/quiet_protobuf.h"

namespace pinstripe {
namespace {

namespace pb = google::protobuf;

// For each path of names, the number of each name below it.
using Numbers = absl::flat_hash_map<std::string, absl::flat_hash_map<std::string, int>>;

void Assign(const pb::Descriptor& type, const std::string& path, Numbers& by_path,
            absl::flat_hash_map<std::string, int>& by_full_name) {
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor& field = *type.field(i);
    const std::string name(field.has_json_name() ? field.json_name() : field.name());
    auto& numbers = by_path[path];
    int next = static_cast<int>(numbers.size()) + 1;
    if (next >= pb::FieldDescriptor::kFirstReservedNumber) next += 1000;
    const bool is_new =
        by_full_name.emplace(field.full_name(), numbers.emplace(name, next).first->second).second;
    if (is_new && field.message_type() != nullptr && IsNumberedByPosition(*field.message_type()))
      Assign(*field.message_type(), absl::StrCat(path, name.size(), ":", name), by_path,
             by_full_name);
  }
}

void Apply(const absl::flat_hash_map<std::string, int>& by_full_name, const std::string& scope,
           pb::DescriptorProto& message) {
  const std::string name = absl::StrCat(scope, ".", message.name());
  for (pb::FieldDescriptorProto& field : *message.mutable_field()) {
    const auto number = by_full_name.find(absl::StrCat(name, ".", field.name()));
    if (number != by_full_name.end()) field.set_number(number->second);
  }
  for (pb::DescriptorProto& nested : *message.mutable_nested_type())
    Apply(by_full_name, name, nested);
}

}  // namespace

absl::Status RenumberByName(std::span<NamedSchema> versions) {
  const QuietProtobuf quiet;
  Numbers by_path;
  for (size_t i = versions.size(); i-- > 0;) {
    Schema& schema = versions[i].schema;
    absl::flat_hash_map<std::string, int> by_full_name;
    Assign(schema.root(), "", by_path, by_full_name);
    pb::FileDescriptorSet files;
    files.ParseFromString(schema.DescriptorSet());
    for (pb::FileDescriptorProto& file : *files.mutable_file()) {
      for (pb::DescriptorProto& message : *file.mutable_message_type())
        Apply(by_full_name, file.package(), message);
    }
    PIN_ASSIGN_OR_RETURN(schema, Schema::FromDescriptorSet(files.SerializeAsString(),
                                                           Std(schema.root().full_name())));
  }
  return absl::OkStatus();
}

}  // namespace pinstripe
