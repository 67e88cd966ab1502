#include "python/native/gil.h"

#include <unistd.h>

namespace pinstripe::python {
namespace {

[[noreturn]] void SleepForEver() {
  while (true) pause();
}

py::object OwnedOrRaise(PyObject* result) {
  if (result == nullptr && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace

bool IsMainThread() { return gettid() == getpid(); }

// Not inlined, since within a destructor the compiler may abort without running `guard`'s.
[[gnu::noinline]] void RunOrSleepAtExit(absl::FunctionRef<void()> call) {
  struct Guard {
    ~Guard() {
      if (!returned && IsExiting() && !IsMainThread()) SleepForEver();
    }
    bool returned = false;
  } guard;
  call();
  guard.returned = true;
}

py::object CallWithTuple(py::handle function, const py::tuple& arguments) {
  PyObject* result = nullptr;
  RunOrSleepAtExit([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  return OwnedOrRaise(result);
}

py::object NextOf(py::handle iterator) {
  PyObject* item = nullptr;
  RunOrSleepAtExit([&] { item = PyIter_Next(iterator.ptr()); });
  return OwnedOrRaise(item);
}

GilReleased::~GilReleased() {
  RunOrSleepAtExit([&] { PyEval_RestoreThread(state_); });
}

GilHeld::GilHeld() {
  if (IsExiting() && !IsMainThread()) SleepForEver();
  RunOrSleepAtExit([&] { state_ = PyGILState_Ensure(); });
}

GilHeld::~GilHeld() {
  RunOrSleepAtExit([&] { PyGILState_Release(state_); });
}

}  // namespace pinstripe::python
