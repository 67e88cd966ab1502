#include "base/byte_set.h"

#include <gtest/gtest.h>

#include "base/simd.h"

namespace pinstripe {
namespace {

TEST(ByteSet, FindsEachByteAtEachPlace) {
  for (const SimdTarget target : SupportedSimdTargets()) {
    ActiveSimdTarget() = target;
    for (size_t size = 1; size <= 35; ++size) {
      for (size_t place = 0; place < size; ++place) {
        for (int byte = 0; byte < 256; ++byte) {
          std::string text = std::string("abcdefghijklmnopqrstuvwxyz0123456789").substr(0, size);
          text[place] = static_cast<char>(byte);
          const auto plain = [&](const ByteSet& set) {
            Buffer<char> out;
            const size_t count = AppendUntilAny(set, text, out);
            return count == out.size() ? std::string(out.view()) : "a wrong count";
          };
          static constexpr ByteSet kListed(",\n");
          static constexpr ByteSet kUnprintable(",", /*has_unprintable=*/true);
          ASSERT_EQ(plain(kListed), text.substr(0, text.find_first_of(",\n")));
          ASSERT_EQ(plain(kUnprintable),
                    text.substr(0, byte < 0x20 || byte > 0x7e || byte == ',' ? place : size));
        }
      }
    }
  }
}

}  // namespace
}  // namespace pinstripe
