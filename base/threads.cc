#include "base/threads.h"

#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <utility>

#include "base/control_groups.h"
#include "base/memory_limit.h"
#include "base/status.h"

namespace pinstripe {
namespace {

constexpr absl::Duration kTimeBetweenChecks = absl::Milliseconds(20);

thread_local const std::function<absl::Status()>* check_while_waiting = nullptr;

bool HasCheckWhileWaiting() { return check_while_waiting != nullptr && *check_while_waiting; }

// In a library that was loaded late, as Python's are, a thread's variables are allocated on first
// use, and the process aborts if that fails. Throwing uses those of the C++ runtime, so both those
// and ours are touched before the work that may use up the memory.
void ClaimThreadVariables() {
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
  [[maybe_unused]] const void* const volatile ours = check_while_waiting;
}

// How a task ended, in a form that can pass to another thread.
struct TaskOutcome {
  static TaskOutcome Of(TaskFunction run, int worker, size_t task) {
    try {
      return {run(worker, task)};
    } catch (const std::bad_alloc&) {
      return {OutOfMemoryError()};
    } catch (...) {
      return {CurrentExceptionAsStatus(), std::current_exception()};
    }
  }

  absl::Status ReturnOrThrow() const {
    if (thrown != nullptr) std::rethrow_exception(thrown);
    return status;
  }

  absl::Status status;
  std::exception_ptr thrown;
};

}  // namespace

int ThreadCount(int requested) {
  if (requested > 0) return requested;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) == 1) return 1;
  // Threads beyond the quota would use it up early in each period, and then all be stopped.
  static const uint64_t kQuota = GroupCores().value_or(UINT64_MAX);
  return static_cast<int>(std::min<uint64_t>(CPU_COUNT(&cores), kQuota));
}

int ThreadCount(const Resources& resources, uint64_t bytes_per_thread) {
  const int threads = ThreadCount(resources.threads);
  if (bytes_per_thread == 0) return threads;
  return static_cast<int>(
      std::clamp<uint64_t>(MemoryLimitBytes(resources) / bytes_per_thread, 1, threads));
}

CheckingWhileWaiting::CheckingWhileWaiting(const std::function<absl::Status()>& check_interrupt)
    : outer_(std::exchange(check_while_waiting, &check_interrupt)) {}

CheckingWhileWaiting::~CheckingWhileWaiting() { check_while_waiting = outer_; }

// The thread starts on another core than its creator's. Left to itself, Linux may queue it behind
// the creator until it next balances the cores, and a small query is over by then.
Thread::Thread(std::function<absl::Status()> work) : work_(std::move(work)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const int own_core = sched_getcpu();
  is_moved_ =
      own_core >= 0 && sched_getaffinity(0, sizeof cores_, &cores_) == 0 && CPU_COUNT(&cores_) > 1;
  if (is_moved_) {
    cpu_set_t others = cores_;
    CPU_CLR(own_core, &others);
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  }
  int error = pthread_create(&id_, &attributes, Run, this);
  // A sandbox may forbid choosing cores.
  if (error != 0 && error != EAGAIN) error = pthread_create(&id_, nullptr, Run, this);
  is_joinable_ = error == 0;
  pthread_attr_destroy(&attributes);
}

absl::StatusOr<std::unique_ptr<Thread>> Thread::Start(std::function<absl::Status()> work) {
  return CatchAsStatus([&]() -> absl::StatusOr<std::unique_ptr<Thread>> {
    std::unique_ptr<Thread> thread(new Thread(std::move(work)));
    if (thread->is_joinable_) return thread;
    return absl::ResourceExhaustedError(
        "cannot start a thread; raise the limit on memory (ulimit -v) or on processes "
        "(ulimit -u, or a container's pids.max)");
  });
}

void* Thread::Run(void* thread) {
  Thread& self = *static_cast<Thread*>(thread);
  if (self.is_moved_) sched_setaffinity(0, sizeof self.cores_, &self.cores_);
  ClaimThreadVariables();
  self.status_ = CatchAsStatus(self.work_);
  return nullptr;
}

absl::Status Thread::Join() {
  while (is_joinable_) {
    const timespec deadline = absl::ToTimespec(absl::Now() + kTimeBetweenChecks);
    is_joinable_ = pthread_timedjoin_np(id_, nullptr, &deadline) == ETIMEDOUT;
    if (is_joinable_ && HasCheckWhileWaiting()) CatchAsStatus(*check_while_waiting).IgnoreError();
  }
  return status_;
}

std::future<absl::Status> RunInBackground(std::function<absl::Status()> work) {
  const auto guarded = [work = std::move(work)] {
    ClaimThreadVariables();
    return CatchAsStatus(work);
  };
  try {
    return std::async(std::launch::async, guarded);
  } catch (const std::system_error&) {
    std::promise<absl::Status> outcome;
    outcome.set_value(guarded());
    return outcome.get_future();
  }
}

absl::Status ParallelFor(int threads, size_t tasks, TaskFunction run) {
  ClaimThreadVariables();
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t failed_task = tasks;
  TaskOutcome failure;
  const auto work = [&](int worker) {
    for (size_t task = next++; task < tasks; task = next++) {
      TaskOutcome outcome = TaskOutcome::Of(run, worker, task);
      if (outcome.status.ok()) continue;
      next = tasks;
      const std::lock_guard lock(mutex);
      if (task < failed_task) {
        failed_task = task;
        failure = std::move(outcome);
      }
    }
    return absl::OkStatus();
  };
  std::vector<std::unique_ptr<Thread>> others;
  const auto start_others = [&] {
    const int workers = static_cast<int>(std::min<size_t>(threads, tasks));
    if (workers > 1) others.reserve(workers - 1);
    for (int worker = 1; worker < workers; ++worker) {
      PIN_ASSIGN_OR_RETURN(auto thread, Thread::Start([&work, worker] { return work(worker); }));
      others.push_back(std::move(thread));
    }
    return absl::OkStatus();
  };
  // The threads that do start share the work.
  CatchAsStatus(start_others).IgnoreError();
  absl::Status status = work(0);
  for (const auto& thread : others) status.Update(thread->Join());
  return failure.status.ok() ? status : failure.ReturnOrThrow();
}

std::unique_lock<std::mutex> TaskOrder::Await(absl::FunctionRef<bool()> is_met) {
  const auto may_go_on = [&] { return !status_.ok() || is_met(); };
  std::unique_lock lock(mutex_);
  if (!HasCheckWhileWaiting()) changed_.wait(lock, may_go_on);
  while (!changed_.wait_for(lock, absl::ToChronoMilliseconds(kTimeBetweenChecks), may_go_on)) {
    lock.unlock();
    CatchAsStatus(*check_while_waiting).IgnoreError();
    lock.lock();
  }
  return lock;
}

absl::StatusOr<size_t> TaskOrder::Begin() {
  const auto lock = Await([&] { return begun_ < delivered_ + is_finished_.size(); });
  PIN_RETURN_IF_ERROR(status_);
  return begun_++;
}

void TaskOrder::Finish(size_t task) {
  const std::lock_guard lock(mutex_);
  is_finished_[task % is_finished_.size()] = true;
  if (task == delivered_) changed_.notify_all();
}

bool TaskOrder::Deliver(size_t task, absl::FunctionRef<absl::Status()> deliver) {
  const size_t slot = task % is_finished_.size();
  const auto is_next = [&] { return task == delivered_ && is_finished_[slot]; };
  auto lock = Await([&] { return is_next() || (is_closed_ && task >= begun_); });
  if (!status_.ok() || !is_next()) return false;
  lock.unlock();
  const absl::Status status = CatchAsStatus(deliver);
  lock.lock();
  status_.Update(status);
  is_finished_[slot] = false;
  ++delivered_;
  changed_.notify_all();
  return status.ok();
}

void TaskOrder::AwaitAllDelivered() {
  Await([&] { return delivered_ == begun_; });
}

void TaskOrder::Close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

void TaskOrder::Reopen() {
  is_closed_ = false;
  begun_ = delivered_ = 0;
}

void TaskOrder::Fail(const absl::Status& failure) {
  const std::lock_guard lock(mutex_);
  status_.Update(failure);
  if (!status_.ok()) changed_.notify_all();
}

absl::Status TaskOrder::status() {
  const std::lock_guard lock(mutex_);
  return status_;
}

absl::Status ParallelForInOrder(int threads, size_t tasks, TaskFunction run, TaskFunction deliver) {
  TaskOrder order(std::max(threads, 1));
  TaskOutcome last;
  const absl::Status status = ParallelFor(threads, tasks, [&](int worker, size_t /*count*/) {
    PIN_ASSIGN_OR_RETURN(const size_t task, order.Begin());
    // If this thread is cancelled, the others must not wait for its task.
    absl::Cleanup if_cancelled = [&] { order.Fail(absl::CancelledError()); };
    const TaskOutcome outcome = TaskOutcome::Of(run, worker, task);
    order.Finish(task);
    order.Deliver(task, [&] {
      last = outcome.status.ok() ? TaskOutcome::Of(deliver, worker, task) : outcome;
      return last.status;
    });
    std::move(if_cancelled).Cancel();
    return absl::OkStatus();
  });
  return last.status.ok() ? status : last.ReturnOrThrow();
}

}  // namespace pinstripe
