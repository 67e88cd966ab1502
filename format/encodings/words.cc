#include "format/encodings/words.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/scratch.h"
#include "format/encodings/dictionary.h"
#include "format/encodings/integers.h"
#include "format/encodings/kernels.h"

namespace pinstripe {
namespace {

// Shorter pieces decode more slowly than FSST's codes, and are seldom smaller.
constexpr size_t kLeastBytesPerPiece = 4;

constexpr double kNever = std::numeric_limits<double>::infinity();

// Turns n + 1 running totals into the n amounts between them.
PaddedSpan<const uint32_t> Differences(Buffer<uint32_t>& totals) {
  const PaddedSpan<uint32_t> amounts(totals, totals.size() - 1);
  for (size_t i = 0; i < amounts.size(); ++i) amounts[i] = totals[i + 1] - totals[i];
  return amounts;
}

// Strings taken apart.
struct Dissection {
  // Returns false where words do not suit the strings.
  bool Make(Strings strings, size_t count, Cuts cuts) {
    CutIntoPieces(strings, count, cuts, {codes, digits_before, first_pieces});
    const uint32_t* const starts = codes.data();
    const size_t piece_count = codes.size() - 1;
    digits.Reset(digits_before.back());
    const size_t size = strings.offsets[count];
    // Without numbers, the words would be the strings themselves; with nothing else, so would
    // those.
    if (piece_count * kLeastBytesPerPiece > size || digits.size() == size ||
        (cuts == Cuts::kAfterNumbers && digits.empty())) {
      return false;
    }
    Scratch<uint64_t> words(piece_count);
    uint64_t* const word = words.data();
    const uint32_t* const before = digits_before.data();
    for (size_t i = 0; i < piece_count; ++i)
      word[i] = MakeSlice(starts[i], starts[i + 1] - starts[i] - (before[i + 1] - before[i]));
    if (!dictionary.Encode(strings.data, words, codes.Reset(piece_count))) return false;
    if (char* const to = digits.data(); !digits.empty()) {
      for (size_t i = 0; i < piece_count; ++i)
        CopyPadded(
            {strings.data.At(SliceOf(strings.data, word[i]).end()), before[i + 1] - before[i]},
            to + before[i]);
    }
    return true;
  }

  // Call it once.
  void EncodePieces(Encoder& encoder) {
    // zstd on these would take longer to undo than all the rest, so it has to be asked for.
    const bool zstd = encoder.compression == Compression::kZstd;
    Encoder own{encoder.out, zstd ? Compression::kZstd : Compression::kNone};
    EncodeIntegers(Differences(first_pieces), own);
    EncodeIntegers(codes.span(), own);
    EncodeIntegers(Differences(digits_before), own);
    EncodeBytes(digits.view(), zstd ? Codec::kZstd : Codec::kNibbles, own);
  }

  Scratch<uint32_t> first_pieces;
  Scratch<uint32_t> codes;
  Scratch<uint32_t> digits_before;
  Scratch<char> digits;
  DictionaryBuilder dictionary;
};

// What a byte of the strings would cost as words, judging by the first of them.
double EstimateShare(const JoinedStrings& strings, Cuts cuts, Compression compression) {
  const uint32_t sample_bytes = cuts == Cuts::kBetweenWords ? 128 << 10 : 32 << 10;
  const size_t count =
      std::min<size_t>(strings.count(), std::ranges::lower_bound(strings.offsets, sample_bytes) -
                                            strings.offsets.begin());
  Dissection sample;
  if (!sample.Make(strings.view(), count, cuts)) return kNever;
  Scratch<char> out;
  Encoder trial{out, compression};
  sample.EncodePieces(trial);
  size_t vocabulary_bytes = 0;
  for (const uint64_t word : sample.dictionary.entries())
    vocabulary_bytes += 1 + SliceOf(strings.text, word).size();
  const double sampled = strings.offsets[count];
  // Where little recurs but the numbers, the vocabulary would be the text over again.
  if (cuts == Cuts::kAfterNumbers && 2 * vocabulary_bytes > strings.offsets[count]) return kNever;
  // Heaps' law: a vocabulary grows with a power of the text. It is compressed in turn.
  constexpr double kGrowth = 0.6;
  constexpr double kStoredShare = 0.7;
  const double scale = static_cast<double>(strings.text.size()) / sampled;
  return (static_cast<double>(trial.cost()) +
          kStoredShare * static_cast<double>(vocabulary_bytes) * std::pow(scale, kGrowth - 1)) /
         sampled;
}

// Nothing if the sum is above `limit`, which fits 32 bits.
std::optional<uint32_t> SumUpTo(PaddedSpan<const uint32_t> values, uint64_t limit) {
  const IntegerSummary<uint32_t> summary = Summarize(values);
  const uint64_t sum = uint64_t{summary.max} * values.size() <= UINT32_MAX
                           ? summary.wrapped_sum
                           : std::accumulate(values.begin(), values.end(), uint64_t{0});
  return sum <= limit ? std::optional<uint32_t>(sum) : std::nullopt;
}

// The parts of a block, decoded and checked.
struct Parts {
  bool ReadPieces(Decoder& decoder, size_t piece_count, size_t size) {
    codes.Reset(piece_count);
    digit_counts.Reset(piece_count);
    if (!DecodeIntegers(decoder, codes) || Summarize(codes.span()).max >= word_count ||
        !DecodeIntegers(decoder, digit_counts)) {
      return false;
    }
    const std::optional<uint32_t> digit_count = SumUpTo(digit_counts, size);
    has_numbers = digit_count > 0;
    return digit_count.has_value() && DecodeBytes(decoder, *digit_count, digit_buffer, digits);
  }

  // Fills `text`, and replaces each code with where its piece starts.
  template <size_t kEntryBytes, bool kHasNumbers>
  [[gnu::noinline]] bool Join(Buffer<char>& text) {
    // A word that is short enough lies in one entry with its size, and so in one cache line.
    Scratch<char> entries(word_count * kEntryBytes);
    char* const table = entries.data();
    for (size_t i = 0; i < word_count; ++i) {
      const std::string_view word = vocabulary[i];
      std::memcpy(table + i * kEntryBytes, word.data(), kEntryBytes);
      table[(i + 1) * kEntryBytes - 1] = static_cast<char>(std::min(word.size(), kEntryBytes));
    }
    char* const begin = text.data();
    const size_t size = text.size();
    const uint32_t* digit_count = digit_counts.data();
    PaddedPointer<const char> next_digits = digits;
    size_t done = 0;
#pragma GCC unroll 4
    for (uint32_t& piece : std::span<uint32_t>(codes)) {
      const size_t code = std::exchange(piece, done);
      const char* const entry = table + code * kEntryBytes;
      size_t word_size = static_cast<uint8_t>(entry[kEntryBytes - 1]);
      std::memcpy(begin + done, entry, kEntryBytes);
      if (word_size == kEntryBytes) [[unlikely]] {
        word_size = vocabulary[code].size();
        if (done + word_size > size) return false;
        CopyPadded(vocabulary[code], begin + done);
      }
      const size_t number_size = kHasNumbers ? *digit_count++ : 0;
      if ((done += word_size + number_size) > size) [[unlikely]]
        return false;
      if (kHasNumbers) std::memcpy(begin + done - number_size, next_digits, 16);
      if (number_size > 16) CopyPadded({next_digits, number_size}, begin + done - number_size);
      next_digits = next_digits + number_size;
    }
    *codes.end() = done;
    return done == size;
  }

  bool Join(Buffer<char>& text) {
    constexpr size_t kShortWordBytes = 10;
    if (vocabulary.offsets[word_count] <= kShortWordBytes * word_count)
      return has_numbers ? Join<16, true>(text) : Join<16, false>(text);
    return has_numbers ? Join<32, true>(text) : Join<32, false>(text);
  }

  uint64_t word_count = 0;
  Strings vocabulary;
  ValueBuffers vocabulary_buffers;
  Scratch<uint32_t> codes;
  Scratch<uint32_t> digit_counts;
  bool has_numbers = false;
  PaddedPointer<const char> digits;
  Scratch<char> digit_buffer;
};

}  // namespace

void WordEncoder::Choose(const JoinedStrings& strings, StringEncoder& plain,
                         Compression compression) {
  // Digits alone come to a half. FSST seldom does much better, and takes long to train and write.
  constexpr double kGoodShare = 0.6;
  constexpr size_t kLeastProseBytes = 256 << 10;
  has_chosen_ = true;
  if (compression == Compression::kSnappy || LooksRandom(strings.text.view())) return;
  Cuts cuts = Cuts::kAfterNumbers;
  double share = EstimateShare(strings, cuts, compression);
  // Prose is slower than with FSST, both ways, so it is split only where size comes first.
  if (compression == Compression::kZstd && strings.text.size() >= kLeastProseBytes) {
    const double prose_share = EstimateShare(strings, Cuts::kBetweenWords, compression);
    if (prose_share < share) std::tie(cuts, share) = std::pair(Cuts::kBetweenWords, prose_share);
  }
  if (share >= 1) return;
  const bool is_good = share <= kGoodShare;
  max_share_ = plain.EstimateShare(strings, compression, !is_good);
  if (share < max_share_) cuts_ = cuts;
  if (is_good) max_share_ = std::min(max_share_, 1.1 * kGoodShare);
  if (cuts_.has_value()) plain = {};
}

bool WordEncoder::Encode(const JoinedStrings& strings, StringEncoder& plain, Encoder& encoder) {
  constexpr size_t kLeastBytes = 1024;
  const size_t size = strings.text.size();
  if (size < kLeastBytes) return false;
  if (!has_chosen_) Choose(strings, plain, encoder.compression);
  if (!cuts_.has_value()) return false;

  const size_t start = encoder.out.size();
  if (Dissection page; page.Make(strings.view(), strings.count(), *cuts_)) {
    Encoder own{encoder.out, encoder.compression};
    own.Varint(size);
    own.Varint(page.dictionary.entries().size());
    plain.Encode(JoinedStrings(strings.text, page.dictionary.entries()), own);
    page.EncodePieces(own);
    if (static_cast<double>(own.cost() - start) <= max_share_ * static_cast<double>(size))
      return true;
  }
  // The sample misled, or the strings have changed.
  encoder.out.resize(start);
  cuts_.reset();
  plain = {};
  return false;
}

bool DecodeWords(Decoder& decoder, size_t count, uint64_t max_bytes, ValueBuffers& buffers,
                 Strings& strings) {
  uint64_t size = 0;
  Parts parts;
  uint32_t* const offsets = buffers.offsets.Reset(count + 1);
  offsets[0] = 0;
  if (!decoder.Varint(size) || size > std::min<uint64_t>(max_bytes, UINT32_MAX) ||
      !decoder.Varint(parts.word_count) || parts.word_count > size ||
      !DecodeStrings(decoder, parts.word_count, size, parts.vocabulary_buffers, parts.vocabulary) ||
      !DecodeIntegers(decoder, {buffers.offsets.start() + 1, count})) {
    return false;
  }
  const uint32_t piece_count = SumUpTo(buffers.offsets, size).value_or(0);
  if (piece_count == 0 || !parts.ReadPieces(decoder, piece_count, size)) return false;
  buffers.text.Reset(size);
  strings = {offsets, buffers.text};
  if (!parts.Join(buffers.text)) return false;
  const uint32_t* const starts = parts.codes.data();
  if (piece_count == count && Summarize(buffers.offsets.span()).max == 1) {
    std::copy_n(starts, count + 1, offsets);
  } else {
    AddUp(buffers.offsets);
    for (uint32_t& offset : buffers.offsets) offset = starts[offset];
  }
  return true;
}

}  // namespace pinstripe
