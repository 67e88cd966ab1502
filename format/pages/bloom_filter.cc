#include "format/pages/bloom_filter.h"

#include <algorithm>

#include "base/bytes.h"
#include "format/encodings/strings.h"
#include "format/pages/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pinstripe {
namespace {

// About one page in 400 that lacks a value seems to have it.
constexpr size_t kBitsPerValue = 13;
constexpr size_t kMaxSectionBlocks = 64;
constexpr size_t kWordsPerBlock = kBloomBlockBytes / sizeof(uint64_t);

size_t DivideUp(size_t a, size_t b) { return (a + b - 1) / b; }

// The bits of one value in one page.
class Probe {
 public:
  Probe(uint64_t hash, size_t page, size_t section_bytes) {
    const uint64_t salted = (hash ^ (page + 1) * 0xc2b2ae3d27d4eb4f) * 0x9e3779b97f4a7c15;
    block_ = ((salted >> 32) * (section_bytes / kBloomBlockBytes) >> 32) * kBloomBlockBytes;
    bits_ = hash;
  }

  size_t offset(size_t word) const { return block_ + word * sizeof(uint64_t); }
  uint64_t mask(size_t word) const { return uint64_t{1} << (bits_ >> (6 * word) & 63); }

 private:
  size_t block_;
  uint64_t bits_;
};

}  // namespace

uint64_t BloomHash(std::string_view value) { return XXH3_64bits(value.data(), value.size()); }
uint64_t BloomHash(uint64_t value) { return XXH3_64bits(&value, sizeof value); }

bool BloomMayHold(std::string_view section, uint64_t hash, size_t page) {
  const Probe probe(hash, page, section.size());
  uint64_t missing = 0;
  for (size_t word = 0; word < kWordsPerBlock; ++word)
    missing |= probe.mask(word) & ~Load<uint64_t>(section.data() + probe.offset(word));
  return missing == 0;
}

[[gnu::flatten]] void BloomFilterBuilder::AddPage(size_t page, PaddedPointer<const char> text,
                                                  std::span<const uint64_t> values,
                                                  bool drops_repeats) {
  page_ends_.resize(page, hashes_.size());
  uint64_t* const begin = hashes_.Extend(values.size());
  if (text != nullptr) {
    std::ranges::transform(values, begin,
                           [text](uint64_t slice) { return BloomHash(SliceOf(text, slice)); });
  } else {
    std::ranges::transform(values, begin, [](uint64_t number) { return BloomHash(number); });
  }
  if (drops_repeats) std::sort(begin, hashes_.end());
  hashes_.resize(std::unique(begin, hashes_.end()) - hashes_.data());
  page_ends_.push_back(hashes_.size());
}

size_t BloomFilterBuilder::blocks() const {
  return DivideUp(hashes_.size() * kBitsPerValue, 8 * kBloomBlockBytes);
}

size_t BloomFilterBuilder::sections() const { return DivideUp(blocks(), kMaxSectionBlocks); }

size_t BloomFilterBuilder::section_bytes() const {
  return hashes_.empty() ? 0 : DivideUp(blocks(), sections()) * kBloomBlockBytes;
}

void BloomFilterBuilder::Write(Buffer<char>& out, metadata::Chunk& chunk) const {
  const size_t count = sections();
  const size_t size = section_bytes();
  char* const filter = out.Extend(count * size);
  std::fill_n(filter, count * size, 0);
  for (size_t page = 0, begin = 0; page < page_ends_.size(); begin = page_ends_[page++]) {
    for (const uint64_t hash : hashes_.span().subspan(begin, page_ends_[page] - begin)) {
      char* const section = filter + BloomSectionOf(hash, count) * size;
      const Probe probe(hash, page, size);
#pragma GCC unroll 8
      for (size_t word = 0; word < kWordsPerBlock; ++word) {
        char* const at = section + probe.offset(word);
        Store(Load<uint64_t>(at) | probe.mask(word), at);
      }
    }
  }
  chunk.set_bloom_section_bytes(size);
  for (size_t section = 0; section < count; ++section)
    chunk.add_bloom_checksums(Checksum({filter + section * size, size}));
}

void BloomFilterBuilder::Clear() {
  hashes_.clear();
  page_ends_.clear();
}

}  // namespace pinstripe
