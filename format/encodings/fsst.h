// Static symbol tables (FSST: Boncz, Neumann and Leis, VLDB 2020): for text with common fragments,
// like URLs. It saves less than zstd, but decodes several times as fast.
//   count    1 byte  symbols, at most 255
//   lengths  1 byte each, from 1 to 8
//   symbols  their bytes, end to end
//   codes    to the end: a symbol's number, or 255 and then one plain byte
// With the one symbol "abc", "abcxabc" is stored as 01 | 03 | 61 62 63 | 00 ff 78 00.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/buffer.h"

namespace pinstripe {

class FsstTable {
 public:
  // Learns symbols from `sample`.
  explicit FsstTable(PaddedView sample);

  // Appends the table and the codes.
  void Compress(PaddedView text, Buffer<char>& out) const;

 private:
  struct Symbol {
    uint64_t bytes;
    uint32_t length;
  };
  // A symbol's length in the high byte, and its code in the low one.
  using Match = uint16_t;
  struct LongSlot {
    uint64_t bytes = 1;  // With a mask of 0 this matches nothing.
    uint64_t mask = 0;
  };
  static constexpr unsigned kSlotBits = 10;
  static constexpr size_t kSlots = size_t{1} << kSlotBits;

  static size_t SlotOf(uint64_t bytes);
  Match Longest(uint64_t next_bytes) const;
  void Improve(PaddedView sample, bool may_join);
  bool Add(Symbol symbol);

  std::vector<Symbol> symbols_;
  // Symbols of three bytes or more, by their first three; of two bytes; and of one.
  std::array<LongSlot, kSlots> long_slots_;
  std::array<Match, kSlots> long_matches_{};
  std::array<uint16_t, kSlots> pair_bytes_{};
  std::array<Match, kSlots> pair_matches_{};
  std::array<Match, 256> byte_matches_{};
};

// Fills all of `text`, or returns false.
[[nodiscard]] bool DecompressFsst(PaddedView stored, Buffer<char>& text);

}  // namespace pinstripe
