#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// The slots of a hash table: each has a hash, which is never 0, and the number of a key. It knows
// nothing of the keys, so whoever has them checks what it finds. All arrays must be padded.
class HashSlots {
 public:
  // A cache line, filled from the front. One comparison searches it, and it is seldom full, so no
  // branch depends on the hash.
  struct Bucket {
    static constexpr uint32_t kSlots = 8;
    uint32_t hashes[kSlots];
    uint32_t ids[kSlots];
  };

  size_t size_bytes() const { return buckets_.span().size_bytes(); }

  void Reserve(size_t keys);

  // Sets ids[i] to the number in the first slot that has hashes[i]. A hash that has no slot gets
  // one, with the next number, and its i is listed in `added`. Returns how many those are.
  uint32_t Insert(std::span<const uint32_t> hashes, uint32_t* ids, uint32_t* added);
  // The same, but it gives kNoRow for those. Any number of threads may call it.
  void Find(std::span<const uint32_t> hashes, uint32_t* ids) const;

  // For keys that share a hash: the number, among all that have it, that `is_sought`, or kNoRow.
  template <typename IsSought>
  uint32_t FindAmong(uint32_t hash, IsSought is_sought) const {
    for (size_t at = HomeOf(hash, buckets_.size());; at = After(at, buckets_.size())) {
      for (uint32_t slot = 0; slot < Bucket::kSlots; ++slot) {
        const Bucket& bucket = buckets_[at];
        if (bucket.hashes[slot] == 0) return kNoRow;
        if (bucket.hashes[slot] == hash && is_sought(bucket.ids[slot])) return bucket.ids[slot];
      }
    }
  }
  // Gives `hash` a slot with the next number, even if it has one already.
  uint32_t Add(uint32_t hash);

  static size_t HomeOf(uint32_t hash, size_t buckets) { return hash * uint64_t{buckets} >> 32; }
  static size_t After(size_t at, size_t buckets) { return at + 1 < buckets ? at + 1 : 0; }

 private:
  Buffer<Bucket> buckets_;
  uint32_t size_ = 0;
};

}  // namespace pinstripe::query
