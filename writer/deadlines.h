#pragma once

#include <chrono>

#include "base/threads.h"

namespace pinstripe {

// Says when a writer has to act because time has passed: to roll, which finishes a file that is
// old enough, or to write the records that have waited in memory as a draft. While a pipe is read,
// the reading thread asks; between calls, a timer's thread does.
class Deadlines {
 public:
  // Every call but StopTimer needs `mutex` held. A `roll_age_ms` of 0 means never.
  Deadlines(uint64_t roll_age_ms, std::mutex& mutex) : roll_age_ms_(roll_age_ms), mutex_(mutex) {}
  ~Deadlines() { StopTimer(); }

  // Some input has come. This sets the deadlines that are not set yet.
  void NoteArrival(bool needs_draft) {
    if ((needs_draft && draft_ == kNever) || (roll_age_ms_ != 0 && roll_ == kNever))
      Set(needs_draft);
  }
  void PostponeDraft();
  void CancelDraft() { draft_ = kNever; }

  bool IsAnyDue() const { return IsPast(std::min(roll_, draft_)); }
  // Whether it is due, in which case the deadline is cleared. A roll clears that of the draft too.
  bool TakeRoll();
  bool TakeDraft();

  // True if a deadline is set and StartTimer has not been called.
  bool needs_timer() const { return !has_tried_timer_ && std::min(roll_, draft_) != kNever; }
  // Calls `on_due` with the mutex held whenever a deadline is past, until that fails. If no thread
  // can start, it does nothing.
  void StartTimer(std::function<absl::Status()> on_due);
  void StopTimer();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  static bool IsPast(Clock::time_point time) { return time != kNever && Clock::now() >= time; }
  void Set(bool needs_draft);
  absl::Status RunTimer();

  uint64_t roll_age_ms_;
  Clock::time_point roll_ = kNever;
  Clock::time_point draft_ = kNever;
  std::mutex& mutex_;
  std::condition_variable changed_;
  std::function<absl::Status()> on_due_;
  bool has_tried_timer_ = false;
  bool is_stopping_ = false;
  std::unique_ptr<Thread> timer_;
};

}  // namespace pinstripe
