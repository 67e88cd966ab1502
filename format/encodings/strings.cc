#include "format/encodings/strings.h"

#include <algorithm>
#include <array>

#include "base/scratch.h"
#include "format/encodings/integers.h"
#include "format/encodings/kernels.h"
#include "format/encodings/nibbles.h"

namespace pinstripe {
namespace {

constexpr size_t kSampleBytes = 12 << 10;

// Less is too little to repay a trial, or to pay for a symbol table.
constexpr size_t kLeastTriedBytes = 5 * kSampleBytes;

size_t CostWith(Codec codec, PaddedView text, Compression compression, const FsstTable* table) {
  Scratch<char> out;
  Encoder trial{out, compression};
  EncodeBytes(text, codec, trial, table);
  return trial.cost();
}

}  // namespace

JoinedStrings::JoinedStrings(PaddedPointer<const char> source, PaddedSpan<const uint64_t> slices)
    : lengths(slices.size()), offsets(slices.size() + 1) {
  size_t total = 0;
  for (size_t i = 0; i < slices.size(); ++i) total += lengths[i] = static_cast<uint32_t>(slices[i]);
  char* const to = text.Reset(total);
  uint32_t* offset = offsets.data();
  uint32_t done = 0;
  for (const uint64_t& slice : slices) {
    // The strings lie scattered over a page's text, which has left the nearer caches.
    __builtin_prefetch(SliceOf(source, (&slice)[kPaddingBytes / sizeof slice]).data());
    const PaddedView string = SliceOf(source, slice);
    CopyPadded(string, to + done);
    *offset++ = std::exchange(done, done + string.size());
  }
  *offset = done;
}

// Random bytes show nearly every value within a short stretch.
bool LooksRandom(std::string_view text) {
  constexpr size_t kStretch = 512;
  if (text.size() < kStretch) return false;
  std::array<bool, 256> seen{};
  for (const char byte : text.substr((text.size() - kStretch) / 2, kStretch))
    seen[static_cast<uint8_t>(byte)] = true;
  return std::ranges::count(seen, true) > 200;
}

double StringEncoder::RunTrials(PaddedView text, Compression compression, bool may_train) {
  const PaddedView sample = text.substr((text.size() - 2 * kSampleBytes) / 2, 2 * kSampleBytes);
  codec_ = Codec::kRaw;
  size_t least_cost = sample.size();
  const auto attempt = [&](Codec codec) {
    const size_t cost = CostWith(codec, sample, compression, table_.get());
    if (cost >= least_cost) return;
    least_cost = cost;
    codec_ = codec;
  };
  if (Scratch<char> nibbles; CompressNibbles(text, nibbles)) attempt(Codec::kNibbles);
  if (may_train && !LooksRandom(text)) {
    // Pieces from all over, since neighbouring strings are often alike.
    constexpr size_t kPieceBytes = 256;
    constexpr size_t kPieces = kSampleBytes / kPieceBytes;
    Scratch<char> pieces;
    for (size_t i = 0; i < kPieces; ++i)
      pieces.Append(text.substr(i * 37 % kPieces * (text.size() / kPieces), kPieceBytes));
    table_ = std::make_unique<FsstTable>(pieces.view());
    attempt(Codec::kFsst);
  }
  if (compression == Compression::kAuto) {
    attempt(Codec::kSnappy);
    attempt(Codec::kZstd);
  }
  if (codec_ != Codec::kFsst) table_.reset();
  return static_cast<double>(least_cost) / static_cast<double>(sample.size());
}

double StringEncoder::EstimateShare(const JoinedStrings& strings, Compression compression,
                                    bool thorough) {
  const PaddedView text = strings.text.view();
  const auto share = [&](size_t cost) {
    return static_cast<double>(cost) / static_cast<double>(text.size());
  };
  const IntegerSummary<uint32_t> lengths = Summarize(strings.lengths.span());
  const double lengths_share = share(strings.count() * BitWidth(lengths.max - lengths.min) / 8);
  const bool forced = compression == Compression::kZstd;
  if (!forced && text.size() >= kLeastTriedBytes)
    return lengths_share + RunTrials(text, compression, thorough);
  const bool tries = forced || (thorough && compression == Compression::kAuto);
  return lengths_share + (tries ? share(CostWith(Codec::kZstd, text, compression, nullptr)) : 1);
}

void StringEncoder::Encode(const JoinedStrings& strings, Encoder& encoder) {
  EncodeIntegers(strings.lengths.span(), encoder);
  const PaddedView text = strings.text.view();
  const Compression compression = encoder.compression;
  if (compression == Compression::kZstd) codec_ = Codec::kZstd;
  if (compression == Compression::kSnappy) codec_ = Codec::kSnappy;
  if (!codec_.has_value() && text.size() >= kLeastTriedBytes) RunTrials(text, compression, true);
  if (codec_.has_value()) {
    // Other letters have turned up, so the next strings choose again.
    if (!EncodeBytes(text, *codec_, encoder, table_.get()) && codec_ == Codec::kNibbles)
      codec_.reset();
    return;
  }

  const size_t start = encoder.out.size();
  if (EncodeBytes(text, Codec::kNibbles, encoder) || compression != Compression::kAuto ||
      has_tried_in_vain_ || text.size() < 1024 || LooksRandom(text)) {
    return;
  }
  encoder.out.resize(start);
  has_tried_in_vain_ = !EncodeBytes(text, Codec::kZstd, encoder);
}

bool DecodeStrings(Decoder& decoder, size_t count, uint64_t max_bytes, ValueBuffers& buffers,
                   Strings& strings) {
  uint32_t* offsets = buffers.offsets.Reset(count + 1);
  const PaddedSpan<uint32_t> lengths(buffers.offsets.start() + 1, count);
  if (!DecodeIntegers(decoder, lengths)) return false;
  uint64_t total = offsets[0] = 0;
  for (uint32_t& length : lengths) length = total += length;
  strings.offsets = offsets;
  return total <= std::min<uint64_t>(max_bytes, UINT32_MAX) &&
         DecodeBytes(decoder, total, buffers.text, strings.data);
}

}  // namespace pinstripe
