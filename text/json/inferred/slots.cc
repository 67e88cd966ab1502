#include "text/json/inferred/slots.h"

#include "schema/inferred.h"

namespace pinstripe::json {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

Tag TagOf(const FieldDescriptor& field) { return Tag(field.number(), WireTypeOf(field)); }

}  // namespace

Slots::Slots(const Descriptor& root) {
  if (inferred::IsVariant(root)) {
    record_ = ArmsFor(root);
  } else {
    record_.members = &ObjectFor(root);
  }
}

ObjectSlots& Slots::ObjectFor(const Descriptor& type) {
  ObjectSlots& object = objects_[&type];
  if (std::exchange(object.type, &type) != nullptr) return object;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const std::string key = inferred::KeyOf(field);
    if (inferred::IsSpelling(field) || object.keys.Find(key) != nullptr) continue;
    Slot& slot = object.keys.Add(key, {}).value;
    slot.number = field.number();
    AddField(field, slot);
    if (const FieldDescriptor* spelling = inferred::SpellingOf(field))
      slot.spelling = TagOf(*spelling);
  }
  return object;
}

Slot& Slots::ArmsFor(const Descriptor& variant) {
  Slot& arms = variants_[&variant];
  if (std::exchange(arms.is_variant, true)) return arms;
  for (int i = 0; i < variant.field_count(); ++i) {
    const FieldDescriptor& field = *variant.field(i);
    if (inferred::IsSpelling(field)) {
      arms.spelling = TagOf(field);
    } else if (field.number() == inferred::kBigIntegerArm) {
      arms.big_integer = TagOf(field);
    } else {
      AddField(field, arms);
    }
  }
  return arms;
}

void Slots::AddField(const FieldDescriptor& field, Slot& slot) {
  if (field.is_map()) {
    const FieldDescriptor& value = *field.message_type()->map_value();
    slot.object = TagOf(field);
    slot.map_values = &others_.emplace_back();
    AddValue(value, TagOf(value), *slot.map_values);
  } else if (field.is_repeated()) {
    slot.array = Tag(field.number(), WireType::kDelimited);
    slot.takes_lone_values = inferred::TakesLoneValues(field);
    slot.is_packed = field.is_packed();
    slot.elements = &others_.emplace_back();
    AddValue(field, slot.is_packed ? slot.array.Silent() : TagOf(field), *slot.elements);
  } else {
    AddValue(field, TagOf(field), slot);
  }
}

void Slots::AddValue(const FieldDescriptor& field, const Tag& tag, Slot& slot) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_STRING:
      slot.string = tag;
      return;
    case FieldDescriptor::TYPE_UINT64:
      slot.is_unsigned = true;
      [[fallthrough]];
    case FieldDescriptor::TYPE_INT64:
      slot.integer = tag;
      return;
    case FieldDescriptor::TYPE_DOUBLE:
      slot.real = tag;
      return;
    case FieldDescriptor::TYPE_BOOL:
      slot.boolean = tag;
      return;
    case FieldDescriptor::TYPE_MESSAGE:
      break;
    default:
      return;
  }
  const Descriptor& type = *field.message_type();
  if (type.well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP) {
    slot.time = tag;
  } else if (inferred::IsVariant(type) && !slot.is_variant) {
    slot.variant = tag;
    slot.arms = &ArmsFor(type);
  } else if (inferred::IsInferred(type)) {
    slot.object = tag;
    slot.members = &ObjectFor(type);
  }
}

}  // namespace pinstripe::json
