#include "query/plan/bind/reused_names.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

bool Mentions(const Statement& statement, std::string_view name) {
  return std::ranges::any_of(statement.nodes, [&](const Node& node) {
    return std::ranges::any_of(
        node.path, [&](const Step& step) { return absl::EqualsIgnoreCase(step.name, Absl(name)); });
  });
}

// Whether a field beside `column` has had to give up that name, and the query does not name it.
bool HidesNamesake(const Column& column, const Statement& statement) {
  return std::ranges::any_of(FieldsOf(*column.parent()->message_type()), [&](const auto* other) {
    const std::string_view name = Std(other->name());
    return name == Concat(column.name(), "_", other->number()) && !Mentions(statement, name);
  });
}

void RefuseReusedNames(const ScanSource& scan, const Statement& statement) {
  const Table& table = scan.table();
  if (table.schemas().size() == 1) return;
  for (const Field& field : scan.relation().fields()) {
    if (field.column == nullptr || field.is_root() || field.envelope() != nullptr ||
        !Mentions(statement, field.name) || !HidesNamesake(*field.column, statement))
      continue;
    // The table refuses to read this column alone from a file that has values for the other.
    Projection alone;
    alone.AddPath(*field.column);
    for (size_t part = 0; part < table.parts().size(); ++part)
      Check(table.OpenPart(part, alone).status());
  }
}

}  // namespace

void RefuseReusedNames(Plan& plan) {
  ForEachNode(plan.top, [&](PlanPtr& node) {
    if (const auto* scan = node->As<ScanStep>()) RefuseReusedNames(*scan->source, plan.statement);
  });
}

}  // namespace pinstripe::query
