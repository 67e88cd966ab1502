#include "python/native/calls.h"

#include <chrono>
#include <future>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "pinstripe/printable.h"

namespace pinstripe::python {
namespace {

constexpr char kStreamName[] = "arrow_array_stream";
constexpr char kInterrupted[] = "interrupted";

PyObject* ExceptionFor(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
      return PyExc_ValueError;
    case absl::StatusCode::kNotFound:
      return PyExc_FileNotFoundError;
    case absl::StatusCode::kAlreadyExists:
      return PyExc_FileExistsError;
    case absl::StatusCode::kPermissionDenied:
      return PyExc_PermissionError;
    case absl::StatusCode::kUnimplemented:
      return PyExc_NotImplementedError;
    default:
      return PyExc_OSError;
  }
}

using Stream = ArrowOwned<ArrowArrayStream>;

// What the stream that Python gets passes its calls on to.
struct Wrapped {
  Stream stream;
  pid_t creator = getpid();
};

Stream& Inner(ArrowArrayStream* outer) {
  return static_cast<Wrapped*>(outer->private_data)->stream;
}

constexpr std::chrono::milliseconds kTimeBetweenChecks(20);

// The call of RunHere that a thread is in.
struct SignalWatch {
  explicit SignalWatch(std::atomic<bool>& flag)
      : raised(flag), outer(std::exchange(current, this)) {}
  SignalWatch(const SignalWatch&) = delete;
  ~SignalWatch() {
    if (error) raised = false;
    current = outer;
  }

  // Not too often, since taking the GIL may mean waiting for another thread.
  void CheckSignals() {
    if (error || std::chrono::steady_clock::now() < checked + kTimeBetweenChecks) return;
    if (IsMainThread()) {
      const GilHeld held;
      if (PyErr_CheckSignals() != 0) RaiseAfterWork(py::error_already_set());
    }
    checked = std::chrono::steady_clock::now();
  }

  static inline thread_local SignalWatch* current = nullptr;

  std::atomic<bool>& raised;
  SignalWatch* outer;
  std::chrono::steady_clock::time_point checked = std::chrono::steady_clock::now();
  std::optional<py::error_already_set> error;
};

}  // namespace

std::string MessageOf(const absl::Status& status) {
  return PrintableLines({status.message().data(), status.message().size()});
}

void Check(const absl::Status& status) {
  if (status.ok()) return;
  PyErr_SetString(ExceptionFor(status.code()), MessageOf(status).c_str());
  throw py::error_already_set();
}

void Interruption::Watch(Resources& resources) const {
  resources.check_interrupt = [raised = raised_] {
    if (SignalWatch::current != nullptr) SignalWatch::current->CheckSignals();
    return *raised ? absl::CancelledError(kInterrupted) : absl::OkStatus();
  };
}

void Interruption::Run(absl::FunctionRef<absl::Status()> work) const {
  RunHere([&] {
    // Where no thread can start, the work is deferred, and `get` does it here.
    std::future<absl::Status> outcome =
        std::async(std::launch::async | std::launch::deferred, work);
    while (outcome.wait_for(kTimeBetweenChecks) == std::future_status::timeout)
      SignalWatch::current->CheckSignals();
    return outcome.get();
  });
}

void Interruption::RunHere(absl::FunctionRef<absl::Status()> work) const {
  SignalWatch watch(*raised_);
  const absl::Status status = WithoutGil(work);
  if (!watch.error) return Check(status);
  // The failure may say where the records of the interrupted work are.
  if (!status.ok() && status.message() != kInterrupted)
    watch.error->value().attr("add_note")(MessageOf(status));
  throw py::error_already_set(*watch.error);
}

void RaiseAfterWork(const py::error_already_set& error) {
  if (SignalWatch::current == nullptr) return;
  SignalWatch::current->error = error;
  SignalWatch::current->raised = true;
}

void WatchFromConsumer(Resources& resources) {
  resources.check_interrupt = [] {
    if (!IsMainThread()) return absl::OkStatus();
    const GilHeld held;
    if (PyErr_CheckSignals() == 0) return absl::OkStatus();
    // The consumer will put an error of its own in the place of this one, so Ctrl-C is sent again.
    const py::error_already_set raised;
    if (raised.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
    return absl::CancelledError(kInterrupted);
  };
}

void DestroyReading(pid_t creator, const std::function<void()>& destroy) {
  // Those threads would never end: a fork has not copied them, and an exit has put them to sleep.
  if (getpid() != creator || IsExiting()) return;
  if (IsMainThread()) return WithoutAnyGil(destroy);
  // The garbage collector may run on the very thread that they wait for, such as fsspec's own.
  try {
    std::thread(destroy).detach();
  } catch (const std::system_error&) {
    WithoutAnyGil(destroy);
  }
}

py::capsule StreamCapsule(Stream stream) {
  auto* outer = new Stream;
  outer->private_data = new Wrapped{std::move(stream)};
  outer->get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
    return Inner(self).get_schema(&Inner(self), out);
  };
  outer->get_next = [](ArrowArrayStream* self, ArrowArray* out) {
    return WithoutAnyGil([&] { return Inner(self).get_next(&Inner(self), out); });
  };
  outer->get_last_error = [](ArrowArrayStream* self) {
    return Inner(self).get_last_error(&Inner(self));
  };
  outer->release = [](ArrowArrayStream* self) {
    auto* wrapped = static_cast<Wrapped*>(self->private_data);
    DestroyReading(wrapped->creator, [wrapped] { delete wrapped; });
    self->release = nullptr;
  };
  return py::capsule(outer, kStreamName, [](PyObject* capsule) {
    delete static_cast<Stream*>(PyCapsule_GetPointer(capsule, kStreamName));
  });
}

ArrowArrayStream& StreamIn(const py::capsule& capsule) {
  auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), kStreamName));
  if (stream == nullptr) throw py::error_already_set();
  if (stream->release == nullptr) throw py::value_error("the Arrow stream has been read already");
  return *stream;
}

}  // namespace pinstripe::python
