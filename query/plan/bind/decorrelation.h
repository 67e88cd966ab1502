// Rewrites a subquery that depends on the record as one that does not, and a join with it.
#pragma once

#include <vector>

#include "query/plan/bind/source.h"

namespace pinstripe::query {

// Its nodes name the columns of `select` by the ids of bindings that the caller has to make.
struct Decorrelated {
  // Where the subquery refers to the record. If nowhere, `select` is as it was written.
  Nodes outer_paths;

  Select select;
  // The ids of its last columns, and of the one column before them if that is needed.
  std::vector<int> added_columns;
  int own_column = 0;
  // Which of its rows are those of the subquery, for a record.
  Nodes on;
  // What the subquery selects, unless it is of EXISTS.
  const Node* value = nullptr;

  // An aggregate without GROUP BY has a value even for a record without a partner. Then `has_row`
  // says whether HAVING and LIMIT leave it.
  bool is_one_row = false;
  const Node* has_row = nullptr;
};

// `subquery` stands in `outer`, whose FROM gives `outer_names`.
Decorrelated Decorrelate(const Context& context, const Node& subquery, const Select& outer,
                         const Names& outer_names);

}  // namespace pinstripe::query
