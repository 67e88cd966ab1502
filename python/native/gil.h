// Letting go of the GIL and taking it, in ways that are safe while the interpreter exits.
//
// Once it has begun to, Python before 3.14 ends any other thread that asks for the GIL, by
// unwinding its stack. That would abort the process at the first C++ destructor. Here such a thread
// sleeps until the process is gone instead, as it does from 3.14 on.
#pragma once

#include <absl/functional/function_ref.h>
#include <pybind11/pybind11.h>

#include <utility>

namespace pinstripe::python {

namespace py = pybind11;

inline bool IsExiting() { return Py_IsInitialized() == 0; }

// Only this thread runs signal handlers, and only it may use Python while that exits.
bool IsMainThread();

// For calls into Python's C API that may wait for the GIL, as any that runs Python code does.
void RunOrSleepAtExit(absl::FunctionRef<void()> call);

// Calls a Python function as `function(arguments...)` would, through RunOrSleepAtExit.
py::object CallWithTuple(py::handle function, const py::tuple& arguments);
template <typename... Arguments>
py::object Call(py::handle function, Arguments&&... arguments) {
  return CallWithTuple(function, py::make_tuple(std::forward<Arguments>(arguments)...));
}

// The next item of a Python iterator, or a null object after the last.
py::object NextOf(py::handle iterator);

class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) {}
  GilReleased(const GilReleased&) = delete;
  ~GilReleased();

 private:
  PyThreadState* state_;
};

// On any thread, whether Python knows it or not.
class GilHeld {
 public:
  GilHeld();
  GilHeld(const GilHeld&) = delete;
  ~GilHeld();

 private:
  PyGILState_STATE state_;
};

template <typename Work>
auto WithoutGil(Work&& work) {
  const GilReleased released;
  return work();
}

// For a thread that may or may not hold the GIL.
template <typename Work>
auto WithoutAnyGil(Work&& work) {
  return !IsExiting() && PyGILState_Check() != 0 ? WithoutGil(work) : work();
}

}  // namespace pinstripe::python
