#include "tests/allocation/shortage.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace pinstripe::test {
namespace {

Shortage current;
std::atomic<bool> is_short = false;
std::atomic<int64_t> requests = 0;

bool Refuses(Resource resource) {
  if (!is_short || resource != current.resource) return false;
  const int64_t number = requests++;
  return number >= current.first && number <= current.last;
}

}  // namespace

void BeginShortage(const Shortage& shortage) {
  current = shortage;
  requests = 0;
  is_short = true;
}

int64_t EndShortage() {
  is_short = false;
  return requests;
}

}  // namespace pinstripe::test

using pinstripe::test::Refuses;
using pinstripe::test::Resource;

// The linker sends this program's calls of `f` to `__wrap_f`, and those of `__real_f` to `f`.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void* __real_malloc(size_t size);
int __real_posix_memalign(void** block, size_t alignment, size_t size);
void* __real_mmap(void* at, size_t size, int protection, int flags, int file, off_t offset);

void* __wrap_malloc(size_t size) {
  return Refuses(Resource::kBuffers) ? nullptr : __real_malloc(size);
}
int __wrap_posix_memalign(void** block, size_t alignment, size_t size) {
  return Refuses(Resource::kBuffers) ? ENOMEM : __real_posix_memalign(block, alignment, size);
}
void* __wrap_mmap(void* at, size_t size, int protection, int flags, int file, off_t offset) {
  if (!Refuses(Resource::kBuffers)) return __real_mmap(at, size, protection, flags, file, offset);
  errno = ENOMEM;
  return MAP_FAILED;
}

[[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                  const pthread_attr_t* attributes,
                                                  void* (*run)(void*), void* argument) noexcept {
  if (Refuses(Resource::kThreads)) return EAGAIN;
  const auto next = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return next(thread, attributes, run, argument);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

// The standard operator delete calls free.
void* operator new(size_t size) {
  void* const block = Refuses(Resource::kObjects) ? nullptr : __real_malloc(size);
  if (block == nullptr && std::get_new_handler() != nullptr) std::get_new_handler()();
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
