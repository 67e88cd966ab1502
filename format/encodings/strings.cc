#include "format/encodings/strings.h"

#include <algorithm>
#include <bitset>

#include "base/scratch.h"
#include "format/encodings/integers.h"
#include "format/encodings/nibbles.h"

namespace pinstripe {
namespace {

constexpr size_t kSampleBytes = 12 << 10;

// Random bytes show nearly every value within a short stretch.
bool LooksRandom(std::string_view text) {
  constexpr size_t kStretch = 512;
  if (text.size() < kStretch) return false;
  std::bitset<256> seen;
  for (const char byte : text.substr((text.size() - kStretch) / 2, kStretch))
    seen.set(static_cast<uint8_t>(byte));
  return seen.count() > 200;
}

}  // namespace

Codec StringEncoder::ChooseCodec(std::string_view text, Compression compression) {
  if (compression == Compression::kZstd) return Codec::kZstd;
  if (compression == Compression::kSnappy) return Codec::kSnappy;
  const bool general = compression == Compression::kAuto;
  Scratch<char> nibbles;
  const bool has_few_letters = CompressNibbles(text, nibbles) && nibbles.size() < text.size();
  // Too little to repay a trial, or to pay for a symbol table.
  if (text.size() < 5 * kSampleBytes) {
    if (has_few_letters) return Codec::kNibbles;
    return general && text.size() >= 1024 && !LooksRandom(text) ? Codec::kZstd : Codec::kRaw;
  }

  const std::string_view sample =
      text.substr((text.size() - 2 * kSampleBytes) / 2, 2 * kSampleBytes);
  Codec best = Codec::kRaw;
  size_t least_cost = sample.size();
  const auto attempt = [&](Codec codec) {
    Scratch<char> out;
    Encoder trial{out, compression};
    EncodeBytes(sample, codec, trial, table_.get());
    if (trial.cost() >= least_cost) return;
    least_cost = trial.cost();
    best = codec;
  };
  if (has_few_letters) attempt(Codec::kNibbles);
  if (!LooksRandom(text)) {
    // Pieces from all over, since neighbouring strings are often alike.
    constexpr size_t kPieceBytes = 256;
    constexpr size_t kPieces = kSampleBytes / kPieceBytes;
    Scratch<char> pieces;
    for (size_t i = 0; i < kPieces; ++i)
      pieces.Append(text.substr(i * 37 % kPieces * (text.size() / kPieces), kPieceBytes));
    table_ = std::make_unique<FsstTable>(pieces.view());
    attempt(Codec::kFsst);
  }
  if (general) {
    attempt(Codec::kSnappy);
    attempt(Codec::kZstd);
  }
  if (best != Codec::kFsst) table_.reset();
  codec_ = best;
  return best;
}

void StringEncoder::Encode(const char* text, std::span<const uint64_t> slices, Encoder& encoder) {
  Scratch<uint32_t> lengths(slices.size());
  size_t total = 0;
  for (size_t i = 0; i < slices.size(); ++i) total += lengths[i] = static_cast<uint32_t>(slices[i]);
  EncodeIntegers(lengths.span(), encoder);

  Scratch<char> joined(total);
  char* to = joined.data();
  for (const uint64_t slice : slices) {
    const std::string_view string = SliceOf(text, slice);
    CopyPadded(string.data(), string.size(), to);
    to += string.size();
  }
  const Codec codec =
      codec_.has_value() ? *codec_ : ChooseCodec(joined.view(), encoder.compression);
  // Other letters have turned up, so the next strings choose again.
  if (!EncodeBytes(joined.view(), codec, encoder, table_.get()) && codec == Codec::kNibbles)
    codec_.reset();
}

bool DecodeStrings(Decoder& decoder, size_t count, uint64_t max_bytes, ValueBuffers& buffers,
                   Strings& strings) {
  uint32_t* offsets = buffers.offsets.Reset(count + 1);
  const std::span<uint32_t> lengths(offsets + 1, count);
  if (!DecodeIntegers(decoder, lengths)) return false;
  uint64_t total = offsets[0] = 0;
  for (uint32_t& length : lengths) length = total += length;
  strings.offsets = offsets;
  return total <= std::min<uint64_t>(max_bytes, UINT32_MAX) &&
         DecodeBytes(decoder, total, buffers.text, strings.data);
}

}  // namespace pinstripe
