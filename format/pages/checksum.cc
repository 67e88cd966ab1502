#include "format/pages/checksum.h"

#include "base/simd.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pinstripe {

XXH64_hash_t HashWithAvx2(const char* bytes, size_t size);

uint32_t Checksum(std::string_view bytes) {
  const bool avx2 = ActiveSimdTarget() == SimdTarget::kAvx2;
  return avx2 ? HashWithAvx2(bytes.data(), bytes.size()) : XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace pinstripe
