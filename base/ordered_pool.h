#pragma once

#include <atomic>
#include <utility>

#include "base/status.h"
#include "base/threads.h"

namespace pinstripe {

// Turns inputs into results on worker threads, while the caller prepares the next input and one
// more thread delivers the results in order. Each worker holds one input, which bounds the memory,
// and inputs and results are reused, with their buffers. With one worker, or if no thread will
// start, the caller's thread does it all. Call it from one thread at a time. No call throws.
template <typename Input, typename Result>
class OrderedPool {
 public:
  // Each worker has its own, which may keep state. `result` is an earlier one, to be overwritten.
  using Work = std::function<absl::Status(Input& input, Result& result)>;

  // `deliver` is called for one result at a time, and no more after a failure. With no
  // `spare_results`, a worker rests until its last result is delivered.
  OrderedPool(size_t max_workers, size_t spare_results, std::function<Work()> new_work,
              std::function<absl::Status(Result&)> deliver)
      : max_workers_(max_workers),
        new_work_(std::move(new_work)),
        deliver_(std::move(deliver)),
        slots_(max_workers + spare_results),
        results_(slots_.size()) {
    threads_.reserve(max_workers + 1);
  }
  ~OrderedPool() { Drain().IgnoreError(); }

  // Waits for a free worker, and gives it `input` in exchange for one on which Clear was called.
  // No thread is started for an input that is both the first and the last. Returns status().
  absl::Status Submit(Input& input, bool is_last = false) {
    PIN_RETURN_IF_ERROR(status());
    if (max_workers_ == 1 || (is_last && threads_.empty()) || !AddWorker()) {
      Process(own_work_, input, slots_[0]);
      results_.Fail(CatchAsStatus([&] { return Deliver(slots_[0]); }));
    } else if (results_.Begin().ok()) {
      own_work_ = nullptr;
      offered_ = &input;
      offers_.Finish(*offers_.Begin());
      offers_.AwaitAllDelivered();
    }
    return status();
  }

  // Waits for all that was submitted, ends the threads, and returns status(). More may be
  // submitted afterwards.
  absl::Status Drain() {
    offers_.Close();
    results_.Close();
    for (const auto& thread : threads_) results_.Fail(thread->Join());
    threads_.clear();
    own_work_ = nullptr;
    offers_.Reopen();
    results_.Reopen();
    next_offer_ = 0;
    return status();
  }

  // The first failure so far, in the order of the inputs.
  absl::Status status() { return results_.status(); }

 private:
  struct ResultSlot {
    absl::Status status;
    Result result;
  };

  // Starts one more worker if there may be more. False if the system allows not even one.
  bool AddWorker() {
    const auto start = [&](std::function<absl::Status()> work) {
      auto thread = Thread::Start(std::move(work));
      if (thread.ok()) threads_.push_back(std::move(*thread));
      return thread.ok();
    };
    if (threads_.empty() && !start([this] { return RunDeliverer(); })) return false;
    if (threads_.size() <= max_workers_) start([this] { return RunWorker(); });
    return threads_.size() > 1;
  }

  absl::Status RunWorker() {
    Work work;
    Input input;
    const auto take = [&] {
      std::swap(input, *offered_);
      return absl::OkStatus();
    };
    for (size_t task = next_offer_++; offers_.Deliver(task, take); task = next_offer_++) {
      Process(work, input, slots_[task % slots_.size()]);
      results_.Finish(task);
    }
    return absl::OkStatus();
  }

  absl::Status RunDeliverer() {
    size_t task = 0;
    while (results_.Deliver(task, [&] { return Deliver(slots_[task % slots_.size()]); })) ++task;
    return absl::OkStatus();
  }

  void Process(Work& work, Input& input, ResultSlot& slot) const {
    slot.status = CatchAsStatus([&] {
      if (!work) work = new_work_();
      return work(input, slot.result);
    });
    // A failure may have left its state half changed.
    if (!slot.status.ok()) work = nullptr;
    input.Clear();
  }

  absl::Status Deliver(ResultSlot& slot) const {
    return slot.status.ok() ? deliver_(slot.result) : slot.status;
  }

  size_t max_workers_;
  std::function<Work()> new_work_;
  std::function<absl::Status(Result&)> deliver_;
  Work own_work_;
  std::vector<ResultSlot> slots_;
  TaskOrder results_;
  // Passes `offered_` to the worker that has waited longest. A task has one number in both orders.
  TaskOrder offers_{1};
  Input* offered_ = nullptr;
  std::atomic<size_t> next_offer_ = 0;
  // The one that delivers, and then the workers.
  std::vector<std::unique_ptr<Thread>> threads_;
};

}  // namespace pinstripe
