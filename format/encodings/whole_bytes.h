#pragma once

#include <cstddef>

#include "format/encodings/integer_scheme.h"

namespace pinstripe {

// Writes the body of a whole-bytes stream under Snappy or zstd to an empty `encoder`, and returns
// true, if that costs less than `cost_to_beat`.
template <typename T>
bool CompressIntegers(const IntegerProfile<T>& profile, size_t cost_to_beat, Encoder& encoder);

}  // namespace pinstripe
