// The encodings' SIMD loops.
//
// Packed bits are laid out for 8 lanes, whatever the processor has: value i belongs to lane i % 8,
// each lane is a stream of `width`-bit fields in 32-bit words, low bits first, and word w of lane l
// is word 8 * w + l of the whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/bytes.h"

namespace pinstripe {

// 64-bit values are ordered as signed, 32-bit ones as unsigned.
template <typename T>
struct IntegerSummary {
  T min;
  T max;
  T wrapped_sum;
};

// `values` must not be empty.
IntegerSummary<uint32_t> Summarize(PaddedSpan<const uint32_t> values);
IntegerSummary<uint64_t> Summarize(PaddedSpan<const uint64_t> values);

// Of the values that are not NaN; without any, `min` is above `max`. -0.0 is below 0.0.
struct FloatSummary {
  double min;
  double max;
  bool has_nan;
};

// The values are the bits of doubles, or of floats.
FloatSummary SummarizeFloats(PaddedSpan<const uint64_t> values, bool floats);

// The bits from `shift` up to `shift + width` of (value - base).
struct BitField {
  bool is_valid() const { return width >= 1 && width <= 32 && shift + width <= 64; }

  uint64_t base;
  unsigned shift;
  unsigned width;
};

inline size_t PackedBytes(size_t count, unsigned width) {
  return ((count + 7) / 8 * width + 31) / 32 * 32;
}

// Appends PackedBytes.
void PackBits(PaddedSpan<const uint32_t> values, BitField field, Buffer<char>& out);
void PackBits(PaddedSpan<const uint64_t> values, BitField field, Buffer<char>& out);

// With a shift of 0, sets each value to the base plus its field. With any other, adds the shifted
// field to the value.
void UnpackBits(PaddedPointer<const char> packed, BitField field, PaddedSpan<uint32_t> values);
void UnpackBits(PaddedPointer<const char> packed, BitField field, PaddedSpan<uint64_t> values);

inline uint64_t PickBits(const char* packed, unsigned width, size_t index) {
  const size_t bit = index / 8 * width;
  const char* word = packed + bit / 32 * 32 + index % 8 * 4;
  const uint64_t both = Load<uint32_t>(word) | uint64_t{Load<uint32_t>(word + 32)} << 32;
  return (both >> bit % 32) & LowBits(width);
}

// UnpackBits for only the values at `positions`, which ascend.
void UnpackBitsAt(PaddedPointer<const char> packed, BitField field,
                  std::span<const uint32_t> positions, PaddedPointer<uint32_t> values);
void UnpackBitsAt(PaddedPointer<const char> packed, BitField field,
                  std::span<const uint32_t> positions, PaddedPointer<uint64_t> values);

// Replaces each value with the sum of itself and those before it.
void AddUp(PaddedSpan<uint32_t> values);

// Lists the positions at which (value - base) exceeds `limit`.
void FindAbove(PaddedSpan<const uint32_t> values, uint32_t base, uint32_t limit,
               Buffer<uint32_t>& positions);
void FindAbove(PaddedSpan<const uint64_t> values, uint64_t base, uint64_t limit,
               Buffer<uint32_t>& positions);

// digits = round(value * power), where the values are the bits of doubles or floats. The result is
// arbitrary where its magnitude would reach kMaxDecimalDigits.
inline constexpr int64_t kMaxDecimalDigits = int64_t{1} << 51;
void ToDecimal(PaddedSpan<const uint64_t> values, bool floats, double power,
               PaddedPointer<uint64_t> digits);
// value = digits / power. The two arrays may be the same.
void FromDecimal(PaddedSpan<const uint64_t> digits, bool floats, double power,
                 PaddedPointer<uint64_t> values);

}  // namespace pinstripe
