// Turns a query into operators.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "pinstripe/query.h"
#include "query/exec/core/operator.h"
#include "query/expr/expression.h"
#include "query/sql/syntax.h"

namespace pinstripe::query {

// A selected expression.
struct ResultColumn {
  std::string name;
  Field* field = nullptr;
};

// A bound query, and all that its operators refer to.
struct Plan {
  Statement statement;
  ExprBuilder expressions;
  std::deque<Relation> relations;
  std::unique_ptr<Operator> top;
  std::vector<ResultColumn> columns;
  std::vector<std::string> files;
  int bindings = 0;  // How many have been given ids.
};

// Parses `plan.statement.sql`, opens its tables and fills in the rest.
void PlanQuery(const QueryOptions& options, Plan& plan);

}  // namespace pinstripe::query
