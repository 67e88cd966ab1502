#include "format/layout.h"

#include <cstddef>
#include <cstring>

#include "base/simd.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pinstripe {

XXH64_hash_t HashWithAvx2(const char* bytes, size_t size);

uint32_t Checksum(std::string_view bytes) {
  const bool avx2 = ActiveSimdTarget() == SimdTarget::kAvx2;
  return avx2 ? HashWithAvx2(bytes.data(), bytes.size()) : XXH3_64bits(bytes.data(), bytes.size());
}

uint32_t FrameChecksum(const Frame& frame) {
  return Checksum({reinterpret_cast<const char*>(&frame), offsetof(Frame, frame_checksum)});
}

Frame MakeFrame(std::string_view magic, std::string_view message, uint32_t version) {
  Frame frame{
      .message_bytes = message.size(), .version = version, .message_checksum = Checksum(message)};
  std::memcpy(frame.magic, magic.data(), sizeof frame.magic);
  frame.frame_checksum = FrameChecksum(frame);
  return frame;
}

}  // namespace pinstripe
