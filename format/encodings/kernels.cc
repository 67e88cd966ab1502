#include "format/encodings/kernels.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/encodings/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLanes = 8;

template <typename Narrow, typename Vector>
HWY_INLINE auto Narrowed(Narrow narrow, Vector vector) {
  if constexpr (sizeof(hn::TFromV<Vector>) == sizeof(hn::TFromD<Narrow>)) {
    return vector;
  } else {
    return hn::TruncateTo(narrow, vector);
  }
}

// The packed words need not be aligned.
template <typename D>
HWY_INLINE auto LoadWords(D d, const char* from) {
  return hn::LoadU(d, reinterpret_cast<const uint32_t*>(from));
}

template <typename T>
IntegerSummary<T> Summarize(std::span<const T> values) {
  using Ordered = std::conditional_t<sizeof(T) == 8, int64_t, uint32_t>;
  const hn::ScalableTag<Ordered> d;
  const hn::ScalableTag<T> du;
  const size_t lanes = hn::Lanes(d);
  // Two sets of bounds, since a 64-bit minimum takes two dependent instructions.
  auto min = hn::BitCast(d, hn::Set(du, values[0]));
  auto max = min;
  auto other_min = min;
  auto other_max = min;
  auto sum = hn::Zero(du);
  size_t i = 0;
  for (; i + 2 * lanes <= values.size(); i += 2 * lanes) {
    const auto a = hn::LoadU(du, values.data() + i);
    const auto b = hn::LoadU(du, values.data() + i + lanes);
    min = hn::Min(min, hn::BitCast(d, a));
    max = hn::Max(max, hn::BitCast(d, a));
    other_min = hn::Min(other_min, hn::BitCast(d, b));
    other_max = hn::Max(other_max, hn::BitCast(d, b));
    sum = hn::Add(sum, hn::Add(a, b));
  }
  Ordered least = hn::GetLane(hn::MinOfLanes(d, hn::Min(min, other_min)));
  Ordered greatest = hn::GetLane(hn::MaxOfLanes(d, hn::Max(max, other_max)));
  T total = hn::GetLane(hn::SumOfLanes(du, sum));
  for (; i < values.size(); ++i) {
    least = std::min(least, static_cast<Ordered>(values[i]));
    greatest = std::max(greatest, static_cast<Ordered>(values[i]));
    total += values[i];
  }
  return {static_cast<T>(least), static_cast<T>(greatest), total};
}

template <typename D>
HWY_INLINE auto LoadAsDoubles(D d, const uint64_t* from, bool floats) {
  const auto bits = hn::LoadU(hn::Rebind<uint64_t, D>(), from);
  if (!floats) return hn::BitCast(d, bits);
  return hn::PromoteTo(
      d, hn::BitCast(hn::Rebind<float, D>(), hn::TruncateTo(hn::Rebind<uint32_t, D>(), bits)));
}

// Compares integers that sort as the doubles do, since processors disagree on the minimum of zeros.
FloatSummary SummarizeFloats(std::span<const uint64_t> values, bool floats) {
  const hn::CappedTag<double, kLanes> d;
  const hn::Rebind<int64_t, decltype(d)> di;
  constexpr int64_t kMagnitude = std::numeric_limits<int64_t>::max();
  constexpr auto kInfinity = std::bit_cast<int64_t>(std::numeric_limits<double>::infinity());
  auto min = hn::Set(di, kInfinity);
  auto max = hn::Set(di, ~kInfinity);
  auto nans = hn::Zero(di);
  for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
    const auto bits = hn::BitCast(di, LoadAsDoubles(d, values.data() + i, floats));
    const auto magnitude = hn::And(bits, hn::Set(di, kMagnitude));
    const auto ordered = hn::Xor(magnitude, hn::BroadcastSignBit(bits));
    const auto inside = hn::FirstN(di, values.size() - i);
    const auto is_nan = hn::And(inside, hn::Gt(magnitude, hn::Set(di, kInfinity)));
    const auto counts = hn::AndNot(is_nan, inside);
    nans = hn::Or(nans, hn::VecFromMask(di, is_nan));
    min = hn::Min(min, hn::IfThenElse(counts, ordered, hn::Set(di, kInfinity)));
    max = hn::Max(max, hn::IfThenElse(counts, ordered, hn::Set(di, ~kInfinity)));
  }
  const int64_t least = hn::GetLane(hn::MinOfLanes(di, min));
  const int64_t greatest = hn::GetLane(hn::MaxOfLanes(di, max));
  return {std::bit_cast<double>(least < 0 ? least ^ kMagnitude : least),
          std::bit_cast<double>(greatest < 0 ? greatest ^ kMagnitude : greatest),
          hn::GetLane(hn::MinOfLanes(di, nans)) != 0};
}

// Packs up to 32 rows of 8 values, which start on a word in every lane.
template <typename T>
HWY_INLINE void PackRows(const T* values, size_t rows, BitField field, char* packed) {
  const hn::CappedTag<T, kLanes> d;
  const hn::Rebind<uint32_t, decltype(d)> d32;
  const auto base = hn::Set(d, static_cast<T>(field.base));
  const auto mask = hn::Set(d32, static_cast<uint32_t>(LowBits(field.width)));
  const int width = static_cast<int>(field.width);
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(d)) {
    uint32_t* to = reinterpret_cast<uint32_t*>(packed) + lane;
    auto word = hn::Zero(d32);
    int used = 0;
    for (size_t row = 0; row < rows; ++row) {
      const auto offset = hn::Sub(hn::LoadU(d, values + row * kLanes + lane), base);
      const auto bits = hn::And(Narrowed(d32, hn::ShiftRightSame(offset, field.shift)), mask);
      word = hn::Or(word, hn::ShiftLeftSame(bits, used));
      used += width;
      if (used >= 32) {
        hn::StoreU(word, d32, to);
        to += kLanes;
        used -= 32;
        word = hn::ShiftRightSame(hn::ShiftRight<1>(bits), width - used - 1);
      }
    }
    if (used > 0) hn::StoreU(word, d32, to);
  }
}

template <typename T>
void PackBits(std::span<const T> values, BitField field, char* packed) {
  constexpr size_t kBlock = 32 * kLanes;
  for (; values.size() >= kBlock; values = values.subspan(kBlock), packed += 32 * field.width) {
    PackRows(values.data(), 32, field, packed);
  }
  // The unused lanes of the last row are zero, so that equal input gives equal files.
  T tail[kBlock + kLanes];
  std::fill_n(std::copy(values.begin(), values.end(), tail), kLanes, static_cast<T>(field.base));
  PackRows(tail, (values.size() + kLanes - 1) / kLanes, field, packed);
}

// The row of 8 values that starts at `bit` of its lanes.
HWY_INLINE void UnpackRow(const char* packed, size_t bit, uint32_t mask, uint32_t base,
                          uint32_t* values) {
  const hn::CappedTag<uint32_t, kLanes> d;
  const char* words = packed + bit / 32 * 32;
  const int used = static_cast<int>(bit % 32);
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(d)) {
    const auto low = hn::ShiftRightSame(LoadWords(d, words + 4 * lane), used);
    const auto next = LoadWords(d, words + 4 * (kLanes + lane));
    const auto high = hn::ShiftLeftSame(hn::Add(next, next), 31 - used);
    hn::StoreU(hn::Add(hn::And(hn::Or(low, high), hn::Set(d, mask)), hn::Set(d, base)), d,
               values + lane);
  }
}

void UnpackNarrow(const char* packed, BitField field, std::span<uint32_t> values) {
  const auto mask = static_cast<uint32_t>(LowBits(field.width));
  for (size_t row = 0, bit = 0; row < values.size(); row += kLanes, bit += field.width)
    UnpackRow(packed, bit, mask, field.base, values.data() + row);
}

// Applies `count` fields to 64-bit values, as UnpackBits says.
HWY_INLINE void Widen(const uint32_t* bits, size_t count, BitField field, uint64_t* to) {
  const hn::CappedTag<uint64_t, kLanes> d;
  const hn::Rebind<uint32_t, decltype(d)> d32;
  if (field.shift == 0) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      hn::StoreU(hn::Add(hn::PromoteTo(d, hn::Load(d32, bits + i)), hn::Set(d, field.base)), d,
                 to + i);
    }
  } else {
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto high = hn::ShiftLeftSame(hn::PromoteTo(d, hn::Load(d32, bits + i)), field.shift);
      hn::StoreU(hn::Add(hn::LoadU(d, to + i), high), d, to + i);
    }
  }
}

// Widening each row at once lets the unpacking overlap with the stores, which bound the speed.
void UnpackWide(const char* packed, BitField field, std::span<uint64_t> values) {
  const auto mask = static_cast<uint32_t>(LowBits(field.width));
  for (size_t row = 0, bit = 0; row < values.size(); row += kLanes, bit += field.width) {
    HWY_ALIGN uint32_t bits[kLanes];
    UnpackRow(packed, bit, mask, 0, bits);
    Widen(bits, kLanes, field, values.data() + row);
  }
}

void UnpackNarrowAt(const char* packed, BitField field, std::span<const uint32_t> positions,
                    uint32_t* values) {
  const hn::CappedTag<uint32_t, kLanes> d;
  const hn::RebindToSigned<decltype(d)> di;
  // Past this, a byte offset might not fit the signed lanes of a gather.
  constexpr uint32_t kMaxGathered = 1 << 28;
  const size_t gathered =
      !positions.empty() && positions.back() < kMaxGathered ? positions.size() : 0;
  const auto* words = reinterpret_cast<const uint32_t*>(packed);
  const auto base = static_cast<uint32_t>(field.base);
  const auto mask = hn::Set(d, static_cast<uint32_t>(LowBits(field.width)));
  const auto in_word = hn::Set(d, 31);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= gathered; i += hn::Lanes(d)) {
    const auto index = hn::LoadU(d, positions.data() + i);
    const auto bit = hn::Mul(hn::ShiftRight<3>(index), hn::Set(d, field.width));
    const auto offset = hn::BitCast(
        di, hn::Or(hn::AndNot(in_word, bit), hn::And(hn::ShiftLeft<2>(index), in_word)));
    const auto low = hn::Shr(hn::GatherOffset(d, words, offset), hn::And(bit, in_word));
    const auto next = hn::GatherOffset(d, words + kLanes, offset);
    const auto high = hn::Shl(hn::Add(next, next), hn::AndNot(bit, in_word));
    hn::StoreU(hn::Add(hn::And(hn::Or(low, high), mask), hn::Set(d, base)), d, values + i);
  }
  for (; i < positions.size(); ++i) values[i] = base + PickBits(packed, field.width, positions[i]);
}

void UnpackWideAt(const char* packed, BitField field, std::span<const uint32_t> positions,
                  uint64_t* values) {
  constexpr size_t kBlock = 32 * kLanes;
  HWY_ALIGN uint32_t bits[kBlock] = {};
  for (size_t start = 0; start < positions.size(); start += kBlock) {
    const size_t count = std::min(kBlock, positions.size() - start);
    UnpackNarrowAt(packed, {0, 0, field.width}, positions.subspan(start, count), bits);
    Widen(bits, count, field, values + start);
  }
}

// Each total is the one a vector before it plus a vector's worth of inputs. Those windows come from
// loads at shifted addresses, which needs no shuffle across lanes.
void AddUp(std::span<uint32_t> values) {
  const hn::CappedTag<uint32_t, kLanes> d;
  const size_t lanes = hn::Lanes(d);
  constexpr size_t kBlock = 512;
  HWY_ALIGN uint32_t inputs[kLanes + kBlock + kLanes] = {};
  auto totals = hn::Zero(d);
  for (size_t start = 0; start < values.size(); start += kBlock) {
    const size_t count = std::min(kBlock, values.size() - start);
    uint32_t* const block = values.data() + start;
    std::copy_n(inputs + kBlock, kLanes, inputs);
    std::copy_n(block, count, inputs + kLanes);
    for (size_t i = 0; i < count; i += lanes) {
      auto window = hn::Load(d, inputs + kLanes + i);
      for (size_t back = 1; back < lanes; ++back)
        window = hn::Add(window, hn::LoadU(d, inputs + kLanes + i - back));
      totals = hn::Add(totals, window);
      hn::StoreU(totals, d, block + i);
    }
  }
}

template <typename T>
size_t FindAbove(std::span<const T> values, T base, T limit, uint32_t* positions) {
  const hn::CappedTag<T, kLanes> d;
  const size_t lanes = hn::Lanes(d);
  size_t found = 0;
  size_t start = 0;
  for (; start + 64 <= values.size(); start += 64) {
    uint64_t above = 0;
    for (size_t i = 0; i < 64; i += lanes) {
      const auto offset = hn::Sub(hn::LoadU(d, values.data() + start + i), hn::Set(d, base));
      uint8_t bits[8];
      hn::StoreMaskBits(d, hn::Gt(offset, hn::Set(d, limit)), bits);
      above |= uint64_t{bits[0]} << i;
    }
    for (; above != 0; above &= above - 1) positions[found++] = start + std::countr_zero(above);
  }
  for (; start < values.size(); ++start) {
    if (values[start] - base > limit) positions[found++] = start;
  }
  return found;
}

// Adding this to a double below 2^51 leaves the nearest integer in its low bits.
constexpr double kRoundingBias = 0x1.8p52;

void ToDecimal(std::span<const uint64_t> values, bool floats, double power, uint64_t* digits) {
  const hn::CappedTag<double, kLanes> d;
  const hn::Rebind<uint64_t, decltype(d)> d64;
  const auto bias = hn::Set(d, kRoundingBias);
  for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
    const auto value = LoadAsDoubles(d, values.data() + i, floats);
    const auto biased = hn::Add(hn::Mul(value, hn::Set(d, power)), bias);
    hn::StoreU(hn::Sub(hn::BitCast(d64, biased), hn::BitCast(d64, bias)), d64, digits + i);
  }
}

void FromDecimal(std::span<const uint64_t> digits, bool floats, double power, uint64_t* values) {
  const hn::CappedTag<double, kLanes> d;
  const hn::Rebind<uint64_t, decltype(d)> d64;
  const hn::Rebind<uint32_t, decltype(d)> d32;
  const hn::Rebind<float, decltype(d)> df;
  const auto bias = hn::Set(d, kRoundingBias);
  const auto exponent = hn::BitCast(d64, hn::Set(d, 0x1p52));
  for (size_t i = 0; i < digits.size(); i += hn::Lanes(d)) {
    // Digits out of range wrap, since processors disagree on what a huge double is as a float.
    const auto offset = hn::Add(hn::LoadU(d64, digits.data() + i), hn::Set(d64, kMaxDecimalDigits));
    const auto biased = hn::Or(hn::And(offset, hn::Set(d64, LowBits(52))), exponent);
    const auto value = hn::Div(hn::Sub(hn::BitCast(d, biased), bias), hn::Set(d, power));
    const auto bits = floats ? hn::PromoteTo(d64, hn::BitCast(d32, hn::DemoteTo(df, value)))
                             : hn::BitCast(d64, value);
    hn::StoreU(bits, d64, values + i);
  }
}

}  // namespace pinstripe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe {

IntegerSummary<uint32_t> Summarize(PaddedSpan<const uint32_t> values) {
  PIN_ASSERT(!values.empty());
  return PIN_SIMD(Summarize<uint32_t>)(values);
}
IntegerSummary<uint64_t> Summarize(PaddedSpan<const uint64_t> values) {
  PIN_ASSERT(!values.empty());
  return PIN_SIMD(Summarize<uint64_t>)(values);
}

FloatSummary SummarizeFloats(PaddedSpan<const uint64_t> values, bool floats) {
  return PIN_SIMD(SummarizeFloats)(values, floats);
}

void PackBits(PaddedSpan<const uint32_t> values, BitField field, Buffer<char>& out) {
  PIN_ASSERT(field.is_valid());
  PIN_SIMD(PackBits<uint32_t>)(values, field, out.Extend(PackedBytes(values.size(), field.width)));
}
void PackBits(PaddedSpan<const uint64_t> values, BitField field, Buffer<char>& out) {
  PIN_ASSERT(field.is_valid());
  PIN_SIMD(PackBits<uint64_t>)(values, field, out.Extend(PackedBytes(values.size(), field.width)));
}

void UnpackBits(PaddedPointer<const char> packed, BitField field, PaddedSpan<uint32_t> values) {
  PIN_ASSERT(field.is_valid());
  PIN_SIMD(UnpackNarrow)(packed, field, values);
}
void UnpackBits(PaddedPointer<const char> packed, BitField field, PaddedSpan<uint64_t> values) {
  PIN_ASSERT(field.is_valid());
  PIN_SIMD(UnpackWide)(packed, field, values);
}

void UnpackBitsAt(PaddedPointer<const char> packed, BitField field,
                  std::span<const uint32_t> positions, PaddedPointer<uint32_t> values) {
  PIN_ASSERT(field.is_valid());
  PIN_SIMD(UnpackNarrowAt)(packed, field, positions, values);
}
void UnpackBitsAt(PaddedPointer<const char> packed, BitField field,
                  std::span<const uint32_t> positions, PaddedPointer<uint64_t> values) {
  PIN_ASSERT(field.is_valid());
  PIN_SIMD(UnpackWideAt)(packed, field, positions, values);
}

void AddUp(PaddedSpan<uint32_t> values) { PIN_SIMD(AddUp)(values); }

void FindAbove(PaddedSpan<const uint32_t> values, uint32_t base, uint32_t limit,
               Buffer<uint32_t>& positions) {
  positions.resize(
      PIN_SIMD(FindAbove<uint32_t>)(values, base, limit, positions.Reset(values.size())));
}
void FindAbove(PaddedSpan<const uint64_t> values, uint64_t base, uint64_t limit,
               Buffer<uint32_t>& positions) {
  positions.resize(
      PIN_SIMD(FindAbove<uint64_t>)(values, base, limit, positions.Reset(values.size())));
}

void ToDecimal(PaddedSpan<const uint64_t> values, bool floats, double power,
               PaddedPointer<uint64_t> digits) {
  PIN_SIMD(ToDecimal)(values, floats, power, digits);
}
void FromDecimal(PaddedSpan<const uint64_t> digits, bool floats, double power,
                 PaddedPointer<uint64_t> values) {
  PIN_SIMD(FromDecimal)(digits, floats, power, values);
}

}  // namespace pinstripe
#endif
