// The ways in which work is put on other threads. Start none in another way: the system may refuse
// a thread or its memory at any time, and these then go on with fewer threads or return a status.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <future>
#include <thread>

#include "base/exceptions.h"
#include "pinstripe/options.h"

namespace pinstripe {

// `requested` if it is positive, or else the number of cores that this process may use, within
// the quota of its container.
int ThreadCount(int requested);

// As many threads as `resources` asks for and has the memory for, but at least one.
int ThreadCount(const Resources& resources, uint64_t bytes_per_thread);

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

// Starts a thread, or returns ResourceExhausted. `work` must not throw: see CatchAsStatus.
absl::StatusOr<std::thread> StartThread(std::function<void()> work);

// Runs `work` on a thread of its own or, if none can start, here before returning. The future holds
// OutOfMemoryError if memory ran out, and destroying it waits for the work.
std::future<absl::Status> RunInBackground(std::function<absl::Status()> work);

// Runs tasks 0 to `tasks - 1` on up to `threads` threads, of which this one is worker 0, handing
// them out in order. After a failure no more are started; the result is the failure of the lowest
// task, so it does not depend on timing. If that task threw anything but std::bad_alloc, it is
// thrown again here.
absl::Status ParallelFor(int threads, size_t tasks,
                         absl::FunctionRef<absl::Status(int worker, size_t task)> run);

// The same, where each task ends with `in_turn`, which runs alone and in the order of the tasks.
// Once a task has failed, neither it nor any later one takes that step.
absl::Status ParallelForInOrder(int threads, size_t tasks,
                                absl::FunctionRef<absl::Status(int worker, size_t task)> run,
                                absl::FunctionRef<absl::Status(int worker, size_t task)> in_turn);

// Calls `work(0)` here and `work(1)` to `work(threads - 1)` on as many threads as will start.
void RunOnThreads(int threads, absl::FunctionRef<void(int worker)> work);

}  // namespace pinstripe
