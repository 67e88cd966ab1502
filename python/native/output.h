#pragma once

#include <pybind11/pybind11.h>

namespace pinstripe::python {

// Adds the class Output, for a file whose format Python writes. It appears only when committed, and
// is as private as the table that it is made from. Whether it may replace a file is for Python to
// judge.
void DefineOutput(pybind11::module_& module);

}  // namespace pinstripe::python
