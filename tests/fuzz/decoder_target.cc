// Input: the choice of a block's kind, of a compression and of a stride, two bytes of count and two
// of parents, then the block. Whatever is accepted must decode alike on every SIMD target, in every
// form and at any positions, and must come back when it is encoded again.
#include <gtest/gtest.h>

#include <bit>
#include <optional>

#include "base/simd.h"
#include "format/encodings/byte_stream.h"
#include "format/encodings/integers.h"
#include "format/pages/shape.h"
#include "format/pages/value_block.h"
#include "tests/fuzz/target.h"

namespace pinstripe::test {
namespace {

enum Kind {
  kNarrow,
  kBytes,
  kSingularShape,
  kRepeatedShape,
  kSigned,
  kFloat,
  kDouble,
  kStrings,
  kKinds
};

constexpr size_t kMaxCount = 2048;
constexpr size_t kMaxTextBytes = 1 << 17;
constexpr size_t kDictionarySize = 200;

struct StoredBlock {
  size_t count;
  Compression compression;
  std::vector<uint32_t> positions;
  Buffer<char> stored;
};

using Positions = const std::span<const uint32_t>*;

// `decode` takes positions or null, and gives a vector of values or nothing.
template <typename Decode>
auto DecodeInEveryWay(const StoredBlock& block, Decode decode) {
  auto all = decode(nullptr);
  const std::span<const uint32_t> positions = block.positions;
  for (const SimdTarget target : SupportedSimdTargets()) {
    ActiveSimdTarget() = target;
    const auto picked = decode(&positions);
    EXPECT_TRUE(decode(nullptr) == all);
    if (!all.has_value()) continue;
    auto expected = *all;
    expected.resize(positions.size());
    for (size_t i = 0; i < positions.size(); ++i) expected[i] = (*all)[positions[i]];
    EXPECT_TRUE(picked == expected);
  }
  return all;
}

std::optional<std::vector<uint32_t>> DecodeNarrow(const Buffer<char>& stored, size_t count,
                                                  Positions positions) {
  Decoder decoder(stored.view());
  Buffer<uint32_t> values(positions != nullptr ? positions->size() : count);
  if (!DecodeIntegersAt(decoder, count, positions, values)) return std::nullopt;
  return std::vector(values.begin(), values.end());
}

void CheckNarrow(const StoredBlock& block) {
  const auto values = DecodeInEveryWay(block, [&](Positions positions) {
    return DecodeNarrow(block.stored, block.count, positions);
  });
  if (!values.has_value()) return;
  Buffer<uint32_t> padded;
  padded.Append(*values);
  Buffer<char> again;
  Encoder encoder{again, block.compression};
  EncodeIntegers(padded.span(), encoder);
  EXPECT_TRUE(DecodeNarrow(again, block.count, nullptr) == values);
}

std::optional<std::string> DecodePlainBytes(const Buffer<char>& stored, size_t size) {
  Decoder decoder(stored.view());
  Buffer<char> buffer;
  PaddedPointer<const char> bytes;
  if (!DecodeBytes(decoder, size, buffer, bytes)) return std::nullopt;
  return std::string(bytes.view(size));
}

Buffer<char> EncodedBytes(std::string_view plain, Codec codec) {
  Buffer<char> padded;
  padded.Append(plain);
  const FsstTable table(padded.view());
  Buffer<char> stored;
  Encoder encoder{stored, Compression::kZstd};
  EncodeBytes(padded.view(), codec, encoder, &table);
  return stored;
}

void CheckBytes(const StoredBlock& block) {
  const std::optional<std::string> plain = DecodePlainBytes(block.stored, block.count);
  if (!plain.has_value()) return;
  const auto codec = static_cast<Codec>(block.compression);
  EXPECT_EQ(DecodePlainBytes(EncodedBytes(*plain, codec), block.count), plain);
}

void CheckShape(const StoredBlock& block, ShapeSize size) {
  Buffer<uint32_t> parents;
  Buffer<uint32_t> counts;
  Buffer<uint32_t> offsets;
  const bool ok = DecodeShape(block.stored.view(), size, ShapeForm::kParents, parents).ok();
  ASSERT_EQ(DecodeShape(block.stored.view(), size, ShapeForm::kCounts, counts).ok(), ok);
  ASSERT_EQ(DecodeShape(block.stored.view(), size, ShapeForm::kOffsets, offsets).ok(), ok);
  if (!ok) return;
  uint32_t next = 0;
  for (uint32_t parent = 0; parent < size.parent_count; ++parent) {
    const uint32_t first = next;
    while (parents.data()[next] == parent) ++next;
    if (offsets[parent] != first || counts[parent] != next - first ||
        (!size.repeated && next - first > 1))
      FAIL() << "parent " << parent;
  }
  ASSERT_EQ(next, size.count);
  ASSERT_EQ(offsets.back(), size.count);

  Buffer<char> again;
  EncodeShape(parents.data(), size, block.compression, again);
  Buffer<uint32_t> back;
  ASSERT_TRUE(DecodeShape(again.view(), size, ShapeForm::kParents, back).ok());
  EXPECT_TRUE(std::ranges::equal(back, parents));
}

// Numbers, or the hashes of strings. Codes stand for themselves.
std::vector<uint64_t> Digest(ValueKind kind, const Values& values, size_t count) {
  std::vector<uint64_t> digest(count);
  const bool has_entries = values.numbers != nullptr || values.strings.offsets != nullptr;
  for (size_t i = 0; i < count; ++i) {
    digest[i] = !has_entries                ? values.codes[i]
                : kind != ValueKind::kBytes ? values.number(i)
                                            : std::hash<std::string_view>()(values.string(i));
  }
  return digest;
}

bool DecodeValues(const Buffer<char>& stored, const BlockContext& context, ValueBuffers& buffers,
                  Values& values) {
  Decoder decoder(stored.view());
  return DecodeValueBlock(decoder, context, buffers, values);
}

struct EncodedValues {
  EncodedValues(ValueKind kind, const Buffer<uint64_t>& values, PaddedPointer<const char> text,
                Compression compression) {
    ValueEncoder encoder(kind);
    Encoder page_encoder{page, compression};
    encoder.EncodePage(text, values, page_encoder);
    entries = encoder.dictionary_entries();
    Encoder dictionary_encoder{dictionary, compression};
    encoder.Finish(text, dictionary_encoder);
  }

  Buffer<char> page;
  Buffer<char> dictionary;
  size_t entries;
};

void CheckValues(const StoredBlock& block, ValueKind kind) {
  const size_t count = block.count;
  Buffer<uint32_t> runs;
  PeekValueRuns(block.stored.view(), count, runs);
  ValueBuffers buffers;
  Values values;
  const auto digest = DecodeInEveryWay(block, [&](Positions positions) {
    buffers = ValueBuffers();
    values = {};
    return DecodeValues(block.stored, {kind, count, kMaxTextBytes, kDictionarySize, positions},
                        buffers, values)
               ? std::optional(
                     Digest(kind, values, positions != nullptr ? positions->size() : count))
               : std::nullopt;
  });
  if (!digest.has_value() || values.codes != nullptr) return;

  Buffer<uint64_t> plain(count);
  for (size_t i = 0; i < count; ++i) {
    plain[i] = kind == ValueKind::kBytes
                   ? MakeSlice(values.strings.offsets[i], values.string(i).size())
                   : values.number(i);
    if (kind == ValueKind::kFloat && plain[i] > UINT32_MAX) return;
  }
  const EncodedValues again(kind, plain, values.strings.data, block.compression);
  ValueBuffers page_buffers;
  ValueBuffers dictionary_buffers;
  Values back;
  ASSERT_TRUE(
      DecodeValues(again.page, {kind, count, kMaxTextBytes, again.entries}, page_buffers, back));
  ASSERT_TRUE(back.codes == nullptr ||
              DecodeValues(again.dictionary, {kind, again.entries, kMaxTextBytes, 0},
                           dictionary_buffers, back));
  EXPECT_TRUE(Digest(kind, back, count) == digest);
}

ValueKind ValueKindOf(size_t kind) {
  constexpr ValueKind kValueKinds[] = {ValueKind::kSigned, ValueKind::kFloat, ValueKind::kDouble,
                                       ValueKind::kBytes};
  return kValueKinds[kind - kSigned];
}

uint32_t TakeCount(std::string_view& input) {
  const size_t low = TakeChoice(input);
  return 1 + low + 256 * TakeChoice(input, kMaxCount / 256);
}

void RunDecoder(std::string_view input) {
  const size_t kind = TakeChoice(input, kKinds);
  StoredBlock block{.compression = static_cast<Compression>(TakeChoice(input, 4))};
  const size_t stride = 1 + TakeChoice(input);
  const uint32_t count = block.count = TakeCount(input);
  const uint32_t parent_count = TakeCount(input);
  for (size_t i = stride / 2; i < count; i += stride) block.positions.push_back(i);
  block.stored.Append(input);
  if (kind == kNarrow) return CheckNarrow(block);
  if (kind == kBytes) return CheckBytes(block);
  if (kind >= kSigned) return CheckValues(block, ValueKindOf(kind));
  CheckShape(block, {count, parent_count, kind == kRepeatedShape});
}

// Small numbers in one of several patterns, each of which suits another scheme.
Buffer<uint32_t> MakeNumbers(Random& random, size_t count) {
  Buffer<uint32_t> numbers(count);
  const uint64_t pattern = random.Below(7);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t small = random.Below(9);
    const uint64_t patterns[] = {7,
                                 random.OneIn(40) ? 99'999 : small,
                                 500 * i + small,
                                 i / 60 * 77,
                                 1000 * small,
                                 i % 9 * 29,
                                 random.Bits() >> 40 >> (random.OneIn(2) ? 22 : 0)};
    numbers[i] = patterns[pattern];
  }
  return numbers;
}

std::string MakeSeed(Random& random, size_t kind) {
  const auto compression = static_cast<Compression>(random.Below(4));
  const uint32_t count = 1 + random.Below(random.OneIn(2) ? 30 : 400);
  const Buffer<uint32_t> numbers = MakeNumbers(random, count);
  Buffer<char> text;
  Buffer<uint64_t> values;
  Buffer<uint32_t> parents;
  uint32_t parent_count = 0;
  for (const uint32_t number : numbers) {
    const std::string word =
        "word" + std::to_string(count % 2 == 0 ? number : random.Bits() >> number % 64);
    values.push_back(kind == kStrings  ? MakeSlice(text.size(), word.size())
                     : kind == kDouble ? std::bit_cast<uint64_t>(random.OneIn(20) ? random.Real()
                                                                                  : number / 100.0)
                     : kind == kFloat  ? std::bit_cast<uint32_t>(static_cast<float>(number) / 10)
                                       : number);
    text.Append(word);
    parent_count += number % (count < 30 ? 60 : 3) + (kind == kSingularShape ? 1 : 0);
    parents.push_back(parent_count);
  }
  Buffer<char> stored;
  size_t size = count;
  if (kind == kNarrow) {
    Encoder encoder{stored, compression};
    EncodeIntegers(numbers.span(), encoder);
  } else if (kind == kBytes) {
    size = std::min(text.size(), kMaxCount);
    stored = EncodedBytes(text.view().substr(0, size), static_cast<Codec>(compression));
  } else if (kind < kSigned) {
    EncodeShape(parents.data(), {count, parent_count + 1, kind == kRepeatedShape}, compression,
                stored);
  } else {
    EncodedValues encoded(ValueKindOf(kind), values, text, compression);
    const bool takes_entries = encoded.entries > 0 && random.OneIn(2);
    if (takes_entries) size = encoded.entries;
    stored.swap(takes_entries ? encoded.dictionary : encoded.page);
  }
  return Choice(kind) + Choice(random.Bits()) + Choice(random.Below(12)) + Choice(size - 1) +
         Choice((size - 1) / 256) + Choice(parent_count) + Choice(parent_count / 256) +
         std::string(stored.view());
}

std::vector<std::string> DecoderSeeds() {
  Random random(1);
  std::vector<std::string> seeds(25 * kKinds);
  for (size_t i = 0; i < seeds.size(); ++i) seeds[i] = MakeSeed(random, i % kKinds);
  return seeds;
}

}  // namespace

FuzzTarget DecoderTarget() { return {"decoder", RunDecoder, DecoderSeeds}; }

}  // namespace pinstripe::test
