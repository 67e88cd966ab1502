#include "format/encodings/integers.h"

#include <algorithm>

#include "base/scratch.h"
#include "format/encodings/integer_scheme.h"
#include "format/encodings/kernels.h"
#include "format/encodings/whole_bytes.h"

namespace pinstripe {

template <typename T>
IntegerProfile<T>::IntegerProfile(PaddedSpan<const T> all) : values(all) {
  const IntegerSummary<T> summary = Summarize(values);
  min = summary.min;
  max = summary.max;
  if (min == max) return;
  const size_t candidates = values.size() - 1;
  sample_size = std::min(candidates, std::clamp<size_t>(candidates / 32, 16, kMaxSamples));
  const uint64_t stride = candidates / sample_size;
  for (uint32_t i = 0; i < sample_size; ++i) {
    // An even stride would keep meeting the same phase of periodic data.
    const uint32_t jitter = i * 0x9e3779b9U;
    sample_positions[i] = 1 + i * stride + (jitter * stride >> 32);
    widths.Add(values[sample_positions[i]] - min);
  }
}

template <typename T>
bool IntegerScheme<T>::Pick(Decoder& decoder, size_t count, std::span<const uint32_t> positions,
                            PaddedPointer<T> values) const {
  Scratch<T> all(count);
  if (!Decode(decoder, all)) return false;
  T* to = values;
  for (const uint32_t position : positions) *to++ = all[position];
  return true;
}

template struct IntegerProfile<uint32_t>;
template struct IntegerProfile<uint64_t>;
template class IntegerScheme<uint32_t>;
template class IntegerScheme<uint64_t>;

namespace {

// A scheme's place here is its number in the file.
template <typename T>
const std::array<const IntegerScheme<T>*, 7>& Schemes() {
  static const std::array<const IntegerScheme<T>*, 7> kSchemes = {
      &ConstantScheme<T>(), &BitPackedScheme<T>(),  &DeltaScheme<T>(),    &RunLengthScheme<T>(),
      &ScaledScheme<T>(),   &WholeBytesScheme<T>(), &TwoWidthsScheme<T>()};
  return kSchemes;
}

template <typename T>
void Encode(PaddedSpan<const T> values, Encoder& encoder) {
  if (values.empty()) return;
  const IntegerProfile<T> profile(values);
  const bool may_cascade = encoder.depth + 1 < kMaxCascade;
  unsigned best = 0;
  double least_bits = kUnsuitable;
  for (unsigned number = 0; number < Schemes<T>().size() && least_bits > 0; ++number) {
    const double bits = Schemes<T>()[number]->EstimateBits(profile, may_cascade);
    if (bits < least_bits) {
      least_bits = bits;
      best = number;
    }
  }
  const size_t start = encoder.out.size();
  const size_t charge_before = encoder.charge_bytes;
  encoder.Byte(best);
  ++encoder.depth;
  Schemes<T>()[best]->Encode(profile, encoder);
  --encoder.depth;

  // What compression gains cannot be estimated from a few values, so it competes with the result.
  Scratch<char> compressed;
  Encoder rival{compressed, encoder.compression};
  if (CompressIntegers(profile, encoder.cost() - start - charge_before - 1, rival)) {
    encoder.out.resize(start);
    encoder.Byte(kWholeBytesNumber);
    encoder.out.Append(compressed);
    encoder.charge_bytes = charge_before + rival.charge_bytes;
  }
}

template <typename T>
bool DecodeAt(Decoder& decoder, size_t count, const std::span<const uint32_t>* positions,
              PaddedPointer<T> values) {
  PIN_ASSERT(positions == nullptr || AscendsBelow(*positions, count));
  if (count == 0) return true;
  unsigned number = 0;
  if (!decoder.Byte(number) || number >= Schemes<T>().size()) return false;
  const IntegerScheme<T>& scheme = *Schemes<T>()[number];
  return decoder.Within(scheme.name(), [&] {
    return positions != nullptr ? scheme.Pick(decoder, count, *positions, values)
                                : scheme.Decode(decoder, {values, count});
  });
}

}  // namespace

void EncodeIntegers(PaddedSpan<const uint32_t> values, Encoder& encoder) {
  Encode(values, encoder);
}
void EncodeIntegers(PaddedSpan<const uint64_t> values, Encoder& encoder) {
  Encode(values, encoder);
}

bool DecodeIntegers(Decoder& decoder, PaddedSpan<uint32_t> values) {
  return DecodeAt(decoder, values.size(), nullptr, values.start());
}
bool DecodeIntegers(Decoder& decoder, PaddedSpan<uint64_t> values) {
  return DecodeAt(decoder, values.size(), nullptr, values.start());
}

bool DecodeIntegersAt(Decoder& decoder, size_t count, const std::span<const uint32_t>* positions,
                      PaddedPointer<uint32_t> values) {
  return DecodeAt(decoder, count, positions, values);
}
bool DecodeIntegersAt(Decoder& decoder, size_t count, const std::span<const uint32_t>* positions,
                      PaddedPointer<uint64_t> values) {
  return DecodeAt(decoder, count, positions, values);
}

void EncodePositions(PaddedSpan<uint32_t> positions, Encoder& encoder) {
  PIN_ASSERT(AscendsBelow(positions, SIZE_MAX));
  encoder.Varint(positions.size());
  uint32_t next = 0;
  for (uint32_t& position : positions) position -= std::exchange(next, position + 1);
  EncodeIntegers(positions, encoder);
}

bool DecodePositions(Decoder& decoder, size_t limit, Buffer<uint32_t>& positions) {
  uint64_t count = 0;
  if (!decoder.Varint(count) || count > limit) return false;
  positions.Reset(count);
  if (!DecodeIntegers(decoder, positions)) return false;
  uint64_t next = 0;
  for (uint32_t& position : positions) {
    next += uint64_t{position} + 1;
    position = next - 1;
  }
  return next <= limit;
}

}  // namespace pinstripe
