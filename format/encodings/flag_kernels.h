// The SIMD loops of two_widths.cc. Flags are one bit for each value, lowest first. Inputs and
// outputs must lie in padded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace pinstripe {

// Flags the values where (value - base) >> shift, which must fit 32 bits, is not zero. Lists those
// high parts, and returns their number.
size_t FlagHighParts(std::span<const uint32_t> values, uint32_t base, unsigned shift, char* flags,
                     uint32_t* high_parts);
size_t FlagHighParts(std::span<const uint64_t> values, uint64_t base, unsigned shift, char* flags,
                     uint32_t* high_parts);

// Adds the next high part, shifted, to each value that is flagged.
void AddHighParts(const char* flags, const uint32_t* high_parts, unsigned shift,
                  std::span<uint32_t> values);
void AddHighParts(const char* flags, const uint32_t* high_parts, unsigned shift,
                  std::span<uint64_t> values);

size_t CountFlags(std::string_view flags);

// Lists the flagged ones among `positions`, which ascend: the index of each in `positions`, and how
// many flags come before it. Returns their number.
size_t RankFlagged(const char* flags, std::span<const uint32_t> positions, uint32_t* indexes,
                   uint32_t* ranks);

}  // namespace pinstripe
