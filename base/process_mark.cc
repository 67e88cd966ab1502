#include "base/process_mark.h"

#include <pthread.h>

namespace pinstripe {

ProcessMark::ProcessMark() {
  [[maybe_unused]] static const int kOnce =
      pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });
}

absl::Status ProcessMark::Refusal(const std::string& name) {
  return absl::FailedPreconditionError(
      name +
      ": its writer belongs to the process from which this one was forked; open another writer "
      "here, on another path");
}

}  // namespace pinstripe
