#include "tools/common/failed_allocations.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "pinstripe/output.h"

namespace pinstripe::tools {

void ExitOutOfMemory() {
  // Other threads that run out wait here for the end.
  static std::mutex first;
  first.lock();
  Output::RemovePartialFiles();
  std::fputs("pinstripe: out of memory; try a lower --memory-limit or fewer --threads\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace pinstripe::tools
