#pragma once

#include <bit>
#include <cstdint>

namespace pinstripe::query {

// Divides many words by one positive number. It multiplies, which is several times as fast, by a
// reciprocal that is exact for 63 bits (Granlund and Montgomery, PLDI 1994).
class Divisor {
 public:
  explicit Divisor(int64_t positive)
      : shift_(static_cast<int>(std::bit_width(static_cast<uint64_t>(positive - 1)))),
        reciprocal_(static_cast<uint64_t>(((Wide{1} << (63 + shift_)) - 1) / positive + 1)) {}

  // Rounds down.
  int64_t operator()(int64_t dividend) const {
    const int64_t sign = dividend >> 63;
    return OfNonNegative(dividend ^ sign) ^ sign;
  }
  int64_t OfNonNegative(uint64_t dividend) const {
    return static_cast<int64_t>(static_cast<uint64_t>(Wide{2 * dividend} * reciprocal_ >> 64) >>
                                shift_);
  }

 private:
  using Wide = unsigned __int128;

  int shift_;
  uint64_t reciprocal_;
};

}  // namespace pinstripe::query
