#include "python/native/write_all.h"

#include <chrono>
#include <condition_variable>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

namespace pinstripe::python {
namespace {

// Collects records, so that the writer gets many in one call.
class RecordQueue {
 public:
  // An iterator that `may_stall`, as one that follows a log does, would leave its last records here
  // for as long as it waits. So a thread hands them to the writer meanwhile.
  RecordQueue(Guarded<Writer>& writer, bool may_stall) : writer_(writer) {
    try {
      if (may_stall) timer_ = std::jthread([this](const std::stop_token& stop) { Tick(stop); });
    } catch (const std::system_error&) {
      // Without it, records only wait longer.
    }
  }
  ~RecordQueue() {
    if (timer_.joinable()) WithoutGil([&] { timer_ = {}; });
  }

  void Add(py::bytes record) {
    const auto bytes = static_cast<std::string_view>(record);
    held_.push_back(std::move(record));
    held_bytes_ += bytes.size();
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock.owns_lock()) WithoutGil([&] { lock.lock(); });
    waiting_.push_back(bytes);
    lock.unlock();
    if (held_bytes_ >= kBytesPerCall || held_.size() >= kRecordsPerCall) Flush();
  }

  void Flush() {
    const absl::Status status = WithoutGil([&] {
      const std::lock_guard lock(mutex_);
      return HandOver();
    });
    held_.clear();
    held_bytes_ = 0;
    Check(status);
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }

 private:
  // The caller holds `mutex_`.
  absl::Status HandOver() {
    absl::Status status =
        writer_.Locked([&](Writer& writer) { return writer.WriteMany(waiting_); });
    waiting_.clear();
    return status;
  }

  void Tick(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kLongestWait(200);
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex_);
    while (!stopped.wait_for(lock, stop, kLongestWait, [&] { return stop.stop_requested(); })) {
      // The writer repeats a failure to the next Flush.
      if (!waiting_.empty()) HandOver().IgnoreError();
    }
  }

  Guarded<Writer>& writer_;
  // They keep the bytes of `waiting_` alive, and need the GIL.
  std::vector<py::bytes> held_;
  size_t held_bytes_ = 0;
  std::mutex mutex_;
  std::vector<std::string_view> waiting_;
  std::jthread timer_;
};

}  // namespace

void WriteAll(Guarded<Writer>& writer, const py::iterable& records, const py::function& serialize) {
  // A writer that has failed, or that a fork has copied, says so before any record is taken.
  Check(writer.Briefly([](Writer& inner) { return inner.WriteMany({}); }));
  RecordQueue queue(writer, !PyList_Check(records.ptr()) && !PyTuple_Check(records.ptr()));
  try {
    const py::iterator iterator = py::iter(records);
    while (const py::object record = NextOf(iterator))
      queue.Add(PyBytes_Check(record.ptr()) ? record : Call(serialize, record));
  } catch (const py::error_already_set&) {
    queue.Flush();
    throw;
  }
  queue.Flush();
}

}  // namespace pinstripe::python
