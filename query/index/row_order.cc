#include "query/index/row_order.h"

#include <algorithm>
#include <atomic>

#include "query/runtime/failure.h"
#include "query/runtime/settings.h"
#include "query/values/kernels.h"

namespace pinstripe::query {
namespace {

// The lead of a text is this many of its bytes, and then how many of them it has.
constexpr size_t kLeadBytes = 7;
constexpr size_t kRowsWorthThreads = 1 << 15;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// The first step keeps most of the bits of any 64-bit value, signed or not. Two more are exact.
constexpr size_t kWideSteps = 3;
uint64_t WideLead(Int128 value, size_t step) {
  if (step == 2) return static_cast<uint64_t>(value);
  return kSignBit ^
         static_cast<uint64_t>(step == 0 ? std::clamp<Int128>(value >> 1, kMinWord, kMaxWord)
                                         : value >> 64);
}

// Returns the bits in which some leads differ.
template <typename Lead>
uint64_t FillLeads(std::span<SortEntry> entries, Lead lead) {
  uint64_t any = 0;
  uint64_t all = ~uint64_t{0};
  for (SortEntry& entry : entries) {
    const uint64_t value = entry.lead = lead(entry);
    any |= value;
    all &= value;
  }
  return any & ~all;
}

}  // namespace

RowOrder::RowOrder(std::vector<Key> keys, const uint64_t* positions, uint32_t size, int threads)
    : keys_(std::move(keys)), positions_(positions), threads_(threads), entries_(size) {
  by_position_ = NumberByPosition();
  const size_t packed = PackLeads();
  first_stage_ = packed > 0 ? Stage{packed - 1} : SetLeads({entries_.data(), size}, {}, threads);
}

// Gives each entry its row. Returns whether it could put them in the order of their positions,
// which is cheap if those come in long stretches without gaps.
bool RowOrder::NumberByPosition() {
  constexpr size_t kLeastMeanRows = 64;
  const auto size = static_cast<uint32_t>(entries_.size());
  std::vector<std::pair<uint32_t, uint32_t>> stretches;
  uint32_t end = 0;
  while (positions_ != nullptr && end < size && stretches.size() <= size / kLeastMeanRows) {
    const uint32_t begin = end++;
    while (end < size && positions_[end] == positions_[end - 1] + 1) ++end;
    stretches.emplace_back(begin, end);
  }
  if (end < size) stretches = {{0, size}};
  std::sort(stretches.begin(), stretches.end(),
            [&](auto a, auto b) { return positions_[a.first] < positions_[b.first]; });
  SortEntry* entry = entries_.data();
  for (const auto& [first, last] : stretches) {
    for (uint32_t row = first; row < last; ++row) *entry++ = {0, row};
  }
  return positions_ == nullptr || end == size;
}

// Sets the leads to the first keys side by side, if at least two are integers of so narrow a range
// that they fit. Returns how many.
size_t RowOrder::PackLeads() {
  struct Packed {
    const Key& key;
    WordBounds bounds;
    unsigned bits;
  };
  if (keys_.size() < 2 || entries_.empty()) return 0;
  std::vector<Packed> packed;
  unsigned all_bits = 0;
  for (const Key& key : keys_) {
    const Vector& values = key.values;
    if (key.storage != Storage::kInteger || values.wides != nullptr) break;
    const WordBounds bounds = BoundsOf(values.words, values.entries);
    // There is a number on either side for NULL.
    const Int128 most = Int128{bounds.high} - bounds.low + 2;
    const unsigned bits = FitsWord(most) ? BitWidth(static_cast<uint64_t>(most)) : 65;
    if ((all_bits += bits) > 64) break;
    packed.push_back({key, bounds, bits});
  }
  if (packed.size() < 2) return 0;
  constexpr size_t kStepRows = 4096;
  const int threads = entries_.size() < kRowsWorthThreads ? 1 : threads_;
  RunTasks(threads, (entries_.size() + kStepRows - 1) / kStepRows, [&](int, size_t step) {
    const Entries some(&entries_[step * kStepRows],
                       std::min(kStepRows, entries_.size() - step * kStepRows));
    for (const Packed& next : packed) {
      const uint64_t flip = next.key.order.descending ? ~uint64_t{0} : 0;
      const uint64_t least = (flip != 0 ? next.bounds.high : next.bounds.low) ^ flip;
      const uint64_t of_null = next.key.order.nulls_first ? 0 : LowBits(next.bits);
      FillLeads(some, [=, values = next.key.values, bits = next.bits](SortEntry entry) {
        const uint64_t number = (values.words[values.entry(entry.row)] ^ flip) - least + 1;
        return entry.lead << bits | (values.is_null(entry.row) ? of_null : number);
      });
    }
  });
  return packed.size();
}

uint64_t RowOrder::SetLeadsOf(Entries entries, Stage stage) const {
  if (entries.empty()) return 0;
  if (stage.key == keys_.size()) {
    return FillLeads(entries, [positions = positions_](SortEntry entry) {
      return positions != nullptr ? positions[entry.row] : entry.row;
    });
  }
  const Key& key = keys_[stage.key];
  const Vector values = key.values;
  const auto fill = [&](auto ascending) {
    const uint64_t flip = key.order.descending ? ~uint64_t{0} : 0;
    const uint64_t of_null = key.order.nulls_first ? 0 : ~uint64_t{0};
    return FillLeads(entries, [=](SortEntry entry) {
      return values.is_null(entry.row) ? of_null : ascending(entry.row) ^ flip;
    });
  };
  if (key.storage == Storage::kText) {
    // Each lead takes two misses of the cache, so those of later entries are started early.
    constexpr size_t kAhead = 16;
    const SortEntry* ahead = entries.data();
    const SortEntry* const last = entries.data() + entries.size() - 1;
    return fill([&, values, skipped = stage.step](uint32_t row) {
      __builtin_prefetch(values.texts.offsets +
                         values.entry(std::min(ahead + 2 * kAhead, last)->row));
      __builtin_prefetch(values.text(std::min(ahead++ + kAhead, last)->row).data() + skipped);
      const std::string_view text = values.text(row);
      const size_t size = std::min(text.size() - skipped, kLeadBytes);
      return __builtin_bswap64(Load<uint64_t>(text.data() + skipped) & LowBits(8 * size)) | size;
    });
  }
  if (values.wides != nullptr)
    return fill(
        [=](uint32_t row) { return WideLead(values.wides[values.entry(row)], stage.step); });
  return fill([=, real = key.storage == Storage::kReal](uint32_t row) {
    const int64_t word = values.words[values.entry(row)];
    return kSignBit ^ static_cast<uint64_t>(real ? OrdinalOfBits(word) : word);
  });
}

bool RowOrder::Precedes(uint32_t a, uint32_t b, size_t first_key) const {
  for (const auto& [values, storage, order] : std::span(keys_).subspan(first_key)) {
    if (const int sign = CompareInOrder(storage, order, values, a, values, b)) return sign < 0;
  }
  return positions_ != nullptr ? positions_[a] < positions_[b] : a < b;
}

// Passes over the stages at which all entries tie, and returns the one that it used.
RowOrder::Stage RowOrder::SetLeads(Entries entries, Stage stage, int threads) const {
  while (true) {
    std::atomic<uint64_t> differences = 0;
    if (threads == 1 || entries.size() < kRowsWorthThreads) {
      differences.store(SetLeadsOf(entries, stage), std::memory_order_relaxed);
    } else {
      const auto start = [&](size_t task) { return &entries[0] + entries.size() * task / threads; };
      RunTasks(threads, threads, [&](int, size_t task) {
        differences |= SetLeadsOf({start(task), start(task + 1)}, stage);
      });
      for (int task = 1; task < threads; ++task) differences |= start(task)->lead ^ start(0)->lead;
    }
    const bool differ = differences != 0;
    // The first stage reads the texts in order, so starting again after the bytes that all share
    // costs much less than another stage would.
    if (differ && stage.depth == 0 && stage.key < keys_.size() &&
        keys_[stage.key].storage == Storage::kText) {
      constexpr int kLeastSharedBytes = 3;
      const int shared = std::countl_zero(differences.load()) / 8;
      const uint64_t lead = keys_[stage.key].order.descending ? ~entries[0].lead : entries[0].lead;
      // A zero may stand for no byte at all.
      if (shared >= kLeastSharedBytes && (lead >> (64 - 8 * shared) & 0xff) != 0) {
        stage.step += shared;
        continue;
      }
    }
    const std::optional<Stage> next =
        !differ && entries.size() > 1 ? NextStage(entries, stage) : std::nullopt;
    if (!next || next->key == keys_.size()) return stage;
    stage = *next;
  }
}

// Nothing if equal leads do not show that the rows are equal so far.
std::optional<RowOrder::Stage> RowOrder::NextStage(Entries tied, Stage stage) const {
  if (stage.key == keys_.size()) return std::nullopt;
  const Key& key = keys_[stage.key];
  // The lead tells all that matters, which saves a miss in the cache, unless it is that of NULL.
  const uint64_t lead = tied[0].lead;
  const bool may_be_null =
      key.values.valid != nullptr && lead == (key.order.nulls_first ? 0 : ~uint64_t{0});
  const bool is_null = may_be_null && key.values.is_null(tied[0].row);
  if (may_be_null && std::any_of(tied.begin(), tied.end(), [&](SortEntry entry) {
        return key.values.is_null(entry.row) != is_null;
      })) {
    return std::nullopt;
  }
  const size_t step = stage.step + (key.storage == Storage::kText ? kLeadBytes : 1);
  const bool goes_on =
      !is_null && (key.storage == Storage::kText
                       ? static_cast<uint8_t>(key.order.descending ? ~lead : lead) == kLeadBytes
                       : key.values.wides != nullptr && step < kWideSteps);
  return goes_on ? Stage{stage.key, step, stage.depth} : Stage{stage.key + 1, 0, stage.depth};
}

void RowOrder::SortTied(Entries tied, SortEntry* spare, Stage stage, int threads) const {
  constexpr size_t kFewEntries = 2;
  constexpr int kMaxDepth = 64;
  ++stage.depth;
  const std::optional<Stage> next = NextStage(tied, stage);
  if (next && next->key == keys_.size() && by_position_) return;
  if (next && tied.size() > kFewEntries && stage.depth < kMaxDepth)
    return Sort(tied, spare, SetLeads(tied, *next, threads), threads);
  std::sort(tied.begin(), tied.end(),
            [&](SortEntry a, SortEntry b) { return Precedes(a.row, b.row, stage.key); });
}

void RowOrder::SortTies(Entries sorted, SortEntry* spare, Stage stage) const {
  for (size_t end = 1; end < sorted.size(); ++end) {
    if (sorted[end].lead != sorted[end - 1].lead) continue;
    const size_t begin = end - 1;
    while (end < sorted.size() && sorted[end].lead == sorted[begin].lead) ++end;
    SortTied(sorted.subspan(begin, end - begin), spare, stage, 1);
  }
}

void RowOrder::Sort(Entries entries, SortEntry* spare, Stage stage, int threads) const {
  const auto sort_from_spare = [&](size_t first, size_t size) {
    SortInto({spare + first, size}, entries.data() + first);
    SortTies(entries.subspan(first, size), spare + first, stage);
  };
  if (entries.size() < kRowsWorthThreads) {
    std::copy(entries.begin(), entries.end(), spare);
    return sort_from_spare(0, entries.size());
  }
  const std::vector<uint32_t> starts = SplitInto(entries, spare, threads);
  if (starts.size() == 2) return SortTied(entries, spare, stage, threads);
  // A bucket that would leave the other threads waiting is split again by all of them.
  const size_t large =
      threads == 1 ? entries.size() : std::max(entries.size() / (2 * threads), kRowsWorthThreads);
  const auto size_of = [&](size_t bucket) { return starts[bucket + 1] - starts[bucket]; };
  RunTasks(threads, starts.size() - 1, [&](int, size_t bucket) {
    // Only where a stretch of many rows begins, since most buckets are soon done.
    if (settings_ != nullptr &&
        starts[bucket] / kRowsWorthThreads != starts[bucket + 1] / kRowsWorthThreads)
      settings_->CheckInterrupt();
    if (size_of(bucket) <= large) sort_from_spare(starts[bucket], size_of(bucket));
  });
  for (size_t bucket = 0; bucket + 1 < starts.size(); ++bucket) {
    if (size_of(bucket) <= large) continue;
    const Entries part = entries.subspan(starts[bucket], size_of(bucket));
    std::copy_n(spare + starts[bucket], part.size(), part.begin());
    Sort(part, spare + starts[bucket], stage, threads);
  }
}

void RowOrder::KeepFirst(uint64_t count) {
  if (count >= entries_.size()) return;
  std::nth_element(
      entries_.begin(), entries_.begin() + count, entries_.end(), [&](SortEntry a, SortEntry b) {
        return a.lead != b.lead ? a.lead < b.lead : Precedes(a.row, b.row, first_stage_.key);
      });
  entries_.resize(count);
  by_position_ = false;
}

void RowOrder::Sort(const Settings* settings) {
  settings_ = settings;
  // Logs often come in order.
  if (std::adjacent_find(entries_.begin(), entries_.end(), [](SortEntry a, SortEntry b) {
        return a.lead >= b.lead;
      }) == entries_.end())
    return;
  Buffer<SortEntry> spare(entries_.size());
  Sort({entries_.data(), entries_.size()}, spare.data(), first_stage_, threads_);
}

Buffer<uint32_t> RowOrder::Rows() const {
  Buffer<uint32_t> rows(entries_.size());
  std::transform(entries_.begin(), entries_.end(), rows.begin(),
                 [](SortEntry entry) { return entry.row; });
  return rows;
}

}  // namespace pinstripe::query
