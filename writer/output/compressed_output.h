#pragma once

#include <memory>

#include "pinstripe/output.h"
#include "writer/output/endings.h"

namespace pinstripe {

// Compresses what goes to `output`. Commit ends the stream.
std::unique_ptr<Output> Compressing(std::unique_ptr<Output> output, Packing packing);

}  // namespace pinstripe
