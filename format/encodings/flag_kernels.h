// The SIMD loops of two_widths.cc. Flags are one bit for each value, lowest first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/padded.h"

namespace pinstripe {

// Flags the values where (value - base) >> shift, which must fit 32 bits, is not zero. Lists those
// high parts, and returns their number.
size_t FlagHighParts(PaddedSpan<const uint32_t> values, uint32_t base, unsigned shift,
                     PaddedPointer<char> flags, PaddedPointer<uint32_t> high_parts);
size_t FlagHighParts(PaddedSpan<const uint64_t> values, uint64_t base, unsigned shift,
                     PaddedPointer<char> flags, PaddedPointer<uint32_t> high_parts);

// Adds the next high part, shifted, to each value that is flagged.
void AddHighParts(PaddedPointer<const char> flags, PaddedPointer<const uint32_t> high_parts,
                  unsigned shift, PaddedSpan<uint32_t> values);
void AddHighParts(PaddedPointer<const char> flags, PaddedPointer<const uint32_t> high_parts,
                  unsigned shift, PaddedSpan<uint64_t> values);

size_t CountFlags(PaddedView flags);

// Lists the flagged ones among `positions`, which ascend: the index of each in `positions`, and how
// many flags come before it. Returns their number.
size_t RankFlagged(PaddedPointer<const char> flags, std::span<const uint32_t> positions,
                   PaddedPointer<uint32_t> indexes, PaddedPointer<uint32_t> ranks);

}  // namespace pinstripe
