// Decoded values. All that they point to is padded, as a Buffer is.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"

namespace pinstripe {

// Strings that lie end to end.
struct Strings {
  PaddedView operator[](size_t i) const {
    PIN_ASSERT(offsets[i] <= offsets[i + 1]);
    return {data + offsets[i], offsets[i + 1] - offsets[i]};
  }

  const uint32_t* offsets = nullptr;  // One more than there are strings.
  PaddedPointer<const char> data;
};

// The values of one column in one page: one for each occurrence, with no gaps for absent ones.
// `numbers` or `strings` is set, by the column's ValueKind.
struct Values {
  size_t entry(size_t i) const { return codes != nullptr ? codes[i] : i; }
  uint64_t number(size_t i) const { return numbers[entry(i)]; }
  PaddedView string(size_t i) const { return strings[entry(i)]; }

  // If set, `numbers` or `strings` is the row group's dictionary, and these index it.
  const uint32_t* codes = nullptr;
  size_t dictionary_size = 0;
  PaddedPointer<const uint64_t> numbers;
  Strings strings;
};

// The memory behind a Values. Keep one per column and thread, and reuse it from page to page.
struct ValueBuffers {
  size_t capacity_bytes() const {
    return stored.capacity() + text.capacity() + 4 * (codes.capacity() + offsets.capacity()) +
           8 * numbers.capacity();
  }

  Buffer<char> stored;  // The block that was read last.
  Buffer<uint32_t> codes;
  Buffer<uint64_t> numbers;
  Buffer<uint32_t> offsets;
  Buffer<char> text;
};

}  // namespace pinstripe
