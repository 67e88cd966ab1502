#include "query/index/join_index.h"

#include <algorithm>
#include <numeric>

#include "query/index/key_table.h"
#include "query/index/prefetch.h"
#include "query/runtime/failure.h"
#include "query/values/kernels.h"
#include "query/values/padded_text.h"

namespace pinstripe::query {
namespace {

void ForgetNulls(const uint8_t* valid, uint32_t size, uint32_t* __restrict first) {
  if (valid == nullptr) return;
  for (uint32_t i = 0; i < size; ++i) first[i] |= uint32_t{valid[i]} - 1;
}

// Takes no notice of NULLs.
bool AllEqual(const Vector& a, const Vector& b, Storage storage, Arena& arena) {
  bool equal = true;
  if (storage == Storage::kText) {
    constexpr uint32_t kAhead = 16;
    for (uint32_t i = 0; i < a.size; ++i) {
      if (i + 2 * kAhead < a.size) {
        __builtin_prefetch(b.texts.offsets + b.entry(i + 2 * kAhead));
        __builtin_prefetch(b.text(i + kAhead).data());
      }
      equal &= AreEqualPadded(a.text(i), b.text(i));
    }
  } else if (a.wides != nullptr || b.wides != nullptr) {
    for (uint32_t i = 0; i < a.size; ++i) equal &= a.integer(i) == b.integer(i);
  } else {
    const int64_t* words = Ordinals(a, storage, arena).words;
    equal = std::equal(words, words + a.size, Ordinals(b, storage, arena).words);
  }
  return equal;
}

class AllRows final : public JoinIndex {
 public:
  explicit AllRows(uint32_t size) : first_(size > 0 ? 0 : kNoRow) {
    if (size < 2) return;
    next_.Reset(size);
    std::iota(next_.begin(), next_.end(), 1);
    next_.back() = kNoRow;
  }

  void Find(std::span<const Vector> /*keys*/, uint32_t size, uint32_t* first,
            Arena& /*arena*/) const override {
    std::fill_n(first, size, first_);
  }

 private:
  uint32_t first_;
};

class SortedKeys final : public JoinIndex {
 public:
  SortedKeys(const Vector& keys, Storage storage)
      : keys_(keys), storage_(storage), end_(keys.size) {
    while (begin_ < end_ && keys.is_null(begin_)) ++begin_;
    while (begin_ < end_ && keys.is_null(end_ - 1)) --end_;
    for (uint32_t row = begin_ + 1; row < end_; ++row) {
      if (CompareValues(storage, keys, row - 1, keys, row) != 0) continue;
      if (next_.empty()) next_.Assign(keys.size, kNoRow);
      next_[row - 1] = row;
    }
  }

  void Find(std::span<const Vector> keys, uint32_t size, uint32_t* first,
            Arena& arena) const override {
    if (storage_ != Storage::kInteger || keys[0].words == nullptr || keys_.words == nullptr) {
      return Merge(keys[0], size, first, [&](uint32_t row, uint32_t i) {
        return CompareValues(storage_, keys_, row, keys[0], i);
      });
    }
    const int64_t* sought = Flatten(keys[0], arena).words;
    Merge(keys[0], size, first,
          [sought, own = keys_.words](uint32_t row, uint32_t i) { return own[row] <=> sought[i]; });
  }

 private:
  template <typename Compare>
  void Merge(const Vector sought, uint32_t size, uint32_t* __restrict first,
             Compare compare) const {
    for (uint32_t i = 0, row = begin_, end = end_; i < size; ++i) {
      first[i] = kNoRow;
      if (sought.is_null(i)) continue;
      while (row < end && compare(row, i) < 0) ++row;
      if (row < end && compare(row, i) == 0) first[i] = row;
    }
  }

  Vector keys_;
  Storage storage_;
  uint32_t begin_ = 0;
  uint32_t end_;
};

class DenseKeys final : public JoinIndex {
 public:
  DenseKeys(const Vector keys, int64_t low, uint64_t count, bool links) : low_(low), count_(count) {
    uint32_t* firsts = firsts_.Assign(count + 1, kNoRow);
    const uint32_t last = keys.size - 1;
    // NULLs go to the last place, which is emptied afterwards.
    const auto place = [=](size_t i) {
      const uint64_t null = keys.valid != nullptr ? keys.valid[last - i] - uint64_t{1} : 0;
      return std::min((static_cast<uint64_t>(keys.words[last - i]) - low) | null, count);
    };
    size_t done = 0;
    if (links) {
      // Keys that are all different need no links.
      for (; done < keys.size && (firsts[place(done)] == kNoRow || place(done) == count); ++done)
        firsts[place(done)] = last - done;
    }
    const auto later_place = [=](size_t i) { return place(done + i); };
    const uint32_t top = last - done;
    if (links && done < keys.size) {
      uint32_t* next = next_.Reset(keys.size);
      std::fill(next + top, next + keys.size, kNoRow);
      ForEachPrefetched(firsts_, keys.size - done, later_place, [=](size_t i) {
        next[top - i] = std::exchange(firsts[later_place(i)], top - i);
      });
    } else {
      ForEachPrefetched(firsts_, keys.size - done, later_place,
                        [=](size_t i) { firsts[later_place(i)] = top - i; });
    }
    firsts[count] = kNoRow;
  }

  void Find(std::span<const Vector> keys, uint32_t size, uint32_t* first,
            Arena& arena) const override {
    const Vector sought = Flatten(keys[0], arena);
    const uint32_t* firsts = firsts_.data();
    if (sought.wides != nullptr) {
      for (uint32_t i = 0; i < size; ++i)
        first[i] = FitsWord(sought.wides[i])
                       ? firsts[PlaceOf(static_cast<int64_t>(sought.wides[i]))]
                       : kNoRow;
    } else {
      const auto place = [&](size_t i) { return PlaceOf(sought.words[i]); };
      ForEachPrefetched(firsts_, size, place, [&](size_t i) { first[i] = firsts[place(i)]; });
    }
    ForgetNulls(sought.valid, size, first);
  }

 private:
  // All keys beyond the array share its last place, which stays empty.
  uint64_t PlaceOf(int64_t key) const {
    return std::min(static_cast<uint64_t>(key) - low_, count_);
  }

  uint64_t low_;
  uint64_t count_;
  Buffer<uint32_t> firsts_;
};

// Open addressing, half full at most. A slot stands for all rows that have one key.
class HashedKeys final : public JoinIndex {
 public:
  HashedKeys(std::vector<Vector> keys, std::vector<Storage> storages, int threads)
      : keys_(std::move(keys)), storages_(std::move(storages)) {
    const uint32_t size = keys_[0].size;
    constexpr uint32_t kRowsWorthAThread = 1 << 15;
    constexpr int kMaxThreads = 16;  // Each of them looks at every hash.
    threads =
        std::clamp(static_cast<int>(size / kRowsWorthAThread), 1, std::min(threads, kMaxThreads));
    slots_.Reset(size_t{2} * size + 1);
    next_.Reset(size);
    const Buffer<uint64_t> hashes = HashAll(threads);
    Arena arena;
    const uint8_t* valid = ValidKeys(keys_, arena);
    std::vector<Stretch> stretches(threads);
    RunTasks(threads, threads, [&](int, size_t i) {
      stretches[i] =
          Fill(slots_.size() * i / threads, slots_.size() * (i + 1) / threads, hashes, valid);
    });
    bool repeats = false;
    for (const Stretch& stretch : stretches) {
      repeats |= stretch.repeats;
      for (const uint32_t row : stretch.overflow)
        repeats |= Link(row, hashes[row], SlotOf(keys_, row, hashes[row]));
    }
    if (!repeats) next_ = Buffer<uint32_t>();
    if (size <= kMaxScreenedRows) BuildScreen(hashes);
  }

  void Find(std::span<const Vector> keys, uint32_t size, uint32_t* first,
            Arena& arena) const override {
    if (keys.size() == 1 && HasFewEntries(keys[0])) {
      const Vector entries[] = {keys[0].Entries()};
      auto* of_entries = arena.Allocate<uint32_t>(entries[0].size);
      FindEach(entries, entries[0].size, of_entries, arena);
      for (uint32_t i = 0; i < size; ++i) first[i] = of_entries[keys[0].codes[i]];
    } else {
      FindEach(keys, size, first, arena);
    }
    ForgetNulls(ValidKeys(keys, arena), size, first);
  }

 private:
  struct Slot {
    uint32_t tag;
    uint32_t row;
  };
  // What came of filling the slots of one thread.
  struct Stretch {
    bool repeats = false;
    std::vector<uint32_t> overflow;  // The rows that found no room before its end.
  };
  static constexpr uint32_t kStep = 4096;
  // Beyond this, the screen would not stay in the cache.
  static constexpr uint32_t kMaxScreenedRows = 1 << 20;

  void BuildScreen(const Buffer<uint64_t>& hashes) {
    constexpr size_t kRowsPerWord = 4;
    screen_.Assign(hashes.size() / kRowsPerWord + 1, 0);
    for (const uint64_t hash : hashes) screen_[ScreenWordOf(hash)] |= ScreenBitsOf(hash);
  }
  size_t ScreenWordOf(uint64_t hash) const { return (hash >> 32) * screen_.size() >> 32; }
  static uint64_t ScreenBitsOf(uint64_t hash) {
    return uint64_t{1} << (hash & 63) | uint64_t{1} << (hash >> 6 & 63);
  }

  // A search that finds nothing ends after a number of slots that no branch predictor can guess.
  // So where most do, a Bloom filter rules them out first.
  Rows Screen(const uint64_t* hashes, uint32_t size, Arena& arena) const {
    constexpr uint32_t kSample = 64;
    if (screen_.empty() || size < kSample) return Rows::All(size);
    const auto passes = [&](size_t i) {
      return (~screen_[ScreenWordOf(hashes[i])] & ScreenBitsOf(hashes[i])) == 0;
    };
    if (RowsWhere(kSample, arena, passes).size > kSample * 3 / 4) return Rows::All(size);
    return RowsWhere(size, arena, passes);
  }

  size_t HomeOf(uint64_t hash) const { return (hash >> 32) * slots_.size() >> 32; }
  size_t After(size_t at) const { return at + 1 < slots_.size() ? at + 1 : 0; }

  bool HasKey(uint32_t row, std::span<const Vector> keys, uint32_t i) const {
    for (size_t k = 0; k < keys.size(); ++k) {
      if (CompareValues(storages_[k], keys_[k], row, keys[k], i) != 0) return false;
    }
    return true;
  }

  // Whether the search for key i of `keys` ends at `slot`.
  bool EndsAt(Slot slot, std::span<const Vector> keys, uint32_t i, uint64_t hash) const {
    return slot.row == kNoRow ||
           (slot.tag == static_cast<uint32_t>(hash) && HasKey(slot.row, keys, i));
  }

  size_t SlotOf(std::span<const Vector> keys, uint32_t i, uint64_t hash) const {
    size_t at = HomeOf(hash);
    while (!EndsAt(slots_[at], keys, i, hash)) at = After(at);
    return at;
  }

  // Puts `row` before those of the slot, and says whether there were any.
  bool Link(uint32_t row, uint64_t hash, size_t at) {
    next_[row] = std::exchange(slots_[at], {static_cast<uint32_t>(hash), row}).row;
    return next_[row] != kNoRow;
  }

  Buffer<uint64_t> HashAll(int threads) const {
    Buffer<uint64_t> hashes(keys_[0].size);
    std::vector<Arena> arenas(threads);
    RunTasks(threads, (hashes.size() + kStep - 1) / kStep, [&](int worker, size_t step) {
      const auto first = static_cast<uint32_t>(step * kStep);
      const uint32_t size = std::min(kStep, keys_[0].size - first);
      std::vector<Vector> keys;
      for (const Vector& key : keys_) keys.push_back(Slice(key, first, size));
      arenas[worker].Reset();
      std::copy_n(HashKeys(keys, storages_, size, arenas[worker]), size, &hashes[first]);
    });
    return hashes;
  }

  // Inserts the rows whose home is from `begin` up to `end`, last first, and touches no other slot.
  Stretch Fill(size_t begin, size_t end, const Buffer<uint64_t>& hashes, const uint8_t* valid) {
    std::fill(slots_.begin() + begin, slots_.begin() + end, Slot{0, kNoRow});
    Stretch stretch;
    uint32_t rows[kStep];
    for (auto left = static_cast<uint32_t>(hashes.size()); left > 0;) {
      size_t count = 0;
      while (left > 0 && count < kStep) {
        rows[count] = --left;
        count +=
            (HomeOf(hashes[left]) - begin < end - begin) & (valid == nullptr || valid[left] != 0);
      }
      const auto home = [&](size_t i) { return HomeOf(hashes[rows[i]]); };
      ForEachPrefetched(slots_, count, home, [&](size_t i) {
        const uint32_t row = rows[i];
        size_t at = home(i);
        while (at < end && !EndsAt(slots_[at], keys_, row, hashes[row])) ++at;
        at < end ? void(stretch.repeats |= Link(row, hashes[row], at))
                 : stretch.overflow.push_back(row);
      });
    }
    return stretch;
  }

  // Trusts the tags at first and then checks a column at a time, so that cache misses overlap.
  void FindEach(std::span<const Vector> keys, uint32_t size, uint32_t* first, Arena& arena) const {
    const uint64_t* hashes = HashKeys(keys, storages_, size, arena);
    const Slot* slots = slots_.data();
    const Rows sought = Screen(hashes, size, arena);
    const uint64_t* sought_hashes = GatherArray(hashes, sought.positions, sought.size, arena);
    if (sought.size < size) std::fill_n(first, size, kNoRow);
    const auto home = [&](size_t i) { return HomeOf(sought_hashes[i]); };
    ForEachPrefetched(slots_, sought.size, home, [&](size_t i) {
      const auto tag = static_cast<uint32_t>(sought_hashes[i]);
      size_t at = home(i);
      while ((slots[at].row != kNoRow) & (slots[at].tag != tag)) at = After(at);
      first[sought[i]] = slots[at].row;
    });
    const Rows found = Compose(
        sought, RowsWhere(sought.size, arena, [=](size_t i) { return first[sought[i]] != kNoRow; }),
        arena);
    const uint32_t* rows = GatherArray(first, found.positions, found.size, arena);
    bool right = true;
    for (size_t k = 0; k < keys.size(); ++k) {
      right &= AllEqual(Gather(keys[k], found, arena), Gather(keys_[k], rows, found.size, arena),
                        storages_[k], arena);
    }
    if (right) return;
    for (uint32_t i = 0; i < size; ++i) first[i] = slots[SlotOf(keys, i, hashes[i])].row;
  }

  std::vector<Vector> keys_;
  std::vector<Storage> storages_;
  Buffer<Slot> slots_;
  Buffer<uint64_t> screen_;
};

class GroupKeys final : public JoinIndex {
 public:
  GroupKeys(std::span<const Vector> keys, std::vector<Storage> storages)
      : table_(std::move(storages), /*use_codes=*/keys.size() == 1), rows_(keys[0].size + 1) {
    constexpr uint32_t kStep = 8192;
    Arena arena;
    rows_[0] = kNoRow;
    for (uint32_t first = 0; first < keys[0].size; first += kStep) {
      const uint32_t size = std::min(kStep, keys[0].size - first);
      std::vector<Vector> some;
      for (const Vector& key : keys) some.push_back(Slice(key, first, size));
      arena.Reset();
      const uint32_t* ids = table_.Insert(some, arena);
      for (uint32_t i = 0; i < size; ++i) rows_[ids[i] + 1] = first + i;
    }
  }

  void Find(std::span<const Vector> keys, uint32_t size, uint32_t* first,
            Arena& arena) const override {
    if (keys.size() == 1 && HasFewEntries(keys[0]) && keys[0].entries > 0) {
      const Vector entries[] = {keys[0].Entries()};
      const Vector null[] = {AllNull(1, arena)};
      auto* of_entries = arena.Allocate<uint32_t>(entries[0].size + 1);
      Find(null, 1, of_entries, arena);
      Find(entries, entries[0].size, of_entries + 1, arena);
      for (uint32_t i = 0; i < size; ++i)
        first[i] = of_entries[(keys[0].codes[i] + 1) * !keys[0].is_null(i)];
      return;
    }
    table_.Find(keys, first, arena);
    for (uint32_t i = 0; i < size; ++i) first[i] = rows_[first[i] + 1];
  }

 private:
  KeyTable table_;
  // The row of each number in the table, after that for kNoRow.
  Buffer<uint32_t> rows_;
};

}  // namespace

std::unique_ptr<JoinIndex> IndexGroups(std::span<const Vector> keys,
                                       std::vector<Storage> storages) {
  return std::make_unique<GroupKeys>(keys, std::move(storages));
}

std::unique_ptr<JoinIndex> IndexKeys(std::vector<Vector> keys, std::vector<Storage> storages,
                                     bool finds_all, int threads) {
  const Vector& key = keys[0];
  if (key.size == 0) return IndexAllRows(0);
  if (storages == std::vector{Storage::kInteger} && key.words != nullptr) {
    constexpr uint64_t kPlacesPerRow = 6;
    constexpr uint64_t kCheapPlaces = 1 << 16;
    const auto [low, high] = BoundsOf(key.words, key.size);
    const uint64_t spread = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
    if (spread < std::max(kPlacesPerRow * key.size, kCheapPlaces))
      return std::make_unique<DenseKeys>(key, low, spread + 1, finds_all);
  }
  return std::make_unique<HashedKeys>(std::move(keys), std::move(storages), threads);
}

std::unique_ptr<JoinIndex> IndexSortedKeys(const Vector& keys, Storage storage) {
  return std::make_unique<SortedKeys>(keys, storage);
}

std::unique_ptr<JoinIndex> IndexAllRows(uint32_t size) { return std::make_unique<AllRows>(size); }

const uint8_t* ValidKeys(std::span<const Vector> keys, Arena& arena) {
  const uint8_t* valid = nullptr;
  for (const Vector& key : keys) valid = BothValid(valid, key.valid, key.size, arena);
  return valid;
}

}  // namespace pinstripe::query
