// Inside the library, a failed allocation throws std::bad_alloc. That must neither end a thread nor
// reach a caller who expects a status, so the root of each thread and each public call catch it:
//
//   absl::Status PublicCall() try {
//     ...
//   } catch (const std::bad_alloc&) {
//     return OutOfMemoryError();
//   }
//
// An object whose call was cut short in this way has to refuse later calls, or be fit for them.
#pragma once

#include <absl/status/status.h>

#include <new>

namespace pinstripe {

// ResourceExhausted, with the remedy. Making it takes no memory.
absl::Status OutOfMemoryError();

// Returns the Status or StatusOr of `work`, or OutOfMemoryError if it throws std::bad_alloc.
template <typename Work>
auto CatchingOutOfMemory(Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return OutOfMemoryError();
  }
}

}  // namespace pinstripe
