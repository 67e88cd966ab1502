#pragma once

#include <absl/status/status.h>

#include <string>

namespace pinstripe {

// Tells the process that made an object from a forked child, which inherits the object's files but
// none of its threads. Asking makes no system call.
class ProcessMark {
 public:
  ProcessMark();

  bool is_inherited() const { return forks_ != forks_so_far; }
  // FailedPrecondition in a child. `name` is that of the file that the object writes.
  absl::Status Check(const std::string& name) const {
    return is_inherited() ? Refusal(name) : absl::OkStatus();
  }

 private:
  static absl::Status Refusal(const std::string& name);

  // It changes only in a new child, which has one thread.
  static inline unsigned forks_so_far = 0;
  unsigned forks_ = forks_so_far;
};

}  // namespace pinstripe
