#include "query/values/kernels.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "base/simd.h"
#include "format/encodings/kernels.h"
#include "query/values/type.h"
#include "tests/support/random.h"

namespace pinstripe::query {
namespace {

using testing::ElementsAreArray;

// Runs `check` with every size up to some vectors' worth, on every target.
template <typename Check>
void OnEveryTarget(Check check) {
  for (const SimdTarget target : SupportedSimdTargets()) {
    ActiveSimdTarget() = target;
    for (uint32_t size = 0; size < 150; ++size) {
      SCOPED_TRACE(testing::Message()
                   << "target " << static_cast<int>(target) << ", size " << size);
      test::Random random(size);
      check(random, size);
    }
  }
}

Buffer<int64_t> RandomWords(test::Random& random, uint32_t size) {
  Buffer<int64_t> words(0);
  for (uint32_t i = 0; i < size; ++i) {
    words.push_back(random.OneIn(9) ? (random.OneIn(2) ? kMinWord : kMaxWord)
                                    : static_cast<int64_t>(random.Number()));
  }
  return words;
}

TEST(QueryKernels, SelectionsByMaskAndByValueEqualAPlainLoop) {
  OnEveryTarget([](test::Random& random, uint32_t size) {
    Buffer<uint8_t> mask(size);
    std::vector<uint32_t> expected;
    for (uint32_t i = 0; i < size; ++i) {
      mask[i] = random.OneIn(1 + size % 5);
      if (mask[i] != 0) expected.push_back(i);
    }
    Buffer<uint32_t> positions(size);
    EXPECT_THAT(expected, ElementsAreArray(positions.data(),
                                           SelectNonZero(mask.data(), size, positions.data())));
    Buffer<uint32_t> values(size);
    std::copy(mask.begin(), mask.end(), values.data());
    EXPECT_THAT(expected, ElementsAreArray(positions.data(),
                                           SelectEqual(values.data(), size, 1, positions.data())));
    for (uint8_t& flag : mask) flag ^= 1;
    EXPECT_THAT(expected, ElementsAreArray(positions.data(),
                                           SelectZero(mask.data(), size, positions.data())));
  });
}

template <typename T>
void CheckUnpackingAtPositions(test::Random& random, uint32_t size, unsigned shift) {
  const BitField field{static_cast<T>(random.Number()), shift, 1 + size % 32};
  const auto base = static_cast<T>(field.base);
  Buffer<T> values(0);
  std::vector<uint32_t> positions;
  std::vector<T> expected;
  for (uint32_t i = 0; i < 5 * size; ++i) {
    values.push_back(base + (random.Below(uint64_t{1} << field.width) << shift));
    if (random.OneIn(3)) continue;
    positions.push_back(i);
    expected.push_back(values.back());
  }
  Buffer<char> packed;
  PackBits(values.span(), field, packed);
  Buffer<T> picked;
  picked.Assign(positions.size(), base);
  UnpackBitsAt(packed, field, positions, picked);
  EXPECT_THAT(expected, ElementsAreArray(picked.data(), picked.size()));
}

TEST(QueryKernels, UnpackingAtPositionsGivesWhatWasPacked) {
  OnEveryTarget([](test::Random& random, uint32_t size) {
    CheckUnpackingAtPositions<uint32_t>(random, size, 0);
    CheckUnpackingAtPositions<uint64_t>(random, size, 0);
    CheckUnpackingAtPositions<uint64_t>(random, size, 32);
  });
}

TEST(QueryKernels, SelectBetweenEqualsAPlainLoop) {
  OnEveryTarget([](test::Random& random, uint32_t size) {
    const Buffer<int64_t> words = RandomWords(random, size);
    const Buffer<int64_t> ends = size % 10 == 0 ? Buffer<int64_t>() : RandomWords(random, 2);
    const int64_t low = ends.empty() ? kMinWord : std::min(ends[0], ends[1]);
    const int64_t high = ends.empty() ? kMaxWord : std::max(ends[0], ends[1]);
    for (const bool outside : {false, true}) {
      std::vector<uint32_t> expected;
      for (uint32_t i = 0; i < size; ++i) {
        const int64_t ordinal = size % 3 == 0 ? OrdinalOfBits(words[i]) : words[i];
        if ((ordinal >= low && ordinal <= high) != outside) expected.push_back(i);
      }
      Buffer<uint32_t> positions(size);
      EXPECT_THAT(expected, ElementsAreArray(positions.data(),
                                             SelectBetween(words.data(), size, size % 3 == 0, low,
                                                           high, outside, positions.data())));
    }
  });
}

TEST(QueryKernels, SelectComparedEqualsAPlainLoop) {
  OnEveryTarget([](test::Random& random, uint32_t size) {
    const Buffer<int64_t> a = RandomWords(random, size);
    const Buffer<int64_t> b = RandomWords(random, size);
    const bool equality = random.OneIn(2);
    const bool negated = random.OneIn(2);
    std::vector<uint32_t> expected;
    for (uint32_t i = 0; i < size; ++i) {
      if ((equality ? a[i] == b[i] : a[i] > b[i]) != negated) expected.push_back(i);
    }
    Buffer<uint32_t> positions(size);
    EXPECT_THAT(expected, ElementsAreArray(positions.data(),
                                           SelectCompared(a.data(), b.data(), size, equality,
                                                          negated, positions.data())));
  });
}

TEST(QueryKernels, BoundsEqualAPlainLoop) {
  OnEveryTarget([](test::Random& random, uint32_t size) {
    const Buffer<int64_t> words = RandomWords(random, size + 1);
    const WordBounds bounds = BoundsOf(words.data(), size + 1);
    EXPECT_EQ(bounds.low, *std::min_element(words.begin(), words.end()));
    EXPECT_EQ(bounds.high, *std::max_element(words.begin(), words.end()));
  });
}

TEST(QueryKernels, OrdinalsAreInTheOrderOfTheirDoubles) {
  OnEveryTarget([](test::Random& random, uint32_t size) {
    const Buffer<int64_t> bits = RandomWords(random, size);
    Buffer<int64_t> ordinals(size);
    OrdinalsOfBits(bits.data(), size, ordinals.data());
    for (uint32_t i = 1; i < size; ++i) {
      const auto a = std::bit_cast<double>(bits[i - 1]);
      const auto b = std::bit_cast<double>(bits[i]);
      EXPECT_EQ(ordinals[i], OrdinalOfBits(bits[i]));
      EXPECT_EQ(ordinals[i - 1] < ordinals[i], a < b || (std::isnan(b) && !std::isnan(a)));
    }
  });
}

TEST(QueryKernels, MarkCandidatesEqualsAPlainLoop) {
  OnEveryTarget([](test::Random& random, uint32_t size) {
    Buffer<char> text(size + 8);
    for (char& letter : text) letter = static_cast<char>('a' + random.Below(3));
    const PaddedView searched = text.view().substr(0, size);
    for (size_t length = 1; length < 7; ++length) {
      const std::string_view needle = text.view().substr(random.Below(size + 2), length);
      Buffer<char> bits(size / 8);
      MarkCandidates(searched, needle, bits.data());
      for (size_t i = 0; i + length <= size; ++i) {
        const bool expected = text[i] == needle[0] && text[i + length / 2] == needle[length / 2] &&
                              text[i + length - 1] == needle.back();
        EXPECT_EQ(bits.data()[i / 8] >> (i % 8) & 1, expected) << i;
      }
    }
  });
}

TEST(QueryKernels, FillRunsEqualsAPlainLoop) {
  OnEveryTarget([](test::Random& random, uint32_t runs) {
    std::vector<uint32_t> offsets = {0};
    std::vector<uint32_t> expected;
    for (uint32_t run = 0; run < runs; ++run) {
      expected.insert(expected.end(), random.Below(random.OneIn(5) ? 1 + runs % 50 : 3), run);
      offsets.push_back(static_cast<uint32_t>(expected.size()));
    }
    Buffer<uint32_t> filled(expected.size());
    FillRuns(offsets.data(), nullptr, runs, filled.data());
    EXPECT_THAT(expected, ElementsAreArray(filled.data(), filled.size()));
  });
}

}  // namespace
}  // namespace pinstripe::query
