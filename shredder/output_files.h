#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "format/file_writer.h"
#include "pinstripe/writer.h"

namespace pinstripe {

inline bool Rolls(const WriteOptions& options) {
  return options.roll_bytes != 0 || options.roll_age_ms != 0;
}

// InvalidArgument if writing to `path` would replace one of `inputs`.
absl::Status CheckSparesInputs(const std::string& path, const WriteOptions& options,
                               const std::vector<std::string>& inputs);

// The file that a writer makes, or the series of them, each with its file of bad records. Use it
// from one thread at a time.
class OutputFiles {
 public:
  OutputFiles(std::string path, Schema schema, RecordOrder order, const WriteOptions& options);

  const std::string& path() const { return path_; }
  bool rolls() const { return rolls_; }
  // Whether the open file will take the place of an earlier one.
  bool replaces() const { return replaces_; }

  // For records that cannot be had again, as those of a series never can: a partial file that
  // holds any stays, whatever ends the writer.
  void KeepPartialFiles() { keeps_partial_files_ = true; }
  bool keeps_partial_files() const { return keeps_partial_files_; }

  // Starts a file, if none is open. The calls below do so themselves.
  absl::Status Open();
  // Finishes the file, if that takes it to the size at which to roll.
  absl::Status Append(const EncodedRowGroup& row_group);
  absl::Status SaveBadRecords(std::string_view bytes);
  // Gives the open file a name as in a series, so that it replaces nothing.
  void SpareEarlierFile();
  // Finishes the open file, if there is one. With `keep_empty` false, one that holds nothing stays
  // open. After any failure, the open file is never finished.
  absl::Status Finish(bool keep_empty);
  // Makes what the open file holds survive any failure or crash, in its partial file.
  absl::Status Persist();
  // Closes the open file unfinished. If its partial file stays, the result adds that to `failure`.
  absl::Status Abandon(const absl::Status& failure);

  // Of the finished files: their names and bytes.
  void Describe(WriteSummary& summary) const;

 private:
  std::string NameInSeries(const std::string& path);
  void Keep();
  absl::Status Commit();

  std::string path_;
  Schema schema_;
  RecordOrder order_;
  uint64_t roll_bytes_;
  bool rolls_;
  bool skips_bad_;
  std::atomic<bool> keeps_partial_files_;
  absl::Time last_named_ = absl::InfinitePast();
  absl::Status status_;

  std::string name_;
  std::string bad_name_;
  std::optional<FileWriter> file_;
  std::unique_ptr<Output> bad_file_;
  std::string kept_path_;
  std::string kept_bad_path_;
  bool replaces_ = false;
  bool is_empty_ = true;

  WriteSummary finished_;
};

}  // namespace pinstripe
