#include "base/memory_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/control_groups.h"

namespace pinstripe {
namespace {

uint64_t UsableBytes() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const uint64_t machine_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min<uint64_t>(
      {machine_bytes, address_space.rlim_cur, GroupMemoryBytes().value_or(UINT64_MAX)});
}

}  // namespace

uint64_t MemoryLimitBytes(const Resources& resources) {
  if (resources.memory_limit_bytes > 0) return resources.memory_limit_bytes;
  static const uint64_t kDefaultBytes = UsableBytes() / 2;
  return kDefaultBytes;
}

}  // namespace pinstripe
