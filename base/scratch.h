#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/per_thread.h"

namespace pinstripe {

// A Buffer for the length of a call, borrowed from the thread's pool so that its memory is warm.
template <typename T>
class Scratch : public Buffer<T> {
 public:
  explicit Scratch(size_t size = 0) {
    if (std::vector<Buffer<T>>& pool = Pool(); !pool.empty()) {
      this->swap(pool.back());
      pool.pop_back();
    }
    this->Reset(size);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    // The pool is bounded, so that it does not keep a huge record's or a wide schema's memory.
#ifdef __SANITIZE_ADDRESS__
    constexpr size_t kMaxBuffers = 0;  // A roomy buffer from the pool would hide an overrun.
#else
    constexpr size_t kMaxBuffers = 32;
#endif
    constexpr size_t kMaxBytes = 32 << 20;
    if (this->capacity() * sizeof(T) > kMaxBytes) return;
    try {
      if (Pool().size() < kMaxBuffers) Pool().emplace_back().swap(*this);
    } catch (const std::bad_alloc&) {
      // The pool has no room for the buffer, which is freed instead.
    }
  }

 private:
  static std::vector<Buffer<T>>& Pool() { return PerThread<std::vector<Buffer<T>>>::Get(); }
};

}  // namespace pinstripe
