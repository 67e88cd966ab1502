#include "tools/common/progress_line.h"

#include <absl/strings/str_format.h>
#include <unistd.h>

#include <cstdio>

namespace pinstripe::tools {
namespace {

constexpr auto kFirstDelay = std::chrono::milliseconds(500);
constexpr auto kInterval = std::chrono::milliseconds(200);

}  // namespace

ProgressLine::ProgressLine()
    : is_wanted_(isatty(STDERR_FILENO) != 0), next_(start_ + kFirstDelay) {}

void ProgressLine::Show(const Progress& progress) {
  const std::lock_guard lock(mutex_);
  if (!is_wanted_ || Clock::now() < next_) return;
  next_ = Clock::now() + kInterval;
  const double done = static_cast<double>(progress.done_bytes);
  const double total = static_cast<double>(progress.total_bytes);
  std::string amount;
  if (total > 0) {
    amount =
        absl::StrFormat("%.0f%% of %.1f MB, ", std::min(100.0, 100 * done / total), total / 1e6);
  } else if (done > 0) {
    amount = absl::StrFormat("%.1f MB, ", done / 1e6);
  }
  absl::FPrintF(stderr, "\r%s: %s%d s\x1b[K", progress.activity, amount,
                std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start_).count());
  is_shown_ = true;
}

void ProgressLine::End() {
  const std::lock_guard lock(mutex_);
  if (is_shown_) std::fputs("\r\x1b[K", stderr);
  is_wanted_ = is_shown_ = false;
}

}  // namespace pinstripe::tools
