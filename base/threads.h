// The ways in which work is put on other threads. Start none in another way: the system may refuse
// a thread or its memory at any time, and these then go on with fewer threads or return a status.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <sched.h>

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "base/exceptions.h"
#include "pinstripe/options.h"

namespace pinstripe {

// `requested` if it is positive, or else the number of cores that this process may use, within
// the quota of its container.
int ThreadCount(int requested);

// As many threads as `resources` asks for and has the memory for, but at least one.
int ThreadCount(const Resources& resources, uint64_t bytes_per_thread);

// While it lives, this thread calls `check_interrupt` every few milliseconds whenever it waits for
// other threads. The result is ignored: the wait ends when the others see the interrupt and stop.
class CheckingWhileWaiting {
 public:
  explicit CheckingWhileWaiting(const std::function<absl::Status()>& check_interrupt);
  CheckingWhileWaiting(const CheckingWhileWaiting&) = delete;
  ~CheckingWhileWaiting();

 private:
  const std::function<absl::Status()>* outer_;
};

// A thread that runs its work in CatchAsStatus. Destroying it waits for the work.
class Thread {
 public:
  // ResourceExhausted if the system refuses.
  static absl::StatusOr<std::unique_ptr<Thread>> Start(std::function<absl::Status()> work);
  Thread(const Thread&) = delete;
  ~Thread() { Join().IgnoreError(); }

  // Waits for the work and returns its status. It may be called again.
  absl::Status Join();

 private:
  explicit Thread(std::function<absl::Status()> work);
  static void* Run(void* thread);

  std::function<absl::Status()> work_;
  absl::Status status_ = absl::CancelledError();
  cpu_set_t cores_;
  bool is_moved_;
  bool is_joinable_;
  pthread_t id_;
};

// Runs `work` in CatchAsStatus, on a thread of its own or, if none can start, here before
// returning. Destroying the future waits for the work.
std::future<absl::Status> RunInBackground(std::function<absl::Status()> work);

using TaskFunction = absl::FunctionRef<absl::Status(int worker, size_t task)>;

// Runs tasks 0 to `tasks - 1` on up to `threads` threads, of which this one is worker 0, handing
// them out in order. After a failure no more are started; the result is the failure of the lowest
// task, so it does not depend on timing. If that task threw anything but std::bad_alloc, it is
// thrown again here, as a plain loop would.
absl::Status ParallelFor(int threads, size_t tasks, TaskFunction run);

// Puts the results of parallel work in order. Tasks are numbered from 0 as they begin, finish in
// any order, and are delivered one at a time in order of their numbers. The first failure ends
// every wait, and nothing is begun or delivered after it. Any thread may make any call.
//
// All ordered work is built on this: ParallelForInOrder where the tasks are known beforehand, and
// OrderedPool where they arrive one by one.
class TaskOrder {
 public:
  // At most `slots` tasks are begun and not yet delivered, which bounds the memory. So a task can
  // keep its result in element `task % slots` of an array, without a lock.
  explicit TaskOrder(size_t slots) : is_finished_(slots) {}

  // Waits for a free slot, and returns the number of the new task.
  absl::StatusOr<size_t> Begin();
  void Finish(size_t task);
  // Waits until `task` is finished and all before it are delivered, and runs `deliver` in
  // CatchAsStatus. Returns false after any failure, or if Close came before the task began.
  bool Deliver(size_t task, absl::FunctionRef<absl::Status()> deliver);
  void AwaitAllDelivered();

  // Says that no more tasks will begin.
  void Close();
  // Undoes Close, and numbers from 0 again. A failure stays. No other thread may be using it.
  void Reopen();
  // An OK status does nothing.
  void Fail(const absl::Status& failure);
  // The first failure so far.
  absl::Status status();

 private:
  // Returns the lock once `is_met`, or after a failure.
  std::unique_lock<std::mutex> Await(absl::FunctionRef<bool()> is_met);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<bool> is_finished_;
  size_t begun_ = 0;
  size_t delivered_ = 0;
  bool is_closed_ = false;
  absl::Status status_;
};

// ParallelFor, where the worker that ran a task then calls `deliver` for it, alone and in the order
// of the tasks. Once a task has failed, neither it nor any later one is delivered.
absl::Status ParallelForInOrder(int threads, size_t tasks, TaskFunction run, TaskFunction deliver);

}  // namespace pinstripe
