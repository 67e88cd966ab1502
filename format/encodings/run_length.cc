// Run length: for integers that repeat in a row, like the codes of a sorted column.
//   ends    positions  of the last integer in each run but the last
//   values  integers   one for each run
// {7, 7, 7, 9, 9} has the ends {2} and the values {7, 9}.
#include "format/encodings/run_length.h"

#include "base/scratch.h"
#include "format/encodings/integer_scheme.h"

namespace pinstripe {
namespace {

template <typename T>
class RunLength final : public IntegerScheme<T> {
 public:
  const char* name() const override { return "run-length"; }

  double EstimateBits(const IntegerProfile<T>& profile, bool may_cascade) const override {
    if (!may_cascade) return kUnsuitable;
    double changes = 0.5;
    for (const uint32_t i : profile.sample())
      changes += profile.values[i] != profile.values[i - 1] ? 1 : 0;
    // An end, and the mispredicted branch that ends a run.
    constexpr double kRunBits = 12;
    constexpr double kHeaderBits = 8 * 12;
    const double runs = 1 + profile.count() * changes / static_cast<double>(profile.sample_size);
    return runs * (profile.width() + kRunBits) + kHeaderBits;
  }

  void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const override {
    const PaddedSpan<const T> values = profile.values;
    Scratch<uint32_t> ends(values.size());
    size_t count = 0;
    for (size_t i = 0; i + 1 < values.size(); ++i) {
      ends[count] = i;
      count += values[i] != values[i + 1] ? 1 : 0;
    }
    ends.resize(count);
    Scratch<T> run_values(count + 1);
    for (size_t run = 0; run < count; ++run) run_values[run] = values[ends[run]];
    run_values.back() = values.back();
    EncodePositions(ends, encoder);
    EncodeIntegers(run_values.span(), encoder);
  }

  bool Decode(Decoder& decoder, PaddedSpan<T> values) const override {
    Scratch<uint32_t> ends;
    if (!DecodePositions(decoder, values.size() - 1, ends)) return false;
    ends.push_back(values.size() - 1);
    Scratch<T> run_values(ends.size());
    if (!DecodeIntegers(decoder, run_values)) return false;
    T* to = values.data();
    for (size_t run = 0; run < ends.size(); ++run)
      to = FillPadded(to, values.data() + ends[run] + 1, run_values[run]);
    return true;
  }
};

}  // namespace

PIN_DEFINE_SCHEME(RunLength);

void PeekRuns(Decoder decoder, size_t count, Buffer<uint32_t>& offsets) {
  offsets.clear();
  unsigned scheme = 0;
  Scratch<uint32_t> ends;
  if (count == 0 || !decoder.Byte(scheme) || scheme != kRunLengthNumber ||
      !DecodePositions(decoder, count - 1, ends))
    return;
  offsets.push_back(0);
  for (const uint32_t end : ends) offsets.push_back(end + 1);
  offsets.push_back(count);
}

}  // namespace pinstripe
