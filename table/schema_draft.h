#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>
#include <absl/status/statusor.h>
#include <google/protobuf/descriptor.pb.h>

#include <deque>
#include <string>
#include <vector>

#include "pinstripe/schema.h"
#include "table/united_schema.h"

namespace pinstripe {

// A copy of a schema that grows to hold the records of its earlier versions too: it gains their
// fields, their presence and their enum values, and its types widen. Nothing in it is required.
class SchemaDraft {
 public:
  explicit SchemaDraft(const Schema& latest);

  // Fields of `earlier` whose types conflict with the draft's are left out.
  void Include(const google::protobuf::Descriptor& earlier);
  // Where no type holds the values of all versions, takes the sign that the stored values need.
  absl::Status ChooseSigns(const StoresValuesOutside& stores_values_outside);
  absl::StatusOr<Schema> Build();

 private:
  using Descriptor = google::protobuf::Descriptor;
  using FieldDescriptor = google::protobuf::FieldDescriptor;
  using FieldProto = google::protobuf::FieldDescriptorProto;
  using FileProto = google::protobuf::FileDescriptorProto;

  // Names start with a dot, as in a field's `type_name`.
  struct Message {
    std::string name;
    FileProto* file = nullptr;
    google::protobuf::DescriptorProto* proto = nullptr;
    absl::flat_hash_map<int, FieldProto*> fields;  // Its extensions too.
  };
  struct Enum {
    FileProto* file = nullptr;
    google::protobuf::EnumDescriptorProto* proto = nullptr;
    std::string scope;
  };

  Message& Index(FileProto& file, const std::string& scope,
                 google::protobuf::DescriptorProto& proto);
  void Index(FileProto& file, const std::string& scope,
             google::protobuf::EnumDescriptorProto& proto);
  void IndexField(const std::string& scope, FieldProto& field);
  std::string TakeName(const std::string& scope, std::string name, int number);

  static void DissolveOneofs(Message& message, const Descriptor& earlier);
  void AddField(Message& message, const FieldDescriptor& earlier);
  void Widen(FieldProto& field, const FieldDescriptor& earlier, Message& message);
  std::string TypeFor(const FieldDescriptor& earlier, const FieldProto& field, Message& message);
  std::string CopyEnum(const google::protobuf::EnumDescriptor& earlier, FileProto& file);
  void AddValues(Enum& type, const google::protobuf::EnumDescriptor& earlier);

  google::protobuf::FileDescriptorSet files_;
  std::string root_;
  absl::node_hash_map<std::string, Message> messages_;
  absl::node_hash_map<std::string, Enum> enums_;
  // Full names, without what JSON names and generated code ignore: case and underscores.
  absl::flat_hash_set<std::string> taken_names_;
  // By the file that holds the copy, and the original's full name.
  absl::flat_hash_map<std::pair<FileProto*, std::string>, std::string> copies_;
  // Fields, each with an earlier version of it.
  std::vector<std::pair<FieldProto*, const FieldDescriptor*>> earlier_versions_;
};

}  // namespace pinstripe
