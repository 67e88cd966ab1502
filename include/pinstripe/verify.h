// Checking a file, and saving what is left of a damaged one.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pinstripe/options.h"
#include "pinstripe/schema.h"

namespace pinstripe {

// Records count from 1, in the order of the file, and both ends belong to the range.
struct RecordRange {
  uint64_t first = 0;
  uint64_t last = 0;
};

struct FileReport {
  // Each names the file and the damaged part, such as a row group and a column. A sound file has
  // none.
  std::vector<std::string> faults;
  // The records of the row groups that are whole, and those of the others.
  uint64_t intact_records = 0;
  std::vector<RecordRange> lost;
  // The file is cut short or was never finished, so any records beyond all those are lost too.
  bool lacks_end = false;
  // Those of another file that is joined to this one. They are neither checked nor saved.
  uint64_t stray_records = 0;
};

struct VerifyOptions {
  // Used only if the file has lost both copies of its own. It has to be the one that it had.
  std::optional<Schema> schema;
  std::shared_ptr<const FileSystem> file_system = FileSystem::Local();
  std::function<void(const Progress&)> on_progress;
  Resources resources;
  // For RecoverFile, as in WriteOptions.
  bool overwrite = false;
};

// Reads every byte. It checks every checksum, and that levels, counts, statistics, indexes and the
// recorded order agree with the values. Damage goes into the report, and so does a read that fails
// as DataLoss, as a bad sector's does. It fails if the file cannot be opened or read for another
// reason, has no schema left, or is of a newer format.
absl::StatusOr<FileReport> VerifyFile(const std::string& path, const VerifyOptions& options = {});

// Does the same, and writes the intact records to a new file, in their order. `path` may be a
// writer's partial file or its copy of a pipe, and stays as it is. An output that is the input is
// InvalidArgument.
absl::StatusOr<FileReport> RecoverFile(const std::string& path, const std::string& output,
                                       const VerifyOptions& options = {});

}  // namespace pinstripe
