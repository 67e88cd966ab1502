// Says where bad records lie. A worker knows only their places within its batch; the log, which
// sees the batches in order, turns those into numbers of records and lines.
#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string>
#include <vector>

#include "writer/records/input_batch.h"

namespace pinstripe {

// What the log needs to know of a batch, which outlasts the reuse of the batch's memory.
struct BatchReport {
  struct InputRun {
    std::shared_ptr<InputInfo> input;
    uint64_t records = 0;
    uint64_t lines = 0;
  };
  struct PlacedFault {
    size_t run = 0;
    uint64_t records_before = 0;  // In the run.
    uint64_t lines_before = 0;
    uint64_t input_offset = 0;
    absl::Status status;
  };

  static BatchReport Of(const InputBatch& batch);

  std::vector<InputRun> runs;
  // The first few that were skipped, then the one that fails the write, if `fails`.
  std::vector<PlacedFault> faults;
  bool fails = false;
  uint64_t skipped_count = 0;
  // All that were skipped, in the framing in which they came.
  Buffer<char> skipped_bytes;
};

class BadRecordLog {
 public:
  // Returns the batch's failure, after a place such as "logs.pb: record 12 at byte 3456". Records
  // and lines count from 1, bytes from 0.
  absl::Status Add(const BatchReport& report);

  uint64_t skipped_records() const { return skipped_records_; }
  const std::vector<std::string>& first_faults() const { return first_faults_; }

 private:
  absl::Status Describe(const BatchReport::PlacedFault& fault, const InputInfo* input) const;

  uint64_t records_ = 0;
  uint64_t skipped_records_ = 0;
  std::vector<std::string> first_faults_;
};

}  // namespace pinstripe
