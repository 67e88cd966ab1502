#include "format/encodings/word_kernels.h"

#include <bit>

#include "base/bytes.h"
#include "base/scratch.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/encodings/word_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A bit for each of 64 bytes of text.
struct CharacterMasks {
  uint64_t hexadecimal;
  uint64_t in_numbers;
  uint64_t starts;
  uint32_t pieces_before;
};

// Whether each of 64 bytes, with the bits of `fold` set, is one of the `size` from `first` on.
HWY_INLINE uint64_t Among(const char* text, uint8_t first, uint8_t size, uint8_t fold = 0) {
  const hn::CappedTag<int8_t, 32> d;
  uint64_t bits = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    const auto bytes =
        hn::Or(hn::LoadU(d, reinterpret_cast<const int8_t*>(text + i)), hn::Set(d, fold));
    const auto from_lowest = hn::Sub(bytes, hn::Set(d, static_cast<int8_t>(first + 128)));
    uint32_t mask = 0;
    hn::StoreMaskBits(d, hn::Lt(from_lowest, hn::Set(d, static_cast<int8_t>(size - 128))),
                      reinterpret_cast<uint8_t*>(&mask));
    bits |= uint64_t{mask} << i;
  }
  return bits;
}

// Marks the numbers, and the starts of words if asked.
HWY_INLINE void Classify(PaddedView text, Cuts cuts, std::span<CharacterMasks> blocks) {
  uint64_t in_number = 0;
  uint64_t in_word = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const char* const bytes = text.data() + 64 * i;
    const uint64_t inside = LowBits(std::min<size_t>(text.size() - 64 * i, 64));
    const uint64_t decimal = Among(bytes, '0', 10) & inside;
    const uint64_t hexadecimal = (decimal | Among(bytes, 'a', 6)) & inside;
    // The carry from a digit runs to the end of its number.
    const uint64_t seeds = decimal | (in_number & hexadecimal);
    blocks[i] = {hexadecimal, seeds | (hexadecimal & ~(hexadecimal + seeds))};
    in_number = blocks[i].in_numbers >> 63;
    if (cuts != Cuts::kBetweenWords) continue;
    const uint64_t letters = decimal | Among(bytes, 'a', 26, 0x20) | Among(bytes, 128, 128);
    blocks[i].starts = letters & ~(letters << 1 | in_word);
    in_word = letters >> 63;
  }
  // No carry runs backwards, so the letters that begin a number are reached by doubling steps.
  in_number = 0;
  for (size_t i = blocks.size(); i-- > 0;) {
    uint64_t passable = blocks[i].hexadecimal;
    uint64_t reached = blocks[i].in_numbers | (in_number << 63 & passable);
    for (int step = 1; step < 64 && reached != 0; step *= 2) {
      reached |= reached >> step & passable;
      passable &= passable >> step;
    }
    in_number = blocks[i].in_numbers = reached;
  }
}

void CutIntoPieces(Strings strings, size_t count, Cuts cuts, Pieces pieces) {
  const size_t size = strings.offsets[count];
  Scratch<CharacterMasks> blocks(size / 64 + 1);
  Classify({strings.data, size}, cuts, blocks);
  blocks.back().starts &= LowBits(size % 64);
  const std::span<const uint32_t> offsets(strings.offsets, count + 1);
  for (const uint32_t offset : offsets) blocks[offset / 64].starts |= uint64_t{1} << offset % 64;

  uint32_t found = 0;
  uint64_t in_number = 0;
  for (CharacterMasks& block : blocks) {
    block.starts |= (block.in_numbers << 1 | in_number) & ~block.in_numbers;
    in_number = block.in_numbers >> 63;
    block.pieces_before = std::exchange(found, found + std::popcount(block.starts));
  }

  uint32_t* const starts = pieces.starts.Reset(found);
  uint32_t* const digits_before = pieces.digits_before.Reset(found);
  uint32_t digits = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const CharacterMasks block = blocks[i];
    // How many pieces a block has is hard to predict, so they are taken four at a time regardless.
    size_t piece = block.pieces_before;
    for (uint64_t rest = block.starts; rest != 0;) {
#pragma GCC unroll 4
      for (int step = 0; step < 4; ++step, ++piece, rest &= rest - 1) {
        starts[piece] = 64 * i + std::countr_zero(rest);
        digits_before[piece] = digits + std::popcount(block.in_numbers & ~rest & (rest - 1));
      }
    }
    digits += std::popcount(block.in_numbers);
  }
  uint32_t* first_piece = pieces.first_pieces.Reset(count + 1);
  for (const uint32_t offset : offsets) {
    const CharacterMasks& block = blocks[offset / 64];
    *first_piece++ = block.pieces_before + std::popcount(block.starts & LowBits(offset % 64));
  }
}

}  // namespace pinstripe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe {

void CutIntoPieces(Strings strings, size_t count, Cuts cuts, Pieces pieces) {
  PIN_SIMD(CutIntoPieces)(strings, count, cuts, pieces);
}

}  // namespace pinstripe
#endif
