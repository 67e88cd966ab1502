// gzip, zstd and framed Snappy, told apart by their first bytes.
#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string_view>

#include "base/buffer.h"
#include "base/io/input.h"
#include "pinstripe/framing.h"

namespace pinstripe {

// Gives the input's bytes, decompressed if they are compressed. Streams of one kind may follow each
// other. Damage is DataLoss; a stream that ends early is OutOfRange, after all that it holds.
std::unique_ptr<SequentialInput> Decompressed(std::unique_ptr<SequentialInput> input,
                                              Framing framing);

// Whether it starts as the OpenTelemetry Collector's compressed files do, where each record is four
// bytes of big-endian length and a zstd frame. Decompressed undoes that for be32 and JSON.
bool HasZstdRecords(std::string_view start);

class Decompressor;

// For the compressed messages of gRPC, which may also be zlib streams. Use it from one thread.
class MessageInflater {
 public:
  MessageInflater();
  ~MessageInflater();

  // Appends the message. On failure, which includes more than `max_bytes`, it keeps what it has
  // appended so far.
  absl::Status Inflate(std::string_view compressed, size_t max_bytes, Buffer<char>& out);

 private:
  // Decompresses it once, and sets `size`. What it appends is the message only if that is within
  // `kept_bytes`. Returns null, or what is wrong.
  const char* Pass(std::string_view compressed, size_t max_bytes, size_t kept_bytes, size_t& size,
                   Buffer<char>& out);

  // Kept from message to message, since setting one up takes longer than a small message does.
  std::unique_ptr<Decompressor> decompressor_;
};

}  // namespace pinstripe
