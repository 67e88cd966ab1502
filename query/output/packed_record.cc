#include "query/output/packed_record.h"

#include <algorithm>

#include "query/plan/union_fields.h"
#include "query/runtime/failure.h"
#include "wire/wire.h"

namespace pinstripe::query {
namespace {

// The node that makes the records of `relation`, as opposed to those that filter or sort them.
PlanNode* MakerOf(PlanNode& top, const Relation& relation) {
  for (const auto& input : top.inputs) {
    if (PlanNode* found = MakerOf(*input, relation)) return found;
  }
  return top.relation == &relation ? &top : nullptr;
}

Field& RecordAround(Field& field) {
  return field.is_record() ? field : RecordAround(*field.parent);
}

// The node that makes the input of `projection`, which may be the groups of DISTINCT.
PlanNode& MakerOfInput(PlanNode& projection) {
  return *MakerOf(projection, *projection.input().relation);
}

// The fields below `maker` that its `field` is a copy of: one for each input of a union. Each may
// be null.
std::vector<Field*> SourcesOf(PlanNode& maker, const Field& field) {
  if (field.expr != nullptr) {
    const auto* groups = MakerOfInput(maker).As<AggregateStep>();
    const bool is_key = groups != nullptr && groups->sources_of_keys.contains(&field);
    return {is_key ? groups->sources_of_keys.at(&field) : nullptr};
  }
  const auto* all = maker.As<UnionStep>();
  if (all == nullptr) return {field.source};
  const auto is_linked = [&](const ConcatenatedInput& input) {
    return input.fields.contains(&field);
  };
  if (!std::ranges::all_of(all->inputs, is_linked)) LinkUnionFields(maker);
  std::vector<Field*> sources;
  for (const ConcatenatedInput& input : all->inputs)
    sources.push_back(is_linked(input) ? input.fields.at(&field) : nullptr);
  return sources;
}

// Goes on from `route` through `field`. Returns false if some way ends anywhere but in a table.
bool Follow(PlanNode& top, Field& field, Route route, std::vector<Route>& routes) {
  PlanNode* maker = MakerOf(top, *field.relation);
  if (maker == nullptr || field.lookup != nullptr) return false;
  route.steps.push_back(&field);
  if (const auto* scan = maker->As<ScanStep>()) {
    route.scan = scan->source.get();
    routes.push_back(std::move(route));
    return true;
  }
  return std::ranges::all_of(SourcesOf(*maker, field), [&](Field* source) {
    return source != nullptr && Follow(*maker, *source, route, routes);
  });
}

// The first value of `packed` in each group of `distinct`.
const Expr* FirstInGroup(PlanNode& distinct, ExprBuilder& builder, Field& packed,
                         bool has_unknown_fields) {
  const auto aggregate = [&](std::string_view name, const Expr* value) {
    const AggregateCall& call = distinct.As<AggregateStep>()->plan.aggregates.emplace_back(
        builder.Aggregate(name, {value}, {}, {}, {}));
    Field& result = distinct.relation->AddMember(distinct.relation->root(), "", call.function.type);
    result.whole = true;
    return builder.Read(result);
  };
  const Expr* first = aggregate("any_value", builder.Read(packed));
  if (!has_unknown_fields) return first;
  const auto extract = [&type = *packed.type.message_type](const RowArguments& row,
                                                           ValueStore& out) {
    out.AppendText(UnknownFieldsOf(row.text(0), type));
  };
  const Expr* unknown =
      builder.Apply("unknown fields", Fallible(RowWise(kBytes, extract)), {builder.Read(packed)});
  const auto check = [](const RowArguments& row, ValueStore& out) {
    RequireSameUnknownFields(row.text(1), row.text(2));
    out.AppendText(row.text(0));
  };
  return builder.Apply("first record", Fallible(RowWise(packed.type, check)),
                       {first, aggregate("min", unknown), aggregate("max", unknown)});
}

}  // namespace

std::string UnknownFieldsOf(PaddedView record, const google::protobuf::Descriptor& type) {
  std::string unknown;
  for (WireField field; !record.empty();) {
    if (const char* fault = TakeField(record, kMaxNesting, field))
      Raise(absl::DataLossError(fault));
    const auto* known = FieldNumbered(type, static_cast<int>(NumberOf(field.tag)));
    // A closed enum keeps a number that it has no name for among the unknown fields.
    if (known == nullptr || WireTypeOf(*known) != WireTypeOf(field.tag) || HasClosedEnum(*known))
      unknown += field.whole;
  }
  return unknown;
}

void RequireSameUnknownFields(std::string_view a, std::string_view b) {
  if (a == b) return;
  Fail(
      "records that SQL takes as equal differ in fields that their schema lacks, and only one "
      "would be kept. Name the fields to leave those out, or decode them first with merge --proto "
      "and a newer schema");
}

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

std::vector<Route> RoutesOf(PlanNode& top, Field& field) {
  std::vector<Route> routes;
  if (!Follow(top, field, {}, routes)) routes.clear();
  return routes;
}

const Field& Pack(PlanNode& top, ExprBuilder& builder, std::span<const Route* const> routes,
                  bool whole) {
  const Route& first = *routes[0];
  const Column& root = first.scan->table().schema().columns();
  const Field* known = top.relation->Find(
      [&](const Field& field) { return !field.packed.empty() && field.column == &root; });
  if (known != nullptr) return *known;

  Field* below = nullptr;
  for (size_t step = first.steps.size(); step-- > 0;) {
    Field& record = RecordAround(*first.steps[step]);
    Field& hidden = record.relation->Add(record, "", Type::Of(*root.message_type()));
    hidden.column = &root;
    hidden.whole = true;
    if (whole && below == nullptr) {
      hidden.packed = {{&record, &root}};
    } else {
      for (const Route* route : routes)
        hidden.packed.push_back({route->steps[step], route->in_table().column});
    }
    PlanNode& maker = *MakerOf(top, *record.relation);
    if (auto* all = maker.As<UnionStep>(); all != nullptr && below != nullptr) {
      // It is NULL in the other inputs.
      for (size_t i = 0; i < all->inputs.size(); ++i) {
        if (maker.input(i).relation == below->relation) all->inputs[i].fields[&hidden] = below;
      }
    } else if (first.steps[step]->expr != nullptr) {
      hidden.expr = FirstInGroup(MakerOfInput(maker), builder, *below,
                                 whole && !first.scan->table().schema().inferred());
    } else {
      hidden.source = below;
    }
    below = &hidden;
  }
  return *below;
}

}  // namespace pinstripe::query
