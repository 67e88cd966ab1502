#include "writer/batch_writer.h"

#include "base/block_reuse.h"
#include "base/memory_limit.h"
#include "writer/records/text_conversion.h"

namespace pinstripe {
namespace {

constexpr size_t kSpareResults = 2;

// The memory that a pool takes, in row groups, if the data does not compress. Each thread has a
// batch, its open page, its encoded columns and a result. One more batch is being gathered, and two
// results wait to be written.
struct MemoryUse {
  // An eighth of the limit is left for the sorter and for freed blocks.
  int ThreadsWithin(const WriteOptions& options) const {
    const double room = 0.875 * static_cast<double>(MemoryLimitBytes(options.resources));
    const double threads = (room / options.row_group_bytes - shared) / per_thread;
    return static_cast<int>(std::clamp<double>(threads, 1, ThreadCount(options.resources.threads)));
  }
  // A lone thread is the caller's, and nothing waits for it.
  uint64_t BytesFor(int threads, const WriteOptions& options) const {
    return static_cast<uint64_t>((threads * per_thread + (threads > 1 ? shared : 0)) *
                                 options.row_group_bytes);
  }

  double per_thread;
  double shared;
};
constexpr MemoryUse kForRecords = {3.5, 3};
constexpr MemoryUse kForText = {5, 4};

}  // namespace

BatchWriter::BatchWriter(const Column& root, ParseTables& tables, const RecordOrder& order,
                         const WriteOptions& options, RecordSorter::Report report_sorting,
                         OutputFiles& files)
    : root_(root),
      tables_(tables),
      options_(options),
      files_(files),
      threads_(kForRecords.ThreadsWithin(options)) {
  const uint64_t limit = MemoryLimitBytes(options.resources);
  // The freed blocks that are kept for reuse then take a sixteenth of the limit.
  FitKeptBlocksTo(limit / 4);
  if (order.columns.empty()) {
    pool_ = NewShreddingPool();
    return;
  }
  constexpr uint64_t kLeastSorterBytes = 256 << 10;
  const uint64_t taken = limit / 16 + kForRecords.BytesFor(threads_, options);
  const uint64_t left = std::max({limit - std::min(limit, taken), limit / 16, kLeastSorterBytes});
  sorter_.emplace(order, tables, std::move(report_sorting), threads_, left);
  const auto new_work = [this] {
    return WithConversion(
        [make_runs = sorter_->NewRunMaker(root_, options_.skip_bad)](
            InputBatch& batch, Result& result) { return make_runs(batch, result.runs); });
  };
  pool_ = std::make_unique<Pool>(threads_, kSpareResults, new_work, [this](Result& result) {
    for (StoredRun& run : result.runs) sorter_->Add(std::move(run));
    return LogBadRecords(result.report);
  });
}

BatchWriter::Pool::Work BatchWriter::WithConversion(Pool::Work work) const {
  // `wire` is lent to each batch of text, so that those which wait or are being read need none.
  return [this, work = std::move(work), conversion = std::make_shared<TextConversion>(),
          wire = std::make_shared<Buffer<char>>()](InputBatch& batch, Result& result) {
    const bool is_textual = batch.is_textual();
    if (is_textual) {
      batch.text.swap(*wire);
      conversion->Convert(batch, options_.skip_bad);
    }
    PIN_RETURN_IF_ERROR(work(batch, result));
    result.report = BatchReport::Of(batch);
    batch.Clear();
    if (is_textual) batch.text.swap(*wire);
    return absl::OkStatus();
  };
}

BatchWriter::Pool::Work BatchWriter::NewShreddingWork() const {
  const auto builder = std::make_shared<RowGroupBuilder>(root_, tables_, options_);
  return WithConversion([this, builder](InputBatch& batch, Result& result) {
    // How much a batch of text holds is known only now.
    size_t group_records = options_.row_group_records;
    if (batch.is_textual()) {
      const size_t groups = batch.record_bytes / options_.row_group_bytes + 1;
      group_records = std::min(group_records, (batch.records.size() + groups - 1) / groups);
    }
    result.counts = {};
    size_t built = 0;
    for (size_t first = 0; first < batch.records.size(); first += group_records) {
      const auto refuse = [&](size_t record, const absl::Status& fault) {
        const bool is_skipped = options_.skip_bad && absl::IsInvalidArgument(fault);
        batch.Refuse(first + record, {fault}, is_skipped);
        return is_skipped;
      };
      const std::span records(&batch.records[first],
                              std::min(group_records, batch.records.size() - first));
      if (built == result.row_groups.size()) result.row_groups.emplace_back();
      const RecordCounts counts =
          builder->Build(batch.text, records, refuse, result.row_groups[built]);
      if (counts.records > 0) ++built;
      result.counts.Add(counts);
    }
    result.row_groups.resize(built);
    return absl::OkStatus();
  });
}

std::unique_ptr<BatchWriter::Pool> BatchWriter::NewShreddingPool() {
  // Near the limit, the process's own memory takes the place of the results that would wait.
  const bool is_tight =
      kForRecords.BytesFor(threads_, options_) > MemoryLimitBytes(options_.resources) / 4 * 3;
  const auto append = [this](Result& result) {
    // The records before a bad one still count, since the partial file may be kept.
    absl::Status verdict = LogBadRecords(result.report);
    PIN_RETURN_IF_ERROR(files_.Append(result.row_groups));
    counts_.Add(result.counts);
    return verdict;
  };
  return std::make_unique<Pool>(
      threads_, is_tight ? 0 : kSpareResults, [this] { return NewShreddingWork(); }, append);
}

absl::Status BatchWriter::LogBadRecords(const BatchReport& report) {
  if (report.skipped_count > 0)
    PIN_RETURN_IF_ERROR(files_.SaveBadRecords(report.skipped_bytes.view()));
  return bad_records_.Add(report);
}

absl::Status BatchWriter::ExpectText() {
  if (sorts() || kForText.ThreadsWithin(options_) >= threads_) return absl::OkStatus();
  PIN_RETURN_IF_ERROR(Drain());
  threads_ = kForText.ThreadsWithin(options_);
  pool_ = NewShreddingPool();
  return absl::OkStatus();
}

absl::Status BatchWriter::SubmitAll(absl::FunctionRef<absl::Status(RecordSorter::Take)> for_each,
                                    Pool& pool) const {
  InputBatch batch;
  const auto submit = [&](bool is_last) {
    batch.origins.emplace_back();
    return pool.Submit(batch, is_last);
  };
  absl::Status status = for_each([&](std::string_view record) {
    constexpr size_t kLeastLargeBytes = 1 << 20;
    if (batch.text.size() >= kLeastLargeBytes)
      batch.text.reserve(options_.row_group_bytes + kLeastLargeBytes);
    batch.text.Append(record);
    batch.Add(batch.text.size() - record.size(), record.size());
    return batch.IsFull(options_) ? submit(/*is_last=*/false) : absl::OkStatus();
  });
  if (status.ok() && !batch.empty()) status = submit(/*is_last=*/true);
  status.Update(pool.Drain());
  return status;
}

absl::Status BatchWriter::EmptySorter() {
  if (!sorts() || !sorter_status_.ok()) return sorter_status_;
  const auto drain = [&](RecordSorter::Take take) { return sorter_->Drain(take); };
  sorter_status_ = CatchAsStatus([&] {
    PIN_RETURN_IF_ERROR(files_.SetDraftAside());
    PIN_RETURN_IF_ERROR(SubmitAll(drain, *NewShreddingPool()));
    return files_.DropBackup();
  });
  return sorter_status_;
}

absl::Status BatchWriter::AppendDraft(const Result& result) {
  return files_.AppendDraft(result.row_groups, result.report.skipped_bytes.view());
}

absl::Status BatchWriter::DraftFromSorter() {
  Pool pool(
      1, 0, [&] { return NewShreddingWork(); },
      [&](Result& result) { return AppendDraft(result); });
  return SubmitAll([&](RecordSorter::Take take) { return sorter_->VisitNew(take); }, pool);
}

absl::StatusOr<bool> BatchWriter::Draft(InputBatch batch) {
  Result result;
  PIN_RETURN_IF_ERROR(NewShreddingWork()(batch, result));
  PIN_RETURN_IF_ERROR(AppendDraft(result));
  return result.report.fails;
}

}  // namespace pinstripe
