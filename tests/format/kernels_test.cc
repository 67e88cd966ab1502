// Each SIMD kernel of the encodings against a plain loop, on every target that this processor runs.
#include "format/encodings/kernels.h"

#include <google/protobuf/io/coded_stream.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "assembler/short_varints.h"
#include "base/simd.h"
#include "format/encodings/flag_kernels.h"
#include "format/encodings/word_kernels.h"
#include "format/layout.h"
#include "shredder/varint_lists.h"
#include "tests/support/random.h"

namespace pinstripe::test {
namespace {

class Kernels : public testing::TestWithParam<SimdTarget> {
 protected:
  void SetUp() override { ActiveSimdTarget() = GetParam(); }
  void TearDown() override { ActiveSimdTarget() = SupportedSimdTargets().back(); }

  template <typename T>
  Buffer<T> Numbers(size_t count) {
    Buffer<T> numbers(count);
    for (T& number : numbers) number = random_.Number();
    return numbers;
  }

  Buffer<uint64_t> Reals(size_t count, bool floats) {
    Buffer<uint64_t> bits(count);
    for (uint64_t& one : bits) {
      const double real = random_.Real();
      one = floats ? std::bit_cast<uint32_t>(static_cast<float>(real))
                   : std::bit_cast<uint64_t>(real);
    }
    return bits;
  }

  template <typename T>
  void CheckPacking();
  template <typename T, typename Ordered>
  void CheckScans();
  template <typename T>
  void CheckFlags();

 private:
  Random random_{1};
};

INSTANTIATE_TEST_SUITE_P(Targets, Kernels, testing::ValuesIn(SupportedSimdTargets()));

constexpr size_t kCounts[] = {1, 2, 7, 8, 9, 31, 63, 64, 65, 255, 256, 257, 777};

double AsDouble(uint64_t bits, bool floats) {
  return floats ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

template <typename T>
void Kernels::CheckPacking() {
  for (const size_t count : kCounts) {
    for (unsigned width = 1; width <= 32; ++width) {
      for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 32) {
        SCOPED_TRACE(testing::Message()
                     << count << " values of " << width << " bits from bit " << shift);
        const Buffer<T> values = Numbers<T>(count);
        const T base = random_.Number();
        const auto field_of = [&](size_t i) {
          return static_cast<T>(values[i] - base) >> shift & LowBits(width);
        };
        std::string expected(PackedBytes(count, width), 0);
        for (size_t i = 0; i < count; ++i) {
          for (size_t bit = 0; bit < width; ++bit) {
            const size_t in_lane = i / 8 * width + bit;
            expected[4 * (in_lane / 32 * 8 + i % 8) + in_lane % 32 / 8] |= (field_of(i) >> bit & 1)
                                                                           << in_lane % 8;
          }
        }
        Buffer<char> packed;
        packed.Assign(expected.size(), 'x');
        packed.clear();
        PackBits(values.span(), {base, shift, width}, packed);
        ASSERT_EQ(packed.view(), expected);

        Buffer<T> unpacked;
        unpacked.Assign(count, base);
        UnpackBits(packed, {base, shift, width}, unpacked);
        for (size_t i = 0; i < count; ++i) {
          ASSERT_EQ(unpacked[i], static_cast<T>(base + (field_of(i) << shift)));
          ASSERT_EQ(PickBits(packed.data(), width, i), field_of(i));
        }
      }
    }
  }
}

TEST_P(Kernels, PackAndUnpackFollowTheLayout) {
  CheckPacking<uint32_t>();
  CheckPacking<uint64_t>();
}

template <typename T, typename Ordered>
void Kernels::CheckScans() {
  for (const size_t count : kCounts) {
    const Buffer<T> values = Numbers<T>(count);
    const T base = random_.Number();
    const T limit = random_.Number();
    Ordered min = values[0];
    Ordered max = min;
    T sum = 0;
    std::vector<uint32_t> above;
    for (size_t i = 0; i < count; ++i) {
      min = std::min<Ordered>(min, values[i]);
      max = std::max<Ordered>(max, values[i]);
      sum += values[i];
      if (values[i] - base > limit) above.push_back(i);
    }
    const IntegerSummary<T> summary = Summarize(values.span());
    EXPECT_EQ(std::tuple(summary.min, summary.max, summary.wrapped_sum),
              std::tuple(static_cast<T>(min), static_cast<T>(max), sum));
    Buffer<uint32_t> found;
    FindAbove(values.span(), base, limit, found);
    EXPECT_TRUE(std::ranges::equal(found, above));
  }
}

TEST_P(Kernels, SummariseAndSearchIntegers) {
  CheckScans<uint32_t, uint32_t>();
  CheckScans<uint64_t, int64_t>();
}

TEST_P(Kernels, AddUpCounts) {
  for (const size_t count : kCounts) {
    Buffer<uint32_t> values = Numbers<uint32_t>(2 * count - 1);
    std::vector<uint32_t> expected(values.size());
    std::partial_sum(values.begin(), values.end(), expected.begin());
    AddUp(values);
    EXPECT_EQ(std::vector(values.begin(), values.end()), expected);
  }
}

// The value is xxHash's own, from its command: printf 'x%.0s' {1..5000} | xxhsum -H3
TEST_P(Kernels, ChecksumIsTheLowHalfOfXxh3) {
  EXPECT_EQ(Checksum(std::string(5000, 'x')), 0xc9ee3d90);
}

TEST_P(Kernels, SummariseFloatsWithoutTheirNans) {
  for (const bool floats : {false, true}) {
    for (const size_t count : kCounts) {
      Buffer<uint64_t> values = Reals(count, floats);
      if (count % 2 == 1) values.back() = floats ? 0xffc00001 : 0x7ff0000000000001;
      FloatSummary expected = {INFINITY, -INFINITY, false};
      for (const uint64_t bits : values) {
        const double real = AsDouble(bits, floats);
        expected.has_nan |= std::isnan(real);
        if (real < expected.min) expected.min = real;
        if (real > expected.max) expected.max = real;
      }
      const FloatSummary summary = SummarizeFloats(values, floats);
      EXPECT_EQ(std::tie(summary.min, summary.max, summary.has_nan),
                std::tie(expected.min, expected.max, expected.has_nan));
    }
  }
}

TEST_P(Kernels, EncodeVarintsOfUpToSevenBytes) {
  for (const size_t count : kCounts) {
    for (unsigned width = 0; width <= 64; ++width) {
      Buffer<uint64_t> numbers = Numbers<uint64_t>(count);
      for (uint64_t& number : numbers) number &= LowBits(width);
      numbers[count / 2] = LowBits(width);
      Buffer<uint64_t> varints(count);
      ASSERT_EQ(EncodeShortVarints(numbers, varints), width <= 49);
      for (size_t i = 0; i < count && width <= 49; ++i) {
        uint64_t expected = 0;
        uint64_t size = 0;
        for (uint64_t rest = numbers[i]; size == 0 || rest > 0; rest >>= 7)
          expected |= ((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0)) << 8 * size++;
        ASSERT_EQ(varints[i], expected | size << 56);
      }
    }
  }
}

TEST_P(Kernels, ConvertDecimals) {
  for (const bool floats : {false, true}) {
    for (const size_t count : kCounts) {
      const Buffer<uint64_t> values = Reals(count, floats);
      Buffer<uint64_t> digits(count);
      Buffer<uint64_t> restored(count);
      ToDecimal(values, floats, 100, digits);
      FromDecimal(digits, floats, 100, restored);
      for (size_t i = 0; i < count; ++i) {
        const double rounded = std::nearbyint(AsDouble(values[i], floats) * 100);
        if (!(std::abs(rounded) < kMaxDecimalDigits)) continue;
        EXPECT_EQ(static_cast<int64_t>(digits[i]), static_cast<int64_t>(rounded));
        EXPECT_EQ(AsDouble(restored[i], floats),
                  floats ? static_cast<float>(rounded / 100) : rounded / 100);
      }
    }
  }
}

template <typename T>
void Kernels::CheckFlags() {
  Random random(2);
  for (const size_t count : kCounts) {
    const unsigned shift = 1 + random.Below(31);
    const auto base = static_cast<T>(random.Bits());
    Buffer<T> values = Numbers<T>(count + 8);
    values.resize(count);
    Buffer<T> restored(count);
    std::vector<uint32_t> expected;
    std::vector<uint32_t> positions;
    std::vector<std::pair<uint32_t, uint32_t>> expected_ranks;
    for (size_t i = 0; i < count; ++i) {
      const auto offset =
          static_cast<T>(random.Bits() & LowBits(shift + (random.OneIn(2) ? 32 : 0)));
      values[i] = base + offset;
      restored[i] = base + (offset & LowBits(shift));
      if (i % 3 == 0 && offset >> shift != 0) expected_ranks.emplace_back(i / 3, expected.size());
      if (i % 3 == 0) positions.push_back(i);
      if (offset >> shift != 0) expected.push_back(offset >> shift);
    }
    Buffer<char> flags((count + 7) / 8);
    Buffer<uint32_t> high_parts(count);
    high_parts.resize(FlagHighParts(values.span(), base, shift, flags, high_parts));
    ASSERT_TRUE(std::ranges::equal(high_parts, expected)) << count;
    EXPECT_EQ(CountFlags(flags.view()), expected.size());
    AddHighParts(flags, high_parts, shift, restored);
    EXPECT_TRUE(std::ranges::equal(restored, values)) << count;
    Buffer<uint32_t> indexes(count);
    Buffer<uint32_t> ranks(count);
    ASSERT_EQ(RankFlagged(flags, positions, indexes, ranks), expected_ranks.size());
    for (size_t i = 0; i < expected_ranks.size(); ++i)
      EXPECT_EQ(std::pair(indexes[i], ranks[i]), expected_ranks[i]);
  }
}

TEST_P(Kernels, SplitOffHighPartsAndMergeThemBack) {
  CheckFlags<uint32_t>();
  CheckFlags<uint64_t>();
}

// For each byte, whether it lies in a run of hexadecimal digits that has a decimal one.
std::vector<bool> InNumbers(std::string_view text) {
  std::vector<bool> in_numbers(text.size());
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_not_of("0123456789abcdef", start), text.size());
    if (text.find_first_of("0123456789", start) < end)
      std::fill_n(in_numbers.begin() + static_cast<ptrdiff_t>(start), end - start, true);
  }
  return in_numbers;
}

TEST_P(Kernels, CutStringsIntoPieces) {
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    const Cuts cuts = round % 2 == 0 ? Cuts::kAfterNumbers : Cuts::kBetweenWords;
    const std::string_view alphabet =
        round % 5 == 0 ? "abcdefabcdefabcdefabcdefabcdef7" : "09afgzAZ/:@`{ \x80\xff";
    Buffer<char> text(0);
    std::vector<uint32_t> offsets = {0};
    for (uint64_t left = 1 + random.Below(20); left > 0; --left) {
      for (uint64_t size = random.Below(30); size > 0; --size)
        text.push_back(alphabet[random.Below(alphabet.size())]);
      offsets.push_back(text.size());
    }
    const std::vector<bool> in_numbers = InNumbers(text.view());
    const auto is_letter = [&](size_t i) {
      return std::isalnum(text[i] & 0xff) != 0 || (text[i] & 0x80) != 0;
    };
    std::vector<uint32_t> starts;
    std::vector<uint32_t> digits_before;
    std::vector<uint32_t> first_pieces;
    uint32_t digits = 0;
    for (size_t i = 0; i <= text.size(); ++i) {
      const size_t strings = std::ranges::count(offsets, i);
      first_pieces.insert(first_pieces.end(), strings, starts.size());
      if (strings > 0 || (in_numbers[i - 1] && !in_numbers[i]) ||
          (cuts == Cuts::kBetweenWords && is_letter(i) && !is_letter(i - 1))) {
        starts.push_back(i);
        digits_before.push_back(digits);
      }
      if (i < text.size() && in_numbers[i]) ++digits;
    }
    Buffer<uint32_t> found[3];
    CutIntoPieces({offsets.data(), text}, offsets.size() - 1, cuts, {found[0], found[1], found[2]});
    ASSERT_TRUE(std::ranges::equal(found[0], starts)) << round;
    ASSERT_TRUE(std::ranges::equal(found[1], digits_before)) << round;
    ASSERT_TRUE(std::ranges::equal(found[2], first_pieces)) << round;
  }
}

TEST_P(Kernels, ReadListsOfVarints) {
  Random random(4);
  for (int round = 0; round < 300; ++round) {
    std::vector<uint64_t> expected(1 + random.Below(20));
    const uint64_t least_shift = random.Below(64);
    Buffer<char> wire;
    for (uint64_t& number : expected) {
      number = random.Bits() >> (least_shift + random.Below(64 - least_shift));
      uint8_t bytes[kMaxVarintBytes];
      const uint8_t* end =
          google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(number, bytes);
      wire.Append({reinterpret_cast<const char*>(bytes), static_cast<size_t>(end - bytes)});
    }
    Buffer<uint64_t> numbers(wire.size());
    const VarintList list = BestVarintReader()(wire.begin(), wire.end(), numbers.data());
    ASSERT_EQ(std::vector(numbers.data(), list.end), expected);
    EXPECT_EQ(list.all_small, std::ranges::max(expected) >> 31 == 0);
    wire.back() |= '\x80';
    EXPECT_EQ(BestVarintReader()(wire.begin(), wire.end(), numbers.data()).end, nullptr);
  }
}

}  // namespace
}  // namespace pinstripe::test
