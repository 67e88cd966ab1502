#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/io/audience.h"
#include "format/file_writer.h"
#include "pinstripe/writer.h"

namespace pinstripe {

// Names made of the time sort in the order of writing, and no later run reuses them.
std::string NameInSeriesAt(const std::string& path, absl::Time time);

inline bool Rolls(const WriteOptions& options) {
  return options.roll_bytes != 0 || options.roll_age_ms != 0;
}

// InvalidArgument if writing to `path` would replace one of `inputs`.
absl::Status CheckOutputIsNotAnInput(const std::string& path, const WriteOptions& options,
                                     const std::vector<std::string>& inputs);

// The failures of Writer::Create that need no schema to be found.
absl::Status CheckCanWrite(const std::string& path, const WriteOptions& options);

// The file that a writer makes, or the series of them, each with its file of bad records. Use it
// from one thread at a time.
//
// The open file may end in a *draft*: small row groups that keep slowly arriving records
// recoverable until their real row group is built. No finished file has a draft.
class OutputFiles {
 public:
  OutputFiles(std::string path, Schema schema, RecordOrder order, const WriteOptions& options);

  const std::string& path() const { return path_; }
  bool rolls() const { return rolls_; }
  bool is_written_in_place() const { return is_written_in_place_; }
  // Whether the open file would take the place of an earlier one.
  bool replaces() const;

  // For records that cannot be had again, as those of a series never can: a partial file that
  // holds any stays, whatever ends the writer.
  void KeepPartialFiles() { keeps_partial_files_ = true; }
  bool keeps_partial_files() const { return keeps_partial_files_; }

  // Starts a file, if none is open. The calls below do so themselves.
  absl::Status Open();
  // Unlike the other calls, this may be made while another thread writes.
  bool IsMorePublicThan(const std::string& input) const;
  // Makes this and later files as private as `input`.
  absl::Status AddSource(const std::string& input);
  // They take the place of the draft, and so have to hold all its records. It finishes the file
  // whenever one takes it to the size at which to roll.
  absl::Status Append(std::span<const EncodedRowGroup> row_groups);
  // `bytes` start with those that AppendDraft has saved since the last call.
  absl::Status SaveBadRecords(std::string_view bytes);

  absl::Status AppendDraft(std::span<const EncodedRowGroup> row_groups, std::string_view bad_bytes);
  // For records that will come again in another order: the draft stays in its partial file, as the
  // backup, and the open file starts anew in another.
  absl::Status SetDraftAside();
  // Removes the backup, if there is one, once the open file is synced.
  absl::Status DropBackup();

  // Gives the open file a name as in a series, so that it replaces nothing.
  void AvoidReplacing();
  // Finishes the open file, if there is one. With `keep_empty` false, one that holds nothing stays
  // open. After any failure, the open file is never finished.
  absl::Status Finish(bool keep_empty);
  // Makes what the open file holds survive any failure or crash, in its partial file.
  absl::Status Persist();
  // Closes the open file unfinished. If its partial file stays, the result adds that to `failure`.
  absl::Status Abandon(const absl::Status& failure);
  // Closes it, and removes whatever was kept of it.
  void Discard();

  // Of the finished files: their names and bytes.
  void TakeDescription(WriteSummary& summary);

 private:
  std::string NameInSeries(const std::string& path);
  absl::StatusOr<FileWriter> Begin(absl::StatusOr<std::unique_ptr<Output>> output) const;
  absl::Status AppendToFile(const EncodedRowGroup& row_group);
  absl::Status TakeBackDraft(std::span<const EncodedRowGroup> replacement);
  absl::Status WriteBadRecords(std::string_view bytes);
  bool IsAnothersBadFile() const;
  void Keep();
  absl::Status Commit();

  std::string path_;
  Schema schema_;
  RecordOrder order_;
  uint64_t roll_bytes_;
  bool rolls_;
  bool skips_bad_;
  bool overwrites_;
  bool is_written_in_place_;
  Audience audience_;
  std::atomic<bool> keeps_partial_files_;
  absl::Time last_named_ = absl::InfinitePast();
  absl::Status status_;

  std::string name_;
  std::string bad_name_;
  std::optional<FileWriter> file_;
  std::unique_ptr<Output> bad_file_;
  std::string kept_path_;
  std::string kept_bad_path_;
  bool is_empty_ = true;

  // How many of the open file's row groups come before its draft, if it has one.
  std::optional<size_t> draft_start_;
  size_t drafted_bad_bytes_ = 0;
  // A second partial file, which holds the draft's records while they are written for good.
  std::optional<FileWriter> backup_;
  std::string kept_backup_path_;

  WriteSummary finished_;
};

}  // namespace pinstripe
