// The records that one thread takes at a time, and where they came from.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "format/encodings/strings.h"
#include "pinstripe/framing.h"
#include "pinstripe/options.h"
#include "shredder/row_group_builder.h"
#include "text/text_syntax.h"

namespace pinstripe {

// So many skipped records are described.
inline constexpr size_t kDescribedFaults = 5;

struct InputInfo {
  std::string name;
  Framing framing = Framing::kDelimited;
  const TextSyntax* syntax = nullptr;  // If the framing is textual.
  // Names a framing or type that would fit the input better. It is added to early records' faults.
  std::string hint;

  // In the batches so far. These are the BadRecordLog's own.
  uint64_t records = 0;
  uint64_t lines = 0;
};

struct InputBatch {
  // A run of records from one input.
  struct RunOrigin {
    std::shared_ptr<InputInfo> input;  // Null for records that a program handed over.
    size_t first_record = 0;
    // Its bytes in `text` or, if it is textual, in `source`.
    size_t begin = 0;
    size_t end = 0;
    uint64_t input_offset = 0;

    // Of a textual run.
    int context = 0;
    bool is_last = false;
    absl::Status cut_short;  // If it is not OK, the run is one bad record.
  };

  struct RecordFault {
    absl::Status status;
    size_t offset_in_source = 0;  // From the record's start.
  };

  // In `records`, a bad record keeps its place as this.
  static constexpr uint64_t kRefused = RowGroupBuilder::kLeftOut;

  bool IsFull(const WriteOptions& options) const {
    return records.size() >= options.row_group_records || record_bytes >= options.row_group_bytes;
  }
  // A textual batch has no records until a worker converts it. No batch is of both kinds.
  bool is_textual() const {
    return !origins.empty() && origins[0].input != nullptr && origins[0].input->syntax != nullptr;
  }
  bool empty() const { return records.empty() && !is_textual(); }

  void Add(size_t offset, size_t size) {
    records.push_back(MakeSlice(offset, size));
    record_bytes += size;
  }
  // Leaves a record out. Unless it is `skipped`, it fails the write, and the batch ends with it.
  void Refuse(size_t record, RecordFault fault, bool skipped);
  void Clear();
  // A batch of the runs from `origins[first]` on. No worker may have had this one.
  InputBatch CopyFrom(size_t first) const;

  Buffer<char> text;
  Buffer<uint64_t> records;  // Slices of the text.
  uint64_t record_bytes = 0;
  std::vector<RunOrigin> origins;

  Buffer<char> source;
  // For each record of a textual batch, its slice of `source`.
  Buffer<uint64_t> sources;

  uint64_t skipped_count = 0;
  std::map<size_t, RecordFault> first_skipped;
  // That of the last record.
  std::optional<RecordFault> failure;
};

}  // namespace pinstripe
