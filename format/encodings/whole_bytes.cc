// Whole bytes: for a handful of integers, and as the form in which Snappy and zstd see integers,
// since neither finds anything in packed bits.
//   base    zigzag varint  the smallest value
//   size    1 byte         bytes per offset from the base, from 1 to the stream's own
//   planes  1 byte         0 or 1
//   bytes   without planes, one byte stream: each offset in turn, low byte first. This keeps
//           repeated sequences together.
//           With planes, `size` byte streams: the lowest byte of every offset, then the next. This
//           gives bytes of like frequencies a code of their own.
// {300, 1000} is stored as d8 04 | 02 | 00 | 00 00 00 bc 02.
#include "format/encodings/whole_bytes.h"

#include "base/scratch.h"
#include "format/encodings/byte_stream.h"
#include "format/encodings/repeats.h"

namespace pinstripe {
namespace {

template <typename T>
unsigned OffsetBytes(const IntegerProfile<T>& profile) {
  return (profile.width() + 7) / 8;
}

template <typename T>
void EncodeHeader(const IntegerProfile<T>& profile, bool planes, Encoder& encoder) {
  EncodeBase(profile.min, encoder);
  encoder.Byte(OffsetBytes(profile));
  encoder.Byte(planes ? 1 : 0);
}

template <typename T>
void Plane(const IntegerProfile<T>& profile, unsigned plane, Buffer<char>& bytes) {
  const T base = profile.min;
  char* __restrict to = bytes.Reset(profile.values.size());
  for (const T value : profile.values) *to++ = static_cast<char>((value - base) >> 8 * plane);
}

template <typename T>
void Interleave(const IntegerProfile<T>& profile, Buffer<char>& bytes) {
  const size_t size = OffsetBytes(profile);
  if (size == 1) return Plane(profile, 0, bytes);
  const T base = profile.min;
  char* to = bytes.Reset(size * profile.values.size());
  for (const T value : profile.values) {
    Store<T>(value - base, to);
    to += size;
  }
}

template <typename T>
class WholeBytes final : public IntegerScheme<T> {
 public:
  const char* name() const override { return "bytes"; }

  double EstimateBits(const IntegerProfile<T>& profile, bool /*may_cascade*/) const override {
    // Packed bits unpack several times as fast, which tells once there are many.
    constexpr double kChargeBitsPerValue = 1;
    return profile.count() * (8 * OffsetBytes(profile) + kChargeBitsPerValue) + 24;
  }

  void Encode(const IntegerProfile<T>& profile, Encoder& encoder) const override {
    Scratch<char> bytes;
    Interleave(profile, bytes);
    EncodeHeader(profile, false, encoder);
    EncodeBytes(bytes.view(), Codec::kRaw, encoder);
  }

  bool Decode(Decoder& decoder, PaddedSpan<T> values) const override {
    T base = 0;
    unsigned size = 0;
    unsigned planes = 0;
    if (!DecodeBase(decoder, base) || !decoder.Byte(size) || !decoder.Byte(planes) || size == 0 ||
        size > sizeof(T) || planes > 1) {
      return false;
    }
    Scratch<char> buffer;
    PaddedPointer<const char> bytes;
    if (planes == 0 && size > 1) {
      if (!DecodeBytes(decoder, size * values.size(), buffer, bytes)) return false;
      const T mask = LowBits(8 * size);
      for (size_t i = 0; i < values.size(); ++i)
        values[i] = base + (Load<T>(bytes + i * size) & mask);
      return true;
    }
    for (unsigned plane = 0; plane < size; ++plane) {
      if (!DecodeBytes(decoder, values.size(), buffer, bytes)) return false;
      const char* __restrict from = bytes;
      for (T& value : values)
        value = (plane == 0 ? base : value) + (T{static_cast<uint8_t>(*from++)} << 8 * plane);
    }
    return true;
  }
};

}  // namespace

PIN_DEFINE_SCHEME(WholeBytes);

template <typename T>
bool CompressIntegers(const IntegerProfile<T>& profile, size_t cost_to_beat, Encoder& encoder) {
  const bool automatic = encoder.compression == Compression::kAuto;
  // Below these sizes the headers, or the time to set up, outweigh what can be saved.
  if (encoder.compression == Compression::kNone || cost_to_beat < (automatic ? 1024 : 48))
    return false;
  if (automatic && !HasRepeats(profile.values, profile.width())) return false;

  const Codec codec = encoder.compression == Compression::kSnappy ? Codec::kSnappy : Codec::kZstd;
  Scratch<char> bytes;
  Interleave(profile, bytes);
  EncodeHeader(profile, false, encoder);
  EncodeBytes(bytes.view(), codec, encoder);

  if (encoder.compression == Compression::kZstd && OffsetBytes(profile) > 1) {
    Scratch<char> in_planes;
    Encoder rival{in_planes, encoder.compression};
    EncodeHeader(profile, true, rival);
    for (unsigned plane = 0; plane < OffsetBytes(profile); ++plane) {
      Plane(profile, plane, bytes);
      EncodeBytes(bytes.view(), codec, rival);
    }
    if (rival.cost() < encoder.cost()) encoder.out.swap(in_planes);
  }
  return encoder.cost() < cost_to_beat;
}

template bool CompressIntegers(const IntegerProfile<uint32_t>&, size_t, Encoder&);
template bool CompressIntegers(const IntegerProfile<uint64_t>&, size_t, Encoder&);

}  // namespace pinstripe
