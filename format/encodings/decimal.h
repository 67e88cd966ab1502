// Decimal floating point (after ALP: Afroozeh, Kuffó and Boncz, SIGMOD 2024): for doubles and
// floats that began as short decimals, like prices and measurements.
//   exponent    1 byte     e, at most 18
//   digits      integers   signed, below 2^51 in magnitude; a value is digits / 10^e, divided as
//                          doubles, then rounded to float if the column holds floats
//   exceptions  positions  of the values that this does not give back, bit for bit
//   bits        integers   the bits of those values
// {1.25, 0.5} has the exponent 2 and the digits {125, 50}.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "format/encodings/stream.h"

namespace pinstripe {

// The best exponent for a sample of the values, unless too few of them are decimals.
std::optional<unsigned> ChooseExponent(PaddedSpan<const uint64_t> values, bool floats);

void EncodeDecimals(PaddedSpan<const uint64_t> values, bool floats, unsigned exponent,
                    Encoder& encoder);
// Of `count` values, decodes those at `positions`, or all if that is null.
[[nodiscard]] bool DecodeDecimals(Decoder& decoder, bool floats, size_t count,
                                  const std::span<const uint32_t>* positions,
                                  PaddedPointer<uint64_t> values);

}  // namespace pinstripe
