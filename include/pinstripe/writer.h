#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/framing.h"
#include "pinstripe/options.h"
#include "pinstripe/schema.h"

namespace pinstripe {

struct WriteSummary {
  uint64_t records = 0;
  // Records that had to be rewritten before shredding, such as one that gives a field twice.
  uint64_t normalised_records = 0;
  uint64_t record_bytes = 0;
  uint64_t file_bytes = 0;
  // Much of this suggests that the schema is older than the data.
  uint64_t unknown_field_bytes = 0;
  // More than one only if the writer rolls.
  std::vector<std::string> files;

  // Under WriteOptions::skip_bad: how many, the place and fault of the first few, and the files
  // that hold their bytes.
  uint64_t skipped_records = 0;
  std::vector<std::string> first_faults;
  std::vector<std::string> bad_files;

  // What had been read of an incomplete record when WriteOptions::stop was set.
  uint64_t abandoned_bytes = 0;

  // What the caller should tell the user.
  std::vector<std::string> warnings;
};

class WriteJob;

// Writes records to a new file. Use it from one thread; it starts more of its own.
//
// A file appears under its name when the writer is closed or rolls. Until then, whatever was there
// stays untouched. A second writer on the same path is Aborted, and a file there that is no .pin
// file is AlreadyExists.
//
// Only Discard throws accepted records away. They reach the partial file within a few seconds, and
// after a failure they stay there, for RecoverFile. A writer that is destroyed, assigned to or left
// open at exit does CloseEarly, or Abandon during an exception, and says on standard error if the
// records are not at its path.
//
// In a forked child, every call is FailedPrecondition, and destroying the writer touches nothing.
class Writer {
 public:
  static absl::StatusOr<Writer> Create(const std::string& path, const Schema& schema,
                                       const WriteOptions& options = {});
  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  ~Writer();

  // Each copies one record. A record that libprotobuf would refuse, or a message of another type,
  // is InvalidArgument and leaves no trace, and the writer stays usable. Any other failure is
  // repeated by every later call.
  absl::Status Write(const google::protobuf::MessageLite& record);
  absl::Status WriteSerialized(std::string_view record);

  // These two are the fastest ways in. Shredding goes on after the call, so a bad record may be
  // reported only by a later one, or by Close. Any failure is repeated by every later call.
  //
  // Copies serialized records.
  absl::Status WriteMany(std::span<const std::string_view> records);
  // Writes every record of the file at `path`, or of standard input for "-". It may be compressed
  // with gzip, zstd or framed Snappy. The default framing is FramingOfName(path).
  absl::Status WriteFrom(const std::string& path, std::optional<Framing> framing = std::nullopt);
  // Says that the records to come are from these files, as WriteOptions::made_from does.
  absl::Status AddSources(const std::vector<std::string>& paths);

  const Schema& schema() const;

  // Returns once all records so far are synced to the partial file, which from then on stays if
  // the writer fails, is destroyed or is killed; RecoverFile gives them back. Each call ends a row
  // group. A writer that sorts or clusters cannot: that is FailedPrecondition, and it stays usable.
  absl::Status Flush();

  // Finishes the file, syncs it and gives it its name. To replace a file that has records by one
  // that has none is AlreadyExists. If WriteOptions::stop is set, it replaces nothing, as below.
  absl::StatusOr<WriteSummary> Close();
  // The same for work that was cut short. It replaces nothing: where there is an earlier file, the
  // new one is named as in a series, and the summary has the name. No records make no file.
  absl::StatusOr<WriteSummary> CloseEarly();
  // Closes the writer because the caller's own work has failed. A series ends as with CloseEarly.
  // Any other file gets no name, so that nobody takes it for complete. The result is Aborted, and
  // names the partial file if records stay there.
  absl::Status Abandon();
  // Closes the writer and removes its unfinished file, even after Flush or a failure.
  absl::Status Discard();

 private:
  explicit Writer(std::unique_ptr<WriteJob> job);

  std::unique_ptr<WriteJob> job_;
};

// Writes the records of all of `inputs` to `output`, as WriteFrom does. Without a schema they have
// to be JSON, and are read twice, first to infer one; a pipe is copied beside `output` meanwhile,
// and after a failure the copy stays. Inputs that differ in their `key=value` folders are
// InvalidArgument, unless the records have those keys too.
absl::StatusOr<WriteSummary> ShredFiles(const std::vector<std::string>& inputs,
                                        std::optional<Framing> framing, const std::string& output,
                                        const std::optional<Schema>& schema,
                                        const WriteOptions& options = {});

// The partial files that dead writers with this path and these options have left, for RecoverFile.
std::vector<std::string> FindPartialFiles(const std::string& path,
                                          const WriteOptions& options = {});

// Whether ShredFiles failed for want of a schema.
bool NeedsSchema(const absl::Status& status);

}  // namespace pinstripe
