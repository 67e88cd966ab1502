// Finds the shapes that inferred schemas allow, and infers one schema from all of them.

#include <absl/container/flat_hash_set.h>

#include "schema/inferred.h"
#include "text/json/inferred/inferred_schema.h"
#include "text/json/inferred/survey.h"

namespace pinstripe {
namespace json {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

class ShapeFinder {
 public:
  void AddMessage(const Descriptor& type, Shape& shape) {
    const bool is_variant = inferred::IsVariant(type);
    // Only a schema that was edited can be recursive.
    if (!open_types_.insert(&type).second) return;
    shape.traits |= is_variant ? kNull : kObject | kEmptyObject;
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      Shape& member = is_variant ? shape : Member(shape, inferred::KeyOf(field));
      if (inferred::IsSpelling(field)) {
        member.traits |= kNull | kSpelled;
      } else if (is_variant && field.number() == inferred::kBigIntegerArm) {
        member.traits |= kInteger | kPastDouble | kPastWord;
      } else {
        AddField(field, member);
        if (inferred::SpellingOf(field) != nullptr) member.traits |= TraitsThatNeedSpelling(field);
      }
    }
    open_types_.erase(&type);
  }

 private:
  Shape& Member(Shape& object, const std::string& key) {
    if (object.map_values != nullptr) return *object.map_values;
    const auto* known = object.keys.Find(key);
    return known != nullptr ? *known->value : object.AddKey(key, {0, ++keys_});
  }

  void AddField(const FieldDescriptor& field, Shape& shape) {
    if (field.is_map()) {
      shape.traits |= kObject;
      shape.BecomeMap();
      AddValue(*field.message_type()->map_value(), *shape.map_values);
    } else if (field.is_repeated()) {
      shape.traits |= inferred::TakesLoneValues(field) ? kArray | kLone : kArray;
      AddValue(field, shape.Elements());
    } else {
      AddValue(field, shape);
    }
  }

  void AddValue(const FieldDescriptor& field, Shape& shape) {
    if (field.message_type() != nullptr && inferred::IsInferred(*field.message_type()))
      return AddMessage(*field.message_type(), shape);
    shape.traits |= TraitsOf(field);
  }

  // These go with the values if they become the items of a list.
  static Traits TraitsThatNeedSpelling(const FieldDescriptor& field) {
    if (field.is_repeated()) return field.is_map() ? Traits{kEmptyObject} : 0;
    if (field.type() == FieldDescriptor::TYPE_DOUBLE) return kLongDouble;
    const Descriptor* type = field.message_type();
    return type != nullptr && !inferred::IsInferred(*type) ? Traits{kOddTime} : 0;
  }

  static Traits TraitsOf(const FieldDescriptor& field) {
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_BOOL:
        return kBool;
      case FieldDescriptor::CPPTYPE_UINT64:
        return kInteger | kPastDouble | kPastInt64;
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return inferred::IsMixed(field) ? kDouble | kInteger | kNegative : kDouble;
      case FieldDescriptor::CPPTYPE_STRING:
        if (inferred::IsUntyped(field)) return 0;
        return inferred::IsMixed(field) ? kString | kTime : kString;
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return kTime;
      default:
        return kInteger | kPastDouble | kNegative;
    }
  }

  absl::flat_hash_set<const Descriptor*> open_types_;
  uint64_t keys_ = 0;
};

}  // namespace
}  // namespace json

absl::StatusOr<Schema> CommonInferredSchema(std::span<const Schema> schemas) {
  json::Shape record;
  record.is_record = true;
  json::ShapeFinder finder;
  for (const Schema& schema : schemas) finder.AddMessage(schema.root(), record);
  return json::SchemaFor(std::move(record));
}

}  // namespace pinstripe
