#include "query/plan/union_fields.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.pb.h>

#include "query/expr/inferred_fields.h"
#include "schema/inferred.h"

namespace pinstripe::query {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Types that have one name may still differ, above all if they were inferred.
class TypeComparer {
 public:
  // A result takes its width, and any note on its Arrow type, from its column.
  bool AreAlike(const FieldDescriptor& a, const FieldDescriptor& b) {
    return a.type() == b.type() && inferred::IsMixed(a) == inferred::IsMixed(b) &&
           a.options().SerializeAsString() == b.options().SerializeAsString() &&
           (a.message_type() == nullptr || AreAlike(*a.message_type(), *b.message_type()));
  }

  bool AreAlike(const Descriptor& a, const Descriptor& b) {
    if (&a == &b || !seen_.emplace(&a, &b).second) return true;
    if (a.field_count() != b.field_count()) return false;
    for (int i = 0; i < a.field_count(); ++i) {
      const FieldDescriptor& field = *a.field(i);
      const FieldDescriptor* other = b.FindFieldByNumber(field.number());
      if (other == nullptr || other->json_name() != field.json_name() ||
          other->is_repeated() != field.is_repeated() || !AreAlike(field, *other))
        return false;
    }
    return true;
  }

 private:
  absl::flat_hash_set<std::pair<const Descriptor*, const Descriptor*>> seen_;
};

void Link(const Field& field, ConcatenatedInput& input, Place place) {
  if (field.spelling_of != nullptr) {
    const auto spelled = input.fields.find(field.spelling_of);
    Field* spelling = spelled != input.fields.end() ? Spelling(*spelled->second) : nullptr;
    if (spelling != nullptr) input.fields[&field] = spelling;
    return;
  }
  const auto parent = input.fields.find(field.parent);
  // A message that is only on the way to a column may have no like in this input.
  if (parent == input.fields.end() || !field.parent->open) return;
  if (field.parent->presence == &field) {
    if (Field* presence = Presence(*parent->second)) input.fields[&field] = presence;
    return;
  }
  Field* source = FindChild(*parent->second, field.name);
  if (source == nullptr || source->repeated != field.repeated ||
      source->type.kind != field.type.kind || source->type.range != field.type.range) {
    FailAt(place, field.path(), " is missing from one of the queries, or has another type there");
  }
  if (IsVariant(field) || IsVariant(*source)) RequireSameMeaning(field, *source, place);
  input.fields[&field] = source;
}

}  // namespace

bool AreStoredAlike(const Field& a, const Field& b) {
  return a.column != nullptr && b.column != nullptr && a.type.kind == b.type.kind &&
         a.column->field() != nullptr && b.column->field() != nullptr &&
         TypeComparer().AreAlike(*a.column->field(), *b.column->field());
}

void RequireSameMeaning(const Field& field, const Field& source, Place place) {
  const Descriptor* type = field.type.message_type;
  const bool differs = type != nullptr && source.type.message_type != nullptr &&
                       !TypeComparer().AreAlike(*type, *source.type.message_type);
  if (!differs && StoresMixedValues(field) == StoresMixedValues(source)) return;
  FailAt(place, field.path(),
         " has different types in the queries; select single values from it, or name all the "
         "files in one table");
}

void LinkUnionFields(PlanNode& node) {
  auto& all = std::get<UnionStep>(node.step);
  for (ConcatenatedInput& input : all.inputs) {
    for (const Field& field : node.relation->fields()) {
      if (field.lookup == nullptr && !input.values.contains(&field) &&
          !input.fields.contains(&field))
        Link(field, input, all.place);
    }
  }
}

}  // namespace pinstripe::query
