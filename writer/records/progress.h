#pragma once

#include <absl/status/status.h>

#include "pinstripe/options.h"

namespace pinstripe {

// Tells the caller how far the work is, and returns a failure if the caller wants it abandoned.
inline absl::Status ReportProgress(const WriteOptions& options, const Progress& progress) {
  if (options.on_progress) options.on_progress(progress);
  return options.resources.check_interrupt ? options.resources.check_interrupt() : absl::OkStatus();
}

}  // namespace pinstripe
