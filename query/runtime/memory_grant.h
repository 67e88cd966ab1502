// How the operators of a query share its memory limit.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "query/runtime/settings.h"

namespace pinstripe::query {

// The bytes of state that an operator may hold, over all its threads, before it has to spill.
//
// It is half of what other operators have left. The rest is for those further on, for buffers while
// they double, and for pages in flight. So take it after starting the inputs, and drop that of an
// earlier run before. It may be tiny: an operator has to make progress with a batch at a time.
class MemoryGrant {
 public:
  explicit MemoryGrant(const Settings& settings) : granted_bytes_(settings.granted_bytes) {
    // A store counts its rows and its text in 32 bits.
    constexpr uint64_t kMaxBytes = uint64_t{7} << 29;
    const uint64_t limit = settings.memory_limit_bytes;
    const uint64_t left = limit - std::min(limit, granted_bytes_->load());
    bytes_ = std::clamp<uint64_t>(std::max(left / 2, limit / 32), 1, kMaxBytes);
    *granted_bytes_ += bytes_;
  }
  MemoryGrant(const MemoryGrant&) = delete;
  ~MemoryGrant() { Keep(0); }

  uint64_t bytes() const { return bytes_; }
  // Gives back all but `bytes`, once the operator knows what it goes on holding.
  void Keep(uint64_t bytes) {
    if (bytes < bytes_) *granted_bytes_ -= std::exchange(bytes_, bytes) - bytes;
  }

 private:
  std::shared_ptr<std::atomic<uint64_t>> granted_bytes_;
  uint64_t bytes_;
};

}  // namespace pinstripe::query
