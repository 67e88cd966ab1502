// The two ways in which work is spread over threads.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

#include "pinstripe/options.h"

namespace pinstripe {

// `requested` if it is positive, or else the number of cores that this process may use.
int ThreadCount(int requested);

// As many threads as `resources` asks for and has the memory for, but at least one.
int ThreadCount(const Resources& resources, uint64_t bytes_per_thread);

// Runs `work`, and turns std::bad_alloc into a status, since it cannot cross threads.
absl::Status CatchingOutOfMemory(absl::FunctionRef<absl::Status()> work);

// While it lives, this thread goes on calling `check_interrupt` as it waits for others in the
// functions below. It is for the others to stop, once they get the same answer.
class CheckingWhileWaiting {
 public:
  explicit CheckingWhileWaiting(const std::function<absl::Status()>& check_interrupt);
  CheckingWhileWaiting(const CheckingWhileWaiting&) = delete;
  ~CheckingWhileWaiting();

 private:
  const std::function<absl::Status()>* outer_;
};

// Calls `work(0)` to `work(threads - 1)` at once, the first on this thread, and waits for all.
void RunOnThreads(int threads, absl::FunctionRef<void(int worker)> work);

// Runs tasks 0 to `tasks - 1`, handing them out in order. After a failure no more are started;
// the result is the failure of the lowest task, so it does not depend on timing.
absl::Status ParallelFor(int threads, size_t tasks,
                         absl::FunctionRef<absl::Status(int worker, size_t task)> run);

// Lets tasks that run in parallel take their last step one at a time, in order of their numbers.
// Every number from 0 up must take its turn, failed tasks too.
class Turnstile {
 public:
  // Waits for the turn of `task`, then runs `step`, unless an earlier step failed.
  // Returns the first failure so far.
  absl::Status InTurn(size_t task, absl::FunctionRef<absl::Status()> step);

 private:
  std::mutex mutex_;
  std::condition_variable turned_;
  size_t next_ = 0;
  absl::Status status_;
};

}  // namespace pinstripe
