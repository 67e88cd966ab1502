// What the binary framings put around a record, outside .pin files.
//   delimited   varint size, record
//   be32, le32  4 bytes of size, record
//   grpc        1 byte (1 if the record is compressed, else 0), 4 bytes of big-endian size, record
//   tfrecord    8 bytes of little-endian size, their masked CRC-32C, record, its masked CRC-32C
#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "pinstripe/framing.h"
#include "schema/limits.h"

namespace pinstripe {

// In text format an empty record would be a blank line, which means nothing. This stands for it.
inline constexpr std::string_view kEmptyRecordLine = "# empty record";

// CRC-32C, rotated and offset as TFRecord and framed Snappy store it. Takes less than 2 GiB.
uint32_t MaskedCrc32c(std::string_view bytes);
// The same for the eight bytes of a length.
uint32_t MaskedCrc32c(uint64_t length);

struct RecordFrame {
  uint64_t total_bytes() const { return header_bytes + record_bytes + trailer_bytes; }

  uint32_t header_bytes = 0;
  uint32_t trailer_bytes = 0;
  uint64_t record_bytes = 0;
  bool compressed = false;
  // If set, the header is there but is not one of this framing, so later records cannot be found.
  const char* fault = nullptr;
};

// Reads the header at the start of `bytes`. If they end within it, then `header_bytes` is
// above their size, and the rest means nothing.
[[gnu::always_inline]] inline RecordFrame ReadRecordFrame(Framing framing, PaddedView bytes) {
  const char* at = bytes.data();
  RecordFrame frame;
  if (framing == Framing::kDelimited) [[likely]] {
    const char* end = ReadVarint(at, frame.record_bytes);
    frame.header_bytes = end != nullptr ? end - at : kMaxVarintBytes;
    if (end == nullptr) frame.record_bytes = UINT64_MAX;
  } else if (framing == Framing::kBe32) {
    frame = {.header_bytes = 4, .record_bytes = __builtin_bswap32(Load<uint32_t>(at))};
  } else if (framing == Framing::kLe32) {
    frame = {.header_bytes = 4, .record_bytes = Load<uint32_t>(at)};
  } else if (framing == Framing::kGrpc) {
    frame = {.header_bytes = 5,
             .record_bytes = __builtin_bswap32(Load<uint32_t>(at + 1)),
             .compressed = *at == 1};
    if (*at != 0 && *at != 1) frame.fault = "its first byte is not gRPC's 0 or 1";
  } else if (framing == Framing::kTfRecord) {
    frame = {.header_bytes = 12, .trailer_bytes = 4, .record_bytes = Load<uint64_t>(at)};
    if (MaskedCrc32c(frame.record_bytes) != Load<uint32_t>(at + 8))
      frame.fault = "its length fails TFRecord's checksum";
  } else {
    frame.record_bytes = bytes.size();
  }
  if (frame.header_bytes > bytes.size()) [[unlikely]]
    return {.header_bytes = frame.header_bytes};
  if (frame.record_bytes > kMaxRecordBytes && frame.fault == nullptr) [[unlikely]]
    frame.fault = "its length is above protobuf's limit of 2 GiB";
  return frame;
}

// `record` has to lie before its trailer.
inline bool PassesChecksum(const RecordFrame& frame, std::string_view record) {
  return frame.trailer_bytes == 0 || MaskedCrc32c(record) == Load<uint32_t>(record.end());
}

// `framing` is a binary one.
void AppendFramed(Framing framing, std::string_view record, Buffer<char>& out);

}  // namespace pinstripe
