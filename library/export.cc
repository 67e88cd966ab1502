// Threads take runs of pages, turn them into the output's format, and write in turn.
#include "library/export.h"

#include <deque>

#include "assembler/state_machine.h"
#include "base/status.h"
#include "base/threads.h"
#include "library/page_assembler.h"
#include "library/record_printer.h"

namespace pinstripe {
namespace {

// Pages of one part.
struct PageRun {
  size_t part;
  size_t first_page;
  size_t end_page;
  uint64_t first_record;
  uint64_t record_bytes;
};

std::vector<PageRun> SplitIntoRuns(const Table& table) {
  constexpr uint64_t kLeastRunBytes = 2 << 20;
  std::vector<PageRun> runs;
  for (size_t part = 0; part < table.parts().size(); ++part) {
    const std::span<const PageInfo> pages = table.parts()[part].pages;
    const bool is_split = !table.IsCostlyToOpen(part);
    uint64_t records = table.parts()[part].first_record;
    for (size_t page = 0; page < pages.size(); records += pages[page++].record_count) {
      if (page == 0 || (is_split && runs.back().record_bytes >= kLeastRunBytes))
        runs.push_back({part, page, page, records, 0});
      ++runs.back().end_page;
      runs.back().record_bytes += pages[page].record_bytes + pages[page].record_count;
    }
  }
  return runs;
}

bool HoldsOneRecord(Framing framing) {
  return framing == Framing::kSingle || framing == Framing::kTextProto;
}

absl::Status NotOneRecord(const char* count) {
  return absl::InvalidArgumentError(absl::StrCat("this framing holds one record, but there are ",
                                                 count, "; pick one with --where or --limit"));
}

// One thread's share of the work.
class Exporter {
 public:
  Exporter(const Table& table, std::unique_ptr<PageAssembler> assembler, Framing framing)
      : table_(table),
        assembler_(std::move(assembler)),
        framing_(framing),
        printer_(table.schema().root(), framing) {}

  absl::Status Render(const PageRun& run, uint64_t limit) {
    rendered_.clear();
    records_ = 0;
    uint64_t first_record = run.first_record;
    for (size_t page = run.first_page; page < run.end_page && records_ < limit; ++page) {
      wire_.clear();
      Buffer<char>& wire = framing_ == Framing::kDelimited ? rendered_ : wire_;
      PIN_ASSIGN_OR_RETURN(const uint64_t count,
                           assembler_->Append(run.part, page, limit - records_, wire));
      PIN_RETURN_IF_ERROR(PrintRecords(table_.parts()[run.part].file, first_record));
      records_ += count;
      first_record += table_.parts()[run.part].pages[page].record_count;
    }
    return absl::OkStatus();
  }

  absl::Status Write(Output& output, ExportSummary& summary) const {
    summary.records += records_;
    if (HoldsOneRecord(framing_) && summary.records > 1) return NotOneRecord("more");
    summary.left_out_unknown_fields |= printer_.left_out_unknown_fields();
    return output.Write(rendered_.view());
  }

 private:
  absl::Status PrintRecords(size_t file, uint64_t first_record) {
    PaddedView records = wire_.view();
    for (size_t i = 0; !records.empty(); ++i) {
      if (const absl::Status status = printer_.Print(TakeRecord(records), rendered_);
          !status.ok()) {
        return At(absl::StrCat(table_.name(file), ": record ",
                               first_record + assembler_->position(i) + 1),
                  status);
      }
    }
    return absl::OkStatus();
  }

  const Table& table_;
  std::unique_ptr<PageAssembler> assembler_;
  Framing framing_;
  RecordPrinter printer_;
  Buffer<char> wire_;
  Buffer<char> rendered_;
  uint64_t records_ = 0;
};

}  // namespace

absl::StatusOr<ExportSummary> ExportRecords(const std::vector<std::string>& paths,
                                            const ReadOptions& options, Framing framing,
                                            Output& output) {
  return CatchAsStatus([&]() -> absl::StatusOr<ExportSummary> {
    PIN_ASSIGN_OR_RETURN(const auto table, Table::Open(paths, options));
    PIN_RETURN_IF_ERROR(output.AddSources(table->paths()));
    return ExportTable(table, options, framing, output);
  });
}

absl::StatusOr<ExportSummary> ExportTable(const std::shared_ptr<const Table>& table,
                                          const ReadOptions& options, Framing framing,
                                          Output& output) {
  const std::vector<PageRun> runs = SplitIntoRuns(*table);
  uint64_t largest_run_bytes = 0;
  for (const PageRun& run : runs) largest_run_bytes = std::max(largest_run_bytes, run.record_bytes);
  // A run is held as stripes, as wire bytes and as text. Under a limit, each run has to know how
  // many records came before it.
  const size_t threads =
      options.limit.has_value() ? 1 : ThreadCount(options.resources, 8 * largest_run_bytes);
  std::deque<Exporter> exporters;
  do {
    auto assembler = PageAssembler::Create(table, options);
    if (!assembler.ok()) return At(table->name(0), assembler.status());
    exporters.emplace_back(*table, *std::move(assembler), framing);
  } while (exporters.size() < std::min(threads, runs.size()));

  ExportSummary summary;
  const auto render = [&](int worker, size_t task) {
    const uint64_t limit =
        options.limit.has_value() ? *options.limit - summary.records : UINT64_MAX;
    return exporters[worker].Render(runs[task], limit);
  };
  const auto write = [&](int worker, size_t /*task*/) {
    return exporters[worker].Write(output, summary);
  };
  PIN_RETURN_IF_ERROR(
      ParallelForInOrder(static_cast<int>(exporters.size()), runs.size(), render, write));
  if (HoldsOneRecord(framing) && summary.records == 0) return NotOneRecord("none");
  return summary;
}

}  // namespace pinstripe
