#pragma once

#include <absl/status/status.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "format/file_writer.h"
#include "pinstripe/writer.h"
#include "writer/batch/input_batch.h"
#include "writer/batch/ledger.h"
#include "writer/batch/runs.h"

namespace pinstripe {

struct BatchResult {
  BatchReport report;
  // From a worker that shreds: mostly one row group, and the counts of its records.
  std::vector<EncodedRowGroup> row_groups;
  WriteSummary summary;
  // From a worker that sorts.
  std::vector<Run> runs;
};

// What one thread does with the records of a batch. It marks bad ones in the batch.
class BatchWorker {
 public:
  virtual ~BatchWorker() = default;
  // `result` is an earlier one, whose memory may be reused.
  virtual absl::Status Process(InputBatch& batch, BatchResult& result) = 0;
};

// Works on batches on several threads, and delivers the results in the order of the batches. Each
// thread holds one batch, which bounds the memory. Call it from one thread at a time.
class Pipeline {
 public:
  using NewWorker = std::function<std::unique_ptr<BatchWorker>()>;
  // Called for one result at a time, and no more after a failure.
  using Deliver = std::function<absl::Status(BatchResult&)>;

  // Without `spare_results`, a thread rests until its last result is delivered.
  Pipeline(size_t max_workers, bool skip_bad, NewWorker new_worker, Deliver deliver,
           size_t spare_results = 2);
  ~Pipeline();

  // Waits for a free thread, and gives it `batch` in exchange for an empty one. Returns the first
  // failure so far.
  absl::Status Submit(InputBatch& batch);
  // The same just before Drain. If it is the only batch, no thread is started for it.
  absl::Status SubmitLast(InputBatch& batch);

  // Waits for all that was submitted, lets the threads go, and returns the first failure. More may
  // be submitted afterwards.
  absl::Status Drain();

  // The first failure so far.
  absl::Status status();

 private:
  class Station;
  struct Slot {
    absl::Status status;
    BatchResult result;
    bool ready = false;
  };

  // Starts one more worker if there may be more. False if the system allows not even one.
  bool AddWorker();
  absl::Status WorkHere(InputBatch& batch);
  void Process(std::unique_ptr<Station>& station, InputBatch& batch, Slot& slot) const;
  absl::Status DeliverFrom(Slot& slot);
  void WorkOnWhatIsOffered();
  void DeliverWhatIsReady();

  size_t max_workers_;
  bool skip_bad_;
  NewWorker new_worker_;
  Deliver deliver_;
  // With one worker, or if no thread will start, the caller's thread does the work.
  std::unique_ptr<Station> own_station_;
  // The thread that delivers, which mostly waits for the disk, and then the workers.
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable changed_;
  InputBatch* offered_ = nullptr;
  // Result i waits here, at i modulo the size, for those before it.
  std::vector<Slot> slots_;
  size_t taken_ = 0;
  size_t delivered_ = 0;
  bool draining_ = false;
  absl::Status status_;
};

}  // namespace pinstripe
