// A writer, a reader or a query that Python's threads may share.
#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

#include "pinstripe/reader.h"
#include "pinstripe/writer.h"
#include "python/native/calls.h"

namespace pinstripe::python {

// The lock is only ever taken without the GIL.
template <typename Inner>
class Guarded {
 public:
  Guarded(Inner inner, Interruption interruption)
      : inner_(std::move(inner)), interruption_(std::move(interruption)) {}
  ~Guarded() {
    if constexpr (std::is_same_v<Inner, Reader>) {
      auto* reader = new Reader(std::move(inner_));
      DestroyReading(creator_, [reader] { delete reader; });
    } else if constexpr (std::is_same_v<Inner, Writer>) {
      // One that is still open finishes its file, which takes time.
      WithoutAnyGil([&] { const Writer destroyed = std::move(inner_); });
    }
  }

  // Whether this process is a fork of the one that made it.
  bool is_inherited() const { return getpid() != creator_; }

  template <typename Use>
  auto Briefly(Use use) {
    return WithoutGil([&] { return Locked(use); });
  }
  template <typename Use>
  void Run(Use use) {
    interruption_.Run([&] { return Locked(use); });
  }
  template <typename Use>
  void RunHere(Use use) {
    interruption_.RunHere([&] { return Locked(use); });
  }

  // For a thread that does not hold the GIL.
  template <typename Use>
  auto Locked(Use use) {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock.owns_lock()) {
      // The thread that holds the lock may have stayed in the parent.
      if (is_inherited()) throw py::value_error("it was made before a fork; make another");
      lock.lock();
    }
    return use(inner_);
  }

 private:
  std::mutex mutex_;
  Inner inner_;
  Interruption interruption_;
  pid_t creator_ = getpid();
};

template <typename Inner, typename Create>
std::unique_ptr<Guarded<Inner>> Guard(Resources& resources, Create create) {
  const Interruption interruption;
  interruption.Watch(resources);
  absl::StatusOr<Inner> inner;
  interruption.RunHere([&] { return (inner = create()).status(); });
  return std::make_unique<Guarded<Inner>>(*std::move(inner), interruption);
}

// Enough for the cost of a call to vanish.
constexpr size_t kBytesPerCall = 1 << 20;
constexpr size_t kRecordsPerCall = 1 << 14;

}  // namespace pinstripe::python
