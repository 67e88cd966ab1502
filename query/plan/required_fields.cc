#include "query/plan/required_fields.h"

#include "query/plan/union_fields.h"

namespace pinstripe::query {
namespace {

using Need = Field::Need;

// Also requires whatever `field` is made from, and the scopes around it.
void Require(const Field* field, Need need = Need::kValues) {
  if (field == nullptr || field->is_root() || field->need >= need) return;
  field->need = need;
  Require(field->parent, Need::kOccurrences);
  Require(field->source, need);
  Require(field->before_unnest, need);
  if (field->match != nullptr) RequireFieldsOf(*field->match);
  if (field->expr != nullptr) {
    need == Need::kValues ? RequireFieldsOf(*field->expr)
                          : Require(field->expr->scope, Need::kOccurrences);
  }
}

void RequireAll(const std::vector<const Field*>& fields) {
  for (const Field* field : fields) Require(field);
}

void RequireAll(const std::vector<SortedBy>& keys) {
  for (const SortedBy& key : keys) Require(key.field);
}

void RequireAll(const Exprs& exprs) {
  for (const Expr* expr : exprs) RequireFieldsOf(*expr);
}

void RequireArguments(const AggregateCall& call) {
  RequireAll(call.args);
  RequireAll(call.filter);
  Require(call.scope, Need::kOccurrences);
}

void RequireForJoin(const JoinPlan& join) {
  for (const auto* fields :
       {&join.probe_keys, &join.build_keys, &join.probe_band, &join.build_band})
    RequireAll(*fields);
  RequireAll(join.conditions);
  if (join.test != nullptr) RequireFieldsOf(*join.test);
}

// A union needs of each input what is needed of the union.
void RequireForUnion(PlanNode& node, const UnionStep& all) {
  LinkUnionFields(node);
  for (const ConcatenatedInput& input : all.inputs) {
    for (const Field& field : node.relation->fields()) {
      const auto value = input.values.find(&field);
      const bool is_computed = field.is_read() && value != input.values.end();
      if (is_computed) RequireFieldsOf(*value->second);
      const auto source = input.fields.find(&field);
      if (source == input.fields.end()) continue;
      if (field.is_read() && !is_computed) RequireSameMeaning(field, *source->second, all.place);
      Require(source->second, is_computed ? Need::kOccurrences : field.need);
    }
  }
}

}  // namespace

void FindRequiredFields(Plan& plan, const WantedFields& wanted) {
  for (Relation& relation : plan.relations) {
    for (Field& field : relation.fields()) field.need = Need::kNothing;
  }
  RequireAll(wanted.values);
  RequireAll(wanted.computed);
  for (const Field* scope : wanted.scopes) Require(scope, Need::kOccurrences);
  RequireFieldsOf(*plan.top);
}

// It goes from the top down, so that a union knows all that is needed of it.
void RequireFieldsOf(PlanNode& node) {
  std::visit(Overloads{
                 [](const ScanStep&) {},
                 [](const ConstantStep&) {},
                 [](const ProjectStep&) {},
                 [](const FilterStep& filter) { RequireAll(filter.terms); },
                 [&](const UnnestStep&) { Require(node.relation->unnested(), Need::kOccurrences); },
                 [](const RepeatStep& repeat) { Require(repeat.times); },
                 [](const SortStep& sort) { RequireAll(sort.plan.keys); },
                 [](const JoinStep& join) { RequireForJoin(join.plan); },
                 [&](const UnionStep& all) { RequireForUnion(node, all); },
                 [](const AggregateStep& aggregate) {
                   RequireAll(aggregate.plan.keys);
                   for (const AggregateCall& call : aggregate.plan.aggregates)
                     RequireArguments(call);
                 },
                 [](const WindowStep& window) {
                   RequireAll(window.plan.partition_by);
                   RequireAll(window.plan.order_by);
                   for (const WindowCall& call : window.plan.calls) {
                     RequireAll(call.args);
                     RequireArguments(call.aggregate);
                   }
                   if (window.lookup) RequireForJoin(window.lookup->join);
                 },
                 [](const SubqueriesStep& subqueries) {
                   for (const SubqueryValues& values : *subqueries.values)
                     Require(&values.column());
                 },
             },
             node.step);
  for (const PlanPtr& input : node.inputs) RequireFieldsOf(*input);
}

void RequireFieldsOf(const Expr& expr) {
  ForEachPart(expr, [](const Expr& part) {
    Require(part.field);
    Require(part.scope, Need::kOccurrences);
    Require(part.aggregate.scope, Need::kOccurrences);
  });
}

}  // namespace pinstripe::query
