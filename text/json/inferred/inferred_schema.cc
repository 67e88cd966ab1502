#include "text/json/inferred/inferred_schema.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <google/protobuf/descriptor.pb.h>

#include "schema/column_names.h"
#include "schema/inferred.h"
#include "schema/proto_names.h"

namespace pinstripe::json {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptorProto;
using inferred::Arm;

constexpr const char* kArmNames[] = {
    "",           "bool_value",   "int_value",   "big_int_value", "double_value", "string_value",
    "time_value", "object_value", "array_value", "spelling"};

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

std::string IdentifierFor(std::string_view key) {
  std::string name(key);
  std::ranges::replace_if(name, std::not_fn(IsWordCharacter), '_');
  if (absl::EndsWith(name, inferred::kMixedMark) || absl::EndsWith(name, inferred::kLoneMark))
    name += '_';
  return name.empty() || absl::ascii_isdigit(name[0]) ? "_" + name : name;
}

// The names of one scope.
class IdentifierScope {
 public:
  bool Take(const std::string& name) { return taken_.insert(name).second; }

  // `wanted`, with a number after it if need be. A map also takes the name of its entries.
  std::string TakeLike(const std::string& wanted, std::string_view joint, bool is_map = false) {
    for (int& tries = tries_[wanted];;) {
      std::string name = ++tries == 1 ? wanted : absl::StrCat(wanted, Absl(joint), tries);
      if (Take(name) && (!is_map || Take(MapEntryName(name)))) return name;
    }
  }

 private:
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int> tries_;
};

bool IntegersAreDoubles(const Shape& shape) {
  return shape.Has(kDouble) && !shape.Has(kPastDouble);
}

std::vector<Arm> ArmsOf(const Shape& shape) {
  const bool has_big = shape.Has(kPastWord) || (shape.Has(kPastInt64) && shape.Has(kNegative));
  const std::pair<Arm, bool> needs[] = {
      {inferred::kBoolArm, shape.Has(kBool)},
      {inferred::kIntegerArm, shape.Has(kInteger) && !IntegersAreDoubles(shape)},
      {inferred::kBigIntegerArm, has_big},
      {inferred::kDoubleArm, shape.Has(kDouble)},
      {inferred::kStringArm, shape.Has(kString)},
      {inferred::kTimeArm, shape.Has(kTime) && !shape.Has(kString)},
      {inferred::kObjectArm, shape.Has(kObject)},
      {inferred::kArrayArm, shape.Has(kArray)}};
  std::vector<Arm> arms;
  for (const auto& [arm, needed] : needs) {
    if (needed) arms.push_back(arm);
  }
  return arms;
}

// For anything but null.
bool NeedsSpelling(const Shape& shape) {
  return shape.Has(kSpelled | kLongDouble | kLone) ||
         (shape.Has(kInteger) && IntegersAreDoubles(shape)) ||
         (shape.Has(kOddTime) && !shape.Has(kString)) ||
         (shape.Has(kEmptyObject) && shape.map_values != nullptr);
}

// A `hint` is the field name that new message types are named after.
class FileBuilder {
 public:
  explicit FileBuilder(pb::FileDescriptorProto& file) : file_(file) {}

  // Returns the type's full name.
  std::string AddObject(const Shape& shape, const std::string& hint) {
    pb::DescriptorProto& message = AddMessage(hint, "");
    std::vector<const KeyLookup<std::unique_ptr<Shape>>::Entry*> members;
    for (const auto& entry : shape.keys.entries()) members.push_back(entry.get());
    std::ranges::sort(members, {}, [](const auto* entry) { return entry->value->first_place; });

    // A key that is an identifier gets its own name before any other can.
    IdentifierScope names;
    for (const auto* member : members) names.Take(member->key);
    int number = 0;
    for (const auto* member : members) {
      const Shape& value = *member->value;
      const std::vector<Arm> arms = ArmsOf(value);
      const bool is_map = arms.size() == 1 && value.map_values != nullptr;
      std::string name = IdentifierFor(member->key);
      if (name != member->key || (is_map && !names.Take(MapEntryName(name))))
        name = names.TakeLike(name, "_", is_map);
      // The numbers from 19,000 to 19,999 are reserved.
      if (number + 2 >= pb::FieldDescriptor::kFirstReservedNumber)
        number = std::max(number, int{pb::FieldDescriptor::kLastReservedNumber});
      Field& field = AddField(message, name, ++number, Field::TYPE_BYTES);
      SetJsonName(field, inferred::ValueJsonName(member->key));
      if (arms.size() == 1) SetArmType(message, field, value, arms[0], name);
      if (arms.size() > 1) SetMessageType(field, AddVariant(value, name));
      if (value.Has(kNull) || (arms.size() <= 1 && NeedsSpelling(value))) {
        SetJsonName(AddField(message, names.TakeLike(name + std::string(kSpellingSuffix), "_"),
                             ++number, Field::TYPE_STRING),
                    inferred::SpellingJsonName(member->key));
      }
    }
    return FullName(message);
  }

  std::string AddVariant(const Shape& shape, const std::string& hint) {
    pb::DescriptorProto& message = AddMessage(hint, inferred::kVariantSuffix);
    for (const Arm arm : ArmsOf(shape))
      SetArmType(message, AddField(message, kArmNames[arm], arm, Field::TYPE_BYTES), shape, arm,
                 hint);
    if (NeedsSpelling(shape))
      AddField(message, kArmNames[inferred::kSpellingArm], inferred::kSpellingArm,
               Field::TYPE_STRING);
    return FullName(message);
  }

 private:
  static std::string FullName(const pb::DescriptorProto& message) {
    return absl::StrCat(".", inferred::kPackage, ".", message.name());
  }

  pb::DescriptorProto& AddMessage(const std::string& hint, const char* suffix) {
    constexpr size_t kMaxStemBytes = 60;
    std::string stem = CamelCase(hint).substr(0, kMaxStemBytes);
    if (stem.empty() || absl::ascii_isdigit(stem[0])) stem = "Key" + stem;
    pb::DescriptorProto& message = *file_.add_message_type();
    message.set_name(type_names_.TakeLike(stem, "") + suffix);
    return message;
  }

  static Field& AddField(pb::DescriptorProto& message, const std::string& name, int number,
                         Field::Type type) {
    Field& field = *message.add_field();
    field.set_name(name);
    field.set_number(number);
    field.set_label(Field::LABEL_OPTIONAL);
    field.set_type(type);
    return field;
  }

  static void SetJsonName(Field& field, const std::string& name) {
    if (name != field.name() || name.find('_') != name.npos) field.set_json_name(name);
  }

  static void SetMessageType(Field& field, const std::string& full_name) {
    field.set_type(Field::TYPE_MESSAGE);
    field.set_type_name(full_name);
  }

  void SetArmType(pb::DescriptorProto& message, Field& field, const Shape& shape, Arm arm,
                  const std::string& hint) {
    const bool is_mixed =
        (arm == inferred::kStringArm && shape.Has(kTime)) ||
        (arm == inferred::kDoubleArm && shape.Has(kInteger) && IntegersAreDoubles(shape));
    if (is_mixed) message.add_reserved_name(field.name() + inferred::kMixedMark);
    switch (arm) {
      case inferred::kBoolArm:
        return field.set_type(Field::TYPE_BOOL);
      case inferred::kIntegerArm:
        return field.set_type(shape.Has(kPastInt64) && !shape.Has(kNegative) ? Field::TYPE_UINT64
                                                                             : Field::TYPE_INT64);
      case inferred::kDoubleArm:
        return field.set_type(Field::TYPE_DOUBLE);
      case inferred::kTimeArm:
        if (file_.dependency().empty()) file_.add_dependency("google/protobuf/timestamp.proto");
        return SetMessageType(field, ".google.protobuf.Timestamp");
      case inferred::kObjectArm:
        if (shape.map_values == nullptr) return SetMessageType(field, AddObject(shape, hint));
        return SetMapType(message, field, *shape.map_values, hint);
      case inferred::kArrayArm:
        field.set_label(Field::LABEL_REPEATED);
        if (shape.Has(kLone)) message.add_reserved_name(field.name() + inferred::kLoneMark);
        if (shape.elements != nullptr) SetElementType(message, field, *shape.elements, hint);
        if (pb::FieldDescriptor::IsTypePackable(
                static_cast<pb::FieldDescriptor::Type>(field.type())))
          field.mutable_options()->set_packed(true);
        return;
      default:
        return field.set_type(Field::TYPE_STRING);
    }
  }

  void SetMapType(pb::DescriptorProto& message, Field& field, const Shape& values,
                  const std::string& hint) {
    pb::DescriptorProto& entry = *message.add_nested_type();
    entry.set_name(MapEntryName(field.name()));
    entry.mutable_options()->set_map_entry(true);
    AddField(entry, "key", 1, Field::TYPE_STRING);
    SetElementType(entry, AddField(entry, "value", 2, Field::TYPE_BYTES), values, hint);
    // A .proto file does not show the entry, so the message around it holds the mark.
    if (entry.reserved_name_size() > 0)
      message.add_reserved_name(entry.name() + inferred::kMixedMark);
    entry.clear_reserved_name();
    field.set_label(Field::LABEL_REPEATED);
    SetMessageType(field, absl::StrCat(FullName(message), ".", entry.name()));
  }

  // An element of an array or a value of a map has to be one value of one field.
  void SetElementType(pb::DescriptorProto& message, Field& field, const Shape& shape,
                      const std::string& hint) {
    if (shape.traits == 0) return;
    const std::vector<Arm> arms = ArmsOf(shape);
    if (arms.size() == 1 && !shape.Has(kNull | kArray) && shape.map_values == nullptr &&
        !NeedsSpelling(shape))
      return SetArmType(message, field, shape, arms[0], hint);
    SetMessageType(field, AddVariant(shape, hint));
  }

  pb::FileDescriptorProto& file_;
  IdentifierScope type_names_;
};

}  // namespace

absl::StatusOr<Schema> SchemaFor(Shape&& record) {
  LimitColumns(record);
  MakeListsOfLoneValues(record);
  pb::FileDescriptorSet set;
  pb::FileDescriptorProto& file = *set.add_file();
  file.set_name("inferred.proto");
  file.set_package(inferred::kPackage);
  record.traits = kObject;
  FileBuilder builder(file);
  const std::string root = record.map_values != nullptr ? builder.AddVariant(record, "record")
                                                        : builder.AddObject(record, "record");
  return Schema::FromDescriptorSet(set.SerializeAsString(), root);
}

}  // namespace pinstripe::json
