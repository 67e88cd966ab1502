#include "format/encodings/flag_kernels.h"

#include <array>
#include <bit>

#include "base/bytes.h"
#include "base/scratch.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/encodings/flag_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// For each byte of flags and each lane, the flags below the lane's own, or -1 if that is not set.
alignas(32) constexpr auto kRanks = [] {
  std::array<std::array<int32_t, 8>, 256> ranks{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (int lane = 0, rank = 0; lane < 8; ++lane)
      ranks[byte][lane] = (byte >> lane & 1) != 0 ? rank++ : -1;
  }
  return ranks;
}();

// For each byte of flags, the lanes that are set. Highway's CompressStore would copy its own table
// onto the stack in every call.
alignas(32) constexpr auto kFlaggedLanes = [] {
  std::array<std::array<int32_t, 8>, 256> lanes{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (int lane = 0; lane < 8; ++lane) {
      if (kRanks[byte][lane] >= 0) lanes[byte][kRanks[byte][lane]] = lane;
    }
  }
  return lanes;
}();

template <typename T>
size_t FlagHighParts(std::span<const T> values, T base, unsigned shift, char* flags,
                     uint32_t* high_parts) {
  const hn::CappedTag<T, 8> d;
  const hn::Rebind<uint32_t, decltype(d)> d32;
  size_t found = 0;
  for (size_t start = 0; start < values.size(); start += 8) {
    unsigned byte = 0;
    for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
      const auto wide = hn::ShiftRightSame(
          hn::Sub(hn::LoadU(d, values.data() + start + lane), hn::Set(d, base)), shift);
      hn::Vec<decltype(d32)> high;
      if constexpr (sizeof(T) == 8) {
        high = hn::TruncateTo(d32, wide);
      } else {
        high = wide;
      }
      const auto flagged = hn::Ne(high, hn::Zero(d32));
      uint8_t bits[8];
      hn::StoreMaskBits(d32, flagged, bits);
      byte |= bits[0] << lane;
      const auto from = hn::SetTableIndices(d32, kFlaggedLanes[bits[0]].data());
      hn::StoreU(hn::TableLookupLanes(high, from), d32, high_parts + found);
      found += std::popcount(bits[0]);
    }
    if (values.size() - start < 8) {
      found -= std::popcount(byte >> (values.size() - start));
      byte &= LowBits(values.size() - start);
    }
    *flags++ = static_cast<char>(byte);
  }
  return found;
}

template <typename T>
void AddHighParts(const char* flags, const uint32_t* high_parts, unsigned shift,
                  std::span<T> values) {
  const hn::CappedTag<T, 8> d;
  const hn::Rebind<uint32_t, decltype(d)> d32;
  const hn::RebindToSigned<decltype(d32)> di;
  const size_t lanes = hn::Lanes(d);
  for (T* to = values.data(); to < values.data() + values.size();) {
    const unsigned byte = static_cast<uint8_t>(*flags++);
    for (size_t lane = 0; lane < 8; lane += lanes, to += lanes) {
      const unsigned bits = byte >> lane & LowBits(lanes);
      const auto ranks = hn::Load(di, kRanks[bits].data());
      const auto from = hn::IndicesFromVec(d32, hn::And(ranks, hn::Set(di, lanes - 1)));
      const auto high = hn::AndNot(hn::BitCast(d32, hn::BroadcastSignBit(ranks)),
                                   hn::TableLookupLanes(hn::LoadU(d32, high_parts), from));
      hn::Vec<decltype(d)> wide;
      if constexpr (sizeof(T) == 8) {
        wide = hn::PromoteTo(d, high);
      } else {
        wide = high;
      }
      hn::StoreU(hn::Add(hn::LoadU(d, to), hn::ShiftLeftSame(wide, shift)), d, to);
      high_parts += std::popcount(bits);
    }
  }
}

// These two are here for the instruction that counts bits.
size_t CountFlags(std::string_view flags) {
  size_t count = 0;
  for (; flags.size() >= 8; flags.remove_prefix(8))
    count += std::popcount(Load<uint64_t>(flags.data()));
  return count + std::popcount(Load<uint64_t>(flags.data()) & LowBits(8 * flags.size()));
}

size_t RankFlagged(const char* flags, std::span<const uint32_t> positions, uint32_t* indexes,
                   uint32_t* ranks) {
  if (positions.empty()) return 0;
  Scratch<uint32_t> before(positions.back() / 64 + 1);
  uint32_t total = 0;
  for (size_t word = 0; word < before.size(); ++word)
    before[word] = std::exchange(total, total + std::popcount(Load<uint64_t>(flags + 8 * word)));
  size_t found = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    const size_t word = positions[i] / 64;
    const uint64_t up_to_own = Load<uint64_t>(flags + 8 * word) << (63 - positions[i] % 64);
    indexes[found] = i;
    ranks[found] = before[word] + std::popcount(up_to_own) - 1;
    found += up_to_own >> 63;
  }
  return found;
}

}  // namespace pinstripe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe {

size_t FlagHighParts(PaddedSpan<const uint32_t> values, uint32_t base, unsigned shift,
                     PaddedPointer<char> flags, PaddedPointer<uint32_t> high_parts) {
  return PIN_SIMD(FlagHighParts<uint32_t>)(values, base, shift, flags, high_parts);
}
size_t FlagHighParts(PaddedSpan<const uint64_t> values, uint64_t base, unsigned shift,
                     PaddedPointer<char> flags, PaddedPointer<uint32_t> high_parts) {
  return PIN_SIMD(FlagHighParts<uint64_t>)(values, base, shift, flags, high_parts);
}

void AddHighParts(PaddedPointer<const char> flags, PaddedPointer<const uint32_t> high_parts,
                  unsigned shift, PaddedSpan<uint32_t> values) {
  PIN_SIMD(AddHighParts<uint32_t>)(flags, high_parts, shift, values);
}
void AddHighParts(PaddedPointer<const char> flags, PaddedPointer<const uint32_t> high_parts,
                  unsigned shift, PaddedSpan<uint64_t> values) {
  PIN_SIMD(AddHighParts<uint64_t>)(flags, high_parts, shift, values);
}

size_t CountFlags(PaddedView flags) { return PIN_SIMD(CountFlags)(flags); }

size_t RankFlagged(PaddedPointer<const char> flags, std::span<const uint32_t> positions,
                   PaddedPointer<uint32_t> indexes, PaddedPointer<uint32_t> ranks) {
  return PIN_SIMD(RankFlagged)(flags, positions, indexes, ranks);
}

}  // namespace pinstripe
#endif
