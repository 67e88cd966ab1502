// Streams of 32-bit or 64-bit integers: values, dictionary codes, lengths, counts and positions.
// A stream is one byte that names its scheme, then what the scheme writes, which may hold further
// streams. Its count and width are known from the context; a stream of no integers has no bytes.
// Arithmetic wraps at that width.
#pragma once

#include <cstdint>
#include <span>

#include "base/scratch.h"
#include "format/encodings/stream.h"

namespace pinstripe {

// Chooses the schemes from a sample.
void EncodeIntegers(PaddedSpan<const uint32_t> values, Encoder& encoder);
void EncodeIntegers(PaddedSpan<const uint64_t> values, Encoder& encoder);

[[nodiscard]] bool DecodeIntegers(Decoder& decoder, PaddedSpan<uint32_t> values);
[[nodiscard]] bool DecodeIntegers(Decoder& decoder, PaddedSpan<uint64_t> values);

// Of `count` integers, decodes those at `positions`, which ascend strictly, or all if that is null.
[[nodiscard]] bool DecodeIntegersAt(Decoder& decoder, size_t count,
                                    const std::span<const uint32_t>* positions,
                                    PaddedPointer<uint32_t> values);
[[nodiscard]] bool DecodeIntegersAt(Decoder& decoder, size_t count,
                                    const std::span<const uint32_t>* positions,
                                    PaddedPointer<uint64_t> values);

inline bool AscendsBelow(std::span<const uint32_t> positions, size_t limit) {
  return positions.empty() ||
         (positions.back() < limit &&
          std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end());
}

// Calls `use(i, j)` wherever a[i] == b[j].
template <typename Use>
void ForEachShared(std::span<const uint32_t> a, std::span<const uint32_t> b, size_t limit,
                   Use use) {
  PIN_ASSERT(AscendsBelow(a, limit) && AscendsBelow(b, limit));
  if (b.empty()) return;
  // Marks beat a merge, each step of which would wait for the one before.
  Scratch<uint8_t> in_a;
  uint8_t* const marks = in_a.Assign(limit, 0);
  for (const uint32_t position : a) marks[position] = 1;
  const uint32_t* from = a.data();
  for (size_t j = 0; j < b.size(); ++j) {
    if (marks[b[j]] == 0) continue;
    while (*from != b[j]) ++from;
    use(from - a.data(), j);
  }
}

// Strictly ascending positions, as the number skipped before each. Overwrites `positions`.
void EncodePositions(PaddedSpan<uint32_t> positions, Encoder& encoder);
// Reads a varint count, then so many positions, all below `limit`.
[[nodiscard]] bool DecodePositions(Decoder& decoder, size_t limit, Buffer<uint32_t>& positions);

}  // namespace pinstripe
