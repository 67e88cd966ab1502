// All that is behind a Writer. Batches go through the shredding pipeline to the output files; if
// the records are to be ordered, they first go through a pipeline that feeds the sorter.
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

#include "base/input.h"
#include "pinstripe/writer.h"
#include "shredder/order/sorter.h"
#include "shredder/output_files.h"
#include "shredder/pipeline.h"
#include "shredder/record_shredder.h"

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

 private:
  using Clock = std::chrono::steady_clock;

  // Holds off the thread that rolls by age, if there is one.
  std::unique_lock<std::mutex> Lock();
  void StartShredding(int threads);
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
  absl::Status Fail(const absl::Status& failure);

  void NoteArrival();
  bool IsDue() const { return due_.has_value() && Clock::now() >= *due_; }
  absl::Status RollIfDue();
  void RollWhileIdle();

  Pipeline& first_pipeline() { return sorting_.has_value() ? *sorting_ : *shredding_; }

  Schema schema_;
  WriteOptions options_;
  ParseTables tables_;
  std::map<Framing, std::unique_ptr<TextSyntax>> syntaxes_;
  RecordShredder checker_;
  Batch batch_;
  uint64_t submitted_records_ = 0;
  Progress progress_ = {"shredding"};
  absl::Status status_;

  // The pipelines' threads use these, until they are drained.
  OutputFiles files_;
  Ledger ledger_;
  WriteSummary summary_;
  std::optional<Sorter> sorter_;

  int threads_ = 1;
  std::optional<Pipeline> shredding_;
  std::optional<Pipeline> sorting_;
  uint64_t abandoned_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable due_changed_;
  // When the open file is old enough to be finished.
  std::optional<Clock::time_point> due_;
  bool is_closing_ = false;
  std::thread roller_;
};

}  // namespace pinstripe
