// The SIMD loop of words.cc.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "format/encodings/values.h"

namespace pinstripe {

// Where a string is cut into pieces. A number is a run of 0-9 and a-f that has one of 0-9.
enum class Cuts {
  kAfterNumbers,
  // Also before each run of letters, digits and bytes above 127.
  kBetweenWords,
};

// Each array has one more entry, for the end.
struct Pieces {
  Buffer<uint32_t>& starts;         // Of each piece, in the text.
  Buffer<uint32_t>& digits_before;  // For each piece, the bytes of the numbers in earlier ones.
  Buffer<uint32_t>& first_pieces;   // Of each string.
};

// A piece is a word and then a number, either of which may be empty, but not both.
void CutIntoPieces(Strings strings, size_t count, Cuts cuts, Pieces pieces);

}  // namespace pinstripe
