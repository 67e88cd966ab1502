// The interface of an integer encoding. Each is a file of its own, listed in integers.cc.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "format/encodings/integers.h"
#include "format/encodings/stream.h"

namespace pinstripe {

// Counts sampled offsets by the bits that they need, to find the best width for bit-packing.
class WidthHistogram {
 public:
  struct Choice {
    unsigned width;
    double bits_per_value;
  };

  void Add(uint64_t offset) {
    const unsigned width = BitWidth(offset);
    ++counts_[width];
    ++total_;
    widest_ = std::max(widest_, width);
  }
  unsigned widest() const { return widest_; }

  // `full_width` holds every offset, sampled or not.
  Choice Best(unsigned full_width) const;
  // The same for the scheme of two widths.
  Choice BestLowWidth(unsigned full_width) const;

 private:
  std::array<uint16_t, 65> counts_{};
  unsigned total_ = 0;
  unsigned widest_ = 0;
};

// What is known about some integers before a scheme is chosen for them.
template <typename T>
struct IntegerProfile {
  static constexpr size_t kMaxSamples = 256;

  explicit IntegerProfile(PaddedSpan<const T> all);

  double count() const { return static_cast<double>(values.size()); }
  // The bits that the widest offset from `min` needs.
  unsigned width() const { return BitWidth(max - min); }
  std::span<const uint32_t> sample() const { return {sample_positions.data(), sample_size}; }

  PaddedSpan<const T> values;  // Not empty.
  T min;
  T max;
  // Spread over the values; each has one before it.
  std::array<uint32_t, kMaxSamples> sample_positions;
  size_t sample_size = 0;
  WidthHistogram widths;  // Of the sample's offsets from `min`.
};

inline constexpr double kUnsuitable = std::numeric_limits<double>::infinity();

// Schemes nest this deep at most; the innermost may not hold further streams.
inline constexpr int kMaxCascade = 4;

template <typename T>
class IntegerScheme {
 public:
  virtual const char* name() const = 0;

  // The expected size in bits, raised for slow decoding, or kUnsuitable.
  virtual double EstimateBits(const IntegerProfile<T>& profile, bool may_cascade) const = 0;
  virtual void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const = 0;
  virtual bool Decode(Decoder& decoder, PaddedSpan<T> values) const = 0;
  // As DecodeIntegersAt. By default it decodes everything.
  virtual bool Pick(Decoder& decoder, size_t count, std::span<const uint32_t> positions,
                    PaddedPointer<T> values) const;

 protected:
  ~IntegerScheme() = default;
};

template <typename T>
const IntegerScheme<T>& ConstantScheme();
template <typename T>
const IntegerScheme<T>& BitPackedScheme();
template <typename T>
const IntegerScheme<T>& DeltaScheme();
template <typename T>
const IntegerScheme<T>& RunLengthScheme();
template <typename T>
const IntegerScheme<T>& ScaledScheme();
template <typename T>
const IntegerScheme<T>& WholeBytesScheme();
template <typename T>
const IntegerScheme<T>& TwoWidthsScheme();

// Two of the numbers that schemes have in a file. integers.cc lists them all.
inline constexpr unsigned kRunLengthNumber = 3;
inline constexpr unsigned kWholeBytesNumber = 5;

// A base, as a zigzag varint, so that a small negative one is short.
template <typename T>
void EncodeBase(T base, Encoder& encoder) {
  encoder.Varint(ZigZag(base));
}

template <typename T>
[[nodiscard]] bool DecodeBase(Decoder& decoder, T& base) {
  uint64_t stored = 0;
  if (!decoder.Varint(stored)) return false;
  base = UnZigZag(static_cast<T>(stored));
  return true;
}

}  // namespace pinstripe

// Defines the function that integer_scheme.h declares for a scheme, at both widths.
// NOLINTBEGIN(bugprone-macro-parentheses): `Class` names a template.
#define PIN_DEFINE_SCHEME(Class)                                     \
  template <typename T>                                              \
  const IntegerScheme<T>& Class##Scheme() {                          \
    static constexpr Class<T> kScheme{};                             \
    return kScheme;                                                  \
  }                                                                  \
  template const IntegerScheme<uint32_t>& Class##Scheme<uint32_t>(); \
  template const IntegerScheme<uint64_t>& Class##Scheme<uint64_t>()
// NOLINTEND(bugprone-macro-parentheses)
