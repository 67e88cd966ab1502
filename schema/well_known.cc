#include "schema/well_known.h"

#include <absl/strings/str_cat.h>

#include <string>
#include <string_view>

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Asking libprotobuf would make it build its own descriptors whenever a file is opened.
constexpr struct {
  std::string_view name;
  const char* fields;
} kUsual[] = {
    {"Any", "string = 1; bytes = 2;"},
    {"BoolValue", "bool = 1;"},
    {"BytesValue", "bytes = 1;"},
    {"DoubleValue", "double = 1;"},
    {"Duration", "int64 = 1; int32 = 2;"},
    {"FieldMask", "repeated string = 1;"},
    {"FloatValue", "float = 1;"},
    {"Int32Value", "int32 = 1;"},
    {"Int64Value", "int64 = 1;"},
    {"ListValue", "repeated google.protobuf.Value = 1;"},
    {"StringValue", "string = 1;"},
    {"Struct", "map<string = 1; google.protobuf.Value = 2;> = 1;"},
    {"Timestamp", "int64 = 1; int32 = 2;"},
    {"UInt32Value", "uint32 = 1;"},
    {"UInt64Value", "uint64 = 1;"},
    {"Value",
     "enum = 1; double = 2; string = 3; bool = 4; google.protobuf.Struct = 5; "
     "google.protobuf.ListValue = 6;"},
};

std::string Describe(const Descriptor& type) {
  std::string fields;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (i > 0) fields += ' ';
    if (field.is_map()) {
      absl::StrAppend(&fields, "map<", Describe(*field.message_type()), ">");
    } else {
      absl::StrAppend(&fields, field.is_repeated() ? "repeated " : "",
                      field.type() == FieldDescriptor::TYPE_MESSAGE
                          ? std::string(field.message_type()->full_name())
                          : std::string(field.type_name()));
    }
    absl::StrAppend(&fields, " = ", field.number(), ";");
  }
  return fields;
}

}  // namespace

absl::Status CheckWellKnownFields(const Descriptor& type) {
  if (type.well_known_type() == Descriptor::WELLKNOWNTYPE_UNSPECIFIED) return absl::OkStatus();
  for (const auto& [name, fields] : kUsual) {
    if (name != std::string(type.name()) || Describe(type) == fields) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(type.full_name(), " differs from the well-known type, whose fields are { ",
                     fields, " }; import the standard file, or rename the message"));
  }
  return absl::OkStatus();
}

}  // namespace pinstripe
