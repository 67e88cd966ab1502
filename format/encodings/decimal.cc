#include "format/encodings/decimal.h"

#include <algorithm>

#include "base/scratch.h"
#include "format/encodings/integers.h"
#include "format/encodings/kernels.h"

namespace pinstripe {
namespace {

constexpr double kPowersOfTen[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

// Converts the values, and lists those that do not come back. Their digits become those of a
// neighbour, so that they do not widen the rest.
void Convert(PaddedSpan<const uint64_t> values, bool floats, unsigned exponent,
             Buffer<uint64_t>& digits, Buffer<uint32_t>& exceptions) {
  Scratch<uint64_t> restored(values.size());
  digits.Reset(values.size());
  ToDecimal(values, floats, kPowersOfTen[exponent], digits);
  FromDecimal(digits, floats, kPowersOfTen[exponent], restored);
  for (size_t i = 0; i < values.size(); ++i) {
    restored[i] = (restored[i] ^ values[i]) | (digits[i] + kMaxDecimalDigits) >> 52;
  }
  FindAbove(restored.span(), 0, 0, exceptions);
  size_t first_regular = 0;
  while (first_regular < exceptions.size() && exceptions[first_regular] == first_regular)
    ++first_regular;
  const uint64_t first_digits = first_regular < values.size() ? digits[first_regular] : 0;
  for (const uint32_t i : exceptions) digits[i] = i == 0 ? first_digits : digits[i - 1];
}

}  // namespace

std::optional<unsigned> ChooseExponent(PaddedSpan<const uint64_t> values, bool floats) {
  Scratch<uint64_t> sample(std::min(values.size(), std::clamp<size_t>(values.size() / 32, 8, 64)));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = values[i * values.size() / sample.size()];
  const auto width_of = [](const Buffer<uint64_t>& numbers) {
    const IntegerSummary<uint64_t> summary = Summarize(numbers.span());
    return BitWidth(summary.max - summary.min);
  };

  // Dividing takes time, so decimals have to save a few bits over the values as they are.
  constexpr unsigned kLeastSavedBits = 3;
  const unsigned plain_width = width_of(sample);
  if (plain_width <= kLeastSavedBits) return std::nullopt;
  size_t least_bits = sample.size() * (plain_width - kLeastSavedBits);
  std::optional<unsigned> best;
  Scratch<uint64_t> digits;
  Scratch<uint32_t> exceptions;
  for (unsigned exponent = 0; exponent < std::size(kPowersOfTen); ++exponent) {
    Convert(sample, floats, exponent, digits, exceptions);
    const size_t digit_bits = sample.size() * width_of(digits);
    const size_t bits = digit_bits + exceptions.size() * (plain_width + 8);
    if (bits < least_bits) {
      least_bits = bits;
      best = exponent;
    }
    if (exceptions.empty() || digit_bits > least_bits) break;
  }
  return best;
}

void EncodeDecimals(PaddedSpan<const uint64_t> values, bool floats, unsigned exponent,
                    Encoder& encoder) {
  Scratch<uint64_t> digits;
  Scratch<uint32_t> exceptions;
  Convert(values, floats, exponent, digits, exceptions);
  encoder.Byte(exponent);
  EncodeIntegers(digits.span(), encoder);
  Buffer<uint64_t>& bits = digits;
  bits.Reset(exceptions.size());
  for (size_t i = 0; i < exceptions.size(); ++i) bits[i] = values[exceptions[i]];
  EncodePositions(exceptions, encoder);
  EncodeIntegers(bits.span(), encoder);
}

bool DecodeDecimals(Decoder& decoder, bool floats, size_t count,
                    const std::span<const uint32_t>* positions, PaddedPointer<uint64_t> values) {
  unsigned exponent = 0;
  Scratch<uint32_t> exceptions;
  if (!decoder.Byte(exponent) || exponent >= std::size(kPowersOfTen) ||
      !DecodeIntegersAt(decoder, count, positions, values) ||
      !DecodePositions(decoder, count, exceptions)) {
    return false;
  }
  FromDecimal({values, positions != nullptr ? positions->size() : count}, floats,
              kPowersOfTen[exponent], values);
  Scratch<uint64_t> bits(exceptions.size());
  if (!DecodeIntegers(decoder, bits)) return false;
  if (positions == nullptr) {
    for (size_t e = 0; e < exceptions.size(); ++e) values[exceptions[e]] = bits[e];
  } else {
    ForEachShared(*positions, exceptions, count, [&](size_t i, size_t e) { values[i] = bits[e]; });
  }
  return true;
}

}  // namespace pinstripe
