#include "query/plan/bind/source.h"

#include <absl/strings/str_join.h>

#include "query/exec/core/operators.h"

namespace pinstripe::query {

std::string Context::TextOf(const Nodes& terms) const {
  return absl::StrJoin(terms, " AND ",
                       [&](std::string* out, const Node* term) { *out += TextAt(term->place); });
}

Relation& Context::NewView(Relation& input) const {
  Relation& view = plan.relations.emplace_back();
  view.root().source = &input.root();
  view.root().open = true;
  return view;
}

void Source::MoveNamesTo(Field& mirror) {
  for (Binding& binding : names.bindings) binding.field = &Counterpart(mirror, *binding.field);
  names.relation = mirror.relation;
}

const Node* Source::Hide(const Context& context, Field& field, Place place) {
  names.bindings.push_back({.field = &field, .id = context.NewBindingId()});
  return context.At(place).Path(names.bindings.back().id);
}

const Expr* Source::Bind(const Context& context, const Node& node) const {
  return RecordBinder(context.plan.statement, context.plan.expressions, names).BindOperand(node);
}

Exprs Source::BindTerms(const Context& context, const Nodes& terms) const {
  if (terms.empty()) return {};
  return RecordBinder(context.plan.statement, context.plan.expressions, names)
      .BindTerms(*context.At(terms[0]->place).And(terms));
}

void Source::Filter(const Context& context, const Nodes& terms) {
  if (terms.empty()) return;
  Exprs bound = BindTerms(context, terms);
  top = MakeFilter(std::move(top), std::move(bound), context.TextOf(terms));
}

Field& FieldOfView(Relation& view, const Expr& value) {
  Field* field = value.op == Expr::Op::kField
                     ? &Counterpart(view.root(), const_cast<Field&>(*value.field))
                     : view.Find([&](const Field& known) { return known.expr == &value; });
  if (field == nullptr) {
    field = &view.Add(view.root(), "", value.type);
    field->expr = &value;
    field->whole = true;
  }
  MarkRead(*field);
  return *field;
}

void RefuseRepeated(const Expr& value, Place place, std::string_view what) {
  if (!Repeats(&value)) return;
  const std::string list = value.scope->path();
  FailAt(place, what, " a value that repeats in ", list,
         "; make a row of each occurrence with FROM ..., UNNEST(", list,
         "), or reduce it with SOME or an aggregate WITHIN RECORD");
}

}  // namespace pinstripe::query
