// Nibbles: for text of at most 16 different bytes, like hexadecimal ids. It halves the size, and
// decodes about as fast as a copy.
//   alphabet  16 bytes
//   blocks    32 bytes for each 64 of the text, the last one too. Byte i holds the alphabet's
//             numbers for bytes i, in its low half, and 32 + i, in its high half.
// "aab" has the alphabet 61 62 and the block 00 00 01, each filled up with zeros.
#pragma once

#include <string_view>

#include "base/buffer.h"

namespace pinstripe {

// Appends the stored form, or returns false if `text` has too many different bytes.
[[nodiscard]] bool CompressNibbles(std::string_view text, Buffer<char>& out);

// Fills all of `text`, or returns false.
[[nodiscard]] bool DecompressNibbles(std::string_view stored, Buffer<char>& text);

}  // namespace pinstripe
