#include "query/plan/bind/description.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.h>

#include "query/expr/inferred_fields.h"
#include "query/sql/tokens.h"
#include "schema/column_names.h"

namespace pinstripe::query {
namespace {

bool IsMap(const Field& field) {
  return field.repeated && field.column != nullptr && field.column->field() != nullptr &&
         field.column->field()->is_map();
}

std::string TypeName(const Field& field) {
  const Type& type = field.type;
  const char* list = field.repeated ? "[]" : "";
  if (IsMap(field)) return "MAP";
  if (IsVariant(field)) return Concat("JSON", list);
  if (IsInferredObject(field)) return Concat("message", list);
  if (type.message_type != nullptr) return Concat("message ", type.message_type->name(), list);
  if (type.enum_type != nullptr) return Concat("enum ", type.enum_type->name(), list);
  return type.name() + list;
}

class Describer {
 public:
  void Add(const std::string& path, const std::string& type, Field& field) {
    texts_.insert(texts_.end(), {path, type});
    const bool is_known = field.whole && !seen_.insert(field.type.message_type).second;
    if (is_known) return;
    for (Field* step : NextSteps(field))
      Add(Concat(path, ".", SpellName(step->name)), TypeName(*step), *step);
  }

  const std::vector<std::string>& texts() const { return texts_; }

 private:
  absl::flat_hash_set<const google::protobuf::Descriptor*> seen_;
  std::vector<std::string> texts_;
};

}  // namespace

std::vector<Field*> NextSteps(Field& field) {
  if (field.type.kind != Kind::kMessage ||
      (field.column != nullptr && field.column->kept_as_bytes()))
    return {};
  Field& object = ObjectIn(field);
  if (IsVariant(object)) return {};
  std::vector<Field*> steps = Members(object);
  std::erase_if(steps, [](const Field* step) { return step->name.empty(); });
  return steps;
}

std::string SpellName(const std::string& name) {
  const std::vector<Token> tokens = TokensSoFar(name);
  const bool is_word = tokens.size() == 1 && tokens[0].IsFreeName() && tokens[0].text == name &&
                       !tokens[0].IsAnyOf("NULL TRUE FALSE CURRENT_DATE CURRENT_TIMESTAMP");
  const bool is_extension = name.starts_with('(') && name.ends_with(')');
  if (is_word || is_extension) return name;
  return QuotedName(name);
}

PlanPtr Describe(std::span<const ResultColumn> columns, Relation& relation) {
  Describer describer;
  for (const auto& [name, field] : columns) {
    std::string type = TypeName(*field);
    for (const Field* scope = field->parent->scope; !scope->is_root();
         scope = &scope->outer_scope())
      type += "[]";
    describer.Add(name == field->name ? SpellName(name) : name, type, *field);
  }
  relation.AddMember(relation.root(), "column_name", kString);
  relation.AddMember(relation.root(), "column_type", kString);
  return NewNode(ConstantStep{describer.texts()}, relation);
}

}  // namespace pinstripe::query
