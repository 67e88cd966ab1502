// The values of a column in a page, or the entries of its dictionary: one byte, then
//   0  integers   the numbers themselves, 64 bits wide
//   1  integers   codes into the row group's dictionary, 32 bits wide
//   2  decimals   encodings/decimal.h
//   3  strings    encodings/strings.h
//   4  words      encodings/words.h
#pragma once

#include <cstdint>
#include <span>

#include "format/encodings/dictionary.h"
#include "format/encodings/stream.h"
#include "format/encodings/strings.h"
#include "format/encodings/values.h"
#include "format/encodings/words.h"
#include "format/pages/statistics.h"
#include "schema/column.h"

namespace pinstripe {

// Of `count` strings, all of which are among `slices` of `text`.
Statistics StringStatistics(PaddedPointer<const char> text, std::span<const uint64_t> slices,
                            uint64_t count);

// Encodes the pages of one column in one row group. Strings are given as slices of `text`, which
// must keep its contents, though not its address, until Finish.
class ValueEncoder {
 public:
  explicit ValueEncoder(ValueKind kind) : kind_(kind) {}

  // `values` must not be empty.
  Statistics EncodePage(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values,
                        Encoder& encoder);

  // Whether the last page did. Once one has not, no later one does.
  bool uses_dictionary() const { return use_dictionary_; }
  uint64_t dictionary_entries() const { return dictionary_.entries().size(); }
  uint64_t ApproximateDistinctCount() const;

  // Writes the dictionary, if there is one, and gets ready for the next row group.
  void Finish(PaddedPointer<const char> text, Encoder& encoder);

 private:
  bool EncodeCodes(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values,
                   Encoder& encoder, Buffer<uint64_t>& distinct);
  void EncodePlain(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values,
                   Encoder& encoder);
  void SampleFirstPage(PaddedSpan<const uint64_t> values, const Statistics& statistics);

  ValueKind kind_;
  DictionaryBuilder dictionary_;
  StringEncoder strings_;
  WordEncoder words_;
  bool use_dictionary_ = true;
  uint64_t value_count_ = 0;
  uint64_t plain_count_ = 0;
  // How many different values the plain pages seem to be drawn from.
  double plain_universe_ = 0;
};

struct BlockContext {
  ValueKind kind;
  size_t count;
  uint64_t max_text_bytes;
  size_t dictionary_size;
  // If set, only the values at these positions are wanted.
  const std::span<const uint32_t>* positions = nullptr;
};

// Where the block holds codes, only `codes` is set, and the caller adds the dictionary.
[[nodiscard]] bool DecodeValueBlock(Decoder& decoder, const BlockContext& context,
                                    ValueBuffers& buffers, Values& values);

// PeekRuns, for a block of `count` numbers or codes.
void PeekValueRuns(PaddedView block, size_t count, Buffer<uint32_t>& offsets);

}  // namespace pinstripe
