// Strings without a dictionary.
//   lengths  integers     for strings of one length, such as ids, just a constant
//   text     byte stream  all of them, end to end
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/scratch.h"
#include "format/encodings/byte_stream.h"
#include "format/encodings/fsst.h"
#include "format/encodings/stream.h"
#include "format/encodings/values.h"

namespace pinstripe {

// A string that is yet to be encoded is a number: its offset in some text, and its size.
inline uint64_t MakeSlice(uint64_t offset, uint64_t size) { return offset << 32 | size; }
inline PaddedView SliceOf(PaddedPointer<const char> text, uint64_t slice) {
  return {text + (slice >> 32), static_cast<uint32_t>(slice)};
}

// Strings copied end to end, for the length of a call.
struct JoinedStrings {
  JoinedStrings(PaddedPointer<const char> source, PaddedSpan<const uint64_t> slices);
  size_t count() const { return lengths.size(); }
  Strings view() const { return {offsets.data(), text}; }

  Scratch<uint32_t> lengths;
  Scratch<uint32_t> offsets;  // As in Strings.
  Scratch<char> text;
};

// Whether no encoding is worth trying on the text.
bool LooksRandom(std::string_view text);

// Chooses a codec from the first strings of some size that it is given, and keeps to it.
class StringEncoder {
 public:
  void Encode(const JoinedStrings& strings, Encoder& encoder);

  // About what a byte would add to an encoder's cost. Without `thorough`, it spares slow trials.
  double EstimateShare(const JoinedStrings& strings, Compression compression, bool thorough);

 private:
  // Sets `codec_`, and returns the cost of a byte with it.
  double RunTrials(PaddedView text, Compression compression, bool may_train);

  std::optional<Codec> codec_;
  bool has_tried_in_vain_ = false;  // On text that was too short for trials.
  std::unique_ptr<FsstTable> table_;
};

// The result points into `buffers.offsets`, and into `buffers.text` or the decoder's input.
[[nodiscard]] bool DecodeStrings(Decoder& decoder, size_t count, uint64_t max_bytes,
                                 ValueBuffers& buffers, Strings& strings);

}  // namespace pinstripe
