#include "query/exec/scan/scan.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

class ScanCursor final : public Cursor {
 public:
  ScanCursor(const ScanSource& source, TableShare shard, Workspace& workspace,
             OperatorProfile& profile, ScanCounts& counts)
      : batch_(source, workspace, profile, counts),
        first_part_(source.table().parts().size() * shard.index / shard.count),
        end_part_(source.table().parts().size() * (shard.index + size_t{1}) / shard.count) {}

  void Seek(size_t part) override {
    batch_.OpenPart(part);
    next_page_ = part >= first_part_ && part < end_part_ ? 0 : batch_.page_count();
  }

  Batch* Next() override {
    if (next_page_ == batch_.page_count()) return nullptr;
    batch_.workspace().settings.CheckInterrupt();
    batch_.TurnTo(next_page_++);
    return &batch_;
  }

 private:
  PageBatch batch_;
  size_t first_part_;
  size_t end_part_;
  size_t next_page_ = 0;
};

}  // namespace

std::string FormatBytes(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e4) return Concat(bytes, " B");
  return size < 1e7 ? absl::StrFormat("%.1f kB", size / 1e3)
                    : absl::StrFormat("%.1f MB", size / 1e6);
}

size_t Scan::Start(const Settings& settings) {
  if (settings.analyze && !counts_.trace) counts_.trace.emplace(source_.table());
  return source_.table().parts().size();
}

std::unique_ptr<Cursor> Scan::NewCursor(Workspace& workspace) {
  return std::make_unique<ScanCursor>(source_, shard_, workspace, profile(), counts_);
}

std::vector<std::string> Scan::RunDetails() {
  const ScanReport report = Report();
  std::vector<std::string> lines = {
      Concat("pages read: ", report.pages_read, ", skipped: ", report.pages_skipped,
             ", answered from statistics: ", report.pages_answered,
             "; row groups opened: ", counts_.row_groups_opened.load()),
      Concat("materialization: ", counts_.decoded_whole.load(), " column pages whole, ",
             counts_.decoded_at_positions.load(), " at positions")};
  if (counts_.read_as_runs > 0)
    lines.push_back(Concat("column pages read as runs: ", counts_.read_as_runs.load()));
  lines.push_back(Concat("bytes read: ", FormatBytes(report.bytes_read),
                         "; a row layout would read ", FormatBytes(report.row_layout_bytes)));
  return lines;
}

ScanReport Scan::Report() {
  // A join whose build side is empty never starts its probe side.
  if (!counts_.trace) counts_.trace.emplace(source_.table());
  const Table::Size size = source_.table().TotalSize();
  const uint64_t read = counts_.pages_read;
  const uint64_t answered = counts_.pages_answered;
  return {.table = source_.table(),
          .columns = source_.ColumnsRead(),
          .trace = *counts_.trace,
          .pages_read = read,
          .pages_skipped = size.pages - std::min(size.pages, read + answered),
          .pages_answered = answered,
          .bytes_read = counts_.bytes_read,
          .row_layout_bytes = size.record_bytes};
}

}  // namespace pinstripe::query
