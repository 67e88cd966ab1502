// What a WriteJob does because time has passed: it finishes a file that is old enough, and writes
// records that have waited in memory as a draft. While a pipe is read, the reading thread sees to
// that; between calls, a timer's thread does.
#include "base/status.h"
#include "base/threads.h"
#include "writer/batch/row_group_builder.h"
#include "writer/write_job.h"

namespace pinstripe {
namespace {

// An input that fills a batch sooner than this gets no drafts, and so pays nothing for them.
constexpr std::chrono::seconds kDraftDelay{2};

}  // namespace

void WriteJob::ProtectRecords() {
  is_protecting_ = true;
  files_.KeepPartialFiles();
}

void WriteJob::SetDeadlines() {
  if (is_protecting_ && !draft_due_.has_value()) draft_due_ = Clock::now() + kDraftDelay;
  if (options_.roll_age_ms != 0 && !roll_due_.has_value()) {
    // Far enough to mean never, and near enough not to overflow the clock.
    constexpr uint64_t kCenturyMs = uint64_t{100} * 365 * 24 * 3600 * 1000;
    roll_due_ =
        Clock::now() + std::chrono::milliseconds(std::min(options_.roll_age_ms, kCenturyMs));
  }
  due_changed_.notify_all();
}

// The batch is about to be submitted. That takes it to the file, unless it goes to the sorter,
// which is spared drafts only while much is arriving.
void WriteJob::PostponeDraft() {
  constexpr size_t kLeastFastBytes = 4 << 20;
  const bool is_fast = batch_.text.size() + batch_.source.size() >= kLeastFastBytes;
  if (is_protecting_ && (!sorter_.has_value() || is_fast)) draft_due_ = Clock::now() + kDraftDelay;
}

absl::Status WriteJob::RollIfDue() {
  if (!IsPast(roll_due_)) return absl::OkStatus();
  roll_due_.reset();
  draft_due_.reset();
  absl::Status status = DrainToFile();
  if (status.ok()) status = files_.Finish(/*keep_empty=*/false);
  return status.ok() ? status : Fail(status);
}

absl::Status WriteJob::DoWhatIsDue() {
  PIN_RETURN_IF_ERROR(RollIfDue());
  if (!IsPast(draft_due_)) return absl::OkStatus();
  draft_due_.reset();
  absl::Status status = WriteDraft();
  if (status.ok()) status = files_.Persist();
  return status.ok() ? status : Fail(status);
}

absl::Status WriteJob::WriteDraft() {
  // A stream cannot take a draft back, so it gets a short row group for good.
  if (files_.is_written_in_place()) return Drain();
  PIN_RETURN_IF_ERROR(sorter_.has_value() ? Drain() : shredding_->Drain());
  bool has_bad_record = false;
  Pipeline drafting(
      1, options_.skip_bad,
      [&] { return std::make_unique<RowGroupBuilder>(schema_.columns(), tables_, options_); },
      [&](BatchResult& result) {
        has_bad_record = result.report.fails;
        return files_.AppendDraft(result.row_groups, result.report.skipped_bytes.view());
      });
  InputBatch draft;
  if (sorter_.has_value()) {
    const auto submit = [&] {
      draft.origins.emplace_back();
      return drafting.Submit(draft);
    };
    PIN_RETURN_IF_ERROR(sorter_->VisitNew([&](std::string_view record) {
      draft.Add(draft.text.size(), record.size());
      draft.text.Append(record);
      return draft.IsFull(options_) ? submit() : absl::OkStatus();
    }));
    return draft.empty() ? absl::OkStatus() : submit();
  }
  if (batch_.origins.size() == drafted_origins_) return absl::OkStatus();
  draft = batch_.CopyFrom(std::exchange(drafted_origins_, batch_.origins.size()));
  PIN_RETURN_IF_ERROR(drafting.Submit(draft));
  // The real batch meets it too, and then the ledger says where it lies.
  return has_bad_record ? Drain() : absl::OkStatus();
}

// If no thread can start, the deadlines are met only during calls.
void WriteJob::StartTimer() {
  has_tried_timer_ = true;
  absl::StatusOr<std::thread> timer = StartThread([this] { RunTimer(); });
  if (timer.ok()) timer_ = *std::move(timer);
}

void WriteJob::RunTimer() {
  std::unique_lock lock(mutex_);
  while (!is_closing_ && status_.ok()) {
    if (IsPast(roll_due_) || IsPast(draft_due_)) {
      is_quiet_ = true;
      // A failure stays in `status_`, for the next call.
      Catching([&] { return DoWhatIsDue(); }).IgnoreError();
      is_quiet_ = false;
    } else if (roll_due_.has_value() || draft_due_.has_value()) {
      constexpr Clock::time_point kNever = Clock::time_point::max();
      const Clock::time_point next =
          std::min(roll_due_.value_or(kNever), draft_due_.value_or(kNever));
      due_changed_.wait_until(lock, next);
    } else {
      due_changed_.wait(lock);
    }
  }
}

void WriteJob::StopTimer() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  std::thread timer = std::move(timer_);
  lock.unlock();
  due_changed_.notify_all();
  if (timer.joinable()) timer.join();
}

}  // namespace pinstripe
