// Makes allocations, or the starts of threads, fail in this program.
#pragma once

#include <cstdint>

namespace pinstripe::test {

enum class Resource {
  kBuffers,  // The library's own calls of malloc and mmap.
  kObjects,  // operator new.
  kThreads,
};

// The requests for `resource` are numbered from 0, and those from `first` to `last` are refused.
struct Shortage {
  Resource resource;
  int64_t first = INT64_MAX;
  int64_t last = INT64_MAX;
};

void BeginShortage(const Shortage& shortage);
// Returns how many requests there were.
int64_t EndShortage();

}  // namespace pinstripe::test
