// Plain loops that the compiler vectorises by itself. Those that need more are Highway kernels.
#pragma once

#include "base/simd.h"

namespace pinstripe {

#if defined(__x86_64__)
template <typename Loop, typename... Arguments>
[[gnu::target("avx2,bmi2"), gnu::flatten]] auto CallWithAvx2(Loop loop, Arguments... arguments) {
  return loop(arguments...);
}
#endif

// Calls `loop`, of which the compiler also makes a version for AVX2. What `loop` writes to should
// come as `__restrict` parameters, and what it reads by value.
template <typename Loop, typename... Arguments>
auto Vectorized(Loop loop, Arguments... arguments) {
#if defined(__x86_64__)
  if (ActiveSimdTarget() == SimdTarget::kAvx2) return CallWithAvx2(loop, arguments...);
#endif
  return loop(arguments...);
}

}  // namespace pinstripe
