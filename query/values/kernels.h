// The SIMD loops of the engine. Their arrays come from a Vector or an Arena, and so are padded.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/padded.h"

namespace pinstripe::query {

// Each writes the positions that qualify, in order, and returns how many there are.
uint32_t SelectNonZero(const uint8_t* mask, uint32_t size, uint32_t* positions);
uint32_t SelectZero(const uint8_t* mask, uint32_t size, uint32_t* positions);
uint32_t SelectEqual(const uint32_t* values, uint32_t size, uint32_t wanted, uint32_t* positions);
// Tests ordinals, or with `are_reals` the bits of doubles by their ordinals.
uint32_t SelectBetween(const int64_t* values, uint32_t size, bool are_reals, int64_t low,
                       int64_t high, bool outside, uint32_t* positions);
// Takes those where a[i] > b[i], or with `equality` a[i] == b[i]. With `negated`, takes the others.
uint32_t SelectCompared(const int64_t* a, const int64_t* b, uint32_t size, bool equality,
                        bool negated, uint32_t* positions);

// OrdinalOfBits of each.
void OrdinalsOfBits(const int64_t* bits, uint32_t size, int64_t* ordinals);

struct WordBounds {
  int64_t low;
  int64_t high;
};
// Needs size > 0.
WordBounds BoundsOf(const int64_t* values, uint32_t size);

// Sets bit i, counting from the low bit of bits[0], if `needle` may lie at text[i]: its first,
// middle and last bytes are there. It is not empty. Bits for places where it does not fit are
// arbitrary.
void MarkCandidates(PaddedView text, std::string_view needle, char* bits);

// Writes values[i], or i if `values` is null, to out[offsets[i]] up to out[offsets[i + 1]].
void FillRuns(const uint32_t* offsets, const uint32_t* values, uint32_t runs, uint32_t* out);

}  // namespace pinstripe::query
