#include "query/output/packed_record.h"

#include <algorithm>

#include "query/exec/concatenation.h"
#include "query/exec/scan.h"

namespace pinstripe::query {
namespace {

// The operator that makes the records of `relation`, as opposed to those that filter or sort them.
Operator* MakerOf(Operator& top, const Relation& relation) {
  for (const auto& input : top.inputs()) {
    if (Operator* found = MakerOf(*input, relation)) return found;
  }
  return &top.relation() == &relation ? &top : nullptr;
}

Field& RecordAround(Field& field) {
  return field.is_record() ? field : RecordAround(*field.parent);
}

// Goes on from `route` through `field`. Returns false if some way ends anywhere but in a table.
bool Follow(Operator& top, Field& field, Route route, std::vector<Route>& routes) {
  Operator* maker = MakerOf(top, *field.relation);
  if (maker == nullptr || field.expr != nullptr || field.lookup != nullptr) return false;
  route.steps.push_back(&field);
  if (IsScan(*maker)) {
    route.scan = &SourceOfScan(*maker);
    routes.push_back(std::move(route));
    return true;
  }
  const std::vector<Field*> sources =
      IsConcatenation(*maker) ? SourcesInInputs(*maker, field) : std::vector{field.source};
  return std::ranges::all_of(sources, [&](Field* source) {
    return source != nullptr && Follow(*maker, *source, route, routes);
  });
}

}  // namespace

bool Route::KeepsPlace() const {
  if (in_table().column == nullptr || in_table().envelope() != nullptr) return false;
  return std::ranges::all_of(steps, [&](const Field* step) {
    if (step->is_group()) return false;
    for (const Column* column = in_table().column; column->parent() != nullptr;
         column = column->parent(), step = step->parent) {
      if (step->is_record() || step->repeated != column->repeated()) return false;
    }
    return step->is_record();
  });
}

bool Route::RunsBeside(const Route& other) const {
  return std::ranges::equal(steps, other.steps, [](Field* a, Field* b) {
    return &RecordAround(*a) == &RecordAround(*b);
  });
}

std::vector<Route> RoutesOf(Operator& top, Field& field) {
  std::vector<Route> routes;
  if (!Follow(top, field, {}, routes)) routes.clear();
  return routes;
}

const Field& Pack(Operator& top, std::span<const Route* const> routes, bool whole) {
  const Route& first = *routes[0];
  const Column& root = first.scan->table().schema().columns();
  const Field* known = top.relation().Find(
      [&](const Field& field) { return !field.packed.empty() && field.column == &root; });
  if (known != nullptr) return *known;

  Field* below = nullptr;
  for (size_t step = first.steps.size(); step-- > 0;) {
    Field& record = RecordAround(*first.steps[step]);
    Field& hidden = record.relation->Add(record, "", Type::Of(*root.message_type()));
    hidden.column = &root;
    hidden.whole = hidden.read = true;
    if (whole && below == nullptr) {
      hidden.packed = {{&record, &root}};
    } else {
      for (const Route* route : routes)
        hidden.packed.push_back({route->steps[step], route->in_table().column});
    }
    if (Operator& maker = *MakerOf(top, *record.relation); IsConcatenation(maker)) {
      TakeFromOneInput(maker, hidden, *below);
    } else {
      hidden.source = below;
    }
    below = &hidden;
  }
  return *below;
}

}  // namespace pinstripe::query
