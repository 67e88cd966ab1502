// Words: for strings that seldom recur whole, but are made of words that do, and of numbers: paths,
// ids in hexadecimal, log lines, prose. A string is a row of pieces, each a word and then a number.
//   size        varint       the bytes of all strings
//   vocabulary  varint n, and n strings as strings.h has them
//   pieces      integers     for each string, how many it has
//   codes       integers     for each piece, its word
//   numbers     integers     for each piece, how many digits follow its word
//   digits      byte stream  all of them, end to end
// {"v12", "v3"} can be 05 | 01 00 02 00 76 | 00 02 | 00 00 | 05 02 01 00 00 01 00 | 00 31 32 33.
#pragma once

#include <cstdint>
#include <optional>

#include "format/encodings/strings.h"
#include "format/encodings/word_kernels.h"

namespace pinstripe {

// Encodes the pages of one column in one row group, for as long as words seem the best way to.
class WordEncoder {
 public:
  // Returns false, having written nothing, where `plain` does better. It stores the vocabulary too.
  bool Encode(const JoinedStrings& strings, StringEncoder& plain, Encoder& encoder);

 private:
  void Choose(const JoinedStrings& strings, StringEncoder& plain, Compression compression);

  bool has_chosen_ = false;
  std::optional<Cuts> cuts_;
  // The cost of a byte above which words are given up.
  double max_share_ = 0;
};

// As DecodeStrings, but the result always points into `buffers`.
[[nodiscard]] bool DecodeWords(Decoder& decoder, size_t count, uint64_t max_bytes,
                               ValueBuffers& buffers, Strings& strings);

}  // namespace pinstripe
