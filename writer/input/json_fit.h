// Where unknown keys are dropped, JSON parses under any type. So its first records are checked, as
// fit.h does for wire bytes.
#pragma once

#include <absl/status/status.h>

#include "pinstripe/schema.h"
#include "text/text_syntax.h"

namespace pinstripe {

// InvalidArgument if dropping keys leaves the first records of `run` no value at all, or far less
// than another type of the schema would hold without dropping any.
absl::Status CheckKeysFit(const TextRun& run, const Schema& schema);

}  // namespace pinstripe
