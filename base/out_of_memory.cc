#include "base/out_of_memory.h"

namespace pinstripe {
namespace {

// Made while there is still memory; its copies share the message. It is never destroyed, since
// threads may outlive main.
const absl::Status* const kOutOfMemory = new absl::Status(
    absl::ResourceExhaustedError("out of memory; try a lower --memory-limit or fewer --threads"));

}  // namespace

absl::Status OutOfMemoryError() { return *kOutOfMemory; }

}  // namespace pinstripe
