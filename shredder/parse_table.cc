#include "shredder/parse_table.h"

#include <google/protobuf/descriptor.pb.h>

#include "schema/column.h"
#include "wire/wire.h"

namespace pinstripe {

using google::protobuf::FieldDescriptor;

Action ActionFor(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_INT64:
    case FieldDescriptor::TYPE_UINT64:
      return Action::kVarint64;
    case FieldDescriptor::TYPE_INT32:
      return Action::kInt32;
    case FieldDescriptor::TYPE_UINT32:
      return Action::kUint32;
    case FieldDescriptor::TYPE_SINT32:
      return Action::kSint32;
    case FieldDescriptor::TYPE_SINT64:
      return Action::kSint64;
    case FieldDescriptor::TYPE_BOOL:
      return Action::kBool;
    case FieldDescriptor::TYPE_ENUM:
      return HasClosedEnum(field) ? Action::kClosedEnum : Action::kInt32;
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_FLOAT:
      return Action::kFixed32;
    case FieldDescriptor::TYPE_SFIXED32:
      return Action::kSfixed32;
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
    case FieldDescriptor::TYPE_DOUBLE:
      return Action::kFixed64;
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
      return MustBeUtf8(field) ? Action::kUtf8 : Action::kBytes;
    case FieldDescriptor::TYPE_MESSAGE:
      return field.is_map() && HasClosedEnum(*field.message_type()->field(1))
                 ? Action::kEnumMapEntry
                 : Action::kMessage;
    case FieldDescriptor::TYPE_GROUP:
      return Action::kGroup;
  }
  return Action::kUnknown;
}

ParseTable::ParseTable(const google::protobuf::Descriptor& type) : fields_(FieldsOf(type)) {
  const size_t dense_limit = 256 + 8 * fields_.size();
  fields_.insert(fields_.begin(), nullptr);
  for (uint32_t slot = 1; slot < fields_.size(); ++slot) {
    const FieldDescriptor& field = *fields_[slot];
    const auto add = [&](WireType wire_type, Action action) {
      const uint32_t tag = MakeTag(field.number(), wire_type);
      if (NumberOf(tag) < dense_limit) dense_numbers_ = NumberOf(tag) + 1;
      by_tag_[tag] = {action, slot};
    };
    add(WireTypeOf(field), ActionFor(field));
    if (field.is_packable()) add(WireType::kDelimited, Action::kPacked);
    // libprotobuf takes a map's missing message value for an empty one, which has to be stored.
    const bool is_message_value = type.options().map_entry() && field.message_type() != nullptr;
    if (field.is_required() || is_message_value) required_slots_.push_back(slot);
  }
}

ParseTable::Entry ParseTable::Find(uint32_t tag) const {
  if (WireTypeOf(tag) == WireType::kEndGroup) return {Action::kEndGroup, 0};
  const auto found = by_tag_.find(tag);
  return found == by_tag_.end() ? Entry() : found->second;
}

const ParseTable& ParseTables::For(const google::protobuf::Descriptor& type) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<ParseTable>& table = tables_[&type];
  if (table == nullptr) table = std::make_unique<ParseTable>(type);
  return *table;
}

}  // namespace pinstripe
