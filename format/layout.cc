#include "format/layout.h"

#include <cstddef>
#include <cstring>

namespace pinstripe {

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
