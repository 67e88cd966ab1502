#include "base/byte_set.h"

#include "base/bytes.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/byte_set.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Copies whole pieces, until one has a byte of the set. Returns the bytes before that piece.
#if HWY_TARGET == HWY_SCALAR
size_t CopyClearPieces(const ByteSet& /*set*/, std::string_view /*text*/, char* /*to*/) {
  return 0;
}
#else
size_t CopyClearPieces(const ByteSet& set, std::string_view text, char* to) {
  constexpr std::array<uint8_t, 16> kBits = {1, 2, 4, 8, 16, 32, 64, 128};
  const hn::Full128<uint8_t> d;
  const auto is_clear = [&](hn::Vec<decltype(d)> bytes) HWY_ATTR {
    const auto low = hn::And(bytes, hn::Set(d, 15));
    const auto ascii =
        hn::And(hn::TableLookupBytes(hn::LoadU(d, set.high_nibbles.data()), low),
                hn::TableLookupBytes(hn::LoadU(d, kBits.data()), hn::ShiftRight<4>(bytes)));
    const auto found = hn::OrAnd(ascii, bytes, hn::Set(d, set.beyond_ascii));
    return hn::AllTrue(d, hn::Eq(found, hn::Zero(d)));
  };
  // The last piece overlaps the one before it, so that nothing past the end is read.
  const char* at = text.data();
  const size_t size = text.size();
  if (size >= 16) {
    for (size_t done = 0; done < size; done += 16) {
      const size_t start = std::min(done, size - 16);
      const auto bytes = hn::LoadU(d, reinterpret_cast<const uint8_t*>(at + start));
      hn::StoreU(bytes, d, reinterpret_cast<uint8_t*>(to + start));
      if (!is_clear(bytes)) return done;
    }
    return size;
  }
  const auto copy_ends = [&]<typename Word>(Word) HWY_ATTR {
    const hn::Full128<Word> words;
    const auto first = Load<Word>(at);
    const auto last = Load<Word>(at + size - sizeof(Word));
    Store(first, to);
    Store(last, to + size - sizeof(Word));
    const auto both = hn::OddEven(hn::Set(words, first), hn::Set(words, last));
    return is_clear(hn::BitCast(d, both)) ? size : 0;
  };
  return size >= 8 ? copy_ends(uint64_t{}) : size >= 4 ? copy_ends(uint32_t{}) : 0;
}
#endif

}  // namespace pinstripe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe {

size_t AppendUntilAny(const ByteSet& set, std::string_view text, Buffer<char>& out) {
  char* const to = out.Extend(text.size());
  size_t size = PIN_SIMD(CopyClearPieces)(set, text, to);
  for (; size < text.size() && !set.contains(text[size]); ++size) to[size] = text[size];
  out.resize(to + size - out.data());
  return size;
}

}  // namespace pinstripe
#endif
