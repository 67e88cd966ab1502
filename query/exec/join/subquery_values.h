// Subqueries that do not depend on the record. Each runs once, before the query around it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/functions/function.h"
#include "query/index/join_index.h"
#include "query/runtime/memory_grant.h"

namespace pinstripe::query {

// The values that such a subquery gave, and functions that consult them. It has to outlive those.
class SubqueryValues {
 public:
  // `column` is a field of the subquery's records. Unless `is_set`, a second record is an error.
  SubqueryValues(const Field& column, bool is_set, Place place)
      : column_(column), is_set_(is_set), place_(place) {}

  // The one value, or NULL.
  Function Value() const;
  Function HasRecords() const;
  // Whether its argument is among the values. If not and one of them is NULL, so is the answer.
  Function Contains() const;

  const Field& column() const { return column_; }
  void Collect(Operator& subquery, const Settings& settings);

 private:
  const Field& column_;
  bool is_set_;
  Place place_;

  std::optional<MemoryGrant> grant_;
  ValueStore store_;
  // Set once the subquery has run.
  std::optional<Vector> values_;
  std::unique_ptr<JoinIndex> index_;
};

// The records of the first of `inputs`, which is started only when the others have run, in their
// order, and filled in `values`. It borrows those.
std::unique_ptr<Operator> MakeAfterSubqueries(std::vector<std::unique_ptr<Operator>> inputs,
                                              std::deque<SubqueryValues>& values);

}  // namespace pinstripe::query
