#include "query/plan/plan.h"

#include <algorithm>

namespace pinstripe::query {

Exprs TestsOf(const Conditions& conditions) {
  Exprs tests;
  for (const Condition& condition : conditions) tests.push_back(condition.test);
  return tests;
}

void ForEachNode(PlanPtr& top, absl::FunctionRef<void(PlanPtr&)> visit) {
  for (PlanPtr& input : top->inputs) ForEachNode(input, visit);
  visit(top);
}

PlanPtr NewNode(PlanNode::Step step, Relation& relation, PlanPtr input) {
  auto node = std::make_unique<PlanNode>(PlanNode{std::move(step), &relation});
  if (input != nullptr) node->inputs.push_back(std::move(input));
  return node;
}

PlanPtr NewNode(PlanNode::Step step, PlanPtr input) {
  Relation& relation = *input->relation;
  return NewNode(std::move(step), relation, std::move(input));
}

PlanPtr NewScan(Plan& plan, const std::string& glob, const QueryOptions& options) {
  const std::shared_ptr<const Table> table = Unwrap(
      Table::Open({glob}, {.file_system = options.file_system, .resources = options.resources}));
  plan.files.insert(plan.files.end(), table->paths().begin(), table->paths().end());
  ScanStep scan{std::make_unique<ScanSource>(table, plan.relations, options.schemas), glob};
  scan.planned_pages = table->TotalSize().pages;
  Relation& relation = scan.source->relation();
  return NewNode(std::move(scan), relation);
}

PlanPtr NewFilter(Plan& plan, PlanPtr input, Conditions conditions) {
  if (conditions.empty()) return input;
  // Two filters are one, unless the first prunes what the second sees.
  if (auto* first = input->As<FilterStep>();
      first != nullptr && std::ranges::none_of(first->terms, Repeats)) {
    conditions.insert(conditions.begin(), first->conditions.begin(), first->conditions.end());
    input = std::move(input->inputs[0]);
  }
  plan.expressions.set_place(conditions[0].place);
  Exprs terms = plan.expressions.Terms(TestsOf(conditions));
  return NewNode(FilterStep{std::move(conditions), std::move(terms)}, std::move(input));
}

PlanPtr NewJoin(Plan& plan, PlanPtr first, PlanPtr second, JoinKind kind, Place place) {
  Relation& joined = plan.relations.emplace_back();
  PlanPtr join = NewNode(JoinStep{{.kind = kind, .place = place}}, joined, std::move(first));
  join->inputs.push_back(std::move(second));
  for (const PlanPtr& input : join->inputs)
    Open(joined.AddMirror(joined.root(), "", input->relation->root()));
  return join;
}

Field& RecordOfInput(const PlanNode& join, size_t input) {
  const Field* record = &join.input(input).relation->root();
  return *join.relation->Find([&](const Field& field) { return field.source == record; });
}

Relation& NewView(Plan& plan, Relation& input) {
  Relation& view = plan.relations.emplace_back();
  view.root().source = &input.root();
  view.root().open = true;
  return view;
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
  return *field;
}

}  // namespace pinstripe::query
