#include "query/plan/bind/source.h"

namespace pinstripe::query {

const Node* Source::Hide(const Context& context, Field& field, Place place) {
  names.bindings.push_back({.field = &field, .id = context.NewBindingId()});
  return context.At(place).Path(names.bindings.back().id);
}

const Expr* Source::Bind(const Context& context, const Node& node) const {
  return RecordBinder(context.plan.statement, context.plan.expressions, names).BindOperand(node);
}

Conditions Source::BindConditions(const Context& context, const Nodes& terms,
                                  bool may_prune) const {
  return RecordBinder(context.plan.statement, context.plan.expressions, names)
      .BindConditions(terms, may_prune);
}

void Source::Filter(const Context& context, const Nodes& terms) {
  top = NewFilter(context.plan, std::move(top), BindConditions(context, terms, /*may_prune=*/true));
}

PlanPtr JoinAndMoveNames(const Context& context, Names& names, PlanPtr first, PlanPtr second,
                         JoinKind kind, Place place) {
  PlanPtr join = NewJoin(context.plan, std::move(first), std::move(second), kind, place);
  for (const size_t input : {0, 1}) names.MoveTo(RecordOfInput(*join, input));
  return join;
}

}  // namespace pinstripe::query
