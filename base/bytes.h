// Unaligned loads, varints and short copies. Raw pointers must come from the types of padded.h.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

namespace pinstripe {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kMaxVarintBytes = 10;

template <typename T>
T Load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void Store(T value, char* to) {
  std::memcpy(to, &value, sizeof value);
}

template <typename T>
void AppendFixed(Buffer<char>& out, T value) {
  Store(value, out.Extend(sizeof value));
}

// Copies in steps of 32 bytes, so it touches up to 32 bytes past the end on both sides.
inline void CopyPadded(PaddedView bytes, char* to) {
  const char* const from = bytes.data();
  const size_t size = bytes.size();
  std::memcpy(to, from, 32);
  if (size > 32) {
    if (size <= 96) {
      std::memcpy(to + 32, from + 32, 32);
      std::memcpy(to + size - 32, from + size - 32, 32);
    } else {
      std::memcpy(to, from, size);
    }
  }
}

inline void AppendPadded(PaddedView bytes, Buffer<char>& out) {
  CopyPadded(bytes, out.Extend(bytes.size()));
}

// Fills in steps of eight, so that a short run takes no branch, and returns `end`.
template <typename T>
T* FillPadded(T* to, T* end, T value) {
  do {
    std::fill_n(to, 8, value);
    to += 8;
  } while (to < end);
  return end;
}

// Hides where a mask came from, or the compiler would turn its use back into a branch.
template <typename T>
T Opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

inline uint64_t LowBits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}
inline unsigned BitWidth(uint64_t value) { return 64 - std::countl_zero(value); }

template <typename T>
T ZigZag(T value) {
  return (value << 1) ^ (T{0} - (value >> (8 * sizeof(T) - 1)));
}
template <typename T>
T UnZigZag(T value) {
  return (value >> 1) ^ (T{0} - (value & 1));
}

inline size_t VarintSize(uint64_t value) { return (BitWidth(value | 1) * 9 + 64) / 64; }

// The low seven bits of each of eight bytes, side by side.
inline uint64_t JoinSevenBitGroups(uint64_t bytes) {
  uint64_t bits = (bytes & 0x007f007f007f007f) | ((bytes & 0x7f007f007f007f00) >> 1);
  bits = (bits & 0x00003fff00003fff) | ((bits & 0x3fff00003fff0000) >> 2);
  return (bits & 0x000000000fffffff) | ((bits >> 32) << 28);
}

// Returns the end of the varint, or null if it has more than ten bytes. May load ten bytes.
// Up to eight bytes there is no branch on the length, which real values make unpredictable.
inline const char* ReadVarint(const char* from, uint64_t& value) {
  const auto word = Load<uint64_t>(from);
  const uint64_t stops = ~word & 0x8080808080808080;
  value = JoinSevenBitGroups(word & (stops ^ (stops - 1)));
  if (stops != 0) [[likely]]
    return from + (std::countr_zero(stops) >> 3) + 1;
  value |= static_cast<uint64_t>(from[8] & 0x7f) << 56;
  if ((from[8] & 0x80) == 0) return from + 9;
  value |= static_cast<uint64_t>(from[9]) << 63;
  return (from[9] & 0x80) == 0 ? from + 10 : nullptr;
}

// Returns the end of the varint. May store ten bytes.
inline char* WriteVarint(uint64_t value, char* to) {
  uint64_t bits = (value & 0x000000000fffffff) | ((value & 0x00fffffff0000000) << 4);
  bits = (bits & 0x00003fff00003fff) | ((bits & 0x0fffc0000fffc000) << 2);
  bits = (bits & 0x007f007f007f007f) | ((bits & 0x3f803f803f803f80) << 1);
  if (value >> 56 == 0) [[likely]] {
    // Counting leading zeros is several times slower on AMD, without an extension to x86-64.
    const unsigned last_byte_shift = ~std::countr_zero(__builtin_bswap64(bits | 1)) & 56;
    Store(bits | (0x8080808080808080 & ((uint64_t{1} << last_byte_shift) - 1)), to);
    return to + (last_byte_shift >> 3) + 1;
  }
  Store(bits | 0x8080808080808080, to);
  to[8] = static_cast<char>(value >> 56);
  to[9] = 1;
  return to + 9 + (value >> 63);
}

inline void AppendVarint(Buffer<char>& out, uint64_t value) {
  const char* end = WriteVarint(value, out.Extend(kMaxVarintBytes));
  out.resize(end - out.data());
}

// Appends a varint length, then the bytes.
inline void AppendDelimited(Buffer<char>& out, std::string_view bytes) {
  AppendVarint(out, bytes.size());
  out.Append(bytes);
}

}  // namespace pinstripe
