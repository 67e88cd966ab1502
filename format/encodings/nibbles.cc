#include "format/encodings/nibbles.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/encodings/nibbles.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLetters = 16;
constexpr size_t kBlockBytes = 32;

void ExpandNibbles(const uint8_t* stored, size_t blocks, uint8_t* text) {
  const hn::CappedTag<uint8_t, kBlockBytes> d;
  const auto letters = [stored, d](auto numbers) HWY_ATTR {
    // A vector of one lane has no room for the alphabet.
    if constexpr (hn::MaxLanes(decltype(d)()) < kLetters) {
      return hn::Set(d, stored[hn::GetLane(numbers)]);
    } else {
      return hn::TableLookupBytes(hn::LoadDup128(d, stored), numbers);
    }
  };
  const uint8_t* block = stored + kLetters;
  for (; blocks > 0; --blocks, block += kBlockBytes, text += 2 * kBlockBytes) {
    for (size_t i = 0; i < kBlockBytes; i += hn::Lanes(d)) {
      const auto pairs = hn::LoadU(d, block + i);
      hn::StoreU(letters(hn::And(pairs, hn::Set(d, 15))), d, text + i);
      hn::StoreU(letters(hn::ShiftRight<4>(pairs)), d, text + kBlockBytes + i);
    }
  }
}

}  // namespace pinstripe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe {
namespace {

using HWY_NAMESPACE::kBlockBytes;
using HWY_NAMESPACE::kLetters;

size_t BlocksOf(size_t text_bytes) {
  return (text_bytes + 2 * kBlockBytes - 1) / (2 * kBlockBytes);
}

}  // namespace

bool CompressNibbles(std::string_view text, Buffer<char>& out) {
  constexpr uint8_t kUnseen = 0xff;
  std::array<uint8_t, 256> numbers;
  numbers.fill(kUnseen);
  char* const alphabet = out.Extend(kLetters + BlocksOf(text.size()) * kBlockBytes);
  std::fill_n(alphabet, kLetters, 0);
  uint8_t letters = 0;
  for (char* block = alphabet + kLetters; !text.empty(); block += kBlockBytes) {
    uint8_t nibbles[2 * kBlockBytes] = {};
    const size_t count = std::min(text.size(), sizeof nibbles);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      uint8_t& number = numbers[static_cast<uint8_t>(text[i])];
      if (number == kUnseen) [[unlikely]] {
        if (letters == kLetters) return false;
        alphabet[number = letters++] = text[i];
      }
      nibbles[i] = number;
    }
    for (size_t i = 0; i < kBlockBytes; ++i)
      block[i] = static_cast<char>(nibbles[i] | nibbles[kBlockBytes + i] << 4);
    text.remove_prefix(count);
  }
  return true;
}

bool DecompressNibbles(std::string_view stored, Buffer<char>& text) {
  const size_t blocks = BlocksOf(text.size());
  if (stored.size() != kLetters + blocks * kBlockBytes) return false;
  PIN_SIMD(ExpandNibbles)
  (reinterpret_cast<const uint8_t*>(stored.data()), blocks,
   reinterpret_cast<uint8_t*>(text.data()));
  return true;
}

}  // namespace pinstripe
#endif
