// What SIGINT, SIGTERM and SIGHUP do. By default they remove partial files and end the process.
#pragma once

#include <absl/status/status.h>

#include <atomic>

namespace pinstripe::tools {

void HandleInterrupts();

// From now on the first of them only sets the result, so that the work can be wound up.
const std::atomic<bool>& DeferInterrupt();

// From now on SIGINT only makes CheckCancelled fail, until the next call of this.
void CancelOnInterrupt();
absl::Status CheckCancelled();

// Ends the process by the signal that was deferred, if there was one.
void EndIfInterrupted();

}  // namespace pinstripe::tools
