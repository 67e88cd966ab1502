// Hashes for in-memory tables. Nothing in a file depends on them.
#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace pinstripe {

inline uint64_t FoldedProduct(uint64_t a, uint64_t b) {
  const unsigned __int128 product = static_cast<unsigned __int128>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline uint64_t HashNumber(uint64_t value) {
  return FoldedProduct(value ^ 0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15);
}

// The first 16 bytes of a string, with zeros past its end.
struct Prefix {
  explicit Prefix(PaddedView text) {
    alignas(64) static constexpr char kMasks[33] =
        "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    const char* mask = kMasks + 16 - std::min<size_t>(text.size(), 16);
    low = Load<uint64_t>(text.data()) & Load<uint64_t>(mask);
    high = Load<uint64_t>(text.data() + 8) & Load<uint64_t>(mask + 8);
  }
  uint64_t low;
  uint64_t high;
};

inline uint64_t HashPadded(PaddedView text) {
  constexpr uint64_t kLowSalt = 0x8bb84b93962eacc9;
  constexpr uint64_t kHighSalt = 0x4b33a62ed433d4a3;
  const Prefix prefix(text);
  uint64_t hash = FoldedProduct(prefix.low ^ kLowSalt, prefix.high ^ (kHighSalt + text.size()));
  for (size_t done = 16; done < text.size(); done += 16) {
    const char* next = text.data() + std::min(done, text.size() - 16);
    hash =
        FoldedProduct(Load<uint64_t>(next) ^ kLowSalt, Load<uint64_t>(next + 8) ^ hash ^ kHighSalt);
  }
  return hash;
}

}  // namespace pinstripe
