// How Python calls the library: without the GIL, open to Ctrl-C, and with failures as exceptions.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <pybind11/pybind11.h>

#include <unistd.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "pinstripe/arrow_abi.h"
#include "pinstripe/options.h"
#include "python/native/gil.h"

namespace pinstripe::python {

// Fit to show on a terminal, though the status may quote any bytes.
std::string MessageOf(const absl::Status& status);

// Raises the built-in exception that fits a failure.
void Check(const absl::Status& status);

template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Lets Python's signal handlers end the work that is done with some Resources.
class Interruption {
 public:
  void Watch(Resources& resources) const;

  // Both raise what a handler raises, once the work has ended, or else its failure.
  // Does `work` on another thread, while this one checks for signals.
  void Run(absl::FunctionRef<absl::Status()> work) const;
  // Does `work` here, which is quicker for a small query. Python runs handlers on the calling
  // thread alone, so `work` must check for interrupts there for as long as it lasts, as queries do.
  void RunHere(absl::FunctionRef<absl::Status()> work) const;

  template <typename Work>
  auto Get(Work work) const {
    decltype(work()) result;
    Run([&] { return (result = work()).status(); });
    return *std::move(result);
  }

 private:
  std::shared_ptr<std::atomic<bool>> raised_ = std::make_shared<std::atomic<bool>>(false);
};

// For Python code that the work of RunHere calls: has RunHere raise `error` in the end.
void RaiseAfterWork(const py::error_already_set& error);

// For the Resources of an Arrow stream, whose consumer waits on whatever thread it likes.
void WatchFromConsumer(Resources& resources);

// Runs `destroy`, which waits for threads that may be calling a Python file system. `creator` is
// the process that started them.
void DestroyReading(pid_t creator, const std::function<void()>& destroy);

// Gives `stream` to Python. Its callbacks let go of the GIL, which a file system may need.
py::capsule StreamCapsule(ArrowOwned<ArrowArrayStream> stream);
ArrowArrayStream& StreamIn(const py::capsule& capsule);

}  // namespace pinstripe::python
