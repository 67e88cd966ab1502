#include <absl/strings/str_join.h>

#include "base/status.h"
#include "base/threads.h"
#include "format/file_writer.h"
#include "library/inspect/column_summary.h"
#include "library/inspect/views.h"

namespace pinstripe {

absl::Status ForEachColumn(size_t count, absl::FunctionRef<absl::Status(size_t index)> work) {
  constexpr int kThreads = 16;
  return ParallelFor(kThreads, count, [&](int /*worker*/, size_t index) { return work(index); });
}

void ReportTotals(const FileReader& file, Report& report) {
  uint64_t pages = 0;
  uint64_t record_bytes = 0;
  for (const RowGroupInfo& row_group : file.row_groups()) {
    pages += row_group.pages.size();
    record_bytes += row_group.record_bytes;
  }
  report.Fact("file", ReportCell::Label(file.name()));
  report.Fact("type", ReportCell::Label(file.schema().root().full_name()));
  report.Fact("format_version", ReportCell::Count(FormatVersionFor(file.schema())));
  report.Fact("records", ReportCell::Count(file.record_count()));
  report.Fact("row_groups", ReportCell::Count(file.row_groups().size()));
  report.Fact("pages", ReportCell::Count(pages));
  report.Fact("record_bytes", ReportCell::Count(record_bytes));
  report.Fact("file_bytes", ReportCell::Count(file.size_bytes()));
  if (const RecordOrder& order = file.order(); !order.columns.empty()) {
    const auto add_path = [](std::string* out, const Column* column) { *out += column->path(); };
    report.Fact(order.clustered ? "clustered_by" : "sorted_by",
                ReportCell::Label(absl::StrJoin(order.columns, ",", add_path)));
  }
}

absl::Status ReportSummary(const Inspected& inspected, Report& report) {
  std::vector<ColumnSummary> summaries(inspected.columns.size());
  PIN_RETURN_IF_ERROR(ForEachColumn(summaries.size(), [&](size_t i) -> absl::Status {
    const auto ignore_sample = [](ColumnReader&, size_t) { return absl::OkStatus(); };
    PIN_ASSIGN_OR_RETURN(summaries[i],
                         SummarizeColumn(inspected, *inspected.columns[i], ignore_sample));
    return absl::OkStatus();
  }));
  ReportTotals(inspected.file, report);
  report.BeginList("columns",
                   {"column", "type", "count", "bytes", "bloom_bytes", "page_overlap", "encoding"});
  for (size_t i = 0; i < summaries.size(); ++i) {
    const Column* column = inspected.columns[i];
    const ColumnSummary& summary = summaries[i];
    PIN_RETURN_IF_ERROR(
        report.Row({ReportCell::Label(column->path()), ReportCell::Label(TypeOf(*column)),
                    ReportCell::Count(summary.count), ReportCell::Count(summary.size_bytes),
                    ReportCell::Count(summary.filter_bytes), summary.page_overlap,
                    ReportCell::Label(summary.encoding)}));
  }
  report.EndList();
  return absl::OkStatus();
}

}  // namespace pinstripe
