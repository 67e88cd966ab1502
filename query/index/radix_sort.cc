#include "query/index/radix_sort.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

constexpr size_t kFewEntries = 20;
// More buckets than this are only worth it while all that they hold fits the cache.
constexpr unsigned kUncachedBits = 10;
constexpr unsigned kCachedBits = 13;

struct LeadBounds {
  void Add(uint64_t lead) {
    low = std::min(low, lead);
    high = std::max(high, lead);
  }

  uint64_t low = ~uint64_t{0};
  uint64_t high = 0;
};

LeadBounds BoundsOf(std::span<const SortEntry> entries) {
  LeadBounds bounds;
  for (const SortEntry entry : entries) bounds.Add(entry.lead);
  return bounds;
}

struct Digit {
  Digit(LeadBounds bounds, unsigned bits)
      : low(bounds.low),
        shift(std::max(BitWidth(bounds.high - low), bits) - bits),
        buckets(((bounds.high - low) >> shift) + 1) {}
  size_t operator()(SortEntry entry) const { return (entry.lead - low) >> shift; }

  uint64_t low;
  unsigned shift;
  size_t buckets;
};

void InsertionSort(SortEntry* entries, size_t size) {
  for (size_t i = 1; i < size; ++i) {
    const SortEntry entry = entries[i];
    if (entry.lead >= entries[i - 1].lead) continue;
    size_t at = i;
    for (; at > 0 && entry.lead < entries[at - 1].lead; --at) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

}  // namespace

void SortInto(std::span<SortEntry> from, SortEntry* to) {
  const size_t size = from.size();
  const auto by_lead = [](SortEntry a, SortEntry b) { return a.lead < b.lead; };
  if (size <= kFewEntries || std::is_sorted(from.begin(), from.end(), by_lead)) {
    std::copy(from.begin(), from.end(), to);
    if (size <= kFewEntries) InsertionSort(to, size);
    return;
  }
  // The last digit leaves about one entry in a bucket, and any before it a few hundred.
  const unsigned width = BitWidth(size);
  const Digit digit(BoundsOf(from), width <= kCachedBits + 1 ? std::min(width + 1, kCachedBits)
                                                             : std::min(width - 9, kUncachedBits));
  Buffer<uint32_t> places;
  uint32_t* __restrict place = places.Assign(digit.buckets, 0);
  for (const SortEntry entry : from) ++place[digit(entry)];
  uint32_t largest = 0;
  for (uint32_t bucket = 0, start = 0; bucket < digit.buckets; ++bucket) {
    largest = std::max(largest, place[bucket]);
    start += std::exchange(place[bucket], start);
  }
  for (const SortEntry entry : from) to[place[digit(entry)]++] = entry;
  if (digit.shift == 0) return;
  size_t settled = 0;
  for (size_t bucket = 0, start = 0; largest > kFewEntries && bucket < digit.buckets; ++bucket) {
    const size_t count = place[bucket] - start;
    if (count > kFewEntries) {
      InsertionSort(to + settled, start - settled);
      std::copy_n(to + start, count, from.data());
      SortInto(from.first(count), to + start);
      settled = place[bucket];
    }
    start = place[bucket];
  }
  InsertionSort(to + settled, size - settled);
}

std::vector<uint32_t> SplitInto(std::span<const SortEntry> from, SortEntry* to, int threads) {
  const auto share = [&](size_t task) {
    const size_t first = from.size() * task / threads;
    return from.subspan(first, from.size() * (task + 1) / threads - first);
  };
  std::vector<LeadBounds> of_shares(threads);
  RunTasks(threads, threads, [&](int, size_t task) { of_shares[task] = BoundsOf(share(task)); });
  LeadBounds bounds;
  for (const auto [low, high] : of_shares) {
    bounds.Add(low);
    bounds.Add(high);
  }
  const Digit digit(bounds, kUncachedBits);
  std::vector<std::array<uint32_t, 1 << kUncachedBits>> places(threads);
  RunTasks(threads, threads, [&, digit](int, size_t task) {
    uint32_t* __restrict counts = places[task].data();
    for (const SortEntry entry : share(task)) ++counts[digit(entry)];
  });
  std::vector<uint32_t> starts = {0};
  for (size_t bucket = 0; bucket < digit.buckets; ++bucket) {
    uint32_t start = starts.back();
    for (auto& place : places) start += std::exchange(place[bucket], start);
    starts.push_back(start);
  }
  RunTasks(threads, threads, [&](int, size_t task) {
    uint32_t* __restrict place = places[task].data();
    SortEntry* __restrict out = to;
    const Digit own = digit;
    for (const SortEntry entry : share(task)) out[place[own(entry)]++] = entry;
  });
  return starts;
}

}  // namespace pinstripe::query
