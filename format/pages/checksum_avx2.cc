// xxHash picks its instructions when it is compiled, so this file is compiled for AVX2.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pinstripe {

XXH64_hash_t HashWithAvx2(const char* bytes, size_t size) { return XXH3_64bits(bytes, size); }

}  // namespace pinstripe
