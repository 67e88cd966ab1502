#include "query/output/layout.h"

#include "query/exec/core/evaluator.h"
#include "query/expr/inferred_fields.h"
#include "query/output/field_names.h"
#include "query/values/mixed.h"
#include "text/value_text.h"

namespace pinstripe::query {
namespace {

Member Describe(Field& field, ExprBuilder* builder, WantedFields& wanted) {
  Member member{&field, field.name};
  member.is_map = field.repeated && field.whole && field.column != nullptr &&
                  field.column->field()->is_map() && !field.column->kept_as_bytes();
  (field.is_group() ? wanted.scopes : wanted.values).push_back(&field);
  if (!member.has_members()) {
    if (builder != nullptr) member.shown = ShownValue(*builder, field);
    if (member.shown != nullptr) wanted.computed.push_back(member.shown);
    return member;
  }
  if (Field* presence = field.repeated || field.is_root() ? nullptr : Presence(field)) {
    wanted.values.push_back(presence);
    member.presence = presence;
  }
  std::vector<Field*> children = Members(field);
  // What is selected from the object in a variant looks as it would in a plain object.
  if (children.size() == 1 && IsCompoundArm(*children[0]) && children[0]->is_group() &&
      !children[0]->repeated)
    children = Members(*children[0]);
  DistinctNames names;
  for (Field* child : children) {
    Member& described = member.members.emplace_back(Describe(*child, builder, wanted));
    // The JSON mapping puts the name of an extension in brackets.
    if (child->name.starts_with('(') && child->column != nullptr) {
      described.name = Concat("[", child->name.substr(1, child->name.size() - 2), "]");
    }
    described.name = names.Take(described.name);
    if (Buffer<char> key; AppendJsonString(described.name, key))
      described.json_key = Concat(key.view(), ":");
  }
  return member;
}

}  // namespace

Layout::Layout(Relation& result, const std::vector<ResultColumn>& selected, ExprBuilder* builder)
    : record(Describe(result.root(), builder, wanted)) {
  for (const auto& [name, field] : selected) {
    LayoutColumn& column =
        columns.emplace_back(LayoutColumn{name, Describe(*field, builder, wanted)});
    const Field* scope = column.member.is_map ? &field->outer_scope() : field->scope;
    for (; !scope->is_root(); scope = &scope->outer_scope())
      column.lists.insert(column.lists.begin(), scope);
  }
}

ResultBatch::ResultBatch(Batch& batch, const Layout& layout)
    : batch_(batch),
      size_(batch.Count(*layout.record.field)),
      values_(layout.record.field->relation->fields().size()),
      shown_(values_.size()),
      offsets_(values_.size()) {}

const Vector& ResultBatch::PlainValues(const Field& field) {
  if (field.type.kind != Kind::kMixed) return values(field);
  // A computed value has no expression to show it, so that place is free.
  std::optional<Vector>& plain = shown_[field.id];
  if (!plain) plain = query::PlainValues(field.type, values(field), batch_.arena());
  return *plain;
}

const Vector& ResultBatch::Evaluate(const Member& member) {
  return shown_[member.field->id].emplace(
      batch_.evaluator().Evaluate(*member.shown, batch_.All(*member.field->scope)));
}

}  // namespace pinstripe::query
