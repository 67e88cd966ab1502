#include "writer/deadlines.h"

#include "base/status.h"

namespace pinstripe {

void Deadlines::Set(bool needs_draft) {
  if (needs_draft && draft_ == kNever) PostponeDraft();
  if (roll_age_ms_ != 0 && roll_ == kNever) {
    // Far enough to mean never, and near enough not to overflow the clock.
    constexpr uint64_t kCenturyMs = uint64_t{100} * 365 * 24 * 3600 * 1000;
    roll_ = Clock::now() + std::chrono::milliseconds(std::min(roll_age_ms_, kCenturyMs));
  }
  changed_.notify_all();
}

// An input that fills a batch sooner than this gets no drafts, and so pays nothing for them.
void Deadlines::PostponeDraft() { draft_ = Clock::now() + std::chrono::seconds(2); }

bool Deadlines::TakeRoll() {
  if (!IsPast(roll_)) return false;
  roll_ = draft_ = kNever;
  return true;
}

bool Deadlines::TakeDraft() { return IsPast(draft_) && std::exchange(draft_, kNever) != kNever; }

void Deadlines::StartTimer(std::function<absl::Status()> on_due) {
  has_tried_timer_ = true;
  on_due_ = std::move(on_due);
  timer_ = Thread::Start([this] { return RunTimer(); }).value_or(nullptr);
}

absl::Status Deadlines::RunTimer() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (IsAnyDue()) {
      PIN_RETURN_IF_ERROR(on_due_());
    } else if (const Clock::time_point next = std::min(roll_, draft_); next != kNever) {
      changed_.wait_until(lock, next);
    } else {
      changed_.wait(lock);
    }
  }
  return absl::OkStatus();
}

void Deadlines::StopTimer() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  const std::unique_ptr<Thread> timer = std::move(timer_);
  lock.unlock();
  changed_.notify_all();
}

}  // namespace pinstripe
