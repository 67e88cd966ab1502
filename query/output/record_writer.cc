#include "query/output/record_writer.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/scratch.h"
#include "base/text/utf8.h"
#include "query/output/field_names.h"
#include "query/values/mixed.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "schema/inferred.h"
#include "schema/proto_files.h"
#include "schema/quiet_protobuf.h"
#include "wire/wire.h"

namespace pinstripe::query {
namespace {

namespace pb = google::protobuf;
using pb::FieldDescriptor;
using pb::FieldDescriptorProto;

bool IsClosed(const pb::EnumDescriptor& type) {
#if GOOGLE_PROTOBUF_VERSION >= 4024000
  return type.is_closed();
#else
  return type.file()->syntax() != pb::FileDescriptor::SYNTAX_PROTO3;
#endif
}

class SchemaBuilder {
 public:
  Schema Build(const Member& record) {
    pb::FileDescriptorProto file;
    pb::DescriptorProto& row = *file.add_message_type();
    row.set_name("Row");
    AddFields(record, row);
    // The result of a query on a result imports that one's file, so their names must differ.
    std::string name = "result";
    while (std::ranges::count(files_.file(), Concat("pinstripe/", name, ".proto"),
                              &pb::FileDescriptorProto::name) > 0)
      name += "_of_result";
    file.set_name(Concat("pinstripe/", name, ".proto"));
    file.set_package("pinstripe." + name);
    for (const pb::FileDescriptorProto& imported : files_.file())
      file.add_dependency(imported.name());
    // Only proto3 keeps enum numbers that have no name, and only proto2 can use a closed enum.
    if (!has_closed_enum_) {
      file.set_syntax("proto3");
      MakePresenceExplicit(row);
    }
    *files_.add_file() = file;
    const QuietProtobuf quiet;
    return Unwrap(Schema::FromDescriptorSet(files_.SerializeAsString(), file.package() + ".Row"));
  }

 private:
  void Import(const pb::FileDescriptor& file) { AddWithImports(file, files_); }

  // An extension's file imports the message that it extends, so imports alone do not lead to it.
  void ImportExtensions(const pb::Descriptor& top) {
    for (std::vector pending = {&top}; !pending.empty();) {
      const pb::Descriptor* type = pending.back();
      pending.pop_back();
      if (!searched_.insert(type).second) continue;
      for (const FieldDescriptor* field : FieldsOf(*type)) {
        Import(*field->file());
        if (field->message_type() != nullptr) pending.push_back(field->message_type());
      }
    }
  }

  template <typename Named>
  void SetNamedType(const Named& type, FieldDescriptorProto::Type kind,
                    FieldDescriptorProto& proto) {
    Import(*type.file());
    proto.set_type(kind);
    proto.set_type_name(Concat(".", type.full_name()));
  }

  void SetType(const Field& field, FieldDescriptorProto& proto) {
    const Type& type = field.type;
    if (type.enum_type != nullptr) {
      has_closed_enum_ |= IsClosed(*type.enum_type);
      return SetNamedType(*type.enum_type, FieldDescriptorProto::TYPE_ENUM, proto);
    }
    if (type.kind == Kind::kMessage) ImportExtensions(*type.message_type);
    if (type.is_time() || type.kind == Kind::kMessage) {
      const pb::Descriptor* time =
          type.is_instant() ? pb::Timestamp::descriptor() : pb::Duration::descriptor();
      return SetNamedType(type.is_time() ? *time : *type.message_type,
                          FieldDescriptorProto::TYPE_MESSAGE, proto);
    }
    proto.set_type(field.column != nullptr
                       ? static_cast<FieldDescriptorProto::Type>(field.column->field()->type())
                       : ScalarType(PlainType(type)));
  }

  static FieldDescriptorProto::Type ScalarType(const Type& type) {
    switch (type.kind) {
      case Kind::kBool:
        return FieldDescriptorProto::TYPE_BOOL;
      case Kind::kFloat:
        return FieldDescriptorProto::TYPE_FLOAT;
      case Kind::kDouble:
        return FieldDescriptorProto::TYPE_DOUBLE;
      case Kind::kString:
        return FieldDescriptorProto::TYPE_STRING;
      case Kind::kBytes:
        return FieldDescriptorProto::TYPE_BYTES;
      default:
        return type.range == Range::kUnsigned ? FieldDescriptorProto::TYPE_UINT64
                                              : FieldDescriptorProto::TYPE_INT64;
    }
  }

  void AddFields(const Member& group, pb::DescriptorProto& message) {
    std::vector<std::string> wanted;
    for (const Member& member : group.members) wanted.push_back(member.name);
    const std::vector<std::string> names = FieldNames().TakeAll(wanted);
    for (const Member& member : group.members) {
      FieldDescriptorProto& proto = *message.add_field();
      proto.set_name(names[message.field_size() - 1]);
      if (proto.name() != member.name) proto.set_json_name(inferred::ValueJsonName(member.name));
      proto.set_number(FieldNumberAt(message.field_size()));
      proto.set_label(member.field->repeated ? FieldDescriptorProto::LABEL_REPEATED
                                             : FieldDescriptorProto::LABEL_OPTIONAL);
      const pb::Descriptor* type = member.field->type.message_type;
      if (!member.has_members() && (type == nullptr || !type->options().map_entry())) {
        SetType(*member.field, proto);
        continue;
      }
      pb::DescriptorProto& nested = *message.add_nested_type();
      nested.set_name(NestedTypeName(proto, member.is_map));
      if (member.is_map) nested.mutable_options()->set_map_entry(true);
      member.has_members() ? AddFields(member, nested) : AddEntryFields(*type, nested);
      proto.set_type(FieldDescriptorProto::TYPE_MESSAGE);
      proto.set_type_name(nested.name());
    }
  }

  // Only its own map may use an entry's type, so an entry elsewhere gets one with the same fields.
  void AddEntryFields(const pb::Descriptor& entry, pb::DescriptorProto& message) {
    Import(*entry.file());
    entry.map_key()->CopyTo(message.add_field());
    entry.map_value()->CopyTo(message.add_field());
    if (const pb::EnumDescriptor* values = entry.map_value()->enum_type())
      has_closed_enum_ |= IsClosed(*values);
  }

  static void MakePresenceExplicit(pb::DescriptorProto& message) {
    if (message.options().map_entry()) return;
    for (pb::DescriptorProto& nested : *message.mutable_nested_type()) MakePresenceExplicit(nested);
    for (FieldDescriptorProto& field : *message.mutable_field()) {
      if (field.label() == FieldDescriptorProto::LABEL_REPEATED ||
          field.type() == FieldDescriptorProto::TYPE_MESSAGE)
        continue;
      field.set_proto3_optional(true);
      field.set_oneof_index(message.oneof_decl_size());
      message.add_oneof_decl()->set_name("_" + field.name());
    }
  }

  pb::FileDescriptorSet files_;
  absl::flat_hash_set<const pb::Descriptor*> searched_;
  bool has_closed_enum_ = false;
};

// Appends a number without its tag, and says which kind of tag it needs.
WireType AppendNumber(const Field& field, const FieldDescriptor& to, const Vector& values,
                      uint32_t row, Buffer<char>& out) {
  const Int128 integer = values.integer(row);
  const auto bits = static_cast<uint64_t>(integer);
  if (to.type() == FieldDescriptor::TYPE_INT64 && !FitsWord(integer)) {
    FailOutOfRange(field.path(), ": an int64 field cannot hold ", FormatInteger(integer),
                   "; CAST it to UBIGINT, DOUBLE or VARCHAR");
  }
  switch (to.type()) {
    case FieldDescriptor::TYPE_FLOAT:
      AppendFixed(out, static_cast<float>(values.real(row)));
      return WireType::kFixed32;
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      AppendFixed(out, static_cast<uint32_t>(bits));
      return WireType::kFixed32;
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      AppendFixed(out, bits);
      return WireType::kFixed64;
    case FieldDescriptor::TYPE_SINT32:
    case FieldDescriptor::TYPE_SINT64:
      AppendVarint(out, ZigZag(bits));
      return WireType::kVarint;
    case FieldDescriptor::TYPE_ENUM:
      if (to.enum_type()->FindValueByNumber(static_cast<int>(bits)) == nullptr &&
          !to.containing_type()->options().map_entry() && !to.is_packed() &&
          to.containing_oneof() == nullptr) {
        FailOutOfRange(field.path(),
                       ": beside a proto2 enum, the result cannot hold the unnamed value ",
                       FormatInteger(integer), "; CAST it to INTEGER");
      }
      [[fallthrough]];
    default:
      AppendVarint(out, bits);
      return WireType::kVarint;
  }
}

void AppendFields(ResultBatch& batch, const Member& group, const pb::Descriptor& type, uint32_t row,
                  Buffer<char>& out) {
  Scratch<char> payload;
  for (int i = 0; i < type.field_count(); ++i)
    AppendField(batch, group.members[i], *type.field(i), row, payload, out);
}

}  // namespace

void AppendField(ResultBatch& batch, const Member& member, const FieldDescriptor& to, uint32_t row,
                 Buffer<char>& payload, Buffer<char>& out) {
  const Field& field = *member.field;
  const Type type = PlainType(field.type);
  const auto [begin, end] = field.repeated ? batch.Within(field, row) : std::pair(row, row + 1);
  payload.clear();
  for (uint32_t item = begin; item < end; ++item) {
    if (member.has_members() ? batch.IsNull(member, item) : batch.values(field).is_null(item)) {
      if (field.repeated)
        Fail(field.path(), ": a repeated field cannot hold NULL; replace it with COALESCE");
      continue;
    }
    WireType wire_type = WireType::kDelimited;
    if (member.has_members()) {
      AppendFields(batch, member, *to.message_type(), item, payload);
    } else if (to.type() == FieldDescriptor::TYPE_STRING && type != kString) {
      AppendValue(type, batch.PlainValues(field), item, payload);
    } else if (field.type.is_time()) {
      AppendTimeMessage(field.type, batch.values(field).integer(item), payload);
    } else if (type.storage() == Storage::kText) {
      payload.Append(batch.PlainValues(field).text(item));
      if (type == kString && !IsUtf8Padded(payload.view())) {
        Fail(field.path(), ": a string field cannot hold ", Excerpt(payload.view()),
             ", which is not UTF-8; select ENCODE of it");
      }
    } else {
      wire_type = AppendNumber(field, to, batch.PlainValues(field), item, payload);
    }
    if (to.is_packed()) {
      if (item + 1 < end) continue;
      wire_type = WireType::kDelimited;
    }
    AppendVarint(out, MakeTag(to.number(), wire_type));
    wire_type == WireType::kDelimited ? AppendDelimited(out, payload.view())
                                      : out.Append(payload.view());
    payload.clear();
  }
}

Schema DeriveSchema(const Layout& layout) { return SchemaBuilder().Build(layout.record); }

void AppendRecords(ResultBatch& batch, const Layout& layout, const pb::Descriptor& type,
                   Buffer<char>& out) {
  Scratch<char> record;
  for (uint32_t row = 0; row < batch.size(); ++row) {
    record.clear();
    AppendFields(batch, layout.record, type, row, record);
    AppendDelimited(out, record.view());
  }
}

}  // namespace pinstripe::query
