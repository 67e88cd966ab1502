#include "writer/batch/pipeline.h"

#include "base/status.h"
#include "base/threads.h"
#include "writer/batch/text_conversion.h"

namespace pinstripe {

// What one thread keeps from batch to batch.
class Pipeline::Station {
 public:
  absl::Status Process(const Pipeline& pipeline, InputBatch& batch, BatchResult& result) {
    if (worker_ == nullptr) worker_ = pipeline.new_worker_();
    const bool is_textual = batch.is_textual();
    if (is_textual) {
      batch.text.swap(wire_);
      conversion_.Convert(batch, pipeline.skip_bad_);
    }
    PIN_RETURN_IF_ERROR(worker_->Process(batch, result));
    result.report = BatchReport::Of(batch);
    batch.Clear();
    if (is_textual) batch.text.swap(wire_);
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<BatchWorker> worker_;
  TextConversion conversion_;
  // Lent to each textual batch, so that those which only wait or are being read need none.
  Buffer<char> wire_;
};

Pipeline::Pipeline(size_t max_workers, bool skip_bad, NewWorker new_worker, Deliver deliver,
                   size_t spare_results)
    : max_workers_(max_workers),
      skip_bad_(skip_bad),
      new_worker_(std::move(new_worker)),
      deliver_(std::move(deliver)),
      slots_(max_workers + spare_results) {
  // So that a thread which has started always finds room.
  threads_.reserve(max_workers + 1);
}

Pipeline::~Pipeline() { Drain().IgnoreError(); }

bool Pipeline::AddWorker() {
  const auto start = [&](std::function<void()> work) {
    absl::StatusOr<std::thread> thread = StartThread(std::move(work));
    if (thread.ok()) threads_.push_back(*std::move(thread));
    return thread.ok();
  };
  if (threads_.empty() && !start([this] { DeliverWhatIsReady(); })) return false;
  if (threads_.size() <= max_workers_) start([this] { WorkOnWhatIsOffered(); });
  return threads_.size() > 1;
}

absl::Status Pipeline::Submit(InputBatch& batch) {
  if (max_workers_ == 1 || !AddWorker()) return WorkHere(batch);
  own_station_ = nullptr;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return taken_ < delivered_ + slots_.size(); });
  PIN_RETURN_IF_ERROR(status_);
  offered_ = &batch;
  changed_.notify_all();
  changed_.wait(lock, [&] { return offered_ == nullptr; });
  return status_;
}

absl::Status Pipeline::SubmitLast(InputBatch& batch) {
  return threads_.empty() ? WorkHere(batch) : Submit(batch);
}

absl::Status Pipeline::WorkHere(InputBatch& batch) {
  PIN_RETURN_IF_ERROR(status_);
  Process(own_station_, batch, slots_[0]);
  return status_ = DeliverFrom(slots_[0]);
}

void Pipeline::Process(std::unique_ptr<Station>& station, InputBatch& batch, Slot& slot) const {
  slot.status = CatchAsStatus([&] {
    if (station == nullptr) station = std::make_unique<Station>();
    return station->Process(*this, batch, slot.result);
  });
  if (!slot.status.ok()) station = nullptr;
  batch.Clear();
}

absl::Status Pipeline::Drain() {
  {
    const std::lock_guard lock(mutex_);
    draining_ = true;
    changed_.notify_all();
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
  own_station_ = nullptr;
  draining_ = false;
  return status_;
}

absl::Status Pipeline::status() {
  const std::lock_guard lock(mutex_);
  return status_;
}

absl::Status Pipeline::DeliverFrom(Slot& slot) {
  PIN_RETURN_IF_ERROR(slot.status);
  return CatchAsStatus([&] { return deliver_(slot.result); });
}

void Pipeline::WorkOnWhatIsOffered() {
  std::unique_ptr<Station> station;
  InputBatch batch;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return offered_ != nullptr || draining_; });
    if (offered_ == nullptr) return;
    std::swap(batch, *std::exchange(offered_, nullptr));
    Slot& slot = slots_[taken_++ % slots_.size()];
    changed_.notify_all();
    lock.unlock();
    Process(station, batch, slot);
    lock.lock();
    slot.ready = true;
    changed_.notify_all();
  }
}

void Pipeline::DeliverWhatIsReady() {
  std::unique_lock lock(mutex_);
  while (true) {
    Slot& next = slots_[delivered_ % slots_.size()];
    changed_.wait(lock, [&] { return next.ready || (draining_ && delivered_ == taken_); });
    if (!next.ready) return;
    if (status_.ok()) {
      lock.unlock();
      const absl::Status status = DeliverFrom(next);
      lock.lock();
      status_ = status;
    }
    next.ready = false;
    ++delivered_;
    changed_.notify_all();
  }
}

}  // namespace pinstripe
