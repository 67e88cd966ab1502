// One Bloom filter for all the pages of a column in a row group. A value's hash picks a section,
// which has a checksum of its own; within it, the hash and the page's number pick a block of 64
// bytes and one bit in each of its eight words. So one small read tells which pages may hold a
// value. docs/format.md has the arithmetic.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "proto/metadata.pb.h"

namespace pinstripe {

inline constexpr size_t kBloomBlockBytes = 64;

uint64_t BloomHash(std::string_view value);
uint64_t BloomHash(uint64_t value);

inline size_t BloomSectionOf(uint64_t hash, size_t sections) {
  return (hash >> 32) * sections >> 32;
}

// `section` is the one that BloomSectionOf names.
bool BloomMayHold(std::string_view section, uint64_t hash, size_t page);

class BloomFilterBuilder {
 public:
  // With `text`, the values are slices of it. Values that repeat at once take no room, and with
  // `drops_repeats`, which is slow, no others do.
  void AddPage(size_t page, PaddedPointer<const char> text, std::span<const uint64_t> values,
               bool drops_repeats);

  // 0 if there are no values.
  size_t size_bytes() const { return sections() * section_bytes(); }

  // Appends the filter, if there are values, and describes it in `chunk`.
  void Write(Buffer<char>& out, metadata::Chunk& chunk) const;
  void Clear();

 private:
  size_t blocks() const;
  size_t sections() const;
  size_t section_bytes() const;

  Buffer<uint64_t> hashes_;
  std::vector<size_t> page_ends_;  // In `hashes_`.
};

}  // namespace pinstripe
