// Text as characters. It need not be valid UTF-8.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace pinstripe {

// Whether this byte of UTF-8 starts no character.
inline bool IsContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }
size_t CountCharacters(std::string_view text);
// How many bytes the first `characters` take, or all if there are fewer.
size_t BytesOfCharacters(std::string_view text, size_t characters);
// How many bytes of printable text fit in `width` columns of a terminal.
size_t BytesOfWidth(std::string_view text, size_t width);

// Takes the first character off `text`. A byte that is not UTF-8 comes back negated.
int32_t TakeCharacter(std::string_view& text);
// Undoes TakeCharacter.
void AppendCharacter(int32_t character, Buffer<char>& out);

// The columns that a printable character takes on a terminal.
size_t WidthOf(int32_t character);

// Controls, what ends a line or turns its direction, and bytes that are not UTF-8.
inline bool DrivesTerminal(int32_t character) {
  if (character < 0xa0) return character < 0x20 || character >= 0x7f;
  return character == 0x61c || character == 0x200e || character == 0x200f ||
         (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace pinstripe
