#include "format/pages/value_block.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/scratch.h"
#include "format/encodings/decimal.h"
#include "format/encodings/integers.h"
#include "format/encodings/kernels.h"
#include "format/encodings/run_length.h"

namespace pinstripe {
namespace {

enum BlockKind : unsigned { kIntegers = 0, kCodes = 1, kDecimals = 2, kStrings = 3, kWords = 4 };

bool IsFloating(ValueKind kind) { return kind == ValueKind::kFloat || kind == ValueKind::kDouble; }

// How many different values a sample has, and how many it seems to be drawn from.
struct Variety {
  size_t sampled = 0;
  size_t distinct = 0;
  double universe = 0;
};

Variety SampleVariety(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values) {
  Variety variety;
  variety.sampled = std::min(values.size(), std::clamp<size_t>(values.size() / 16, 16, 512));
  Scratch<uint64_t> hashes;
  Scratch<uint32_t> counts;
  const size_t slots = std::bit_ceil(4 * variety.sampled);
  hashes.Reset(slots);
  counts.Assign(slots, 0);
  double once = 0;
  double twice = 0;
  const size_t stride = values.size() / variety.sampled;
  for (size_t i = 0; i < variety.sampled; ++i) {
    const uint64_t value = values[i * stride];
    const uint64_t hash = text != nullptr ? HashPadded(SliceOf(text, value)) : HashNumber(value);
    size_t slot = hash & (slots - 1);
    while (counts[slot] != 0 && hashes[slot] != hash) slot = (slot + 1) & (slots - 1);
    hashes[slot] = hash;
    const uint32_t count = ++counts[slot];
    variety.distinct += count == 1 ? 1 : 0;
    once += count == 1 ? 1 : count == 2 ? -1 : 0;
    twice += count == 2 ? 1 : count == 3 ? -1 : 0;
  }
  // Chao's estimator: values that were seen just once stand for those that were not seen.
  variety.universe =
      static_cast<double>(variety.distinct) + once * once / (2 * std::max(twice, 1e-9));
  return variety;
}

bool DecodePlain(Decoder& decoder, unsigned block_kind, const BlockContext& context,
                 ValueBuffers& buffers, Values& values) {
  if (context.kind == ValueKind::kBytes) {
    const bool words = block_kind == kWords;
    if ((block_kind != kStrings && !words) || !decoder.Within(words ? "words" : "strings", [&] {
          return (words ? DecodeWords : DecodeStrings)(
              decoder, context.count, context.max_text_bytes, buffers, values.strings);
        })) {
      return false;
    }
    if (context.positions == nullptr) return true;
    Scratch<char> text;
    Scratch<uint32_t> offsets;
    offsets.push_back(0);
    for (const uint32_t position : *context.positions) {
      text.Append(values.strings[position]);
      offsets.push_back(text.size());
    }
    buffers.text.swap(text);
    buffers.offsets.swap(offsets);
    values.strings = {buffers.offsets.data(), buffers.text};
    return true;
  }

  buffers.numbers.Reset(context.count);
  const PaddedPointer<uint64_t> numbers = buffers.numbers;
  values.numbers = numbers;
  if (block_kind == kIntegers)
    return DecodeIntegersAt(decoder, context.count, context.positions, numbers);
  return block_kind == kDecimals && IsFloating(context.kind) && decoder.Within("decimal", [&] {
    return DecodeDecimals(decoder, context.kind == ValueKind::kFloat, context.count,
                          context.positions, numbers);
  });
}

}  // namespace

Statistics StringStatistics(PaddedPointer<const char> text, std::span<const uint64_t> slices,
                            uint64_t count) {
  // Most strings differ from a bound within their first eight bytes.
  const auto head = [](PaddedView string) { return __builtin_bswap64(Prefix(string).low); };
  PaddedView min = SliceOf(text, slices[0]);
  PaddedView max = min;
  uint64_t min_head = head(min);
  uint64_t max_head = min_head;
  for (const uint64_t slice : slices) {
    const PaddedView string = SliceOf(text, slice);
    const uint64_t string_head = head(string);
    if (string_head <= min_head && string < min)
      std::tie(min, min_head) = std::pair(string, string_head);
    if (string_head >= max_head && string > max)
      std::tie(max, max_head) = std::pair(string, string_head);
  }
  return Statistics::OfStrings(count, min, max);
}

Statistics ValueEncoder::EncodePage(PaddedPointer<const char> text,
                                    PaddedSpan<const uint64_t> values, Encoder& encoder) {
  const bool strings = kind_ == ValueKind::kBytes;
  if (!strings) text = nullptr;
  Statistics statistics;
  if (!strings) statistics = Statistics::OfNumbers(kind_, values);
  if (!strings && value_count_ == 0) SampleFirstPage(values, statistics);
  value_count_ += values.size();

  Scratch<uint64_t> distinct;
  use_dictionary_ = use_dictionary_ && EncodeCodes(text, values, encoder, distinct);
  if (!use_dictionary_) {
    if (plain_universe_ == 0) plain_universe_ = SampleVariety(text, values).universe;
    plain_count_ += values.size();
    EncodePlain(text, values, encoder);
  }
  return strings ? StringStatistics(text, use_dictionary_ ? distinct.span() : values, values.size())
                 : statistics;
}

// Hashing every number is slow beside packing it, so a sample has to promise much narrower codes.
void ValueEncoder::SampleFirstPage(PaddedSpan<const uint64_t> values,
                                   const Statistics& statistics) {
  constexpr unsigned kLeastSavedBits = 6;
  const Variety variety = SampleVariety(nullptr, values);
  plain_universe_ = variety.universe;
  unsigned width = 8 * sizeof(uint32_t);
  if (!IsFloating(kind_)) {
    const uint64_t range = statistics.max - statistics.min;
    width = BitWidth(range);
    plain_universe_ = std::min(plain_universe_, static_cast<double>(range) + 1);
  }
  use_dictionary_ =
      2 * variety.distinct <= variety.sampled && variety.distinct > 1 &&
      BitWidth(static_cast<uint64_t>(std::min(variety.universe, 1e9))) + kLeastSavedBits <= width;
}

// Also lists the different strings of the page, for its statistics.
bool ValueEncoder::EncodeCodes(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values,
                               Encoder& encoder, Buffer<uint64_t>& distinct) {
  Scratch<uint32_t> codes(values.size());
  if (!dictionary_.Encode(text, values, codes.data())) return false;
  encoder.Byte(kCodes);
  EncodeIntegers(codes.span(), encoder);
  if (text == nullptr) return true;

  const PaddedSpan<const uint64_t> entries = dictionary_.entries();
  if (entries.size() >= values.size()) {
    distinct.Append(values);
    return true;
  }
  Scratch<uint8_t> used;
  uint8_t* const marks = used.Assign(entries.size(), 0);
  for (const uint32_t code : codes) marks[code] = 1;
  uint64_t* to = distinct.Reset(entries.size());
  for (size_t code = 0; code < entries.size(); to += marks[code++]) *to = entries[code];
  distinct.resize(to - distinct.data());
  return true;
}

void ValueEncoder::EncodePlain(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values,
                               Encoder& encoder) {
  if (kind_ == ValueKind::kBytes) {
    const JoinedStrings joined(text, values);
    encoder.Byte(kWords);
    if (words_.Encode(joined, strings_, encoder)) return;
    encoder.out.back() = kStrings;
    return strings_.Encode(joined, encoder);
  }
  const bool floats = kind_ == ValueKind::kFloat;
  if (const auto exponent = IsFloating(kind_) ? ChooseExponent(values, floats) : std::nullopt) {
    encoder.Byte(kDecimals);
    return EncodeDecimals(values, floats, *exponent, encoder);
  }
  encoder.Byte(kIntegers);
  EncodeIntegers(values, encoder);
}

uint64_t ValueEncoder::ApproximateDistinctCount() const {
  if (plain_count_ == 0) return dictionary_entries();
  // What so many even draws from the universe would show.
  const double drawn =
      -plain_universe_ * std::expm1(-static_cast<double>(plain_count_) / plain_universe_);
  return std::min<uint64_t>(value_count_,
                            dictionary_entries() + std::llround(std::max(drawn, 1.0)));
}

void ValueEncoder::Finish(PaddedPointer<const char> text, Encoder& encoder) {
  if (dictionary_entries() > 0) EncodePlain(text, dictionary_.entries(), encoder);
  dictionary_.Clear();
  strings_ = {};
  words_ = {};
  use_dictionary_ = true;
  value_count_ = plain_count_ = 0;
  plain_universe_ = 0;
}

void PeekValueRuns(PaddedView block, size_t count, Buffer<uint32_t>& offsets) {
  Decoder decoder(block);
  unsigned block_kind = 0;
  offsets.clear();
  if (decoder.Byte(block_kind) && (block_kind == kIntegers || block_kind == kCodes))
    PeekRuns(decoder, count, offsets);
}

bool DecodeValueBlock(Decoder& decoder, const BlockContext& context, ValueBuffers& buffers,
                      Values& values) {
  unsigned block_kind = 0;
  if (!decoder.Byte(block_kind)) return false;
  if (block_kind != kCodes)
    return DecodePlain(decoder, block_kind, context, buffers, values) && decoder.at_end();

  Buffer<uint32_t>& codes = buffers.codes;
  values.codes =
      codes.Reset(context.positions != nullptr ? context.positions->size() : context.count);
  return decoder.Within(
             "dictionary",
             [&] { return DecodeIntegersAt(decoder, context.count, context.positions, codes); }) &&
         decoder.at_end() &&
         (codes.empty() || Summarize(codes.span()).max < context.dictionary_size);
}

}  // namespace pinstripe
