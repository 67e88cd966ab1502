// Settings for writing and reading. The defaults suit most data.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pinstripe/file_system.h"

namespace pinstripe {

// What goes on top of the encodings.
enum class Compression {
  kAuto,    // Snappy or zstd, only where the bytes saved are worth the time to decode them.
  kNone,    // Neither.
  kSnappy,  // Snappy wherever it saves bytes.
  kZstd,    // zstd wherever it saves bytes: the smallest file.
};

struct Resources {
  // 0 uses every core, within a container's CPU quota.
  int threads = 0;
  // Caps the row groups in flight, and sends sorts, groups and joins beyond it to temporary files.
  // 0 is half of what the machine or container has. docs/memory.md says more.
  uint64_t memory_limit_bytes = 0;
  // If set, long work calls it every few milliseconds, from any thread. A failure ends the work.
  std::function<absl::Status()> check_interrupt;
};

struct Progress {
  const char* activity = "";  // Such as "shredding".
  uint64_t done_bytes = 0;
  uint64_t total_bytes = 0;  // 0 if it is not known.
};

struct WriteOptions {
  Compression compression = Compression::kAuto;
  // Cuts a page after this many records. 0 sizes pages by the data.
  uint32_t page_records = 0;
  // A row group ends with the record that takes it to either of these limits.
  uint32_t row_group_records = 1 << 20;
  uint32_t row_group_bytes = 16 << 20;
  // Paths to order the records by: one after another, or all at once. Give at most one of the two.
  std::vector<std::string> sort_by;
  std::vector<std::string> cluster_by;
  // Paths that get Bloom filters, beside the id-like columns that get them unasked.
  std::vector<std::string> bloom;

  // Bad records go to the file "NAME.bad" beside the output, and do not fail the write.
  bool skip_bad = false;
  // Refuses an input whose start does not fit its framing and type, even though it parses.
  bool check_fit = true;
  // In JSON, passes over the keys that the schema lacks.
  bool drop_unknown_keys = false;

  // If either is set, "logs.pin" stands for a series of files "logs-TIME.pin". One is finished when
  // it reaches this size, or this long after its first record came.
  uint64_t roll_bytes = 0;
  uint64_t roll_age_ms = 0;

  // Once it is true, each input ends after the whole records that have arrived. A signal handler
  // may set it. It has to outlive the writer.
  const std::atomic<bool>* stop = nullptr;
  // Called often during long work, one call at a time.
  std::function<void(const Progress&)> on_progress;
  Resources resources;

  // Otherwise only a .pin file or an empty file is replaced, and never records by none.
  bool overwrite = false;
  // Set it to false if the records can be had again. A writer that fails or is not closed then
  // leaves nothing, unless it rolls, has flushed or has read a pipe.
  bool keep_unfinished = true;
  // The files that the records come from, beside those that the writer reads itself. The output
  // may not be one of them, and only those who may read all of them may read it.
  std::vector<std::string> made_from;
  // ShredFiles takes inputs that differ in their `key=value` folders, and loses those values.
  bool drop_folder_keys = false;
};

struct ReadOptions {
  // Paths such as "spans.name"; a message selects its subtree. Empty selects everything.
  std::vector<std::string> columns;
  // A SQL condition. The records that it picks come back unpruned.
  std::string where;
  std::optional<uint64_t> limit;
  std::shared_ptr<const FileSystem> file_system = FileSystem::Local();
  Resources resources;
};

}  // namespace pinstripe
