// Scaled: for integers on a coarse grid, like nanoseconds from a clock that ticks in milliseconds.
//   base       zigzag varint  the smallest value
//   factor     varint
//   multiples  integers       (value - base) / factor
// {5000, 8000, 6000} has the base 5000, the factor 1000 and the multiples {0, 3, 1}.
#include <bit>

#include "base/scratch.h"
#include "base/vectorized.h"
#include "format/encodings/integer_scheme.h"

namespace pinstripe {
namespace {

// Divides by multiplying, which is exact for multiples of the factor.
template <typename T>
class ExactDivider {
 public:
  explicit ExactDivider(T factor)
      : shift_(std::countr_zero(factor)), inverse_(factor >> shift_), limit_(~T{0} / factor) {
    // Each of Newton's steps doubles the bits in which the inverse is right, from three.
    for (int step = 0; step < 5; ++step) inverse_ *= 2 - (factor >> shift_) * inverse_;
  }

  // Returns false if `value` is no multiple.
  bool Divide(T value, T& quotient) const {
    quotient = std::rotr(static_cast<T>(value * inverse_), shift_);
    return quotient <= limit_;
  }

 private:
  int shift_;
  T inverse_;
  T limit_;
};

template <typename T>
class Scaled final : public IntegerScheme<T> {
 public:
  const char* name() const override { return "scaled"; }

  // Dividing never hurts the schemes that follow, so it goes first whenever it saves a few bits.
  double EstimateBits(const IntegerProfile<T>& profile, bool may_cascade) const override {
    if (!may_cascade || profile.values.size() < 16 || profile.width() < 12) return kUnsuitable;
    const T factor = SampledFactor(profile);
    if (factor < kLeastFactor) return kUnsuitable;
    const ExactDivider<T> divider(factor);
    T multiple = 0;
    for (const T value : profile.values) {
      if (!divider.Divide(value - profile.min, multiple)) return kUnsuitable;
    }
    return 0;
  }

  void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const override {
    const T factor = SampledFactor(profile);
    const ExactDivider<T> divider(factor);
    Scratch<T> multiples(profile.values.size());
    for (size_t i = 0; i < multiples.size(); ++i)
      divider.Divide(profile.values[i] - profile.min, multiples[i]);
    EncodeBase(profile.min, encoder);
    encoder.Varint(factor);
    EncodeIntegers(multiples.span(), encoder);
  }

  bool Decode(Decoder& decoder, PaddedSpan<T> values) const override {
    T base = 0;
    uint64_t factor = 0;
    if (!DecodeBase(decoder, base) || !decoder.Varint(factor) || !DecodeIntegers(decoder, values))
      return false;
    Vectorized([=] {
      for (T& value : values) value = base + value * static_cast<T>(factor);
    });
    return true;
  }

 private:
  static constexpr T kLeastFactor = 8;

  static T SampledFactor(const IntegerProfile<T>& profile) {
    T factor = profile.max - profile.min;
    for (const uint32_t i : profile.sample()) {
      // Euclid's algorithm: after the first few values, one division each.
      for (T other = profile.values[i] - profile.min; (other %= factor) != 0;)
        std::swap(other, factor);
      if (factor < kLeastFactor) break;
    }
    return factor;
  }
};

}  // namespace

PIN_DEFINE_SCHEME(Scaled);

}  // namespace pinstripe
