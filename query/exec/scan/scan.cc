#include "query/exec/scan/scan.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/text/url_secrets.h"
#include "query/exec/core/operators.h"
#include "query/exec/scan/page_batch.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

class ScanCursor final : public Cursor {
 public:
  ScanCursor(const ScanSource& source, Share share, Workspace& workspace, RunStatistics& profile,
             ScanCounts& counts)
      : batch_(source, workspace, profile, counts),
        first_part_(source.table().parts().size() * share.index / share.count),
        end_part_(source.table().parts().size() * (share.index + size_t{1}) / share.count) {}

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

std::string FormatBytes(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e4) return Concat(bytes, " B");
  return size < 1e7 ? absl::StrFormat("%.1f kB", size / 1e3)
                    : absl::StrFormat("%.1f MB", size / 1e6);
}

Field& FieldOf(const Column& column, Relation& relation) {
  if (column.parent() == nullptr) return relation.root();
  return ColumnMember(FieldOf(*column.parent(), relation), column);
}

class Scan final : public Operator {
 public:
  Scan(std::unique_ptr<ScanSource> source, std::string glob)
      : Operator(source->relation(), nullptr), source_(std::move(source)), glob_(std::move(glob)) {
    for (const Table::Part& part : table().parts()) {
      pages_ += part.pages.size();
      for (const PageInfo& page : part.pages) {
        records_ += page.record_count;
        record_bytes_ += page.record_bytes;
      }
    }
    planned_pages = pages_;
  }

  size_t Start(const Settings& /*settings*/) override { return table().parts().size(); }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<ScanCursor>(*source_, share, workspace, profile(), *counts_);
  }

  std::string Describe() const override { return Concat("Scan '", MaskUrlSecrets(glob_), "'"); }
  bool Streams() const override { return true; }
  double EstimateRows() override { return static_cast<double>(records_); }

  std::vector<SortedBy> Order() override {
    std::vector<SortedBy> keys;
    const RecordOrder order = table().order();
    for (const Column* column : order.columns) {
      if (order.clustered || column->repetition_level() > 0) break;
      keys.push_back({&FieldOf(*column, relation())});
    }
    return keys;
  }

  double EstimatePerRecord(const Field& scope) override {
    if (!IsStored(scope)) return 1;
    double count = 0;
    ForEachChunk(*scope.column, [&](const ColumnReader& chunk, double weight) {
      count += weight * static_cast<double>(chunk.RowGroupStatistics().count);
    });
    return count / std::max(EstimateRows(), 1.0);
  }

  // Row groups share their values as far as each repeats its own.
  double EstimateDistinct(const Field& field) override {
    if (field.column == nullptr) return static_cast<double>(table().paths().size());
    if (!IsStored(field)) return EstimateRows();
    double most = 1;
    double total = 0;
    ForEachChunk(*field.column, [&](const ColumnReader& chunk, double weight) {
      const auto distinct = static_cast<double>(chunk.approximate_distinct_count());
      most = std::max(most, distinct);
      total += weight * distinct * distinct /
               std::max(static_cast<double>(chunk.RowGroupStatistics().count), 1.0);
    });
    return std::max(most, total);
  }

  std::vector<std::string> Details(bool analyzed) override {
    std::vector<std::string> paths;
    for (const Field& field : relation().fields()) {
      if (field.read && field.lookup == nullptr && field.packed.empty())
        paths.push_back(field.column != nullptr ? field.column->path() : field.name);
    }
    std::vector<std::string> lines = {
        Concat("files: ", table().paths().size(), ", row groups: ", table().parts().size(),
               ", pages: ", pages_, ", pages planned: ", planned_pages),
        Concat("columns: ", paths.empty() ? "none" : absl::StrJoin(paths, ", "),
               "; estimated bytes: ", FormatBytes(EstimateBytes()), " before skipping")};
    if (!analyzed) return lines;
    const ScanReport report = Report();
    lines.push_back(Concat("pages read: ", report.pages_read, ", skipped: ", report.pages_skipped,
                           ", answered from statistics: ", report.pages_answered,
                           "; row groups opened: ", counts_->row_groups_opened.load()));
    lines.push_back(Concat("materialization: ", counts_->decoded_whole.load(),
                           " column pages whole, ", counts_->decoded_at_positions.load(),
                           " at positions"));
    if (counts_->read_as_runs > 0)
      lines.push_back(Concat("column pages read as runs: ", counts_->read_as_runs.load()));
    lines.push_back(Concat("bytes read: ", FormatBytes(report.bytes_read),
                           "; a row layout would read ", FormatBytes(report.row_layout_bytes)));
    return lines;
  }

  void ResetProfile() override {
    Operator::ResetProfile();
    counts_.emplace().trace.emplace(table());
  }

  ScanReport Report() const {
    const uint64_t read = counts_->pages_read;
    const uint64_t answered = counts_->pages_answered;
    return {.table = table(),
            .columns = source_->ColumnsRead(),
            .trace = *counts_->trace,
            .pages_read = read,
            .pages_skipped = pages_ - std::min(pages_, read + answered),
            .pages_answered = answered,
            .bytes_read = counts_->bytes_read,
            .row_layout_bytes = record_bytes_};
  }

  const ScanSource& source() const { return *source_; }
  const Table& table() const { return source_->table(); }

  Share share;
  uint64_t planned_pages = 0;

 private:
  static bool IsStored(const Field& field) {
    return field.column != nullptr && field.column->envelope() == nullptr;
  }

  // Visits a sample, in which each row group stands for `weight` of them.
  void ForEachRowGroup(absl::FunctionRef<void(const RowGroupReader&, double weight)> visit) const {
    constexpr size_t kMaxSampled = 64;
    const size_t parts = table().parts().size();
    const size_t sampled = std::min(parts, kMaxSampled);
    for (size_t i = 0; i < sampled; ++i) {
      visit(Unwrap(table().OpenPart(i * parts / sampled, Projection())).reader,
            static_cast<double>(parts) / static_cast<double>(sampled));
    }
  }

  void ForEachChunk(const Column& column,
                    absl::FunctionRef<void(const ColumnReader&, double weight)> visit) const {
    ForEachRowGroup([&](const RowGroupReader& row_group, double weight) {
      visit(Unwrap(ColumnReader::Open(row_group, column)), weight);
    });
  }

  uint64_t EstimateBytes() const {
    const Projection projection = source_->ColumnsRead();
    double bytes = 0;
    ForEachRowGroup([&](const RowGroupReader& row_group, double weight) {
      for (const ByteRange& range : Unwrap(projection.Ranges(row_group, ChunkPart::kAll)))
        bytes += weight * static_cast<double>(range.size_bytes);
    });
    return static_cast<uint64_t>(bytes);
  }

  std::unique_ptr<ScanSource> source_;
  std::string glob_;
  uint64_t pages_ = 0;
  uint64_t records_ = 0;
  uint64_t record_bytes_ = 0;
  std::optional<ScanCounts> counts_{std::in_place};
};

}  // namespace

bool IsScan(const Operator& source) { return dynamic_cast<const Scan*>(&source) != nullptr; }

const ScanSource& SourceOfScan(const Operator& scan) {
  return dynamic_cast<const Scan&>(scan).source();
}

uint64_t RowGroupCount(const Operator& scan) {
  return dynamic_cast<const Scan&>(scan).table().parts().size();
}

void RestrictScan(Operator& scan, Share share) { dynamic_cast<Scan&>(scan).share = share; }

std::vector<ScanReport> ReportScans(const Operator& top) {
  std::vector<ScanReport> reports;
  if (const auto* scan = dynamic_cast<const Scan*>(&top)) reports.push_back(scan->Report());
  for (const auto& input : top.inputs()) {
    for (ScanReport& report : ReportScans(*input)) reports.push_back(std::move(report));
  }
  return reports;
}

void NotePlannedPages(Operator& source, uint64_t pages) {
  if (auto* scan = dynamic_cast<Scan*>(&source)) scan->planned_pages = pages;
}

std::unique_ptr<Operator> MakeScan(const std::string& glob, const QueryOptions& options,
                                   std::deque<Relation>& relations,
                                   std::vector<std::string>& files) {
  const std::shared_ptr<const Table> table = Unwrap(
      Table::Open({glob}, {.file_system = options.file_system, .resources = options.resources}));
  files.insert(files.end(), table->paths().begin(), table->paths().end());
  return std::make_unique<Scan>(std::make_unique<ScanSource>(table, relations, options.schemas),
                                glob);
}

}  // namespace pinstripe::query
