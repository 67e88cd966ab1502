#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/split_query.h"
#include "query/exec/core/ordered_run.h"
#include "query/plan/bind/planner.h"
#include "query/plan/split.h"

namespace pinstripe::query {

// A planned statement, whatever form its result is to take. That of EXPLAIN is its lines.
class PreparedQuery {
 public:
  PreparedQuery(std::string_view sql, const QueryOptions& options);
  // See PlanScan.
  PreparedQuery(const std::string& pattern, const ReadOptions& options);

  ExprBuilder& expressions() { return plan_.expressions; }
  const Settings& settings() const { return settings_; }
  const std::vector<std::string>& files() const { return plan_.files; }
  bool explains() const { return plan_.statement.mode != Statement::Mode::kRun; }
  // Mark the fields that are to be read before running it.
  Relation& relation() { return explains() ? lines_ : plan_.top->relation(); }
  const std::vector<ResultColumn>& columns() const {
    return explains() ? line_columns_ : plan_.columns;
  }

  absl::Status Catch(absl::FunctionRef<void()> work) const {
    return query::Catch(plan_.statement.sql, work);
  }
  // For a run on many machines.
  query::Split Split();
  Splittable& Gatherer();
  void Restrict(TableShare share);

  void Run(const ResultSink& sink);
  std::vector<std::string> Explain();
  // Runs it as EXPLAIN ANALYZE does, whatever the statement begins with, and returns those lines.
  std::vector<std::string> Analyze();
  // Null for EXPLAIN, whose result is not that of the operators.
  Operator* top_of_result() { return explains() ? nullptr : plan_.top.get(); }
  const Operator& top() const { return *plan_.top; }

 private:
  Settings settings_;
  Plan plan_;
  Relation lines_;
  std::vector<ResultColumn> line_columns_;
};

// UTF-16 is InvalidArgument.
absl::StatusOr<std::string_view> WithoutByteOrderMark(std::string_view sql);

}  // namespace pinstripe::query
