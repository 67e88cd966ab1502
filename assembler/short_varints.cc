#include "assembler/short_varints.h"

#include "base/simd.h"
#include "format/encodings/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "assembler/short_varints.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// No number takes more than `max_size` bytes.
void EncodeVarints(std::span<const uint64_t> numbers, size_t max_size, uint64_t* varints) {
  const hn::CappedTag<int64_t, 8> d;
  for (size_t i = 0; i < numbers.size(); i += hn::Lanes(d)) {
    const auto number = hn::LoadU(d, reinterpret_cast<const int64_t*>(numbers.data() + i));
    auto varint = hn::Or(hn::And(number, hn::Set(d, 0x7f)), hn::Set(d, int64_t{1} << 56));
    // A further byte adds its seven bits, a flag on the byte before it, and one to the size.
    for (int byte = 1; byte < static_cast<int>(max_size); ++byte) {
      const auto bits =
          hn::ShiftLeftSame(hn::And(number, hn::Set(d, int64_t{0x7f} << 7 * byte)), byte);
      const auto needed = hn::Gt(number, hn::Set(d, (int64_t{1} << 7 * byte) - 1));
      const auto flag_and_size = hn::Set(d, (int64_t{0x80} << 8 * (byte - 1)) + (int64_t{1} << 56));
      varint = hn::Add(hn::Or(varint, bits), hn::IfThenElseZero(needed, flag_and_size));
    }
    hn::StoreU(varint, d, reinterpret_cast<int64_t*>(varints + i));
  }
}

}  // namespace pinstripe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe {

bool EncodeShortVarints(PaddedSpan<const uint64_t> numbers, PaddedPointer<uint64_t> varints) {
  if (numbers.empty()) return true;
  const IntegerSummary<uint64_t> summary = Summarize(numbers);
  const size_t max_size = VarintSize(summary.min | summary.max);
  if (max_size <= 7) PIN_SIMD(EncodeVarints)(numbers, max_size, varints);
  return max_size <= 7;
}

}  // namespace pinstripe
#endif
