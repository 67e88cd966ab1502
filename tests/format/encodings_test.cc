// Blocks of values: that they come back, that each scheme is chosen where it fits, and that no
// damage crashes a decoder.
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include <bit>
#include <functional>

#include "format/encodings/integers.h"
#include "format/pages/value_block.h"
#include "tests/support/random.h"

namespace pinstripe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Gives value i of a column; a string column takes `text`, any other `number`.
struct Shape {
  const char* encoding;
  ValueKind kind;
  std::function<uint64_t(Random&, uint64_t)> number;
  std::function<std::string(Random&, uint64_t)> text;
};

std::string Word(uint64_t number) {
  Random random(number);
  std::string word(4 + number % 3 * 2, ' ');
  for (char& letter : word) letter = static_cast<char>('g' + random.Below(16));
  return word;
}

const std::vector<Shape>& Shapes() {
  constexpr ValueKind kSigned = ValueKind::kSigned;
  static const std::vector<Shape> kShapes = {
      {"constant", kSigned, [](Random&, uint64_t) { return -7; }},
      {"bit-packed", kSigned, [](Random& r, uint64_t) { return r.Below(1000) - 500; }},
      {"bit-packed", kSigned, [](Random& r, uint64_t) { return r.Bits(); }},
      {"bit-packed", ValueKind::kUnsigned, [](Random& r, uint64_t) { return r.Bits() >> 24; }},
      {"bit-packed(", kSigned,
       [](Random& r, uint64_t) { return r.OneIn(50) ? r.Bits() >> 8 : r.Below(4000); }},
      {"delta", kSigned,
       [](Random& r, uint64_t i) { return (uint64_t{1} << 50) + 1000 * i + r.Below(1000); }},
      {"delta", ValueKind::kUnsigned,
       [](Random& r, uint64_t i) { return -1000 * i - r.Below(2000); }},
      {"run-length", kSigned, [](Random&, uint64_t i) { return Random(i / 100).Below(500); }},
      {"scaled", kSigned, [](Random& r, uint64_t) { return 5 + 1'000'000 * r.Below(1 << 20); }},
      {"two-widths", kSigned,
       [](Random& r, uint64_t) { return (r.Bits() >> 44 >> r.Below(20)) - 9; }},
      {"dictionary", kSigned, [](Random& r, uint64_t) { return Random(r.Below(20)).Bits(); }},
      {"zstd", kSigned, [](Random&, uint64_t i) { return Random(i % 700).Below(250); }},
      {"decimal", ValueKind::kDouble,
       [](Random& r, uint64_t) { return std::bit_cast<uint64_t>(r.Real()); }},
      {"decimal", ValueKind::kFloat,
       [](Random& r, uint64_t) {
         return std::bit_cast<uint32_t>(static_cast<float>(r.Below(99999)) / 100);
       }},
      {"bit-packed", ValueKind::kFloat, [](Random& r, uint64_t) { return r.Bits() >> 32; }},
      {"strings(constant)", ValueKind::kBytes, {}, [](Random& r, uint64_t) { return r.Bytes(16); }},
      {"dictionary",
       ValueKind::kBytes,
       {},
       [](Random& r, uint64_t) { return std::string(r.Below(90), 'p') + Word(r.Below(3)); }},
      {"nibbles",
       ValueKind::kBytes,
       {},
       [](Random& r, uint64_t) { return absl::BytesToHexString(r.Bytes(8 + r.Below(9))); }},
      {"fsst",
       ValueKind::kBytes,
       {},
       [](Random& r, uint64_t) {
         return absl::StrCat(Word(r.Below(60)), Word(r.Below(60)), Word(r.Below(60)),
                             Word(r.Below(60)));
       }},
      {"words",
       ValueKind::kBytes,
       {},
       [](Random& r, uint64_t) { return "id=" + absl::BytesToHexString(r.Bytes(20)); }},
      {"words",
       ValueKind::kBytes,
       {},
       [](Random& r, uint64_t) { return absl::StrCat("user-", r.Bits() >> 30); }},
      {"words",
       ValueKind::kBytes,
       {},
       [](Random& r, uint64_t) {
         std::string line;
         for (uint64_t left = r.OneIn(200) ? 0 : 2 + r.Below(3); left > 0; --left)
           absl::StrAppend(&line, std::string(r.Below(3) * 19, '/'), Word(r.Below(5)), "=",
                           r.Bits() >> r.Below(64));
         return line;
       }},
      {"zstd",
       ValueKind::kBytes,
       {},
       [](Random& r, uint64_t i) {
         return absl::StrCat(absl::Base64Escape(Random(r.Below(20)).Bytes(90)), i);
       }},
  };
  return kShapes;
}

// One page of a column, encoded with its dictionary.
class EncodedPage {
 public:
  EncodedPage(const Shape& shape, size_t count, Compression compression, Random& random)
      : kind_(shape.kind) {
    values_.Reset(count);
    text_.Reset(0);
    for (size_t i = 0; i < count; ++i) {
      const std::string string = shape.text ? shape.text(random, i) : "";
      values_[i] = shape.text ? MakeSlice(text_.size(), string.size()) : shape.number(random, i);
      text_.Append(string);
    }
    ValueEncoder values(kind_);
    Encoder page_encoder{page_, compression};
    values.EncodePage(text_, values_, page_encoder);
    dictionary_size_ = values.dictionary_entries();
    Encoder dictionary_encoder{dictionary_, compression};
    values.Finish(text_, dictionary_encoder);
  }

  Buffer<char>& page() { return page_; }

  std::optional<Values> Decode(const std::span<const uint32_t>* positions,
                               std::string* description = nullptr) {
    Values values;
    Decoder decoder(page_.view(), description);
    if (!DecodeValueBlock(decoder,
                          {kind_, values_.size(), text_.size(), dictionary_size_, positions},
                          buffers_, values))
      return std::nullopt;
    Decoder dictionary_decoder(dictionary_.view());
    if (values.codes != nullptr) {
      EXPECT_TRUE(DecodeValueBlock(dictionary_decoder, {kind_, dictionary_size_, text_.size(), 0},
                                   dictionary_buffers_, values));
    }
    return values;
  }

  bool Matches(const Values& values, size_t i, size_t position) const {
    return kind_ == ValueKind::kBytes ? values.string(i) == SliceOf(text_, values_[position])
                                      : values.number(i) == values_[position];
  }

 private:
  ValueKind kind_;
  Buffer<uint64_t> values_;
  Buffer<char> text_;
  Buffer<char> page_;
  Buffer<char> dictionary_;
  size_t dictionary_size_;
  ValueBuffers buffers_;
  ValueBuffers dictionary_buffers_;
};

TEST(Encodings, GiveBackAllValuesOrJustSome) {
  for (uint64_t seed = 0; seed < SeedCount(600); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    const size_t count = 1 + random.Below(random.OneIn(4) ? 6000 : 300);
    EncodedPage column(Shapes()[seed % Shapes().size()], count,
                       static_cast<Compression>(random.Below(4)), random);
    std::optional<Values> values = column.Decode(nullptr);
    ASSERT_TRUE(values.has_value());
    for (size_t i = 0; i < count; ++i) ASSERT_TRUE(column.Matches(*values, i, i)) << i;

    std::vector<uint32_t> positions;
    const uint64_t stride = 1 + random.Below(60);
    for (size_t i = random.Below(stride); i < count; i += 1 + random.Below(stride))
      positions.push_back(i);
    const std::span<const uint32_t> wanted = positions;
    values = column.Decode(&wanted);
    ASSERT_TRUE(values.has_value());
    for (size_t i = 0; i < positions.size(); ++i)
      ASSERT_TRUE(column.Matches(*values, i, positions[i])) << i;
  }
}

std::string Describe(const Shape& shape, Compression compression) {
  Random random(1);
  std::string description;
  EXPECT_TRUE(
      EncodedPage(shape, 8000, compression, random).Decode(nullptr, &description).has_value());
  return description;
}

TEST(Encodings, AreChosenByTheData) {
  for (const Shape& shape : Shapes()) {
    const std::string description = Describe(shape, Compression::kAuto);
    EXPECT_THAT(description, HasSubstr(shape.encoding));
    if (shape.encoding != std::string("zstd")) {
      EXPECT_THAT(description, Not(HasSubstr("zstd")));
    }
  }
}

TEST(Encodings, UseOnlyTheCodecThatWasAskedFor) {
  EXPECT_THAT(Describe(Shapes().back(), Compression::kSnappy), HasSubstr("snappy"));
  for (const Shape& shape : Shapes()) {
    EXPECT_THAT(Describe(shape, Compression::kSnappy), Not(HasSubstr("zstd")));
    EXPECT_THAT(Describe(shape, Compression::kZstd), Not(HasSubstr("snappy")));
    EXPECT_THAT(Describe(shape, Compression::kNone), Not(testing::ContainsRegex("zstd|snappy")));
  }
}

TEST(Encodings, SplitProseIntoWordsOnlyWhereSizeComesFirst) {
  const Shape prose = {"", ValueKind::kBytes, {}, [](Random& r, uint64_t) {
                         std::string text;
                         for (uint64_t left = r.Below(20); left > 0; --left)
                           text += Word(r.Below(500)) + " ";
                         return text;
                       }};
  EXPECT_THAT(Describe(prose, Compression::kAuto), Not(HasSubstr("words")));
  Random random(1);
  EncodedPage column(prose, 8000, Compression::kZstd, random);
  std::string description;
  const std::optional<Values> values = column.Decode(nullptr, &description);
  ASSERT_TRUE(values.has_value());
  EXPECT_THAT(description, HasSubstr("words"));
  for (size_t i = 0; i < 8000; ++i) ASSERT_TRUE(column.Matches(*values, i, i)) << i;
}

TEST(Encodings, KeepApartEntriesThatDifferOnlyInSizeOrLateBytes) {
  Buffer<char> text;
  Buffer<uint64_t> slices;
  for (size_t size = 0; size < 50; ++size) {
    for (size_t marked = 0; marked <= size; ++marked) {
      std::string string(size, '\0');
      if (marked < size) string[marked] = 'x';
      for (int copy = 0; copy < 2; ++copy) {
        slices.push_back(MakeSlice(text.size(), size));
        text.Append(string);
      }
    }
  }
  // The first page is small, so its index is not kept.
  DictionaryBuilder dictionary;
  Buffer<uint32_t> codes(slices.size());
  for (const size_t count : {size_t{100}, slices.size()}) {
    ASSERT_TRUE(dictionary.Encode(text, slices.span().subspan(0, count), codes.data()));
    for (size_t i = 0; i < count; ++i) ASSERT_EQ(codes[i], i / 2);
  }
}

TEST(Encodings, RefuseABlockThatIsCutAndSurviveAnyOtherDamage) {
  for (uint64_t seed = 0; seed < SeedCount(200); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    EncodedPage column(Shapes()[seed % Shapes().size()], 1 + random.Below(4000),
                       static_cast<Compression>(random.Below(4)), random);
    Buffer<char>& page = column.page();
    for (int round = 0; round < 60; ++round) {
      const size_t near_an_end = random.Below(std::min<size_t>(page.size(), 40));
      char& byte = page[round % 3 == 0   ? near_an_end
                        : round % 3 == 1 ? page.size() - 1 - near_an_end
                                         : random.Below(page.size())];
      const char original = std::exchange(byte, static_cast<char>(random.Bits()));
      column.Decode(nullptr);
      byte = original;
    }
    page.resize(random.Below(page.size()));
    EXPECT_FALSE(column.Decode(nullptr).has_value());
  }
}

TEST(Encodings, DecodeTheExamplesInTheirComments) {
  const auto decode = [](const char* hex, size_t count) {
    Buffer<char> stored;
    stored.Append(absl::HexStringToBytes(hex));
    Decoder decoder(stored.view());
    Buffer<uint64_t> values(count);
    EXPECT_TRUE(DecodeIntegers(decoder, values) && decoder.at_end()) << hex;
    return std::vector<uint64_t>(values.begin(), values.end());
  };
  EXPECT_THAT(decode("0020", 3), testing::ElementsAre(16, 16, 16));
  EXPECT_THAT(decode("02d00f000014", 3), testing::ElementsAre(1000, 1010, 1020));
  EXPECT_THAT(decode("05d8040200000000bc02", 2), testing::ElementsAre(300, 1000));

  Buffer<char> stored;
  stored.Append(absl::HexStringToBytes("010361626300ff7800"));
  Buffer<char> text(7);
  EXPECT_TRUE(DecompressFsst(stored.view(), text));
  EXPECT_EQ(text.view(), "abcxabc");

  stored.clear();
  stored.Append(absl::HexStringToBytes("050100020076000200000502010000010000313233"));
  Decoder decoder(stored.view());
  ValueBuffers buffers;
  Strings strings;
  ASSERT_TRUE(DecodeWords(decoder, 2, 5, buffers, strings) && decoder.at_end());
  EXPECT_EQ(strings[0], "v12");
  EXPECT_EQ(strings[1], "v3");
}

}  // namespace
}  // namespace pinstripe::test
