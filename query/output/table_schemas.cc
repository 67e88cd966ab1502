#include "query/output/table_schemas.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/timestamp.pb.h>

#include <algorithm>

#include "query/output/field_names.h"
#include "query/runtime/failure.h"
#include "schema/column_names.h"
#include "schema/inferred.h"
#include "schema/proto_names.h"
#include "schema/quiet_protobuf.h"
#include "wire/record_frames.h"

namespace pinstripe::query {
namespace {

namespace pb = google::protobuf;
using FieldProto = pb::FieldDescriptorProto;

// A copy of a schema's files, to be edited.
class SchemaCopy {
 public:
  explicit SchemaCopy(const Schema& schema) : root_(schema.root()) {
    const QuietProtobuf quiet;
    files_.ParseFromString(schema.DescriptorSet());
  }

  // The root's.
  pb::FileDescriptorProto& file() {
    return *std::ranges::find(*files_.mutable_file(), root_.file()->name(),
                              &pb::FileDescriptorProto::name);
  }
  pb::DescriptorProto& ProtoOf(const pb::Descriptor& type) {
    const pb::Descriptor* outer = type.containing_type();
    return outer != nullptr ? *ProtoOf(*outer).mutable_nested_type(type.index())
                            : *file().mutable_message_type(type.index());
  }

  void SetType(const WantedField& wanted, FieldProto& field) {
    field.set_label(wanted.repeated ? FieldProto::LABEL_REPEATED : FieldProto::LABEL_OPTIONAL);
    field.set_type(wanted.type);
    if (wanted.type != FieldProto::TYPE_MESSAGE) return;
    field.set_type_name(".google.protobuf.Timestamp");
    ImportTimestamp();
  }

  void ImportTimestamp() {
    const std::string home(pb::Timestamp::descriptor()->file()->name());
    if (std::ranges::count(file().dependency(), home) == 0) file().add_dependency(home);
  }

  Schema Build() const {
    const QuietProtobuf quiet;
    return Unwrap(Schema::FromDescriptorSet(files_.SerializeAsString(), Std(root_.full_name())));
  }

 private:
  const pb::Descriptor& root_;
  pb::FileDescriptorSet files_;
};

// Declared files are matched by number. So the number follows from the name, and lies at the far
// end of the range, which later versions of the type are least likely to use.
int NumberForName(const std::string& name) {
  return pb::FieldDescriptor::kMaxNumber - static_cast<int>(MaskedCrc32c(name) % kAddedNumbers);
}

template <typename Range>
void TakeOutOfRanges(int number, pb::RepeatedPtrField<Range>& ranges) {
  const auto holder = std::ranges::find_if(
      ranges, [&](const Range& range) { return range.start() <= number && number < range.end(); });
  if (holder == ranges.end()) return;
  Range above = *holder;
  above.set_start(number + 1);
  holder->set_end(number);
  if (holder->start() == number) ranges.erase(holder);
  if (above.start() < above.end()) *ranges.Add() = above;
}

// Copies the types that some columns of an inferred schema need, and nothing of the other keys.
class TypeCopier {
 public:
  TypeCopier(std::span<const WantedField> keys, pb::FileDescriptorProto& file) : file_(file) {
    for (const WantedField& key : keys) {
      for (const Column* column : key.selected) {
        while ((column = column->parent())->parent() != nullptr)
          partial_.insert(column->message_type());
      }
      for (const Column* column : key.selected) {
        for (; column->parent() != nullptr; column = column->parent())
          selected_.insert({column->field(), inferred::SpellingOf(*column->field())});
      }
    }
  }

  // `holder` is the message that gets the copy, which has the full name `holder_name`.
  FieldProto& AddField(const pb::FieldDescriptor& field, const std::string& name,
                       pb::DescriptorProto& holder, std::string_view holder_name) {
    FieldProto& copy = *holder.add_field();
    field.CopyTo(&copy);
    copy.set_name(name);
    if (inferred::IsMixed(field)) holder.add_reserved_name(name + inferred::kMixedMark);
    if (inferred::TakesLoneValues(field)) holder.add_reserved_name(name + inferred::kLoneMark);
    const pb::Descriptor* type = field.message_type();
    if (field.is_map()) {
      pb::DescriptorProto& entry = *holder.add_nested_type();
      type->CopyTo(&entry);
      entry.set_name(MapEntryName(name));
      copy.set_type_name(Concat(".", holder_name, ".", entry.name()));
      if (inferred::IsMixed(*type->map_value()))
        holder.add_reserved_name(Concat(entry.name(), inferred::kMixedMark));
      type = type->map_value()->message_type();
    }
    if (type != nullptr && inferred::IsInferred(*type)) AddType(*type);
    return copy;
  }

 private:
  void AddType(const pb::Descriptor& type) {
    if (!copied_.insert(&type).second) return;
    pb::DescriptorProto& copy = *file_.add_message_type();
    copy.set_name(type.name());
    for (const pb::FieldDescriptor* field : FieldsOf(type)) {
      if (!partial_.contains(&type) || selected_.contains(field))
        AddField(*field, std::string(field->name()), copy, type.full_name());
    }
  }

  pb::FileDescriptorProto& file_;
  absl::flat_hash_set<const pb::Descriptor*> partial_;
  absl::flat_hash_set<const pb::FieldDescriptor*> selected_;
  absl::flat_hash_set<const pb::Descriptor*> copied_;
};

}  // namespace

Schema WithAddedFields(const Schema& table, std::span<const WantedField> added) {
  if (added.empty()) return table;
  SchemaCopy copy(table);
  pb::DescriptorProto& root = copy.ProtoOf(table.root());
  const bool is_matched_by_name = table.inferred() || IsNumberedByPosition(table.root());
  FieldNames names;
  absl::flat_hash_set<int> numbers;
  int last_number = 0;
  for (const pb::FieldDescriptor* field : FieldsOf(table.root())) {
    names.TakeExactly(std::string(field->name()));
    numbers.insert(last_number = field->number());
  }
  for (const std::string& reserved : root.reserved_name()) names.TakeExactly(reserved);
  for (const WantedField& wanted : added) {
    int number = is_matched_by_name ? ++last_number : NumberForName(wanted.name);
    while (!numbers.insert(number).second) --number;
    TakeOutOfRanges(number, *root.mutable_extension_range());
    TakeOutOfRanges(number, *root.mutable_reserved_range());
    FieldProto& field = *root.add_field();
    field.set_name(names.Take(wanted.name));
    field.set_json_name(inferred::ValueJsonName(wanted.name));
    field.set_number(number);
    copy.SetType(wanted, field);
    if (copy.file().syntax() != "proto3") continue;
    field.set_proto3_optional(true);
    field.set_oneof_index(root.oneof_decl_size());
    root.add_oneof_decl()->set_name("_" + field.name());
  }
  return copy.Build();
}

Schema InferredProjection(const Schema& table, std::span<const WantedField> keys) {
  SchemaCopy copy(table);
  copy.file().clear_message_type();
  pb::DescriptorProto& root = *copy.file().add_message_type();
  root.set_name(table.root().name());
  const std::string_view root_name = table.root().full_name();

  std::vector<std::string> wanted_names;
  for (const WantedField& key : keys) {
    const bool looks_like_mark =
        key.name.ends_with(inferred::kMixedMark) || key.name.ends_with(inferred::kLoneMark);
    wanted_names.push_back(looks_like_mark ? key.name + "_" : key.name);
  }
  FieldNames taken;
  const std::vector<std::string> names = taken.TakeAll(wanted_names);
  TypeCopier types(keys, copy.file());
  int number = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Column* stored = keys[i].stored;
    FieldProto& field = stored != nullptr
                            ? types.AddField(*stored->field(), names[i], root, root_name)
                            : *root.add_field();
    if (stored == nullptr) copy.SetType(keys[i], field);
    if (field.type_name() == ".google.protobuf.Timestamp") copy.ImportTimestamp();
    // The name of a column is not its key if SQL cannot write that.
    const std::string key = stored != nullptr && stored->name() == keys[i].name
                                ? inferred::KeyOf(*stored->field())
                                : keys[i].name;
    // A spelling has the very next number, so both have to stay clear of the reserved ones.
    if (number + 2 >= pb::FieldDescriptor::kFirstReservedNumber)
      number = std::max(number, int{pb::FieldDescriptor::kLastReservedNumber});
    field.set_name(names[i]);
    field.set_json_name(inferred::ValueJsonName(key));
    field.set_number(++number);
    const auto* spelling = stored != nullptr ? inferred::SpellingOf(*stored->field()) : nullptr;
    if (spelling == nullptr) continue;
    FieldProto& beside =
        types.AddField(*spelling, taken.Take(Concat(names[i], kSpellingSuffix)), root, root_name);
    beside.set_json_name(inferred::SpellingJsonName(key));
    beside.set_number(++number);
  }
  return copy.Build();
}

}  // namespace pinstripe::query
