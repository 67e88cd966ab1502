// Finds the bytes of a text that have to be escaped or quoted.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace pinstripe {

struct ByteSet {
  // `listed` are ASCII. `has_unprintable` adds all bytes but those from the space to the tilde.
  constexpr explicit ByteSet(std::string_view listed, bool has_unprintable = false)
      : beyond_ascii(has_unprintable ? 0x80 : 0) {
    for (int byte = 0; byte < 0x80; ++byte) {
      if (listed.find(static_cast<char>(byte)) != std::string_view::npos ||
          (has_unprintable && (byte < ' ' || byte > '~')))
        high_nibbles[byte & 15] |= 1 << (byte >> 4);
    }
  }

  bool contains(uint8_t byte) const {
    return ((high_nibbles[byte & 15] >> (byte >> 4) & 1) | (byte & beyond_ascii)) != 0;
  }

  // For each low nibble, a bit for each high one that it goes with.
  std::array<uint8_t, 16> high_nibbles = {};
  uint8_t beyond_ascii;
};

// Appends `text` up to its first byte of `set`, and returns how much that is.
size_t AppendUntilAny(const ByteSet& set, std::string_view text, Buffer<char>& out);

}  // namespace pinstripe
