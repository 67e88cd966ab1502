#pragma once

#include <cstdint>
#include <span>

#include "base/padded.h"

namespace pinstripe {

// Encodes a column of numbers as varints ahead of assembly, where it can be done with SIMD. Each
// result has the varint in its low bytes and its size in the highest. Returns false if a number
// takes more than seven bytes. The arrays may be the same.
bool EncodeShortVarints(PaddedSpan<const uint64_t> numbers, PaddedPointer<uint64_t> varints);

inline uint64_t ShortVarintSize(uint64_t varint) { return varint >> 56; }

}  // namespace pinstripe
