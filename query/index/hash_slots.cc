#include "query/index/hash_slots.h"

#include <algorithm>
#include <bit>

#include "base/simd.h"
#include "query/runtime/failure.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/index/hash_slots.cc"
#include <hwy/foreach_target.h>
// foreach_target.h has to come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pinstripe::query::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Bucket = HashSlots::Bucket;

// A bit for each slot that has `hash` or is empty.
HWY_INLINE uint32_t EndsOfSearch(const Bucket& bucket, uint32_t hash) {
  const hn::CappedTag<uint32_t, Bucket::kSlots> tag;
  uint32_t ends = 0;
  for (size_t first = 0; first < Bucket::kSlots; first += hn::Lanes(tag)) {
    const auto hashes = hn::LoadU(tag, bucket.hashes + first);
    uint8_t bits[8] = {};
    hn::StoreMaskBits(
        tag, hn::Or(hn::Eq(hashes, hn::Set(tag, hash)), hn::Eq(hashes, hn::Zero(tag))), bits);
    ends |= uint32_t{bits[0]} << first;
  }
  return ends;
}

// Calls `visit(i, bucket, slot)` with the place at which the search for each hash ends.
template <typename Entry, typename Visit>
HWY_INLINE void Search(std::span<Entry> buckets, std::span<const uint32_t> hashes, Visit visit) {
  // Reading this far ahead stays within the padding.
  constexpr size_t kAhead = kPaddingBytes / sizeof(uint32_t);
  const auto home = [=](size_t i) { return HashSlots::HomeOf(hashes.data()[i], buckets.size()); };
  for (size_t i = 0; i < kAhead; ++i) __builtin_prefetch(buckets.data() + home(i));
  for (size_t i = 0; i < hashes.size(); ++i) {
    __builtin_prefetch(buckets.data() + home(i + kAhead));
    size_t at = home(i);
    uint32_t ends = EndsOfSearch(buckets[at], hashes[i]);
    while (HWY_UNLIKELY(ends == 0)) {
      at = HashSlots::After(at, buckets.size());
      ends = EndsOfSearch(buckets[at], hashes[i]);
    }
    visit(i, buckets[at], std::countr_zero(ends));
  }
}

uint32_t InsertKernel(std::span<Bucket> buckets, std::span<const uint32_t> hashes, uint32_t first,
                      uint32_t next_id, uint32_t* ids, uint32_t* added) {
  uint32_t count = 0;
  // A known hash is written here instead, which takes no branch and leaves its bucket clean.
  Bucket unused;
  const auto nowhere = reinterpret_cast<uintptr_t>(&unused);
  Search(buckets, hashes, [&](size_t i, Bucket& bucket, int slot) {
    const uintptr_t is_new = bucket.hashes[slot] == 0;
    const uint32_t id = bucket.ids[slot] | ((next_id + count) & -is_new);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the compiler would make a branch of `?:`.
    auto* to = reinterpret_cast<Bucket*>(
        nowhere ^ ((nowhere ^ reinterpret_cast<uintptr_t>(&bucket)) & -is_new));
    to->hashes[slot] = hashes[i];
    to->ids[slot] = ids[i] = id;
    added[count] = first + i;
    count += is_new;
  });
  return count;
}

void FindKernel(std::span<const Bucket> buckets, std::span<const uint32_t> hashes, uint32_t* ids) {
  Search(buckets, hashes, [=](size_t i, const Bucket& bucket, int slot) {
    ids[i] = bucket.ids[slot] | -uint32_t{bucket.hashes[slot] == 0};
  });
}

}  // namespace pinstripe::query::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pinstripe::query {

uint32_t HashSlots::Insert(std::span<const uint32_t> hashes, uint32_t* ids, uint32_t* added) {
  PIN_ASSERT(HasPadding(hashes.data() + hashes.size()));
  // Room is made for all hashes of a step, so short steps keep a table of few keys small.
  constexpr size_t kStep = 2048;
  const uint32_t before = size_;
  for (size_t first = 0; first < hashes.size(); first += kStep) {
    const auto some = hashes.subspan(first, std::min(kStep, hashes.size() - first));
    Reserve(size_ + some.size());
    size_ += PIN_SIMD(InsertKernel)({buckets_.data(), buckets_.size()}, some, first, size_,
                                    ids + first, added + (size_ - before));
  }
  return size_ - before;
}

void HashSlots::Find(std::span<const uint32_t> hashes, uint32_t* ids) const {
  PIN_ASSERT(HasPadding(hashes.data() + hashes.size()));
  if (buckets_.empty()) return void(std::fill_n(ids, hashes.size(), kNoRow));
  PIN_SIMD(FindKernel)(buckets_.span(), hashes, ids);
}

uint32_t HashSlots::Add(uint32_t hash) {
  Reserve(size_ + size_t{1});
  size_t at = HomeOf(hash, buckets_.size());
  while (buckets_[at].hashes[Bucket::kSlots - 1] != 0) at = After(at, buckets_.size());
  Bucket& bucket = buckets_[at];
  const auto slot = std::ranges::find(bucket.hashes, 0) - bucket.hashes;
  bucket.hashes[slot] = hash;
  return bucket.ids[slot] = size_++;
}

void HashSlots::Reserve(size_t keys) {
  constexpr size_t kMostKeysPerBucket = 5;
  if (keys <= buckets_.size() * kMostKeysPerBucket) return;
  if (keys >= size_t{1} << 31) Raise(absl::ResourceExhaustedError("over 2 billion groups"));
  // Growing fourfold while that is cheap halves the work of moving the keys.
  const size_t count =
      std::max(keys / kMostKeysPerBucket + 1, (keys < 1 << 18 ? 4 : 2) * buckets_.size());
  const Buffer<Bucket> old = std::exchange(buckets_, {});
  Bucket* const buckets = buckets_.Reset(count);
  std::memset(buckets, 0, count * sizeof(Bucket));
  Buffer<uint8_t> counts;
  uint8_t* const filled = counts.Assign(count, 0);
  // Buckets are in the order of their hashes, so this goes through both tables in order.
  constexpr size_t kStep = 128;
  uint32_t hashes[kStep * Bucket::kSlots];
  uint32_t ids[kStep * Bucket::kSlots];
  for (size_t first = 0; first < old.size(); first += kStep) {
    size_t used = 0;
    for (const Bucket& bucket : old.span().subspan(first, std::min(kStep, old.size() - first))) {
      std::ranges::copy(bucket.hashes, hashes + used);
      std::ranges::copy(bucket.ids, ids + used);
      for (const uint32_t hash : bucket.hashes) used += hash != 0;
    }
    for (size_t i = 0; i < used; ++i) {
      size_t at = HomeOf(hashes[i], count);
      while (filled[at] == Bucket::kSlots) at = After(at, count);
      const size_t slot = filled[at]++;
      buckets[at].hashes[slot] = hashes[i];
      buckets[at].ids[slot] = ids[i];
    }
  }
}

}  // namespace pinstripe::query
#endif
