#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "pinstripe/query.h"

namespace pinstripe::query {

// What all the operators of one run share.
struct Settings {
  static Settings For(const QueryOptions& options);

  // Fails if the caller wants the query to end. Long loops call it now and then.
  void CheckInterrupt() const;

  Optimizations optimizations;
  int threads = 1;
  // Whether operators fill in their OperatorProfile.
  bool analyze = false;
  uint64_t memory_limit_bytes = 0;
  // How much of it every MemoryGrant holds, together.
  std::shared_ptr<std::atomic<uint64_t>> granted_bytes = std::make_shared<std::atomic<uint64_t>>();
  std::function<absl::Status()> check_interrupt;
};

}  // namespace pinstripe::query
