// All that is behind a Writer. It gathers records into batches for the BatchWriter, and decides
// what becomes of them and of the files when a call fails or the writer is closed.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "base/io/input.h"
#include "base/process_mark.h"
#include "writer/batch_writer.h"
#include "writer/deadlines.h"

namespace pinstripe {

// The calls are Writer's, and fail as those do.
class WriteJob {
 public:
  static absl::StatusOr<std::unique_ptr<WriteJob>> Create(const std::string& path,
                                                          const Schema& schema,
                                                          const WriteOptions& options);
  WriteJob(const std::string& path, Schema schema, const RecordOrder& order, WriteOptions options);

  const Schema& schema() const { return schema_; }
  const WriteOptions& options() const { return options_; }
  // The stored size of all inputs to come, for reports of progress.
  void Expect(uint64_t total_bytes) { progress_.total_bytes = total_bytes; }

  // `fill` writes the record's `size` bytes.
  absl::Status AddChecked(size_t size, absl::FunctionRef<void(char*)> fill);
  absl::Status AddMany(std::span<const std::string_view> records);
  absl::Status AddSources(const std::vector<std::string>& paths);
  absl::Status AddFile(const std::string& path, std::optional<Framing> framing);
  absl::Status AddInput(absl::StatusOr<std::unique_ptr<SequentialInput>> input, Framing framing);
  absl::Status Flush();
  absl::StatusOr<WriteSummary> Close(bool is_early = false);
  absl::Status Abandon();
  absl::Status Discard();

  const std::string& path() const { return files_.path(); }
  // In a forked child, the job must not even be destroyed.
  bool is_inherited() const { return process_.is_inherited(); }
  // Whether it has been neither closed nor failed in a way that the caller has heard of. Nothing if
  // another thread stays in a call for some seconds.
  std::optional<bool> IsOpen();

 private:
  // Runs one of the public calls: holds off the timer's thread, and repeats an earlier failure.
  absl::Status Call(absl::FunctionRef<absl::Status()> work);
  absl::Status FailIfThrows(absl::FunctionRef<absl::Status()> work);
  absl::Status Split(absl::StatusOr<std::unique_ptr<SequentialInput>> input, Framing framing);
  absl::Status AddSource(const std::string& path);
  const TextSyntax& SyntaxFor(Framing framing);
  // Makes room for a record from the caller, and returns its offset in the batch's text.
  size_t BeginRecord(size_t size);
  absl::Status EndRecord(size_t offset, size_t size);

  absl::Status Submit();
  // Takes all records so far to the open file or, if there is one, to the sorter.
  absl::Status Drain();
  // Takes them to the open file in either case.
  absl::Status DrainToFile();
  absl::Status FinishFile(bool is_early);
  // Ends the job, and saves the records that cannot be had again. An OK status does nothing.
  absl::Status FailOn(const absl::Status& failure);

  // From now on the records cannot be had again, so they get drafts, and outlast a failure.
  void ProtectRecords();
  absl::Status ReportSorting(const Progress& progress) const;
  absl::Status RollIfDue();
  absl::Status DoWhatIsDue();
  absl::Status WriteDraft();

  ProcessMark process_;
  Schema schema_;
  WriteOptions options_;
  ParseTables tables_;
  std::map<Framing, std::unique_ptr<TextSyntax>> syntaxes_;
  RecordShredder checker_;
  InputBatch batch_;
  // So many of the batch's origins are in the draft.
  size_t drafted_origins_ = 0;
  uint64_t submitted_records_ = 0;
  uint64_t abandoned_bytes_ = 0;
  Progress progress_ = {"shredding"};
  absl::Status status_;
  bool is_status_told_ = false;
  bool has_read_input_ = false;
  bool is_protecting_ = false;
  // Set where the caller's callbacks may not be called: on the timer's thread, and when the work
  // is cut short.
  bool is_quiet_ = false;

  std::mutex mutex_;
  OutputFiles files_;
  // These two have threads that use the members above, and so are destroyed first.
  BatchWriter writer_;
  Deadlines deadlines_;
};

}  // namespace pinstripe
