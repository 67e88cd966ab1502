// A message type for the rows of an Arrow stream.
#include <absl/container/flat_hash_set.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include "arrow_io/in_column.h"
#include "arrow_io/notes.h"
#include "arrow_io/survey.h"
#include "pinstripe/arrow.h"
#include "query/output/field_names.h"
#include "query/runtime/failure.h"
#include "schema/inferred.h"

namespace pinstripe::arrow_io {
namespace {

namespace pb = google::protobuf;
using Proto = pb::FieldDescriptorProto;
using query::Concat;
using enum ArrowType::Kind;

class SchemaDeriver {
 public:
  Schema Derive(const InColumn& rows) {
    pb::FileDescriptorSet files;
    pb::FileDescriptorProto& file = *files.add_file();
    file.set_name("pinstripe/arrow.proto");
    file.set_package(kDerivedPackage);
    pb::DescriptorProto& row = *file.add_message_type();
    row.set_name("Row");
    AddFields(rows, row);
    if (has_timestamp_) file.add_dependency(pb::Timestamp::descriptor()->file()->name());
    if (has_duration_) file.add_dependency(pb::Duration::descriptor()->file()->name());
    return query::Unwrap(
        Schema::FromDescriptorSet(files.SerializeAsString(), Concat(kDerivedPackage, ".Row")));
  }

 private:
  void AddFields(const InColumn& group, pb::DescriptorProto& message) {
    absl::flat_hash_set<std::string_view> seen;
    query::FieldNames names;
    std::vector<std::string> field_names;
    for (const InColumn& column : group.children) {
      if (!seen.insert(column.name).second) query::Fail("there are two columns ", column.path);
      field_names.push_back(column.name);
    }
    field_names = names.TakeAll(field_names);
    for (size_t i = 0; i < field_names.size(); ++i) {
      const InColumn& column = group.children[i];
      // A list needs the name of its NULLs to be free too.
      while (column.type.is_list() && !names.TakeExactly(field_names[i] + "_nulls"))
        field_names[i] = names.Take(field_names[i]);
      Proto& field = column.type.is_list()
                         ? AddList(column, column.nullable, field_names[i], message)
                         : AddField(column, field_names[i], message);
      field.set_json_name(inferred::ValueJsonName(column.name));
      if (Proto& last = *message.mutable_field(message.field_size() - 1); &last != &field)
        last.set_json_name(NullsJsonName(field.json_name()));
    }
  }

  static Proto& NewField(const std::string& name, pb::DescriptorProto& message) {
    Proto& field = *message.add_field();
    field.set_name(name);
    field.set_json_name(name);
    field.set_number(query::FieldNumberAt(message.field_size()));
    field.set_label(Proto::LABEL_OPTIONAL);
    return field;
  }

  static pb::DescriptorProto& NewType(Proto& field, pb::DescriptorProto& message,
                                      bool is_map_entry = false) {
    pb::DescriptorProto& nested = *message.add_nested_type();
    nested.set_name(query::NestedTypeName(field, is_map_entry));
    if (is_map_entry) nested.mutable_options()->set_map_entry(true);
    field.set_type(Proto::TYPE_MESSAGE);
    field.set_type_name(nested.name());
    return nested;
  }

  // `types` is the message in which any type that the field needs is to be nested.
  Proto& AddField(const InColumn& column, const std::string& name, pb::DescriptorProto& message,
                  pb::DescriptorProto* types = nullptr) {
    Proto& field = NewField(name, message);
    if (column.type.kind != kStruct && !column.type.is_list()) {
      SetScalarType(column, field);
      return field;
    }
    pb::DescriptorProto& nested = NewType(field, types != nullptr ? *types : message);
    if (types != nullptr) {
      nested.set_name(message.name() + "Value");
      field.set_type_name(nested.name());
    }
    if (column.type.is_list()) {
      SetNote(field, kWrapperNote);
      AddList(column, false, "items", nested);
    } else {
      if (column.children.empty()) SetNote(field, column.format);
      AddFields(column, nested);
    }
    return field;
  }

  Proto& AddList(const InColumn& list, bool nullable, const std::string& name,
                 pb::DescriptorProto& message) {
    const InColumn& item = list.children[0];
    Proto& field =
        list.type.kind == kMap ? AddMap(item, name, message) : AddField(item, name, message);
    MakeRepeated(field);
    if (nullable || (list.type.kind == kList && item.nullable)) {
      Proto& nulls = NewField(name + "_nulls", message);
      nulls.set_type(Proto::TYPE_SINT32);
      MakeRepeated(nulls);
      SetNote(nulls, kNullsNote);
      nulls.set_json_name(NullsJsonName(name));
    }
    return field;
  }

  Proto& AddMap(const InColumn& entries, const std::string& name, pb::DescriptorProto& message) {
    const InColumn& key = entries.children[0];
    const InColumn& value = entries.children[1];
    // In protobuf's own maps, a value that is missing reads as zero, and a key's last value wins.
    const bool is_native =
        !value.nullable && !key.may_repeat &&
        (key.type.is_integer() || key.type.kind == kString || key.type.kind == kBool);
    Proto& field = NewField(name, message);
    pb::DescriptorProto& entry = NewType(field, message, is_native);
    if (!is_native) SetNote(field, kMapNote);
    AddField(key, "key", entry);
    AddField(value, "value", entry, is_native ? &message : nullptr);
    return field;
  }

  static void MakeRepeated(Proto& field) {
    field.set_label(Proto::LABEL_REPEATED);
    if (pb::FieldDescriptor::IsTypePackable(static_cast<pb::FieldDescriptor::Type>(field.type())))
      field.mutable_options()->set_packed(true);
  }

  void SetScalarType(const InColumn& column, Proto& field) {
    const ArrowType& type = column.type;
    const bool is_wide = type.width == 8;
    if (type.is_time() || type.kind == kNull || (type.is_integer() && type.width < 4))
      SetNote(field, column.format);
    switch (type.kind) {
      case kSigned:
        return field.set_type(is_wide ? Proto::TYPE_INT64 : Proto::TYPE_INT32);
      case kUnsigned:
        return field.set_type(is_wide ? Proto::TYPE_UINT64 : Proto::TYPE_UINT32);
      case kReal:
        return field.set_type(is_wide ? Proto::TYPE_DOUBLE : Proto::TYPE_FLOAT);
      case kDecimal:
        // Without its width, which makes it the one of 128 bits.
        SetNote(field,
                column.format.substr(0, column.format.find(',', column.format.find(',') + 1)));
        return field.set_type(type.decimal_scale == 0 ? Proto::TYPE_INT64 : Proto::TYPE_DOUBLE);
      case kString:
        return field.set_type(Proto::TYPE_STRING);
      case kBinary:
        return field.set_type(Proto::TYPE_BYTES);
      case kTimestamp:
      case kDuration:
        (type.kind == kTimestamp ? has_timestamp_ : has_duration_) = true;
        field.set_type_name(type.kind == kTimestamp ? ".google.protobuf.Timestamp"
                                                    : ".google.protobuf.Duration");
        return field.set_type(Proto::TYPE_MESSAGE);
      default:
        return field.set_type(Proto::TYPE_BOOL);
    }
  }

  bool has_timestamp_ = false;
  bool has_duration_ = false;
};

Schema Derive(ArrowArrayStream& stream, bool survey) {
  InColumn rows = InColumn::Of(stream);
  if (survey) Survey(stream, rows);
  return SchemaDeriver().Derive(rows);
}

}  // namespace
}  // namespace pinstripe::arrow_io

absl::StatusOr<pinstripe::Schema> pinstripe::SchemaFromArrow(ArrowArrayStream& stream,
                                                             bool survey) {
  std::optional<Schema> schema;
  PIN_RETURN_IF_ERROR(query::Catch("", [&] { schema = arrow_io::Derive(stream, survey); }));
  return *std::move(schema);
}
