#pragma once

#include "pinstripe/writer.h"
#include "python/native/guarded.h"

namespace pinstripe::python {

// Writes the items of `records`, each of which is bytes or goes through `serialize`. If either
// raises an exception, the records before it are still written.
void WriteAll(Guarded<Writer>& writer, const py::iterable& records, const py::function& serialize);

}  // namespace pinstripe::python
