// Constant: every integer is the same, like the length of an id.
//   value  zigzag varint
// {16, 16, 16} is stored as 20.
#include <algorithm>

#include "format/encodings/integer_scheme.h"

namespace pinstripe {
namespace {

template <typename T>
class Constant final : public IntegerScheme<T> {
 public:
  const char* name() const override { return "constant"; }

  double EstimateBits(const IntegerProfile<T>& profile, bool /*may_cascade*/) const override {
    return profile.min == profile.max ? 0 : kUnsuitable;
  }

  void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const override {
    EncodeBase(profile.min, encoder);
  }

  bool Decode(Decoder& decoder, PaddedSpan<T> values) const override {
    T value = 0;
    if (!DecodeBase(decoder, value)) return false;
    std::ranges::fill(values, value);
    return true;
  }

  bool Pick(Decoder& decoder, size_t /*count*/, std::span<const uint32_t> positions,
            PaddedPointer<T> values) const override {
    return Decode(decoder, {values, positions.size()});
  }
};

}  // namespace

PIN_DEFINE_SCHEME(Constant);

}  // namespace pinstripe
