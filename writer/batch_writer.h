#pragma once

#include <optional>

#include "base/ordered_pool.h"
#include "writer/order/record_sorter.h"
#include "writer/output_files.h"
#include "writer/records/bad_record_log.h"

namespace pinstripe {

// Takes batches of records to the output files, on as many threads as the memory allows. Workers
// turn the batches into row groups, which are appended in order. If the records are to be sorted,
// workers first turn the batches into runs, and EmptySorter later makes the row groups.
//
// Call it from one thread at a time. Between Submit and Drain, other threads use the files and
// change the counts.
class BatchWriter {
 public:
  // Borrows `root`, `tables`, `options` and `files`.
  BatchWriter(const Column& root, ParseTables& tables, const RecordOrder& order,
              const WriteOptions& options, RecordSorter::Report report_sorting, OutputFiles& files);

  bool sorts() const { return sorter_.has_value(); }
  const RecordCounts& counts() const { return counts_; }
  const BadRecordLog& bad_records() const { return bad_records_; }

  // Call it before batches of text, which take more memory and so may get fewer threads.
  absl::Status ExpectText();
  // As those of OrderedPool.
  absl::Status Submit(InputBatch& batch, bool is_last) { return pool_->Submit(batch, is_last); }
  absl::Status Drain() { return pool_->Drain(); }
  absl::Status status() { return pool_->status(); }

  // These need Drain first. This one writes the sorter's records in order. It does not throw.
  absl::Status EmptySorter();
  // Appends to the draft the records that the sorter has got since the last call.
  absl::Status DraftFromSorter();
  // Appends `batch` to the draft. Returns whether it has a record that will fail the write.
  absl::StatusOr<bool> Draft(InputBatch batch);

 private:
  struct Result {
    BatchReport report;
    // From a worker that shreds: mostly one row group.
    std::vector<EncodedRowGroup> row_groups;
    RecordCounts counts;
    // From a worker that sorts.
    std::vector<StoredRun> runs;
  };
  using Pool = OrderedPool<InputBatch, Result>;

  // Converts a batch of text to records before `work`, and reports on the bad ones after it.
  Pool::Work WithConversion(Pool::Work work) const;
  Pool::Work NewShreddingWork() const;
  std::unique_ptr<Pool> NewShreddingPool();
  // Gathers the records that `for_each` passes on into batches, and takes them through `pool`.
  absl::Status SubmitAll(absl::FunctionRef<absl::Status(RecordSorter::Take)> for_each,
                         Pool& pool) const;
  absl::Status LogBadRecords(const BatchReport& report);
  absl::Status AppendDraft(const Result& result);

  const Column& root_;
  ParseTables& tables_;
  const WriteOptions& options_;
  OutputFiles& files_;
  int threads_;
  BadRecordLog bad_records_;
  RecordCounts counts_;
  std::optional<RecordSorter> sorter_;
  // The sorter forgets its records even if it fails to pass them on.
  absl::Status sorter_status_;
  std::unique_ptr<Pool> pool_;  // Last, since its threads use the others until it is destroyed.
};

}  // namespace pinstripe
