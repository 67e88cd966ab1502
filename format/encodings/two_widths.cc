// Two widths: for skewed integers, of which many are small but too many large to be exceptions.
//   base        zigzag varint    the smallest value
//   width       1 byte           from 1 to 31
//   low bits    the first `width` bits of each offset from the base, packed as kernels.h says
//   flags       a bit for each value, lowest first: whether its offset has more bits
//   high parts  32-bit integers  for each flag that is set, the offset >> width
#include "base/scratch.h"
#include "format/encodings/flag_kernels.h"
#include "format/encodings/integer_scheme.h"
#include "format/encodings/kernels.h"

namespace pinstripe {

WidthHistogram::Choice WidthHistogram::BestLowWidth(unsigned full_width) const {
  Choice best = {1, kUnsuitable};
  double flagged = 0;
  for (unsigned width = widest_; width > 0 && full_width - width <= 32;
       flagged += counts_[width--]) {
    const double bits = width + 1 + flagged / total_ * (widest_ - width);
    if (bits < best.bits_per_value && width < 32) best = {width, bits};
  }
  return best;
}

namespace {

template <typename T>
class TwoWidths final : public IntegerScheme<T> {
 public:
  const char* name() const override { return "two-widths"; }

  double EstimateBits(const IntegerProfile<T>& profile, bool may_cascade) const override {
    // Merging the high parts in takes about as long again as unpacking.
    constexpr double kChargeBitsPerValue = 2;
    constexpr double kHeaderBits = 8 * 64;
    if (!may_cascade) return kUnsuitable;
    return profile.count() *
               (profile.widths.BestLowWidth(profile.width()).bits_per_value + kChargeBitsPerValue) +
           kHeaderBits;
  }

  void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const override {
    const PaddedSpan<const T> values = profile.values;
    const unsigned width = profile.widths.BestLowWidth(profile.width()).width;
    EncodeBase(profile.min, encoder);
    encoder.Byte(width);
    PackBits(values, {profile.min, 0, width}, encoder.out);
    Scratch<uint32_t> high_parts(values.size());
    char* const flags = encoder.out.Extend(FlagBytes(values.size()));
    high_parts.resize(
        FlagHighParts(values, profile.min, width, encoder.out.start().At(flags), high_parts));
    EncodeIntegers(high_parts.span(), encoder);
  }

  bool Decode(Decoder& decoder, PaddedSpan<T> values) const override {
    Parts parts;
    if (!parts.Read(decoder, values.size())) return false;
    Scratch<uint32_t> high_parts(parts.flagged);
    if (!DecodeIntegers(decoder, high_parts)) return false;
    UnpackBits(parts.packed, {parts.base, 0, parts.width}, values);
    AddHighParts(parts.flags, high_parts, parts.width, values);
    return true;
  }

  bool Pick(Decoder& decoder, size_t count, std::span<const uint32_t> positions,
            PaddedPointer<T> values) const override {
    // Picking a value costs about as much as decoding this many.
    constexpr size_t kPickCost = 8;
    if (positions.size() * kPickCost > count)
      return IntegerScheme<T>::Pick(decoder, count, positions, values);
    Parts parts;
    if (!parts.Read(decoder, count)) return false;
    Scratch<uint32_t> indexes(positions.size());
    Scratch<uint32_t> ranks(positions.size());
    ranks.resize(RankFlagged(parts.flags, positions, indexes, ranks));
    const std::span<const uint32_t> wanted = ranks.span();
    Scratch<uint32_t> high_parts(wanted.size());
    if (!DecodeIntegersAt(decoder, parts.flagged, &wanted, high_parts)) return false;
    UnpackBitsAt(parts.packed, {parts.base, 0, parts.width}, positions, values);
    for (size_t i = 0; i < wanted.size(); ++i)
      values[indexes[i]] += T{high_parts[i]} << parts.width;
    return true;
  }

 private:
  static size_t FlagBytes(size_t count) { return (count + 7) / 8; }

  // All but the high parts.
  struct Parts {
    bool Read(Decoder& decoder, size_t count) {
      if (!DecodeBase(decoder, base) || !decoder.Byte(width) || width == 0 || width >= 32 ||
          !decoder.Bytes(PackedBytes(count, width), packed) ||
          !decoder.Bytes(FlagBytes(count), flags)) {
        return false;
      }
      flagged = CountFlags({flags, FlagBytes(count)});
      return count % 8 == 0 || static_cast<uint8_t>(flags[count / 8]) >> count % 8 == 0;
    }

    T base = 0;
    unsigned width = 0;
    PaddedPointer<const char> packed;
    PaddedPointer<const char> flags;
    size_t flagged = 0;
  };
};

}  // namespace

PIN_DEFINE_SCHEME(TwoWidths);

}  // namespace pinstripe
