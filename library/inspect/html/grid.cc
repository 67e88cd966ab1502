#include <algorithm>

#include "base/status.h"
#include "library/inspect/html/sections.h"
#include "library/inspect/page_summary.h"

namespace pinstripe::html {
namespace {

using Fate = query::PageTrace::Fate;

// A column of the grid: a run of pages, which is one page unless the file has too many.
struct GridColumn {
  size_t first_row_group;
  size_t last_row_group;
  uint64_t pages = 0;
  uint64_t records = 0;
};

struct RowCells {
  ReportCell pages;
  ReportCell decoded;
};

class Grid {
 public:
  Grid(const Inspected& inspected, std::span<const SizedColumn> listed, const AnalyzedQuery& run)
      : inspected_(inspected),
        listed_(listed),
        rows_(Foremost(listed.subspan(1), kMaxGridRows, &SizedColumn::own_bytes)),
        scans_(run.scans) {
    for (const RowGroupReader& row_group : inspected.row_groups)
      page_count_ += row_group.pages().size();
    const size_t width = std::min(kMaxGridWidth, kMaxGridCells / std::max<size_t>(rows_.size(), 1));
    pages_per_slot_ = std::max<size_t>((page_count_ + width - 1) / width, 1);
    for (const RowGroupReader& row_group : inspected.row_groups) {
      for (const PageInfo& page : row_group.pages()) {
        if (slots_.empty() || slots_.back().pages == pages_per_slot_)
          slots_.push_back({row_group.index()});
        slots_.back().last_row_group = row_group.index();
        slots_.back().records += page.record_count;
        ++slots_.back().pages;
      }
    }
  }

  absl::Status ReportTo(Report& report) const {
    report.BeginList("slots", {"first_row_group", "last_row_group", "pages", "records"});
    for (const GridColumn& slot : slots_) {
      PIN_RETURN_IF_ERROR(report.Row(
          {ReportCell::Count(slot.first_row_group), ReportCell::Count(slot.last_row_group),
           ReportCell::Count(slot.pages), ReportCell::Count(slot.records)}));
    }
    report.EndList();
    std::vector<RowCells> cells(rows_.size());
    PIN_RETURN_IF_ERROR(
        ForEachColumn(rows_.size(), [&](size_t i) { return FillRow(*rows_[i].column, cells[i]); }));
    report.BeginList("grid");
    for (size_t i = 0; i < rows_.size(); ++i) {
      report.BeginSection();
      const auto listed = std::ranges::find(listed_, rows_[i].column, &SizedColumn::column);
      report.Fact("column", ReportCell::Count(listed - listed_.begin()));
      report.Fact("cells", cells[i].pages);
      report.Fact("decoded", cells[i].decoded);
      report.EndSection();
    }
    report.EndList();
    report.BeginList("scans");
    for (const query::ScanReport& scan : scans_) ReportScan(scan, report);
    report.EndList();
    return absl::OkStatus();
  }

 private:
  // For each slot, how many of its pages pass the test.
  ReportCell CountPages(absl::FunctionRef<bool(size_t page)> test) const {
    std::vector<uint64_t> counts(slots_.size());
    for (size_t page = 0; page < page_count_; ++page) counts[page / pages_per_slot_] += test(page);
    std::vector<ReportCell> cells;
    for (const uint64_t count : counts) cells.push_back(ReportCell::Count(count));
    return ReportCell::Array(cells);
  }

  absl::Status FillRow(const Column& column, RowCells& row) const {
    std::vector<PageSummary> summaries(slots_.size(), PageSummary(column));
    std::vector<bool> occurs;
    for (const RowGroupReader& row_group : inspected_.row_groups) {
      PIN_ASSIGN_OR_RETURN(const ColumnReader reader, ColumnReader::Open(row_group, column));
      PIN_ASSIGN_OR_RETURN(const ColumnReader parent,
                           ColumnReader::Open(row_group, *column.parent()));
      for (size_t page = 0; page < row_group.pages().size(); ++page) {
        summaries[occurs.size() / pages_per_slot_].Add(reader, parent, page);
        occurs.push_back(reader.count(page) > 0);
      }
    }
    std::vector<ReportCell> cells;
    for (const PageSummary& pages : summaries) {
      cells.push_back(ReportCell::Array({pages.bytes(), pages.values(), pages.nulls(),
                                         ExactValue(pages.min()), ExactValue(pages.max())}));
    }
    std::vector<ReportCell> decoded;
    for (const query::ScanReport& scan : scans_) {
      const Column* used = ColumnUsedBy(scan, column);
      const auto was_decoded = [&](size_t page) {
        return occurs[page] && scan.trace.WasDecoded(page, *used);
      };
      decoded.push_back(used != nullptr ? CountPages(was_decoded) : ReportCell::Null());
    }
    row = {ReportCell::Array(cells), ReportCell::Array(decoded)};
    return absl::OkStatus();
  }

  void ReportScan(const query::ScanReport& scan, Report& report) const {
    const auto pages_with = [&](Fate fate) {
      return CountPages([&](size_t page) { return scan.trace.fate(page) == fate; });
    };
    report.BeginSection();
    report.Fact("pages_read", ReportCell::Count(scan.pages_read));
    report.Fact("pages_skipped", ReportCell::Count(scan.pages_skipped));
    report.Fact("pages_answered", ReportCell::Count(scan.pages_answered));
    report.Fact("bytes_read", ReportCell::Count(scan.bytes_read));
    report.Fact("row_layout_bytes", ReportCell::Count(scan.row_layout_bytes));
    report.Fact("read", pages_with(Fate::kRead));
    report.Fact("answered", pages_with(Fate::kAnswered));
    report.EndSection();
  }

  const Inspected& inspected_;
  std::span<const SizedColumn> listed_;
  std::vector<SizedColumn> rows_;
  std::span<const query::ScanReport> scans_;
  size_t page_count_ = 0;
  size_t pages_per_slot_ = 1;
  std::vector<GridColumn> slots_;
};

}  // namespace

absl::Status ReportGrid(const Inspected& inspected, std::span<const SizedColumn> listed,
                        const AnalyzedQuery& run, Report& report) {
  return Grid(inspected, listed, run).ReportTo(report);
}

}  // namespace pinstripe::html
