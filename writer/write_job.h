// All that is behind a Writer. Batches go through the shredding pipeline to the output files; if
// the records are to be ordered, they first go through a pipeline that feeds the sorter. What
// happens when time has passed, rolling by age and writing drafts, is in write_deadlines.cc.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "base/io/input.h"
#include "base/process_mark.h"
#include "pinstripe/writer.h"
#include "shredder/record_shredder.h"
#include "writer/batch/pipeline.h"
#include "writer/order/sorter.h"
#include "writer/output_files.h"

namespace pinstripe {

// The calls are Writer's, and fail as those do.
class WriteJob {
 public:
  // The failures of Create that need no schema to be found.
  static absl::Status Check(const std::string& path, const WriteOptions& options);
  static absl::StatusOr<std::unique_ptr<WriteJob>> Create(const std::string& path,
                                                          const Schema& schema,
                                                          const WriteOptions& options);
  WriteJob(const std::string& path, Schema schema, const RecordOrder& order, WriteOptions options);
  ~WriteJob();

  const Schema& schema() const { return schema_; }
  const WriteOptions& options() const { return options_; }
  // The stored size of all inputs to come, for reports of progress.
  void Expect(uint64_t total_bytes) { progress_.total_bytes = total_bytes; }

  // `fill` writes the record's `size` bytes.
  absl::Status AddChecked(size_t size, absl::FunctionRef<void(char*)> fill);
  absl::Status AddMany(std::span<const std::string_view> records);
  absl::Status AddFile(const std::string& path, std::optional<Framing> framing);
  absl::Status AddInput(absl::StatusOr<std::unique_ptr<SequentialInput>> input, Framing framing);
  absl::Status Flush();
  absl::StatusOr<WriteSummary> Close();
  absl::StatusOr<WriteSummary> CloseEarly();
  absl::Status Abandon();
  absl::Status Discard();

  const std::string& path() const { return files_.path(); }
  // In a forked child, the job must not even be destroyed.
  bool is_inherited() const { return process_.is_inherited(); }
  // Whether it has been neither closed nor failed in a way that the caller has heard of. Nothing if
  // another thread stays in a call for some seconds.
  std::optional<bool> IsOpen();

 private:
  using Clock = std::chrono::steady_clock;

  // Runs one of the public calls: holds off the timer's thread, and repeats an earlier failure.
  absl::Status Call(absl::FunctionRef<absl::Status()> work);
  // Fails the job if `work` runs out of memory.
  absl::Status Catching(absl::FunctionRef<absl::Status()> work);
  void StartShredding(int threads);
  absl::Status Read(absl::StatusOr<std::unique_ptr<SequentialInput>> input, Framing framing);
  absl::Status Split(std::unique_ptr<SequentialInput> input, Framing framing);
  const TextSyntax& SyntaxFor(Framing framing);
  // Makes room for a record from the caller, and returns its offset in the batch's text.
  size_t BeginRecord(size_t size);
  absl::Status EndRecord(size_t offset, size_t size);

  absl::Status Submit();
  absl::Status Account(const BatchReport& report);
  absl::Status Store(BatchResult& result);
  // Takes all records so far through the first pipeline.
  absl::Status Drain();
  // Takes them to the open file.
  absl::Status DrainToFile();
  absl::Status DrainSorter();
  absl::StatusOr<WriteSummary> Finish(bool is_early);
  absl::Status FinishFile(bool is_early);
  absl::Status Fail(const absl::Status& failure);

  // From now on the records cannot be had again, so they get drafts, and outlast a failure.
  void ProtectRecords();
  void NoteArrival() {
    if ((is_protecting_ && !draft_due_) || (options_.roll_age_ms != 0 && !roll_due_))
      SetDeadlines();
  }
  void SetDeadlines();
  void PostponeDraft();
  static bool IsPast(const std::optional<Clock::time_point>& deadline) {
    return deadline.has_value() && Clock::now() >= *deadline;
  }
  absl::Status RollIfDue();
  absl::Status DoWhatIsDue();
  absl::Status WriteDraft();
  void StartTimer();
  void RunTimer();
  void StopTimer();

  Pipeline& first_pipeline() { return sorting_.has_value() ? *sorting_ : *shredding_; }

  ProcessMark process_;
  Schema schema_;
  WriteOptions options_;
  // The same, with callbacks that heed `is_quiet_` and `is_protecting_`.
  WriteOptions sorter_options_;
  ParseTables tables_;
  std::map<Framing, std::unique_ptr<TextSyntax>> syntaxes_;
  RecordShredder checker_;
  InputBatch batch_;
  uint64_t submitted_records_ = 0;
  Progress progress_ = {"shredding"};
  absl::Status status_;
  bool is_status_told_ = false;
  bool has_read_input_ = false;
  bool is_protecting_ = false;
  // Set where the caller's callbacks may not be called: on the timer's thread, and when the work
  // is cut short.
  bool is_quiet_ = false;

  // The pipelines' threads use these, until they are drained.
  OutputFiles files_;
  Ledger ledger_;
  WriteSummary summary_;
  std::optional<Sorter> sorter_;
  // The sorter forgets its records even if it fails to pass them on.
  absl::Status sorter_status_;

  int threads_ = 1;
  std::optional<Pipeline> shredding_;
  std::optional<Pipeline> sorting_;
  uint64_t abandoned_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable due_changed_;
  // When the open file is old enough to be finished.
  std::optional<Clock::time_point> roll_due_;
  // When the records in memory have waited long enough to be written as a draft.
  std::optional<Clock::time_point> draft_due_;
  // So many of the batch's origins are in the draft.
  size_t drafted_origins_ = 0;
  bool has_tried_timer_ = false;
  bool is_closing_ = false;
  std::thread timer_;
};

}  // namespace pinstripe
