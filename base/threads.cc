#include "base/threads.h"

#include <absl/time/clock.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <forward_list>
#include <mutex>
#include <new>
#include <system_error>
#include <utility>

#include "base/control_groups.h"
#include "base/memory_limit.h"

namespace pinstripe {
namespace {

constexpr absl::Duration kTimeBetweenChecks = absl::Milliseconds(20);

thread_local const std::function<absl::Status()>* check_while_waiting = nullptr;

void CheckWhileWaiting() {
  if (check_while_waiting != nullptr && *check_while_waiting)
    (*check_while_waiting)().IgnoreError();
}

// In a library that was loaded late, as Python's are, a thread's variables are allocated on first
// use, and the process aborts if that fails. Throwing uses those of the C++ runtime, so both those
// and ours are touched before the work that may use up the memory.
void ClaimThreadVariables() {
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
  [[maybe_unused]] const void* const volatile ours = check_while_waiting;
}

// A thread that starts on another core than its creator's. Left to itself, Linux may queue it
// behind the creator until it next balances the cores, and a small query is over by then.
class Worker {
 public:
  Worker(absl::FunctionRef<void(int)> work, int number) : work_(work), number_(number) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    const int own_core = sched_getcpu();
    moved_ = own_core >= 0 && sched_getaffinity(0, sizeof cores_, &cores_) == 0 &&
             CPU_COUNT(&cores_) > 1;
    if (moved_) {
      cpu_set_t others = cores_;
      CPU_CLR(own_core, &others);
      pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    }
    started_ = pthread_create(&thread_, &attributes, Run, this) == 0;
    pthread_attr_destroy(&attributes);
  }
  Worker(const Worker&) = delete;
  ~Worker() {
    for (; started_; CheckWhileWaiting()) {
      const timespec deadline = absl::ToTimespec(absl::Now() + kTimeBetweenChecks);
      if (pthread_timedjoin_np(thread_, nullptr, &deadline) != ETIMEDOUT) return;
    }
  }

  bool started() const { return started_; }

 private:
  static void* Run(void* worker) {
    const Worker& self = *static_cast<Worker*>(worker);
    if (self.moved_) sched_setaffinity(0, sizeof self.cores_, &self.cores_);
    ClaimThreadVariables();
    self.work_(self.number_);
    return nullptr;
  }

  absl::FunctionRef<void(int)> work_;
  int number_;
  cpu_set_t cores_;
  bool moved_;
  bool started_;
  pthread_t thread_;
};

// How a piece of work ended, in a form that can pass to another thread.
struct Outcome {
  static Outcome Of(absl::FunctionRef<absl::Status()> work) {
    try {
      return {work()};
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

// Lets tasks that run in parallel take their last step one at a time, in order of their numbers.
// Every number from 0 up must take its turn, failed tasks too.
class Turnstile {
 public:
  // Waits for the turn of `task`, then runs `step`, unless an earlier step failed. `step`
  // must not throw. Returns the first failure so far.
  absl::Status InTurn(size_t task, absl::FunctionRef<absl::Status()> step);

 private:
  std::mutex mutex_;
  std::condition_variable turned_;
  size_t next_ = 0;
  absl::Status status_;
};

absl::Status Turnstile::InTurn(size_t task, absl::FunctionRef<absl::Status()> step) {
  std::unique_lock lock(mutex_);
  while (!turned_.wait_for(lock, absl::ToChronoMilliseconds(kTimeBetweenChecks),
                           [&] { return next_ == task; })) {
    lock.unlock();
    CheckWhileWaiting();
    lock.lock();
  }
  // A step may take long, and those who wait need the lock to wake up.
  lock.unlock();
  if (status_.ok()) status_ = step();
  lock.lock();
  ++next_;
  turned_.notify_all();
  return status_;
}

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

absl::StatusOr<std::thread> StartThread(std::function<void()> work) {
  return CatchAsStatus([&]() -> absl::StatusOr<std::thread> {
    try {
      return std::thread([work = std::move(work)] {
        ClaimThreadVariables();
        work();
      });
    } catch (const std::system_error&) {
      return absl::ResourceExhaustedError(
          "cannot start a thread; raise the limit on memory (ulimit -v) or on processes "
          "(ulimit -u, or a container's pids.max)");
    }
  });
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

void RunOnThreads(int threads, absl::FunctionRef<void(int worker)> work) {
  ClaimThreadVariables();
  std::forward_list<Worker> others;
  try {
    for (int worker = 1; worker < threads; ++worker) {
      if (!others.emplace_front(work, worker).started()) break;
    }
  } catch (const std::bad_alloc&) {
    // The threads that did start share the work.
  }
  work(0);
}

absl::Status ParallelFor(int threads, size_t tasks,
                         absl::FunctionRef<absl::Status(int worker, size_t task)> run) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t failed_task = tasks;
  Outcome failure;
  RunOnThreads(static_cast<int>(std::min<size_t>(threads, tasks)), [&](int worker) {
    for (size_t task = next++; task < tasks; task = next++) {
      Outcome outcome = Outcome::Of([&] { return run(worker, task); });
      if (outcome.status.ok()) continue;
      next = tasks;
      const std::lock_guard lock(mutex);
      if (task < failed_task) {
        failed_task = task;
        failure = std::move(outcome);
      }
    }
  });
  return failure.ReturnOrThrow();
}

absl::Status ParallelForInOrder(int threads, size_t tasks,
                                absl::FunctionRef<absl::Status(int worker, size_t task)> run,
                                absl::FunctionRef<absl::Status(int worker, size_t task)> in_turn) {
  Turnstile turnstile;
  return ParallelFor(threads, tasks, [&](int worker, size_t task) {
    Outcome outcome = Outcome::Of([&] { return run(worker, task); });
    // A task that has failed takes its turn too, so that the others do not wait for ever.
    const absl::Status so_far = turnstile.InTurn(task, [&] {
      if (outcome.status.ok()) outcome = Outcome::Of([&] { return in_turn(worker, task); });
      return outcome.status;
    });
    outcome.status.Update(so_far);
    return outcome.ReturnOrThrow();
  });
}

}  // namespace pinstripe
