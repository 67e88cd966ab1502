// Frame of reference with exceptions: for integers that mostly lie close together.
//   base        zigzag varint  the smallest value
//   width       1 byte         bits per offset from the base, at most the stream's own
//   low bits    the first min(width, 32) bits of each offset, packed as kernels.h says
//   high bits   the others, if width > 32, packed likewise
//   exceptions  positions      of the offsets that need more than `width` bits
//   excess      integers       for each exception, its offset >> width
// One width for all values lets a reader jump straight to the nth.
#include <algorithm>
#include <cmath>

#include "base/scratch.h"
#include "format/encodings/integer_scheme.h"
#include "format/encodings/kernels.h"

namespace pinstripe {

WidthHistogram::Choice WidthHistogram::Best(unsigned full_width) const {
  // Beside its excess, an exception costs a position, and the time to patch it in.
  constexpr double kExceptionBits = 22;
  Choice best = {full_width, static_cast<double>(full_width)};
  // Half a value, since a sample that has no exception does not show that there is none.
  double exceptions = 0.5;
  for (int width = static_cast<int>(widest_); width >= 0 && 2 * exceptions < total_; --width) {
    const double bits = width + exceptions / total_ * (kExceptionBits + widest_ - width);
    if (bits < best.bits_per_value) best = {static_cast<unsigned>(width), bits};
    exceptions += counts_[width];
  }
  return best;
}

namespace {

template <typename T>
class BitPacked final : public IntegerScheme<T> {
 public:
  const char* name() const override { return "bit-packed"; }

  double EstimateBits(const IntegerProfile<T>& profile, bool may_cascade) const override {
    // The last word of each lane is half empty on average.
    constexpr double kPaddingBits = 8 * 16 + 16;
    return profile.count() * ChooseWidth(profile, may_cascade).bits_per_value + kPaddingBits;
  }

  void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const override {
    const PaddedSpan<const T> values = profile.values;
    const unsigned width = ChooseWidth(profile, encoder.depth < kMaxCascade).width;
    EncodeBase(profile.min, encoder);
    encoder.Byte(width);
    for (unsigned shift = 0; shift < width; shift += 32) {
      const BitField field = {profile.min, shift, std::min(width - shift, 32U)};
      PackBits(values, field, encoder.out);
    }
    Scratch<uint32_t> positions;
    if (width < profile.width()) {
      FindAbove(values, profile.min, static_cast<T>(LowBits(width)), positions);
    }
    Scratch<T> excess(positions.size());
    for (size_t i = 0; i < positions.size(); ++i)
      excess[i] = (values[positions[i]] - profile.min) >> width;
    EncodePositions(positions, encoder);
    EncodeIntegers(excess.span(), encoder);
  }

  bool Decode(Decoder& decoder, PaddedSpan<T> values) const override {
    Parts parts;
    if (!parts.Read(decoder, values.size())) return false;
    if (parts.width == 0) std::ranges::fill(values, parts.base);
    for (unsigned shift = 0; shift < parts.width; shift += 32) {
      UnpackBits(parts.packed[shift / 32], {parts.base, shift, std::min(parts.width - shift, 32U)},
                 values);
    }
    for (size_t i = 0; i < parts.exceptions.size(); ++i)
      values[parts.exceptions[i]] += parts.excess[i] << parts.width;
    return true;
  }

  bool Pick(Decoder& decoder, size_t count, std::span<const uint32_t> positions,
            PaddedPointer<T> values) const override {
    // Picking a value costs about as much as unpacking this many.
    constexpr size_t kPickCost = 4;
    if (positions.size() * kPickCost > count)
      return IntegerScheme<T>::Pick(decoder, count, positions, values);
    Parts parts;
    if (!parts.Read(decoder, count)) return false;
    if (parts.width == 0) std::fill_n(values.get(), positions.size(), parts.base);
    for (unsigned shift = 0; shift < parts.width; shift += 32) {
      UnpackBitsAt(parts.packed[shift / 32],
                   {parts.base, shift, std::min(parts.width - shift, 32U)}, positions, values);
    }
    ForEachShared(positions, parts.exceptions, count,
                  [&](size_t i, size_t e) { values[i] += parts.excess[e] << parts.width; });
    return true;
  }

 private:
  struct Parts {
    bool Read(Decoder& decoder, size_t count) {
      constexpr unsigned kMaxWidth = 8 * sizeof(T);
      if (!DecodeBase(decoder, base) || !decoder.Byte(width) || width > kMaxWidth) return false;
      for (unsigned shift = 0; shift < width; shift += 32) {
        if (!decoder.Bytes(PackedBytes(count, std::min(width - shift, 32U)), packed[shift / 32]))
          return false;
      }
      if (!DecodePositions(decoder, width < kMaxWidth ? count : 0, exceptions)) return false;
      excess.Reset(exceptions.size());
      return DecodeIntegers(decoder, excess);
    }

    T base = 0;
    unsigned width = 0;
    PaddedPointer<const char> packed[2];
    Scratch<uint32_t> exceptions;
    Scratch<T> excess;
  };

  static WidthHistogram::Choice ChooseWidth(const IntegerProfile<T>& profile, bool may_cascade) {
    if (!may_cascade) return {profile.width(), static_cast<double>(profile.width())};
    return profile.widths.Best(profile.width());
  }
};

}  // namespace

PIN_DEFINE_SCHEME(BitPacked);

}  // namespace pinstripe
