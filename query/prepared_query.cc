#include "query/prepared_query.h"

#include <algorithm>

#include "base/text/text_encoding.h"
#include "query/exec/core/operators.h"
#include "query/exec/scan/scan.h"
#include "query/output/layout.h"
#include "query/plan/explain.h"
#include "query/scan_plan.h"

namespace pinstripe::query {

PreparedQuery::PreparedQuery(std::string_view sql, const QueryOptions& options)
    : settings_(Settings::For(options)) {
  plan_.statement.sql = sql;
  PlanQuery(options, plan_);
  Field& line = lines_.AddMember(lines_.root(), "plan", kString);
  line_columns_ = {{line.name, &line}};
}

PreparedQuery::PreparedQuery(const std::string& pattern, const ReadOptions& options)
    : settings_(Settings::For({.resources = options.resources})) {
  PlanScan(pattern, options, plan_);
}

Split PreparedQuery::Split() {
  if (explains()) Raise(absl::UnimplementedError("EXPLAIN cannot be split; run it on one machine"));
  return Split::Of(*plan_.top);
}

Splittable& PreparedQuery::Gatherer() {
  Splittable* gatherer = Split().gatherer;
  if (gatherer == nullptr) Fail("the query has no partial states");
  return *gatherer;
}

void PreparedQuery::Restrict(TableShare share) {
  if (share.index >= share.count) Fail("there is no share ", share.index, " of ", share.count);
  RestrictScan(*Split().scan, {share.index, share.count});
}

void PreparedQuery::Run(const ResultSink& sink) {
  RunInOrder(explains() ? *MakeTexts(lines_, Explain()) : *plan_.top, settings_, sink);
}

std::vector<std::string> PreparedQuery::Explain() {
  if (plan_.statement.mode == Statement::Mode::kExplainAnalyze) return Analyze();
  const Layout marks_fields_as_read(plan_.top->relation(), plan_.columns);
  return query::Explain(*plan_.top, /*analyzed=*/false);
}

std::vector<std::string> PreparedQuery::Analyze() {
  const Layout layout(plan_.top->relation(), plan_.columns);
  plan_.top->ResetProfile();
  Settings settings = settings_;
  settings.analyze = true;
  const auto read_all = [&](int, Batch& batch) {
    ResultBatch result(batch, layout);
    for (const Field& field : plan_.top->relation().fields()) {
      if (field.read && !field.name.empty()) result.values(field);
    }
    return size_t{0};
  };
  RunInOrder(*plan_.top, settings, {read_all, [](int) {}});
  return query::Explain(*plan_.top, /*analyzed=*/true);
}

absl::StatusOr<std::string_view> WithoutByteOrderMark(std::string_view sql) {
  const absl::StatusOr<size_t> mark_size = ByteOrderMarkSize(sql);
  if (!mark_size.ok()) return At("the query", mark_size.status());
  return sql.substr(*mark_size);
}

}  // namespace pinstripe::query
