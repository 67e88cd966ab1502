#include "table/schema_draft.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/status.h"
#include "schema/column.h"
#include "schema/column_names.h"
#include "schema/proto_files.h"
#include "schema/proto_names.h"
#include "schema/quiet_protobuf.h"
#include "table/change_marks.h"
#include "table/field_types.h"

namespace pinstripe {
namespace {

namespace pb = google::protobuf;

std::string Folded(const std::string& scope, const std::string& name) {
  return absl::StrCat(scope, ".", absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"_", ""}})));
}

std::string ScopeOf(const pb::FileDescriptorProto& file) {
  return file.package().empty() ? "" : "." + file.package();
}

bool IsProto3(const pb::FileDescriptorProto& file) { return file.syntax() == "proto3"; }

bool Sees(const pb::FileDescriptorProto& file, const pb::FileDescriptorProto& other) {
  return &file == &other || std::ranges::count(file.dependency(), other.name()) > 0;
}

// An `optional` field of proto3 is the one arm of a oneof, and those oneofs come last.
void RemoveSyntheticOneofs(pb::DescriptorProto& message) {
  for (pb::FieldDescriptorProto& field : *message.mutable_field()) {
    if (!field.proto3_optional()) continue;
    field.clear_oneof_index();
    message.mutable_oneof_decl()->RemoveLast();
  }
}

// Lets a singular field tell "not set" from zero. In proto2 it always can.
void GivePresence(pb::FieldDescriptorProto& field, const pb::DescriptorProto& message,
                  const pb::FileDescriptorProto& file) {
  if (IsProto3(file) && field.label() != pb::FieldDescriptorProto::LABEL_REPEATED &&
      field.type() != pb::FieldDescriptorProto::TYPE_MESSAGE && !field.has_oneof_index() &&
      !message.options().map_entry()) {
    field.set_proto3_optional(true);
  }
}

void RemoveEmptyOneofs(pb::DescriptorProto& message) {
  for (int oneof = message.oneof_decl_size(); oneof-- > 0;) {
    const auto is_arm = [&](const auto& field) {
      return field.has_oneof_index() && field.oneof_index() == oneof;
    };
    if (std::ranges::any_of(message.field(), is_arm)) continue;
    message.mutable_oneof_decl()->DeleteSubrange(oneof, 1);
    for (pb::FieldDescriptorProto& field : *message.mutable_field()) {
      if (field.oneof_index() > oneof) field.set_oneof_index(field.oneof_index() - 1);
    }
  }
}

// A derived field's options note a narrower type, such as a date, that its values came from. That
// holds only if all files agree. Entries that any file did not keep as a map are not one.
void UniteNotes(pb::FieldDescriptorProto& field, const pb::FieldDescriptor& earlier,
                pb::DescriptorProto* field_type) {
  pb::UnknownFieldSet& notes = *field.mutable_options()->mutable_unknown_fields();
  std::string own;
  std::string other;
  notes.SerializeToString(&own);
  earlier.options().unknown_fields().SerializeToString(&other);
  if (own == other || earlier.is_map()) return;
  notes.Clear();
  if (field_type == nullptr || !field_type->options().map_entry()) return;
  field_type->mutable_options()->clear_map_entry();
  notes.MergeFrom(earlier.options().unknown_fields());
}

bool HasOwnText(FieldType type) {
  return type == pb::FieldDescriptor::TYPE_STRING || type == pb::FieldDescriptor::TYPE_BOOL ||
         type == pb::FieldDescriptor::TYPE_ENUM;
}

// Whether a number prints as another name. Of several names, it prints as the first.
bool RenamesValues(const pb::EnumDescriptorProto& later, const pb::EnumDescriptor& earlier) {
  absl::flat_hash_set<int> seen;
  return std::ranges::any_of(later.value(), [&](const pb::EnumValueDescriptorProto& value) {
    const pb::EnumValueDescriptor* before = earlier.FindValueByNumber(value.number());
    return seen.insert(value.number()).second && before != nullptr &&
           before->name() != value.name();
  });
}

// Marks the field if it `has_changed` in that way, or had in the files that `earlier` united.
void MarkChange(const char* kind, bool has_changed, const pb::FieldDescriptor& earlier,
                pb::DescriptorProto& message) {
  if (!has_changed && !HasChangeMark(earlier, kind)) return;
  const std::string mark = ChangeMark(earlier.number(), kind);
  if (std::ranges::count(message.reserved_name(), mark) == 0) message.add_reserved_name(mark);
}

}  // namespace

SchemaDraft::SchemaDraft(const Schema& latest) : root_(latest.root().full_name()) {
  const QuietProtobuf quiet;
  files_.ParseFromString(latest.DescriptorSet());
  for (FileProto& file : *files_.mutable_file()) {
    const std::string scope = ScopeOf(file);
    for (auto& message : *file.mutable_message_type()) Index(file, scope, message);
    for (auto& type : *file.mutable_enum_type()) Index(file, scope, type);
    for (auto& extension : *file.mutable_extension()) IndexField(scope, extension);
    for (const auto& service : file.service()) taken_names_.insert(Folded(scope, service.name()));
  }
}

SchemaDraft::Message& SchemaDraft::Index(FileProto& file, const std::string& scope,
                                         pb::DescriptorProto& proto) {
  const std::string name = absl::StrCat(scope, ".", proto.name());
  Message& message = messages_[name];
  message.name = name;
  message.file = &file;
  message.proto = &proto;
  taken_names_.insert(Folded(scope, proto.name()));
  // Removed fields come back.
  proto.clear_reserved_range();
  auto& reserved = *proto.mutable_reserved_name();
  reserved.erase(std::partition(reserved.begin(), reserved.end(), IsChangeMark), reserved.end());
  RemoveSyntheticOneofs(proto);
  for (const auto& oneof : proto.oneof_decl()) taken_names_.insert(Folded(name, oneof.name()));
  for (auto& field : *proto.mutable_field()) IndexField(name, field);
  for (auto& extension : *proto.mutable_extension()) IndexField(name, extension);
  for (auto& nested : *proto.mutable_nested_type()) Index(file, name, nested);
  for (auto& type : *proto.mutable_enum_type()) Index(file, name, type);
  return message;
}

void SchemaDraft::Index(FileProto& file, const std::string& scope, pb::EnumDescriptorProto& proto) {
  enums_[absl::StrCat(scope, ".", proto.name())] = {&file, &proto, scope};
  proto.clear_reserved_range();
  proto.clear_reserved_name();
  taken_names_.insert(Folded(scope, proto.name()));
  for (const auto& value : proto.value()) taken_names_.insert(Folded(scope, value.name()));
}

void SchemaDraft::IndexField(const std::string& scope, FieldProto& field) {
  if (field.label() == FieldProto::LABEL_REQUIRED) field.set_label(FieldProto::LABEL_OPTIONAL);
  messages_[field.has_extendee() ? field.extendee() : scope].fields[field.number()] = &field;
  taken_names_.insert(Folded(scope, field.name()));
}

// `name`, or if that is taken, the same with `number` after it.
std::string SchemaDraft::TakeName(const std::string& scope, std::string name, int number) {
  while (!taken_names_.insert(Folded(scope, name)).second)
    absl::StrAppend(&name, "_", static_cast<uint32_t>(number));
  return name;
}

void SchemaDraft::Include(const Descriptor& earlier) {
  using Pair = std::pair<Message*, const Descriptor*>;
  std::vector<Pair> pending = {{&messages_["." + root_], &earlier}};
  absl::flat_hash_set<Pair> seen(pending.begin(), pending.end());
  while (!pending.empty()) {
    const auto [message, type] = pending.back();
    pending.pop_back();
    DissolveOneofs(*message, *type);
    for (const FieldDescriptor* field : FieldsOf(*type)) {
      if (!message->fields.contains(field->number())) AddField(*message, *field);
      FieldProto& proto = *message->fields[field->number()];
      const auto later = static_cast<FieldType>(proto.type());
      MarkChange(kRetypedMark,
                 later != field->type() && (HasOwnText(later) || HasOwnText(field->type())), *field,
                 *message->proto);
      Widen(proto, *field, *message);
      if (field->has_presence() && !type->options().map_entry())
        GivePresence(proto, *message->proto, *message->file);
      // Well-known types that the draft lacks come from libprotobuf, and never change.
      const auto inner = messages_.find(proto.type_name());
      if (IsNumberedByPosition(*type))
        UniteNotes(proto, *field, inner != messages_.end() ? inner->second.proto : nullptr);
      // A map would keep only one of the entries that have the same key.
      if (inner != messages_.end() && inner->second.proto->options().map_entry() &&
          !field->is_map())
        inner->second.proto->mutable_options()->clear_map_entry();
      if (field->message_type() != nullptr && inner != messages_.end() &&
          seen.emplace(&inner->second, field->message_type()).second) {
        pending.emplace_back(&inner->second, field->message_type());
      }
      const auto values = enums_.find(proto.type_name());
      if (field->enum_type() == nullptr || values == enums_.end()) continue;
      MarkChange(kRenamedValuesMark, RenamesValues(*values->second.proto, *field->enum_type()),
                 *field, *message->proto);
      AddValues(values->second, *field->enum_type());
    }
  }
}

// A oneof keeps only one value, so it cannot stay if an earlier record may have several for it.
void SchemaDraft::DissolveOneofs(Message& message, const Descriptor& earlier) {
  for (int oneof = 0; oneof < message.proto->oneof_decl_size(); ++oneof) {
    std::vector<FieldProto*> arms;
    const FieldDescriptor* previous = nullptr;
    bool is_exclusive = true;
    for (FieldProto& field : *message.proto->mutable_field()) {
      if (!field.has_oneof_index() || field.oneof_index() != oneof) continue;
      arms.push_back(&field);
      const FieldDescriptor* before = FieldNumbered(earlier, field.number());
      if (before == nullptr) continue;
      const pb::OneofDescriptor* own = before->real_containing_oneof();
      is_exclusive &=
          before->has_presence() &&
          (previous == nullptr || (own != nullptr && own == previous->real_containing_oneof()));
      previous = before;
    }
    if (is_exclusive) continue;
    for (FieldProto* arm : arms) {
      arm->clear_oneof_index();
      GivePresence(*arm, *message.proto, *message.file);
    }
  }
}

void SchemaDraft::AddField(Message& message, const FieldDescriptor& earlier) {
  const int number = earlier.number();
  const bool is_extension = std::ranges::any_of(
      message.proto->extension_range(),
      [&](const auto& range) { return range.start() <= number && number < range.end(); });
  FieldProto& field = is_extension ? *message.proto->add_extension() : *message.proto->add_field();
  if (is_extension) field.set_extendee(message.name);
  field.set_name(TakeName(message.name, std::string(earlier.name()), number));
  field.set_number(number);
  field.set_label(earlier.is_repeated() ? FieldProto::LABEL_REPEATED : FieldProto::LABEL_OPTIONAL);
  field.set_type(static_cast<FieldProto::Type>(earlier.type()));
  if (earlier.has_json_name() && !is_extension &&
      (field.name() == earlier.name() || IsNumberedByPosition(*earlier.containing_type())))
    field.set_json_name(earlier.json_name());
  // Custom options, which may say what the values mean.
  FieldProto original;
  earlier.CopyTo(&original);
  if (!original.options().unknown_fields().empty())
    field.mutable_options()->mutable_unknown_fields()->MergeFrom(
        original.options().unknown_fields());
  if (earlier.is_packable() && message.file->syntax() != "editions")
    field.mutable_options()->set_packed(earlier.is_packed());
  if (earlier.message_type() != nullptr || earlier.enum_type() != nullptr)
    field.set_type_name(TypeFor(earlier, field, message));
  message.fields[number] = &field;
}

void SchemaDraft::Widen(FieldProto& field, const FieldDescriptor& earlier, Message& message) {
  const auto later = static_cast<FieldType>(field.type());
  if (!AreCompatible(later, earlier.type())) return;
  if (earlier.is_repeated() && field.label() != FieldProto::LABEL_REPEATED) {
    field.set_label(FieldProto::LABEL_REPEATED);
    field.clear_default_value();
    field.clear_proto3_optional();
  }
  earlier_versions_.emplace_back(&field, &earlier);
  FieldType wider = WiderType(later, earlier.type());
  // A closed enum would turn the numbers that it lacks into unknown fields.
  if (const auto type = enums_.find(field.type_name());
      type != enums_.end() && wider == FieldDescriptor::TYPE_ENUM && wider != earlier.type() &&
      !IsProto3(*type->second.file)) {
    wider = FieldDescriptor::TYPE_INT32;
  }
  if (wider == later) return;
  field.set_type(static_cast<FieldProto::Type>(wider));
  field.clear_default_value();
  field.clear_type_name();
  if (wider == FieldDescriptor::TYPE_MESSAGE) field.set_type_name(TypeFor(earlier, field, message));
}

// The draft's name for the message or enum of `earlier`. One that it lacks starts out empty.
std::string SchemaDraft::TypeFor(const FieldDescriptor& earlier, const FieldProto& field,
                                 Message& message) {
  FileProto& file = *message.file;
  if (earlier.is_map()) {
    pb::DescriptorProto& entry = *message.proto->add_nested_type();
    entry.set_name(MapEntryName(field.name()));
    entry.mutable_options()->set_map_entry(true);
    return Index(file, message.name, entry).name;
  }
  const Descriptor* type = earlier.message_type();
  std::string name = "." + TypeNameOf(earlier);
  const std::string home((type != nullptr ? type->file() : earlier.enum_type()->file())->name());
  if (WellKnownFile(home) != nullptr) {
    if (file.name() != home && std::ranges::count(file.dependency(), home) == 0)
      file.add_dependency(home);
    return name;
  }
  if (const auto known = messages_.find(name);
      known != messages_.end() && type != nullptr && Sees(file, *known->second.file)) {
    return name;
  }
  if (const auto known = enums_.find(name); known != enums_.end() && type == nullptr &&
                                            Sees(file, *known->second.file) &&
                                            file.syntax() == known->second.file->syntax()) {
    return name;
  }
  std::string& copy = copies_[{&file, name}];
  if (!copy.empty()) return copy;
  if (type == nullptr) return copy = CopyEnum(*earlier.enum_type(), file);
  pb::DescriptorProto& proto = *file.add_message_type();
  proto.set_name(TakeName(ScopeOf(file), std::string(type->name()), 1));
  return copy = Index(file, ScopeOf(file), proto).name;
}

// The copy gets a message to itself, since the names of its values belong to the scope around it.
std::string SchemaDraft::CopyEnum(const pb::EnumDescriptor& earlier, FileProto& file) {
  pb::DescriptorProto& scope = *file.add_message_type();
  scope.set_name(TakeName(ScopeOf(file), "Former", 1));
  pb::EnumDescriptorProto& proto = *scope.add_enum_type();
  proto.set_name(earlier.name());
  const pb::EnumValueDescriptor* first =
      IsProto3(file) ? earlier.FindValueByNumber(0) : earlier.value(0);
  pb::EnumValueDescriptorProto& value = *proto.add_value();
  value.set_name(first != nullptr ? std::string(first->name()) : "UNSPECIFIED_0");
  value.set_number(first != nullptr ? first->number() : 0);
  return absl::StrCat(Index(file, ScopeOf(file), scope).name, ".", proto.name());
}

void SchemaDraft::AddValues(Enum& type, const pb::EnumDescriptor& earlier) {
  absl::flat_hash_set<int> numbers;
  for (const auto& value : type.proto->value()) numbers.insert(value.number());
  for (int i = 0; i < earlier.value_count(); ++i) {
    const std::string name(earlier.value(i)->name());
    const int number = earlier.value(i)->number();
    if (!numbers.insert(number).second) {
      if (taken_names_.contains(Folded(type.scope, name))) continue;
      // The earlier name of a renamed value still finds it.
      type.proto->mutable_options()->set_allow_alias(true);
    }
    pb::EnumValueDescriptorProto& value = *type.proto->add_value();
    value.set_name(TakeName(type.scope, name, number));
    value.set_number(number);
  }
}

absl::Status SchemaDraft::ChooseSigns(const StoresValuesOutside& stores_values_outside) {
  absl::flat_hash_set<const FieldProto*> changed;
  for (const auto& [field, earlier] : earlier_versions_) {
    const auto type = static_cast<FieldType>(field->type());
    if (HoldsAll(type, earlier->type()) || changed.contains(field)) continue;
    PIN_ASSIGN_OR_RETURN(const bool needs_other_sign,
                         stores_values_outside(*earlier, RangeOf(type)));
    if (!needs_other_sign) continue;
    field->set_type(static_cast<FieldProto::Type>(WithOtherSign(type)));
    field->clear_default_value();
    changed.insert(field);
  }
  return absl::OkStatus();
}

absl::StatusOr<Schema> SchemaDraft::Build() {
  for (auto& [name, message] : messages_) {
    RemoveEmptyOneofs(*message.proto);
    for (FieldProto& field : *message.proto->mutable_field()) {
      if (!field.proto3_optional()) continue;
      field.set_oneof_index(message.proto->oneof_decl_size());
      message.proto->add_oneof_decl()->set_name(TakeName(name, "_has_" + field.name(), 1));
    }
  }
  const QuietProtobuf quiet;
  return Schema::FromDescriptorSet(files_.SerializeAsString(), root_);
}

}  // namespace pinstripe
