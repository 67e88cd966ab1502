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
};

class WriteJob;

// Writes records to a new file. Use it from one thread; it starts more of its own.
//
// A file appears under its name only when it is complete: when Close succeeds, or when the writer
// rolls. Until then, and if the writer is destroyed first, whatever was there stays untouched. A
// second writer on the same path is Aborted.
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

  // Returns once all records so far are synced to the partial file, which from then on stays if
  // the writer fails, is destroyed or is killed; RecoverFile gives them back. Each call ends a row
  // group. A writer that sorts or clusters cannot: that is FailedPrecondition, and it stays usable.
  absl::Status Flush();

  // Finishes the file, syncs it and gives it its name. If WriteOptions::stop is set, it replaces
  // nothing: where there is an earlier file, it is named as in a series. The summary has the name.
  absl::StatusOr<WriteSummary> Close();

 private:
  explicit Writer(std::unique_ptr<WriteJob> job);

  std::unique_ptr<WriteJob> job_;
};

// Writes the records of all of `inputs` to `output`, as WriteFrom does. Without a schema they have
// to be JSON, and are read twice, first to infer one; a pipe is copied beside `output` meanwhile,
// and after a failure the copy stays.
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
