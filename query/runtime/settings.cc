#include "query/runtime/settings.h"

#include "base/block_reuse.h"
#include "base/memory_limit.h"
#include "base/threads.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {

Settings Settings::For(const QueryOptions& options) {
  // About what a thread holds of a row group: its dictionaries and a page of each column.
  constexpr uint64_t kBytesPerThread = 16 << 20;
  FitKeptBlocksTo(MemoryLimitBytes(options.resources));
  return {.optimizations = options.optimizations,
          .threads = ThreadCount(options.resources, kBytesPerThread),
          .memory_limit_bytes = MemoryLimitBytes(options.resources),
          .check_interrupt = options.resources.check_interrupt};
}

void Settings::CheckInterrupt() const {
  if (check_interrupt) Check(check_interrupt());
}

}  // namespace pinstripe::query
