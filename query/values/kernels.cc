#include "query/values/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/simd.h"
#include "query/values/type.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/values/kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h has to come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::query::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// For each byte, the numbers of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, found = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][found++] = static_cast<uint8_t>(bit);
    }
  }
  return table;
}();

template <typename Tag>
HWY_INLINE uint32_t BitsOf(Tag tag, hn::Mask<Tag> mask) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(tag, mask, bytes);
  uint32_t bits = 0;
  std::memcpy(&bits, bytes, (hn::Lanes(tag) + 7) / 8);
  return bits;
}

// Takes the positions at which `test(tag, first)` sets a lane, 32 at a time.
template <typename T, typename Test>
HWY_INLINE uint32_t SelectLanes(uint32_t size, uint32_t* positions, Test test) {
  const hn::CappedTag<T, 32> tag;
  const hn::CappedTag<uint32_t, 8> wide;
  const hn::Rebind<uint8_t, decltype(wide)> narrow;
  uint32_t* out = positions;
  for (uint32_t first = 0; first < size; first += 32) {
    uint32_t bits = 0;
    if (size - first >= 32) {
      for (size_t i = 0; i < 32; i += hn::Lanes(tag))
        bits |= BitsOf(tag, test(tag, first + i)) << i;
    } else {
      for (size_t i = 0; i < size - first; i += hn::Lanes(tag)) {
        bits |= BitsOf(tag, test(tag, first + i)) << i;
      }
      bits &= (uint32_t{1} << (size - first)) - 1;
    }
    if (bits == 0) continue;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
      const uint32_t byte = bits >> shift & 0xff;
      for (size_t i = 0; i < 8; i += hn::Lanes(wide)) {
        const auto numbers = hn::PromoteTo(wide, hn::LoadU(narrow, kSetBits[byte].data() + i));
        hn::StoreU(hn::Add(numbers, hn::Set(wide, first + shift)), wide, out + i);
      }
      out += hwy::PopCount(byte);
    }
  }
  return static_cast<uint32_t>(out - positions);
}

uint32_t SelectNonZeroKernel(const uint8_t* mask, uint32_t size, uint32_t* positions) {
  return SelectLanes<uint8_t>(size, positions, [=](auto tag, size_t first) HWY_ATTR {
    return hn::Ne(hn::LoadU(tag, mask + first), hn::Zero(tag));
  });
}

uint32_t SelectZeroKernel(const uint8_t* mask, uint32_t size, uint32_t* positions) {
  return SelectLanes<uint8_t>(size, positions, [=](auto tag, size_t first) HWY_ATTR {
    return hn::Eq(hn::LoadU(tag, mask + first), hn::Zero(tag));
  });
}

uint32_t SelectEqualKernel(const uint32_t* values, uint32_t size, uint32_t wanted,
                           uint32_t* positions) {
  return SelectLanes<uint32_t>(size, positions, [=](auto tag, size_t first) HWY_ATTR {
    return hn::Eq(hn::LoadU(tag, values + first), hn::Set(tag, wanted));
  });
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> OrdinalLanes(Tag tag, hn::Vec<Tag> bits) {
  const auto magnitude = hn::And(bits, hn::Set(tag, kMaxWord));
  const auto number = hn::IfThenElse(hn::Lt(bits, hn::Zero(tag)), hn::Neg(magnitude), magnitude);
  return hn::IfThenElse(hn::Gt(magnitude, hn::Set(tag, kInfinityOrdinal)),
                        hn::Set(tag, kNanOrdinal), number);
}

// Takes the ordinals that are more than `span` above `start`, counting round modulo 2^64.
uint32_t SelectBeyondKernel(const int64_t* values, uint32_t size, bool are_reals, uint64_t start,
                            uint64_t span, uint32_t* positions) {
  // Flipping the top bits lets a signed comparison do for an unsigned one.
  constexpr uint64_t kTop = uint64_t{1} << 63;
  const auto beyond = [=](auto tag, auto ordinals) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(tag)> modular;
    const auto distance = hn::Sub(hn::BitCast(modular, ordinals), hn::Set(modular, start ^ kTop));
    return hn::Gt(hn::BitCast(tag, distance), hn::Set(tag, static_cast<int64_t>(span ^ kTop)));
  };
  if (are_reals) {
    return SelectLanes<int64_t>(size, positions, [=](auto tag, size_t first) HWY_ATTR {
      return beyond(tag, OrdinalLanes(tag, hn::LoadU(tag, values + first)));
    });
  }
  return SelectLanes<int64_t>(size, positions, [=](auto tag, size_t first) HWY_ATTR {
    return beyond(tag, hn::LoadU(tag, values + first));
  });
}

uint32_t SelectComparedKernel(const int64_t* a, const int64_t* b, uint32_t size, bool equality,
                              bool negated, uint32_t* positions) {
  return SelectLanes<int64_t>(size, positions, [=](auto tag, size_t first) HWY_ATTR {
    const auto left = hn::LoadU(tag, a + first);
    const auto right = hn::LoadU(tag, b + first);
    return hn::Xor(equality ? hn::Eq(left, right) : hn::Gt(left, right),
                   hn::FirstN(tag, negated ? hn::Lanes(tag) : 0));
  });
}

void OrdinalsKernel(const int64_t* bits, uint32_t size, int64_t* ordinals) {
  const hn::ScalableTag<int64_t> tag;
  for (size_t i = 0; i < size; i += hn::Lanes(tag))
    hn::StoreU(OrdinalLanes(tag, hn::LoadU(tag, bits + i)), tag, ordinals + i);
}

WordBounds BoundsKernel(const int64_t* values, uint32_t size) {
  const hn::ScalableTag<int64_t> tag;
  const size_t lanes = hn::Lanes(tag);
  auto low = hn::Set(tag, values[0]);
  auto high = low;
  size_t i = 0;
  for (; i + 2 * lanes <= size; i += 2 * lanes) {
    const auto first = hn::LoadU(tag, values + i);
    const auto second = hn::LoadU(tag, values + i + lanes);
    low = hn::Min(low, hn::Min(first, second));
    high = hn::Max(high, hn::Max(first, second));
  }
  WordBounds bounds{hn::GetLane(hn::MinOfLanes(tag, low)), hn::GetLane(hn::MaxOfLanes(tag, high))};
  for (; i < size; ++i)
    bounds = {std::min(bounds.low, values[i]), std::max(bounds.high, values[i])};
  return bounds;
}

void MarkCandidatesKernel(std::string_view text, std::string_view needle, char* bits) {
  const hn::CappedTag<uint8_t, 32> tag;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const size_t middle = needle.size() / 2;
  const size_t last = needle.size() - 1;
  const auto first_byte = hn::Set(tag, static_cast<uint8_t>(needle[0]));
  const auto middle_byte = hn::Set(tag, static_cast<uint8_t>(needle[middle]));
  const auto last_byte = hn::Set(tag, static_cast<uint8_t>(needle[last]));
  for (size_t start = 0; start + last < text.size(); start += 32) {
    uint32_t marks = 0;
    for (size_t i = 0; i < 32; i += hn::Lanes(tag)) {
      const uint8_t* at = bytes + start + i;
      const auto ends = hn::And(hn::Eq(hn::LoadU(tag, at), first_byte),
                                hn::Eq(hn::LoadU(tag, at + last), last_byte));
      marks |= BitsOf(tag, hn::And(ends, hn::Eq(hn::LoadU(tag, at + middle), middle_byte))) << i;
    }
    std::memcpy(bits + start / 8, &marks, sizeof marks);
  }
}

// Writing past a short run is cheaper than mispredicting its length; the next run mends it.
template <size_t kStep>
HWY_INLINE void FillInSteps(const uint32_t* offsets, const uint32_t* values, uint32_t runs,
                            uint32_t* out) {
  const hn::CappedTag<uint32_t, kStep> tag;
  uint32_t* end = out + offsets[0];
  for (size_t run = 0; run < runs; ++run) {
    const auto value = hn::Set(tag, values != nullptr ? values[run] : static_cast<uint32_t>(run));
    uint32_t* to = std::exchange(end, out + offsets[run + 1]);
    do {
      for (size_t i = 0; i < kStep; i += hn::Lanes(tag)) hn::StoreU(value, tag, to + i);
      to += kStep;
    } while (to < end);
  }
}

void FillRunsKernel(const uint32_t* offsets, const uint32_t* values, uint32_t runs, uint32_t* out) {
  const uint64_t size = offsets[runs];
  if (size <= uint64_t{7} * runs / 4) return FillInSteps<4>(offsets, values, runs, out);
  if (size <= uint64_t{4} * runs) return FillInSteps<8>(offsets, values, runs, out);
  FillInSteps<16>(offsets, values, runs, out);
}

}  // namespace pinstripe::query::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe::query {

uint32_t SelectNonZero(const uint8_t* mask, uint32_t size, uint32_t* positions) {
  PIN_ASSERT(HasPadding(mask + size) && HasPadding(positions + size));
  return PIN_SIMD(SelectNonZeroKernel)(mask, size, positions);
}

uint32_t SelectZero(const uint8_t* mask, uint32_t size, uint32_t* positions) {
  PIN_ASSERT(HasPadding(mask + size) && HasPadding(positions + size));
  return PIN_SIMD(SelectZeroKernel)(mask, size, positions);
}

uint32_t SelectEqual(const uint32_t* values, uint32_t size, uint32_t wanted, uint32_t* positions) {
  PIN_ASSERT(HasPadding(values + size) && HasPadding(positions + size));
  return PIN_SIMD(SelectEqualKernel)(values, size, wanted, positions);
}

uint32_t SelectCompared(const int64_t* a, const int64_t* b, uint32_t size, bool equality,
                        bool negated, uint32_t* positions) {
  PIN_ASSERT(HasPadding(a + size) && HasPadding(b + size) && HasPadding(positions + size));
  return PIN_SIMD(SelectComparedKernel)(a, b, size, equality, negated, positions);
}

uint32_t SelectBetween(const int64_t* values, uint32_t size, bool are_reals, int64_t low,
                       int64_t high, bool outside, uint32_t* positions) {
  PIN_ASSERT(low <= high && HasPadding(values + size) && HasPadding(positions + size));
  const auto start = static_cast<uint64_t>(low);
  const uint64_t span = static_cast<uint64_t>(high) - start;
  if (outside) return PIN_SIMD(SelectBeyondKernel)(values, size, are_reals, start, span, positions);
  if (span == ~uint64_t{0}) {
    for (uint32_t i = 0; i < size; ++i) positions[i] = i;
    return size;
  }
  return PIN_SIMD(SelectBeyondKernel)(values, size, are_reals, start + span + 1, ~span - 1,
                                      positions);
}

void OrdinalsOfBits(const int64_t* bits, uint32_t size, int64_t* ordinals) {
  PIN_ASSERT(HasPadding(bits + size) && HasPadding(ordinals + size));
  PIN_SIMD(OrdinalsKernel)(bits, size, ordinals);
}

WordBounds BoundsOf(const int64_t* values, uint32_t size) {
  PIN_ASSERT(size > 0 && HasPadding(values + size));
  return PIN_SIMD(BoundsKernel)(values, size);
}

void MarkCandidates(PaddedView text, std::string_view needle, char* bits) {
  PIN_SIMD(MarkCandidatesKernel)(text, needle, bits);
}

void FillRuns(const uint32_t* offsets, const uint32_t* values, uint32_t runs, uint32_t* out) {
  PIN_ASSERT(std::is_sorted(offsets, offsets + runs + 1) && HasPadding(out + offsets[runs]));
  PIN_SIMD(FillRunsKernel)(offsets, values, runs, out);
}

}  // namespace pinstripe::query
#endif
