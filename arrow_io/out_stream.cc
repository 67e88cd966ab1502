#include "arrow_io/out_stream.h"

#include <absl/cleanup/cleanup.h>

#include <array>
#include <cerrno>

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
    source_->Abandon();
    order_.Fail(absl::CancelledError());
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
    if (producer_ == nullptr) {
      PIN_ASSIGN_OR_RETURN(producer_, Thread::Start([this] { return Produce(); }));
    }
    const std::function<absl::Status()> check = [this] {
      if (check_interrupt_) order_.Fail(CatchAsStatus(check_interrupt_));
      return order_.status();
    };
    PIN_RETURN_IF_ERROR(check());
    const CheckingWhileWaiting checking(check);
    out = {};
    const auto take = [&] {
      out = waiting_[taken_++ % waiting_.size()].Take();
      return absl::OkStatus();
    };
    if (order_.Deliver(taken_, take)) return absl::OkStatus();
    PIN_RETURN_IF_ERROR(order_.status());
    // The source's own failure comes after the batches that it made before it.
    return producer_->Join();
  }

  absl::Status Produce() {
    const absl::Cleanup at_end = [&] { order_.Close(); };
    return source_->Run([&](ArrowOwned<ArrowArray> batch) {
      PIN_ASSIGN_OR_RETURN(const size_t number, order_.Begin());
      static_cast<ArrowArray&>(waiting_[number % waiting_.size()]) = batch.Take();
      order_.Finish(number);
      return absl::OkStatus();
    });
  }

  std::unique_ptr<BatchSource> source_;
  std::function<absl::Status()> check_interrupt_;
  absl::Status failure_;
  std::string error_;
  std::array<ArrowOwned<ArrowArray>, kMaxWaitingBatches> waiting_;
  TaskOrder order_{kMaxWaitingBatches};
  size_t taken_ = 0;
  std::unique_ptr<Thread> producer_;  // Last, since it uses the others until it is destroyed.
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
