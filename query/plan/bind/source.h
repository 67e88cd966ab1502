// What the parts of the planner share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "query/plan/bind/binder.h"
#include "query/plan/bind/planner.h"
#include "query/sql/rewriting.h"

namespace pinstripe::query {

// The queries that WITH has named, innermost first.
struct NamedQueries {
  std::span<const NamedQuery> queries;
  const NamedQueries* outer = nullptr;
};

// Where in the statement the planner is.
struct Context {
  NodeMaker At(Place place) const { return {plan.statement, place}; }
  std::string TextAt(Place place) const { return std::string(plan.statement.TextAt(place)); }
  std::string TextOf(const Nodes& terms) const;
  int NewBindingId() const { return ++plan.bindings; }
  // A relation whose fields mirror those of `input` as they are named.
  Relation& NewView(Relation& input) const;

  const QueryOptions& options;
  Plan& plan;
  const NamedQueries* named = nullptr;
  int depth = 0;
};

// A whole query.
struct Planned {
  std::unique_ptr<Operator> top;
  std::vector<ResultColumn> columns;
};

Planned PlanSelect(const Context& context, const Select& select);

// The operators so far, and what names mean in their records.
struct Source {
  // Turns the names to a relation in which `mirror` stands for the present record.
  void MoveNamesTo(Field& mirror);
  // Gives `field` a name that only the planner can use, and returns a path to it.
  const Node* Hide(const Context& context, Field& field, Place place);
  const Expr* Bind(const Context& context, const Node& node) const;
  Exprs BindTerms(const Context& context, const Nodes& terms) const;
  void Filter(const Context& context, const Nodes& terms);

  std::unique_ptr<Operator> top;
  Names names;
};

// The field of `view` that has `value`, an expression of its input's records. It is marked as read.
Field& FieldOfView(Relation& view, const Expr& value);

// Fails if `value` repeats. `what` is as in "cannot join on".
void RefuseRepeated(const Expr& value, Place place, std::string_view what);

}  // namespace pinstripe::query
