#include "query/plan/properties.h"

namespace pinstripe::query {
namespace {

Field& FieldOfColumn(const Column& column, Relation& relation) {
  if (column.parent() == nullptr) return relation.root();
  return ColumnMember(FieldOfColumn(*column.parent(), relation), column);
}

std::vector<SortedBy> OrderOfTable(const ScanSource& source) {
  std::vector<SortedBy> keys;
  const RecordOrder order = source.table().order();
  for (const Column* column : order.columns) {
    if (order.clustered || column->repetition_level() > 0) break;
    keys.push_back({&FieldOfColumn(*column, source.relation())});
  }
  return keys;
}

// The order of the input of `node`, for as many keys as `node` has copies of.
std::vector<SortedBy> OrderOfCopies(PlanNode& node) {
  std::vector<SortedBy> keys;
  for (const SortedBy& key : KnownOrder(node.input())) {
    const Field* copy = node.relation->Find([&](const Field& field) {
      const Field* source = CopiedField(field);
      return source != nullptr && HaveSameValues(*source, *key.field);
    });
    if (copy == nullptr) break;
    keys.push_back({copy, key.order});
  }
  return keys;
}

}  // namespace

std::vector<SortedBy> KnownOrder(PlanNode& node) {
  if (const auto* scan = node.As<ScanStep>()) return OrderOfTable(*scan->source);
  if (const auto* sort = node.As<SortStep>())
    return sort->plan.keys.empty() ? KnownOrder(node.input()) : sort->plan.keys;
  if (node.As<ProjectStep>() || node.As<UnnestStep>()) return OrderOfCopies(node);
  if (node.As<FilterStep>() || node.As<SubqueriesStep>()) return KnownOrder(node.input());
  return {};
}

bool StreamsPages(PlanNode& node) {
  const bool passes_pages_on =
      std::visit(Overloads{[](const ProjectStep&) { return true; },
                           [](const UnnestStep& unnest) { return !unnest.keeps_empty; },
                           [](const SortStep& sort) { return sort.plan.passes_all(); },
                           [](const auto&) { return false; }},
                 node.step);
  return passes_pages_on ? StreamsPages(node.input()) : node.As<ScanStep>() != nullptr;
}

}  // namespace pinstripe::query
