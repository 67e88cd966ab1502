// Inside the library a failed allocation throws std::bad_alloc, and a caller's callback may throw
// anything. No exception may end a thread or reach a caller who expects a status, so every thread
// and every public call runs its work in CatchAsStatus.
//
// An object whose call was cut short in this way has to refuse later calls, or be fit for them.
#pragma once

#include <absl/status/status.h>

namespace pinstripe {

// ResourceExhausted, with the remedy. Making it takes no memory.
absl::Status OutOfMemoryError();

// For a catch block: OutOfMemoryError for std::bad_alloc, and Unknown for any other exception. The
// unwinding of a cancelled thread is thrown again, since to stop it would abort the process.
absl::Status CurrentExceptionAsStatus();

// Returns the Status or StatusOr of `work`, or the status for what it throws.
template <typename Work>
auto CatchAsStatus(Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (...) {
    return CurrentExceptionAsStatus();
  }
}

}  // namespace pinstripe
