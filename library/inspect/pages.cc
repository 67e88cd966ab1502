#include "base/status.h"
#include "library/inspect/page_summary.h"
#include "library/inspect/views.h"

namespace pinstripe {
namespace {

absl::Status ReportRowGroup(const RowGroupReader& row_group, const Column& column, Report& report) {
  PIN_ASSIGN_OR_RETURN(ColumnReader reader, ColumnReader::Open(row_group, column));
  PIN_ASSIGN_OR_RETURN(const ColumnReader parent, ColumnReader::Open(row_group, *column.parent()));
  for (size_t page = 0; page < row_group.pages().size(); ++page) {
    PageSummary summary(column);
    summary.Add(reader, parent, page);
    PIN_ASSIGN_OR_RETURN(const std::string encoding, reader.DescribeEncoding(page));
    PIN_RETURN_IF_ERROR(report.Row({ReportCell::Count(row_group.index()), ReportCell::Count(page),
                                    ReportCell::Count(row_group.pages()[page].record_count),
                                    summary.values(), summary.nulls(), summary.bytes(),
                                    summary.min(), summary.max(), ReportCell::Label(encoding)}));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReportPages(const Inspected& inspected, Report& report) {
  report.BeginList("columns");
  for (const Column* column : inspected.columns) {
    report.BeginSection();
    report.Fact("column", ReportCell::Label(column->path()));
    report.BeginList("pages", {"row_group", "page", "records", "values", "nulls", "bytes", "min",
                               "max", "encoding"});
    for (const RowGroupReader& row_group : inspected.row_groups)
      PIN_RETURN_IF_ERROR(ReportRowGroup(row_group, *column, report));
    report.EndList();
    report.EndSection();
  }
  report.EndList();
  return absl::OkStatus();
}

}  // namespace pinstripe
