#include "base/blocks.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <new>

#include "base/block_reuse.h"

namespace pinstripe {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kMaxKeptBytes = size_t{64} << 20;

// Reuse would hide mistakes from the address sanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kLeastKeptBytes = ~size_t{0};
#else
constexpr size_t kLeastKeptBytes = size_t{16} << 10;
#endif

struct KeptBlocks {
  std::mutex mutex;
  std::multimap<size_t, void*> by_size;
  size_t total_bytes = 0;
  std::atomic<size_t> max_bytes = kMaxKeptBytes;
};

// Never destroyed, since buffers of static and thread storage may be freed after it would be.
KeptBlocks& Kept() {
  static auto* const kept = [] {
    auto* const made = new KeptBlocks;
    // A forked child would wait for ever for a lock that another thread of its parent held.
    const auto unlock = [] { Kept().mutex.unlock(); };
    pthread_atfork([] { Kept().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *kept;
}

void* TakeKept(size_t size_bytes) {
  KeptBlocks& kept = Kept();
  const std::lock_guard lock(kept.mutex);
  const auto found = kept.by_size.find(size_bytes);
  if (found == kept.by_size.end()) return nullptr;
  kept.total_bytes -= size_bytes;
  return kept.by_size.extract(found).mapped();
}

size_t RoundedUp(size_t size_bytes) {
  if (size_bytes < kLeastKeptBytes) return size_bytes;
  const size_t step = size_bytes > kHugePageBytes ? kHugePageBytes : std::bit_floor(size_bytes) / 2;
  return (size_bytes + step - 1) / step * step;
}

// Large blocks bypass malloc, whose heaps would stay resident after they were freed.
bool IsMapped(size_t size_bytes) { return size_bytes >= std::max(kHugePageBytes, kLeastKeptBytes); }

void* Map(size_t size_bytes) {
  void* const mapped = mmap(nullptr, size_bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const size_t skipped = -reinterpret_cast<uintptr_t>(mapped) % kHugePageBytes;
  char* const block = static_cast<char*>(mapped) + skipped;
  if (skipped > 0) munmap(mapped, skipped);
  munmap(block + size_bytes, kHugePageBytes - skipped);
  // Faulting in small pages costs more than shredding the bytes that fill them.
  madvise(block, size_bytes, MADV_HUGEPAGE);
  return block;
}

void Release(void* block, size_t size_bytes) {
  if (IsMapped(size_bytes)) {
    munmap(block, size_bytes);
    return;
  }
  // Middling blocks would stay resident too, in holes that later sizes do not fit.
  constexpr size_t kLeastReturnedBytes = size_t{128} << 10;
  if (size_bytes >= kLeastReturnedBytes) {
    const size_t page_bytes = sysconf(_SC_PAGESIZE);
    const size_t skipped = -reinterpret_cast<uintptr_t>(block) % page_bytes;
    madvise(static_cast<char*>(block) + skipped, (size_bytes - skipped) / page_bytes * page_bytes,
            MADV_DONTNEED);
  }
  std::free(block);
}

}  // namespace

void* AllocateBlock(size_t& size_bytes) {
  size_bytes = RoundedUp(size_bytes);
  void* block = size_bytes >= kLeastKeptBytes ? TakeKept(size_bytes) : nullptr;
  if (block != nullptr) return block;
  if (IsMapped(size_bytes)) return Map(size_bytes);
  // Vectors that straddle cache lines take twice as long to store.
  constexpr size_t kCacheLineBytes = 64;
  constexpr size_t kLeastAlignedBytes = 4096;
  if (size_bytes < kLeastAlignedBytes)
    block = std::malloc(size_bytes);
  else if (posix_memalign(&block, kCacheLineBytes, size_bytes) != 0)
    block = nullptr;
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void FitKeptBlocksTo(uint64_t memory_limit_bytes) {
  constexpr uint64_t kLeastBytes = 8 << 20;
  Kept().max_bytes = std::clamp<uint64_t>(memory_limit_bytes / 4, kLeastBytes, kMaxKeptBytes);
}

void FreeBlock(void* block, size_t size_bytes) {
  if (size_bytes < kLeastKeptBytes) return Release(block, size_bytes);
  KeptBlocks& kept = Kept();
  const size_t max_bytes = kept.max_bytes;
  if (size_bytes > max_bytes / 2) return Release(block, size_bytes);
  const std::lock_guard lock(kept.mutex);
  // The largest make way, so that sizes which are no longer asked for cannot fill the store.
  while (kept.total_bytes + size_bytes > max_bytes) {
    const auto largest = kept.by_size.extract(std::prev(kept.by_size.end()));
    kept.total_bytes -= largest.key();
    Release(largest.mapped(), largest.key());
  }
  try {
    kept.by_size.emplace(size_bytes, block);
    kept.total_bytes += size_bytes;
  } catch (const std::bad_alloc&) {
    Release(block, size_bytes);  // Destructors call this, so it must not throw.
  }
}

}  // namespace pinstripe
