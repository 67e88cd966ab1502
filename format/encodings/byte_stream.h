// A run of bytes, perhaps compressed. Its plain size is known from the context.
//   codec   1 byte
//   size    varint  of what follows; left out for kRaw
//   bytes
#pragma once

#include <cstdint>

#include "format/encodings/stream.h"

namespace pinstripe {

class FsstTable;

enum class Codec : uint8_t { kRaw = 0, kSnappy = 1, kZstd = 2, kFsst = 3, kNibbles = 4 };

// Stores the bytes raw, and returns false, where `codec` would cost more or cannot take them. kFsst
// needs a table.
bool EncodeBytes(PaddedView bytes, Codec codec, Encoder& encoder, const FsstTable* table = nullptr);

// Points `bytes` at `size` plain bytes, which lie in the decoder's input or in `buffer`.
[[nodiscard]] bool DecodeBytes(Decoder& decoder, uint64_t size, Buffer<char>& buffer,
                               PaddedPointer<const char>& bytes);

}  // namespace pinstripe
