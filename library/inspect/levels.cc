#include "base/status.h"
#include "library/inspect/level_walker.h"
#include "library/inspect/views.h"

namespace pinstripe {
namespace {

absl::Status ReportRowGroup(const RowGroupReader& row_group, LevelWalker& walker, Report& report) {
  absl::Status status = walker.Open(row_group);
  const auto add_row = [&](LevelEntry entry) {
    status = report.Row({std::move(entry.value), ReportCell::Count(entry.repetition_level),
                         ReportCell::Count(entry.definition_level)});
    return status.ok();
  };
  for (size_t page = 0; page < row_group.pages().size() && status.ok(); ++page) {
    PIN_RETURN_IF_ERROR(walker.TurnTo(page));
    for (uint32_t record = 0; record < row_group.pages()[page].record_count; ++record) {
      if (!walker.Walk(record, add_row)) break;
    }
  }
  return status;
}

}  // namespace

std::vector<const Column*> LeavesOf(std::span<const Column* const> columns) {
  std::vector<const Column*> leaves;
  for (const Column* column : columns) {
    if (!leaves.empty() && column->path().starts_with(leaves.back()->path() + "."))
      leaves.pop_back();
    leaves.push_back(column);
  }
  return leaves;
}

absl::Status ReportLevels(const Inspected& inspected, Report& report) {
  report.BeginList("columns");
  for (const Column* column : LeavesOf(inspected.columns)) {
    report.BeginSection();
    report.Fact("column", ReportCell::Label(column->path()));
    report.Fact("max_r", ReportCell::Count(column->repetition_level()));
    report.Fact("max_d", ReportCell::Count(column->definition_level()));
    report.BeginList("entries", {"value", "r", "d"});
    LevelWalker walker(*column);
    for (const RowGroupReader& row_group : inspected.row_groups)
      PIN_RETURN_IF_ERROR(ReportRowGroup(row_group, walker, report));
    report.EndList();
    report.EndSection();
  }
  report.EndList();
  return absl::OkStatus();
}

}  // namespace pinstripe
