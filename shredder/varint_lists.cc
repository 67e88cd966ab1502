#include "shredder/varint_lists.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/bytes.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shredder/varint_lists.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Where the varints lie among the 56 bits of eight bytes, for each choice of the bytes that end
// one.
struct alignas(64) Layout {
  uint32_t bits_above[8];
  uint32_t bits_outside[8];
};
constexpr auto kLayouts = [] {
  std::array<Layout, 256> layouts{};
  for (unsigned stops = 0; stops < 256; ++stops) {
    std::ranges::fill(layouts[stops].bits_outside, 63);
    for (unsigned rest = stops, start = 0, i = 0; rest != 0; rest &= rest - 1, ++i) {
      const unsigned end = 7 * (std::countr_zero(rest) + 1);
      layouts[stops].bits_above[i] = 64 - end;
      layouts[stops].bits_outside[i] = 64 - (end - start);
      start = end;
    }
  }
  return layouts;
}();

// How many varints a word has is hard to predict, so it decodes eight regardless.
VarintList ReadVarints(const char* at, const char* end, uint64_t* numbers) {
  const hn::CappedTag<uint64_t, 8> d;
  const hn::Rebind<uint32_t, decltype(d)> d32;
  auto all_bits = hn::Zero(d);
  bool has_long = false;
  while (at < end) {
    const auto word = Load<uint64_t>(at);
    const unsigned stops = ((~word & 0x8080808080808080) * 0x0002040810204081 >> 56) &
                           ((1U << std::min<size_t>(end - at, 8)) - 1);
    if (stops == 0) [[unlikely]] {
      at = ReadVarint(at, *numbers++);
      if (at == nullptr || at > end) return {nullptr, false};
      has_long = true;
      continue;
    }
    const auto bits = hn::Set(d, JoinSevenBitGroups(word));
    const Layout& layout = kLayouts[stops];
    for (size_t i = 0; i < 8; i += hn::Lanes(d)) {
      const auto number =
          hn::Shr(hn::Shl(bits, hn::PromoteTo(d, hn::Load(d32, layout.bits_above + i))),
                  hn::PromoteTo(d, hn::Load(d32, layout.bits_outside + i)));
      all_bits = hn::Or(all_bits, number);
      hn::StoreU(number, d, numbers + i);
    }
    numbers += std::popcount(stops);
    at += std::bit_width(stops);
  }
  return {numbers, !has_long && hn::AllTrue(d, hn::Eq(hn::ShiftRight<31>(all_bits), hn::Zero(d)))};
}

}  // namespace pinstripe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe {

VarintReader* BestVarintReader() { return PIN_SIMD(ReadVarints); }

}  // namespace pinstripe
#endif
