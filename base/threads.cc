#include "base/threads.h"

#include <absl/time/clock.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <new>
#include <system_error>
#include <utility>

#include "base/memory_limit.h"

namespace pinstripe {
namespace {

constexpr absl::Duration kTimeBetweenChecks = absl::Milliseconds(20);

thread_local const std::function<absl::Status()>* check_while_waiting = nullptr;

void CheckWhileWaiting() {
  if (check_while_waiting != nullptr && *check_while_waiting)
    (*check_while_waiting)().IgnoreError();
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
    const int error = pthread_create(&thread_, &attributes, Run, this);
    pthread_attr_destroy(&attributes);
    if (error != 0)
      throw std::system_error(error, std::generic_category(), "cannot start a thread");
  }
  Worker(const Worker&) = delete;
  ~Worker() {
    for (;; CheckWhileWaiting()) {
      const timespec deadline = absl::ToTimespec(absl::Now() + kTimeBetweenChecks);
      if (pthread_timedjoin_np(thread_, nullptr, &deadline) != ETIMEDOUT) return;
    }
  }

 private:
  static void* Run(void* worker) {
    const Worker& self = *static_cast<Worker*>(worker);
    if (self.moved_) sched_setaffinity(0, sizeof self.cores_, &self.cores_);
    self.work_(self.number_);
    return nullptr;
  }

  absl::FunctionRef<void(int)> work_;
  int number_;
  cpu_set_t cores_;
  bool moved_;
  pthread_t thread_;
};

}  // namespace

int ThreadCount(int requested) {
  if (requested > 0) return requested;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int ThreadCount(const Resources& resources, uint64_t bytes_per_thread) {
  const int threads = ThreadCount(resources.threads);
  if (bytes_per_thread == 0) return threads;
  return static_cast<int>(
      std::clamp<uint64_t>(MemoryLimitBytes(resources) / bytes_per_thread, 1, threads));
}

absl::Status CatchingOutOfMemory(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory; try --memory-limit or fewer --threads");
  }
}

CheckingWhileWaiting::CheckingWhileWaiting(const std::function<absl::Status()>& check_interrupt)
    : outer_(std::exchange(check_while_waiting, &check_interrupt)) {}

CheckingWhileWaiting::~CheckingWhileWaiting() { check_while_waiting = outer_; }

void RunOnThreads(int threads, absl::FunctionRef<void(int worker)> work) {
  std::deque<Worker> others;
  for (int worker = 1; worker < threads; ++worker) others.emplace_back(work, worker);
  work(0);
}

absl::Status ParallelFor(int threads, size_t tasks,
                         absl::FunctionRef<absl::Status(int worker, size_t task)> run) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t failed_task = tasks;
  absl::Status failure;
  RunOnThreads(static_cast<int>(std::min<size_t>(threads, tasks)), [&](int worker) {
    for (size_t task = next++; task < tasks; task = next++) {
      absl::Status status = CatchingOutOfMemory([&] { return run(worker, task); });
      if (status.ok()) continue;
      next = tasks;
      const std::lock_guard lock(mutex);
      if (task < failed_task) {
        failed_task = task;
        failure = std::move(status);
      }
    }
  });
  return failure;
}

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

}  // namespace pinstripe
