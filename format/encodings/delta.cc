// Delta: for integers that lie close to the one before, like timestamps.
//   first   zigzag varint
//   zigzag  1 byte    1 if the steps are zigzag-coded, because some go down; else 0
//   steps   integers  count - 1 of them
// {1000, 1010, 1020} is stored as d0 0f | 00 | 00 14.
#include <algorithm>

#include "base/scratch.h"
#include "format/encodings/integer_scheme.h"

namespace pinstripe {
namespace {

template <typename T>
class Delta final : public IntegerScheme<T> {
 public:
  const char* name() const override { return "delta"; }

  double EstimateBits(const IntegerProfile<T>& profile, bool may_cascade) const override {
    // Summing takes time, and rules out jumping to a value.
    constexpr double kChargeBitsPerValue = 1.5;
    if (!may_cascade || profile.width() <= kChargeBitsPerValue + 1) return kUnsuitable;
    T least = std::numeric_limits<T>::max();
    T any_down = 0;
    for (const uint32_t i : profile.sample()) {
      const T step = ZigZag<T>(profile.values[i] - profile.values[i - 1]);
      least = std::min(least, step);
      any_down |= step & 1;
    }
    WidthHistogram histogram;
    for (const uint32_t i : profile.sample()) {
      histogram.Add((ZigZag<T>(profile.values[i] - profile.values[i - 1]) - least) >>
                    (1 - any_down));
    }
    constexpr double kHeaderBits = 8 * 24;
    return profile.count() *
               (histogram.Best(histogram.widest()).bits_per_value + kChargeBitsPerValue) +
           kHeaderBits;
  }

  void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const override {
    const PaddedSpan<const T> values = profile.values;
    Scratch<T> steps(values.size() - 1);
    T all_bits = 0;
    for (size_t i = 0; i < steps.size(); ++i) all_bits |= steps[i] = values[i + 1] - values[i];
    const bool zigzag = all_bits >> (8 * sizeof(T) - 1) != 0;
    if (zigzag) std::ranges::transform(steps, steps.begin(), ZigZag<T>);
    EncodeBase(values[0], encoder);
    encoder.Byte(zigzag ? 1 : 0);
    EncodeIntegers(steps.span(), encoder);
  }

  bool Decode(Decoder& decoder, PaddedSpan<T> values) const override {
    unsigned zigzag = 0;
    const PaddedSpan<T> steps = values.subspan(1);
    if (!DecodeBase(decoder, values[0]) || !decoder.Byte(zigzag) || zigzag > 1 ||
        !DecodeIntegers(decoder, steps)) {
      return false;
    }
    T value = values[0];
    for (T& step : steps) step = value += zigzag != 0 ? UnZigZag(step) : step;
    return true;
  }
};

}  // namespace

PIN_DEFINE_SCHEME(Delta);

}  // namespace pinstripe
