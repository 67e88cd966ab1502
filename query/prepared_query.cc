#include "query/prepared_query.h"

#include "base/text/text_encoding.h"
#include "query/output/layout.h"
#include "query/plan/bind/select_binder.h"
#include "query/plan/explain.h"
#include "query/plan/passes/passes.h"

namespace pinstripe::query {

PreparedQuery::PreparedQuery(std::string_view sql, const QueryOptions& options)
    : settings_(Settings::For(options)) {
  plan_.statement.sql = sql;
  BindQuery(options, plan_);
  Optimise(plan_);
  Field& line = lines_.AddMember(lines_.root(), "plan", kString);
  line_columns_ = {{line.name, &line}};
}

PreparedQuery::PreparedQuery(const std::string& pattern, const ReadOptions& options)
    : settings_(Settings::For({.resources = options.resources})) {
  BindScan(pattern, options, plan_);
}

Split PreparedQuery::Split() {
  if (explains()) Raise(absl::UnimplementedError("EXPLAIN cannot be split; run it on one machine"));
  return Split::Of(*plan_.top);
}

void PreparedQuery::Restrict(TableShare shard) {
  if (shard.index >= shard.count) Fail("there is no share ", shard.index, " of ", shard.count);
  Split().scan->shard = shard;
}

const PlanNode& PreparedQuery::GatheringNode() {
  const PlanNode* gatherer = Split().gatherer;
  if (gatherer == nullptr) Fail("the query has no partial states");
  return *gatherer;
}

Splittable& PreparedQuery::Gatherer(const WantedFields& wanted) {
  const PlanNode& gatherer = GatheringNode();
  PrepareRun(wanted);
  return dynamic_cast<Splittable&>(operators_.Of(gatherer));
}

void PreparedQuery::UsePartials(std::vector<std::string> partials) {
  GatheringNode();  // Fails now, rather than at the run.
  partials_ = std::move(partials);
}

void PreparedQuery::PrepareRun(const WantedFields& wanted) {
  operators_ = {};  // Frees the memory of the last run.
  FindRequiredFields(plan_, wanted);
  operators_ = BuildOperators(*plan_.top);
}

void PreparedQuery::Run(const WantedFields& wanted, const ResultSink& sink) {
  if (explains()) return RunInOrder(*MakeConstant(lines_, Explain()), settings_, sink);
  partials_.empty() ? PrepareRun(wanted) : Gatherer(wanted).UsePartials(partials_);
  RunInOrder(*operators_.top, settings_, sink);
}

std::vector<std::string> PreparedQuery::Explain() {
  if (plan_.statement.mode == Statement::Mode::kExplainAnalyze) return Analyze();
  FindRequiredFields(plan_, Layout(*plan_.top->relation, plan_.columns).wanted);
  return query::Explain(*plan_.top);
}

std::vector<std::string> PreparedQuery::Analyze() {
  const Layout layout(*plan_.top->relation, plan_.columns);
  PrepareRun(layout.wanted);
  Settings settings = settings_;
  settings.analyze = true;
  const auto read_all = [&](int, Batch& batch) {
    ResultBatch result(batch, layout);
    for (const Field* field : layout.wanted.values) result.values(*field);
    return size_t{0};
  };
  RunInOrder(*operators_.top, settings, {read_all, [](int) {}});
  return query::Explain(*plan_.top, &operators_);
}

std::vector<ScanReport> PreparedQuery::ReportScans() {
  std::vector<ScanReport> reports;
  ForEachNode(plan_.top, [&](PlanPtr& node) {
    if (auto* scan = dynamic_cast<Scan*>(&operators_.Of(*node))) reports.push_back(scan->Report());
  });
  return reports;
}

absl::StatusOr<std::string_view> WithoutByteOrderMark(std::string_view sql) {
  const absl::StatusOr<size_t> mark_size = ByteOrderMarkSize(sql);
  if (!mark_size.ok()) return At("the query", mark_size.status());
  return sql.substr(*mark_size);
}

}  // namespace pinstripe::query
