// A value that has been through SQL has lost what SQL cannot say: unknown fields, null from absent,
// how a time was written. So what a query merely selects is not written from such values. It rides
// along from the scan to the result in a hidden field, as the wire bytes that the table stores.
#pragma once

#include <span>
#include <vector>

#include "query/plan/plan.h"

namespace pinstripe::query {

// The way by which a field of the result has come from one table, as a mere copy.
struct Route {
  const Field& in_table() const { return *steps.back(); }
  // Whether it is a column whose place in the record no query on the way has changed.
  bool KeepsPlace() const;
  // Whether both come from the same records, and so can share a hidden field.
  bool RunsBeside(const Route& other) const;

  // The field in each relation, from the result down to the scan.
  std::vector<Field*> steps;
  const ScanSource* scan = nullptr;
};

// One route for each table that UNION ALL may take `field` from, or none if any of them computes
// it. `field` belongs to the relation of `top`.
std::vector<Route> RoutesOf(PlanNode& top, Field& field);

// Adds the hidden field that carries the fields of `routes`, which keep their places and run side
// by side. It is NULL in rows of other tables. If `whole`, it has all the rest of each record too.
// Of the records that DISTINCT or UNION takes as equal, it has the first.
const Field& Pack(PlanNode& top, ExprBuilder& builder, std::span<const Route* const> routes,
                  bool whole);

// The part of `record` that may differ between records of `type` that have the same SQL values.
std::string UnknownFieldsOf(PaddedView record, const google::protobuf::Descriptor& type);

// Fails unless two records that count as equal have the same such part, since only one is kept.
void RequireSameUnknownFields(std::string_view a, std::string_view b);

}  // namespace pinstripe::query
