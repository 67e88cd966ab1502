#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/split_query.h"
#include "query/exec/core/ordered_run.h"
#include "query/exec/core/splittable.h"
#include "query/exec/scan/scan.h"
#include "query/plan/build_operators.h"
#include "query/plan/required_fields.h"
#include "query/plan/split.h"

namespace pinstripe::query {

// A planned statement, whatever form its result is to take. That of EXPLAIN is its lines.
class PreparedQuery {
 public:
  PreparedQuery(std::string_view sql, const QueryOptions& options);
  // See BindScan.
  PreparedQuery(const std::string& pattern, const ReadOptions& options);

  ExprBuilder& expressions() { return plan_.expressions; }
  const Settings& settings() const { return settings_; }
  const std::vector<std::string>& files() const { return plan_.files; }
  bool explains() const { return plan_.statement.mode != Statement::Mode::kRun; }
  Relation& relation() { return explains() ? lines_ : *plan_.top->relation; }
  const std::vector<ResultColumn>& columns() const {
    return explains() ? line_columns_ : plan_.columns;
  }

  absl::Status Catch(absl::FunctionRef<void()> work) const {
    return query::Catch(plan_.statement.sql, work);
  }
  // For a run on many machines. All of them have to want the same fields.
  query::Split Split();
  void Restrict(TableShare shard);
  // The operator that saves and merges partial states, until the next run.
  Splittable& Gatherer(const WantedFields& wanted);
  // From now on, a run finishes these partial states instead of reading the table.
  void UsePartials(std::vector<std::string> partials);

  void Run(const WantedFields& wanted, const ResultSink& sink);
  std::vector<std::string> Explain();
  // Runs it as EXPLAIN ANALYZE does, whatever the statement begins with, and returns those lines.
  std::vector<std::string> Analyze();
  // What each scan did in that run, in the order of EXPLAIN.
  std::vector<ScanReport> ReportScans();
  // Null for EXPLAIN, whose result is not that of the plan.
  PlanNode* top_of_result() { return explains() ? nullptr : plan_.top.get(); }

 private:
  void PrepareRun(const WantedFields& wanted);
  const PlanNode& GatheringNode();

  Settings settings_;
  Plan plan_;
  OperatorTree operators_;  // Of the last run.
  std::vector<std::string> partials_;
  Relation lines_;
  std::vector<ResultColumn> line_columns_;
};

// UTF-16 is InvalidArgument.
absl::StatusOr<std::string_view> WithoutByteOrderMark(std::string_view sql);

}  // namespace pinstripe::query
