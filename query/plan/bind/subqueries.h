// Subqueries in expressions.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "query/plan/bind/source.h"

namespace pinstripe::query {

// Binds those of one SELECT. One that depends on the record becomes a join, and so does IN in
// WHERE, since a join can spill and skip pages. Any other runs once, beforehand.
class Subqueries final : public SubqueryBinder {
 public:
  Subqueries(const Context& context, const Select& select) : context_(context), select_(select) {}

  // Applies the terms of WHERE, and computes the subqueries of later clauses that need a join.
  void Apply(const Nodes& where, Source& source);

  const Expr* Bind(const Node& subquery, const Exprs& args) override;
  // Call it last, with the top of the SELECT.
  PlanPtr RunBefore(PlanPtr top);

 private:
  void JoinAllIn(const Node& node, bool is_of_where, Source& source);
  bool Join(const Node& subquery, bool is_of_where, bool is_term, Source& source);

  // A subquery that runs beforehand.
  struct Known {
    const Expr* has_records;
    const Expr* value;
    const SubqueryValues* values;
    const Expr* column;  // Before it is made a key for IN.
  };

  const Context& context_;
  const Select& select_;
  absl::flat_hash_map<const Select*, Known> known_;
  absl::flat_hash_map<std::pair<const Select*, const Expr*>, const Expr*> contains_;
  absl::flat_hash_set<const Node*> seen_;
  std::vector<PlanPtr> independent_;
  std::unique_ptr<std::deque<SubqueryValues>> values_;  // One for each of those.
  int joins_ = 0;
};

}  // namespace pinstripe::query
