#pragma once

#include <chrono>
#include <mutex>

#include "pinstripe/options.h"

namespace pinstripe::tools {

// A line on standard error that appears once work has lasted a while, and is wiped at its end. If
// standard error is not a terminal, it writes nothing. Any thread may call it.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { End(); }

  void Show(const Progress& progress);
  // Wipes the line for good.
  void End();

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  bool is_wanted_;
  bool is_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_;
};

}  // namespace pinstripe::tools
