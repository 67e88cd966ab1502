// What the parts of the binder share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "query/plan/bind/binder.h"
#include "query/plan/plan.h"
#include "query/sql/rewriting.h"

namespace pinstripe::query {

// The queries that WITH has named, innermost first.
struct NamedQueries {
  std::span<const NamedQuery> queries;
  const NamedQueries* outer = nullptr;
};

// Where in the statement the binder is.
struct Context {
  NodeMaker At(Place place) const { return {plan.statement, place}; }
  std::string TextAt(Place place) const { return std::string(plan.statement.TextAt(place)); }
  int NewBindingId() const { return ++plan.bindings; }

  const QueryOptions& options;
  Plan& plan;
  const NamedQueries* named = nullptr;
  int depth = 0;
};

// A whole query.
struct BoundQuery {
  PlanPtr top;
  std::vector<ResultColumn> columns;
};

BoundQuery BindSelect(const Context& context, const Select& select);

// The plan so far, and what names mean in their records.
struct Source {
  // Gives `field` a name that only the binder can use, and returns a path to it.
  const Node* Hide(const Context& context, Field& field, Place place);
  const Expr* Bind(const Context& context, const Node& node) const;
  Conditions BindConditions(const Context& context, const Nodes& terms, bool may_prune) const;
  void Filter(const Context& context, const Nodes& terms);

  PlanPtr top;
  Names names;
};

// A join without conditions. The bindings of `names` in either input turn to its fields.
PlanPtr JoinAndMoveNames(const Context& context, Names& names, PlanPtr first, PlanPtr second,
                         JoinKind kind, Place place);

}  // namespace pinstripe::query
