#include "base/exceptions.h"

#include <absl/strings/str_cat.h>

#include <exception>
#include <new>

namespace pinstripe {
namespace {

// Made while there is still memory; its copies share the message. It is never destroyed, since
// threads may outlive main.
const absl::Status* const kOutOfMemory = new absl::Status(
    absl::ResourceExhaustedError("out of memory; try a lower --memory-limit or fewer --threads"));

}  // namespace

absl::Status OutOfMemoryError() { return *kOutOfMemory; }

absl::Status CurrentExceptionAsStatus() {
  // Cancellation is no C++ exception, so there is no pointer to it.
  if (std::current_exception() == nullptr) throw;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return OutOfMemoryError();
  } catch (const std::exception& error) {
    return CatchAsStatus([&] {
      return absl::UnknownError(absl::StrCat("an exception was thrown: ", error.what()));
    });
  } catch (...) {
    return CatchAsStatus([] { return absl::UnknownError("an exception was thrown"); });
  }
}

}  // namespace pinstripe
