#include "arrow_io/out_stream.h"

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "base/exceptions.h"
#include "base/status.h"
#include "base/threads.h"

namespace pinstripe::arrow_io {
namespace {

// Consumers choose the kind of their error by this.
int ErrorNumber(const absl::Status& status) {
  if (status.ok()) return 0;
  if (absl::IsInvalidArgument(status) || absl::IsOutOfRange(status)) return EINVAL;
  return absl::IsResourceExhausted(status) ? ENOMEM : EIO;
}

class Stream {
 public:
  Stream(std::unique_ptr<BatchSource> source, std::function<absl::Status()> check_interrupt)
      : source_(std::move(source)), check_interrupt_(std::move(check_interrupt)) {}

  ~Stream() {
    {
      const std::lock_guard lock(mutex_);
      source_->Abandon();
    }
    changed_.notify_all();
    if (thread_.joinable()) thread_.join();
  }

  int GetSchema(ArrowSchema& out) {
    return Report([&] {
      source_->Describe(out);
      return absl::OkStatus();
    });
  }

  int GetNext(ArrowArray& out) {
    return Report([&] { return Take(out); });
  }

  const char* error() const {
    return error_.empty() && !failure_.ok() ? "out of memory" : error_.c_str();
  }

 private:
  static constexpr size_t kMaxWaitingBatches = 2;

  int Report(absl::FunctionRef<absl::Status()> work) {
    if (failure_.ok()) failure_ = CatchAsStatus(work);
    // No exception may cross the C interface.
    CatchAsStatus([&] {
      error_ = std::string(failure_.message());
      return absl::OkStatus();
    }).IgnoreError();
    return ErrorNumber(failure_);
  }

  absl::Status Take(ArrowArray& out) {
    constexpr std::chrono::milliseconds kTimeBetweenChecks(20);
    if (!thread_.joinable()) {
      PIN_ASSIGN_OR_RETURN(thread_, StartThread([this] { Produce(); }));
    }
    while (true) {
      if (check_interrupt_) PIN_RETURN_IF_ERROR(check_interrupt_());
      std::unique_lock lock(mutex_);
      if (!changed_.wait_for(lock, kTimeBetweenChecks, [&] { return !waiting_.empty() || end_; }))
        continue;
      out = {};
      if (waiting_.empty()) return *end_;
      out = waiting_.front().Take();
      waiting_.pop_front();
      changed_.notify_all();
      return absl::OkStatus();
    }
  }

  void Produce() {
    const auto emit = [&](ArrowOwned<ArrowArray> batch) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] {
        return waiting_.size() < kMaxWaitingBatches || !source_->CheckAbandoned().ok();
      });
      waiting_.push_back(std::move(batch));
      changed_.notify_all();
      return source_->CheckAbandoned();
    };
    const absl::Status status = CatchAsStatus([&] { return source_->Run(emit); });
    const std::lock_guard lock(mutex_);
    end_ = status;
    changed_.notify_all();
  }

  std::unique_ptr<BatchSource> source_;
  std::function<absl::Status()> check_interrupt_;
  absl::Status failure_;
  std::string error_;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<ArrowOwned<ArrowArray>> waiting_;
  std::optional<absl::Status> end_;
};

Stream& Of(ArrowArrayStream* stream) { return *static_cast<Stream*>(stream->private_data); }

}  // namespace

void ExportStream(std::unique_ptr<BatchSource> source,
                  std::function<absl::Status()> check_interrupt, ArrowArrayStream& out) {
  out.private_data = new Stream(std::move(source), std::move(check_interrupt));
  out.get_schema = [](ArrowArrayStream* self, ArrowSchema* to) { return Of(self).GetSchema(*to); };
  out.get_next = [](ArrowArrayStream* self, ArrowArray* to) { return Of(self).GetNext(*to); };
  out.get_last_error = [](ArrowArrayStream* self) { return Of(self).error(); };
  out.release = [](ArrowArrayStream* self) {
    delete &Of(self);
    self->release = nullptr;
  };
}

}  // namespace pinstripe::arrow_io
