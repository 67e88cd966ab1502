#include "library/inspect/html/analyzed_query.h"

#include <algorithm>
#include <filesystem>

#include "base/status.h"
#include "query/exec/scan/scan.h"
#include "query/runtime/failure.h"

namespace pinstripe::html {

absl::StatusOr<AnalyzedQuery> AnalyzedQuery::Of(const std::string& sql, const std::string& path,
                                                const FileReader& file) {
  AnalyzedQuery run;
  if (sql.empty()) return run;
  PIN_ASSIGN_OR_RETURN(const std::string_view text, query::WithoutByteOrderMark(sql));
  QueryOptions options;
  options.tables["t"] = path;
  PIN_RETURN_IF_ERROR(query::Catch(text, [&] {
    run.query = std::make_unique<query::PreparedQuery>(text, options);
    run.plan = run.query->Analyze();
  }));
  size_t pages = 0;
  for (const RowGroupInfo& row_group : file.row_groups()) pages += row_group.pages.size();
  for (query::ScanReport& scan : run.query->ReportScans()) {
    std::error_code missing;
    const std::vector<std::string>& paths = scan.table.paths();
    if (paths.size() != 1) continue;
    if (paths[0] != path && !std::filesystem::equivalent(paths[0], path, missing)) continue;
    if (scan.trace.page_count() != pages)
      return absl::AbortedError(file.name() + " was replaced while it was read; try again");
    run.scans.push_back(std::move(scan));
  }
  if (run.scans.empty())
    return absl::InvalidArgumentError("the query does not read " + file.name() + "; write FROM t");
  return run;
}

bool AnalyzedQuery::Uses(const Column& column) const {
  return std::ranges::any_of(
      scans, [&](const query::ScanReport& scan) { return ColumnUsedBy(scan, column) != nullptr; });
}

const Column* ColumnUsedBy(const query::ScanReport& scan, const Column& column) {
  if (column.parent() == nullptr) return &scan.table.schema().columns();
  const Column* parent = ColumnUsedBy(scan, *column.parent());
  const Column* own = parent != nullptr ? parent->Child(column.number()) : nullptr;
  return own != nullptr && scan.columns.Includes(*own) ? own : nullptr;
}

}  // namespace pinstripe::html
