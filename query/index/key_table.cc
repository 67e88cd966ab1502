#include "query/index/key_table.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "query/runtime/failure.h"
#include "query/values/kernels.h"
#include "query/values/padded_text.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {
namespace {

constexpr uint64_t kNullHash = 0x5bd1e9955bd1e995;

// Lists those of `rows` at which `values` does not equal stored[ids[row]]. NULL equals NULL.
void FindMismatches(const Vector values, const Vector stored, Storage storage, Rows rows,
                    const uint32_t* ids, Arena& arena, std::vector<uint32_t>& mismatches) {
  // Each loop leaves little between its reads of `stored`, so that their cache misses overlap.
  ids = GatherArray(ids, rows.positions, rows.size, arena);
  const Vector given = Gather(values, rows, arena);
  const auto check = [&](auto equal) {
    const bool has_nulls = given.valid != nullptr || stored.valid != nullptr;
    for (uint32_t i = 0; i < rows.size; ++i) {
      bool same = equal(i);
      if (has_nulls)
        same = (given.is_null(i) == stored.is_null(ids[i])) & (same | given.is_null(i));
      if (!same) [[unlikely]]
        mismatches.push_back(rows[i]);
    }
  };
  if (storage == Storage::kText) {
    constexpr uint32_t kAhead = 24;
    auto* __restrict bounds = arena.Filled<std::array<uint32_t, 2>>(rows.size + kAhead, {});
    for (uint32_t i = 0; i < rows.size; ++i)
      std::memcpy(bounds + i, stored.texts.offsets + ids[i], sizeof *bounds);
    check([=, text = stored.texts.data](uint32_t i) {
      __builtin_prefetch(text + bounds[i + kAhead][0]);
      __builtin_prefetch(text + bounds[i + kAhead][1]);
      return AreEqualPadded(given.text(i), {text + bounds[i][0], bounds[i][1] - bounds[i][0]});
    });
  } else if (given.wides != nullptr || stored.wides != nullptr) {
    check([&](uint32_t i) { return given.integer(i) == stored.integer(ids[i]); });
  } else {
    const int64_t* words = Flatten(given, arena).words;
    const int64_t* known = GatherArray(stored.words, ids, rows.size, arena);
    // Doubles that are equal in other bits are rare enough to be searched for again.
    if (given.valid == nullptr && stored.valid == nullptr &&
        std::memcmp(words, known, rows.size * sizeof *words) == 0)
      return;
    check([=](uint32_t i) { return words[i] == known[i]; });
  }
}

}  // namespace

const uint64_t* HashValues(const Vector& values, Storage storage, Arena& arena) {
  auto* __restrict hashes = arena.Allocate<uint64_t>(values.size);
  const uint32_t size = values.size;
  if (HasFewEntries(values)) {
    const uint64_t* of_entries = HashValues(values.Entries(), storage, arena);
    for (uint32_t i = 0; i < size; ++i) hashes[i] = of_entries[values.codes[i]];
  } else if (storage == Storage::kText) {
    for (uint32_t i = 0; i < size; ++i) hashes[i] = HashPadded(values.text(i));
  } else if (values.wides != nullptr) {
    for (uint32_t i = 0; i < size; ++i)
      hashes[i] = HashNumber(static_cast<uint64_t>(values.integer(i)));
  } else {
    const int64_t* words = Ordinals(values, storage, arena).words;
    for (uint32_t i = 0; i < size; ++i) hashes[i] = HashNumber(words[i]);
  }
  if (const uint8_t* valid = values.valid) {
    for (uint32_t i = 0; i < size; ++i) hashes[i] = valid[i] != 0 ? hashes[i] : kNullHash;
  }
  return hashes;
}

const uint64_t* HashKeys(std::span<const Vector> keys, std::span<const Storage> storages,
                         uint32_t size, Arena& arena) {
  if (keys.empty()) return arena.Filled<uint64_t>(size, 0);
  auto* __restrict hashes = const_cast<uint64_t*>(HashValues(keys[0], storages[0], arena));
  for (size_t k = 1; k < keys.size(); ++k) {
    const uint64_t* column = HashValues(keys[k], storages[k], arena);
    for (uint32_t i = 0; i < size; ++i) hashes[i] = hashes[i] * 0x9e3779b97f4a7c15 + column[i];
  }
  return hashes;
}

KeyTable::KeyTable(std::vector<Storage> columns, bool use_codes)
    : columns_(std::move(columns)), use_codes_(use_codes) {
  for (const Storage storage : columns_) {
    stores_.emplace_back(storage);
    if (use_codes && columns_.size() > 1) by_column_.emplace_back(std::vector{storage}, true);
  }
  if (use_codes && columns_ == std::vector{Storage::kInteger}) dense_.emplace();
}

size_t KeyTable::size_bytes() const {
  size_t bytes = slots_.size_bytes() + ids_by_code_.span().size_bytes();
  if (dense_) bytes += dense_->size_bytes();
  for (const ValueStore& store : stores_) bytes += SizeBytes(store.view());
  for (const KeyTable& table : by_column_) bytes += table.size_bytes();
  return bytes;
}

const uint32_t* KeyTable::Insert(std::span<const Vector> keys, Arena& arena) {
  if (keys[0].size == 0) return arena.Zeros(0);
  const uint64_t dictionary_before = dictionary_;
  const uint32_t* codes =
      keys.size() == 1 ? DictionaryCodes(keys[0], arena) : CombinedCodes(keys, arena);
  if (codes == nullptr) return InsertByValue(keys, arena);
  // A few rows teach a new dictionary's common codes, so that most of the others do not miss.
  if (dictionary_ != dictionary_before) InsertByCode(keys, codes, keys[0].size / 16, arena);
  return InsertByCode(keys, codes, keys[0].size, arena);
}

// Each of these gives a small number for each row's key, and fits ids_by_code_ to them; or null.
const uint32_t* KeyTable::DictionaryCodes(const Vector& key, Arena& arena) {
  if (!use_codes_ || key.dictionary == 0) return nullptr;
  if (key.dictionary != dictionary_) {
    // Clearing the table must not cost more than hashing the rows would.
    if (key.entries / 64 > key.size) return nullptr;
    dictionary_ = key.dictionary;
    ids_by_code_.Assign(key.entries + size_t{1}, kNoRow);
    unknown_codes_ = key.entries + size_t{1};
  }
  if (key.valid == nullptr) return key.codes;
  auto* __restrict codes = arena.Allocate<uint32_t>(key.size);
  for (uint32_t i = 0, size = key.size, null_code = key.entries; i < size; ++i) {
    codes[i] = null_code + ((key.codes[i] - null_code) & -uint32_t{key.valid[i]});
  }
  return codes;
}

// The numbers that each column's values have by themselves, side by side.
const uint32_t* KeyTable::CombinedCodes(std::span<const Vector> keys, Arena& arena) {
  constexpr unsigned kMaxCodeBits = 21;
  // A larger table for one column costs about as much as that for the whole key.
  constexpr uint32_t kMaxHashedValues = 1 << 14;
  if (by_column_.empty()) return nullptr;
  const uint32_t size = keys[0].size;
  auto* __restrict combined = arena.Filled<uint32_t>(size, 0);
  unsigned bits = 0;
  for (size_t k = 0; k < keys.size(); ++k) {
    const uint32_t* ids = by_column_[k].Insert(keys.subspan(k, 1), arena);
    for (uint32_t i = 0; i < size; ++i) combined[i] |= ids[i] << bits;
    bits += BitWidth(by_column_[k].size() - 1);
    const bool is_hashed = keys[k].dictionary == 0 && !by_column_[k].dense_;
    if (bits > kMaxCodeBits || (is_hashed && by_column_[k].size() > kMaxHashedValues)) {
      by_column_.clear();
      ids_by_code_ = {};
      return nullptr;
    }
  }
  // No column ever narrows, so the same total means the same layout.
  if (ids_by_code_.size() != size_t{1} << bits)
    ids_by_code_.Assign(unknown_codes_ = size_t{1} << bits, kNoRow);
  return combined;
}

const uint32_t* KeyTable::InsertByCode(std::span<const Vector> keys, const uint32_t* codes,
                                       uint32_t size, Arena& arena) {
  constexpr uint32_t kPending = kNoRow - 1;
  uint32_t* known = ids_by_code_.data();
  auto* ids = const_cast<uint32_t*>(GatherArray(known, codes, size, arena));
  // The last code of a dictionary stands for NULL.
  const bool lacks_only_null = keys.size() == 1 && keys[0].valid == nullptr &&
                               unknown_codes_ == 1 && ids_by_code_.back() == kNoRow;
  if (unknown_codes_ == 0 || lacks_only_null) return ids;
  auto* missed = arena.Allocate<uint32_t>(size);
  const uint32_t misses = SelectEqual(ids, size, kNoRow, missed);
  if (misses == 0) return ids;

  auto* firsts = arena.Allocate<uint32_t>(misses);
  uint32_t new_codes = 0;
  for (uint32_t i = 0; i < misses; ++i) {
    if (known[codes[missed[i]]] != kNoRow) continue;
    known[codes[missed[i]]] = kPending;
    firsts[new_codes++] = missed[i];
  }
  unknown_codes_ -= new_codes;
  std::vector<Vector> new_keys;
  for (const Vector& key : keys) new_keys.push_back(Gather(key, firsts, new_codes, arena));
  const uint32_t* new_ids = InsertByValue(new_keys, arena);
  for (uint32_t i = 0; i < new_codes; ++i) known[codes[firsts[i]]] = new_ids[i];
  for (uint32_t i = 0; i < misses; ++i) ids[missed[i]] = known[codes[missed[i]]];
  return ids;
}

const uint32_t* KeyTable::InsertByValue(std::span<const Vector> keys, Arena& arena) {
  auto* ids = arena.Allocate<uint32_t>(keys[0].size);
  InsertByValue(keys, ids, arena);
  return ids;
}

// It trusts the hashes at first, and then checks a column at a time.
void KeyTable::InsertByValue(std::span<const Vector> keys, uint32_t* ids, Arena& arena) {
  if (dense_ && !dense_->Insert(keys[0], stores_[0], ids, arena)) LeaveDenseIndex();
  if (!dense_) {
    const uint32_t size = keys[0].size;
    const std::span<const uint32_t> hashes = ShortHashes(keys, arena);
    auto* added = arena.Allocate<uint32_t>(size);
    const uint32_t count = slots_.Insert(hashes, ids, added);
    for (size_t k = 0; k < keys.size() && count > 0; ++k)
      stores_[k].Append(count == size ? keys[k] : Gather(keys[k], added, count, arena));
    // Leaving out the new keys only pays where they are many.
    const Rows found =
        count <= size / 8 ? Rows::All(size) : Complement({added, count}, size, arena);
    for (const uint32_t row : Mismatches(keys, found, ids, arena)) {
      if ((ids[row] = FindExactly(keys, row, hashes[row])) != kNoRow) continue;
      ids[row] = slots_.Add(hashes[row]);
      for (size_t k = 0; k < keys.size(); ++k) stores_[k].Append(keys[k], row);
    }
  }
  // The first view after a change writes to the store, which threads must not do at once.
  for (const ValueStore& store : stores_) store.view();
}

void KeyTable::Find(std::span<const Vector> keys, uint32_t* ids, Arena& arena) const {
  if (dense_) return dense_->Find(keys[0], ids, arena);
  const std::span<const uint32_t> hashes = ShortHashes(keys, arena);
  slots_.Find(hashes, ids);
  const Rows found = RowsWhere(keys[0].size, arena, [=](size_t i) { return ids[i] != kNoRow; });
  for (const uint32_t row : Mismatches(keys, found, ids, arena))
    ids[row] = FindExactly(keys, row, hashes[row]);
}

void KeyTable::LeaveDenseIndex() {
  dense_.reset();
  ForEachSlice(1, [&](std::span<const Vector> keys, uint32_t /*first*/, Arena& arena) {
    for (const uint32_t hash : ShortHashes(keys, arena)) slots_.Add(hash);
  });
}

std::span<const uint32_t> KeyTable::ShortHashes(std::span<const Vector> keys, Arena& arena) const {
  const uint32_t size = keys[0].size;
  const uint64_t* full = HashKeys(keys, columns_, size, arena);
  auto* __restrict hashes = arena.Allocate<uint32_t>(size);
  for (uint32_t i = 0; i < size; ++i) {
    const auto hash = static_cast<uint32_t>(full[i] >> 32 ^ full[i]);
    hashes[i] = hash + (hash == 0);
  }
  return {hashes, size};
}

std::vector<uint32_t> KeyTable::Mismatches(std::span<const Vector> keys, Rows rows,
                                           const uint32_t* ids, Arena& arena) const {
  std::vector<uint32_t> mismatches;
  for (size_t k = 0; k < keys.size() && rows.size > 0; ++k)
    FindMismatches(keys[k], column(k), columns_[k], rows, ids, arena, mismatches);
  return mismatches;
}

uint32_t KeyTable::FindExactly(std::span<const Vector> keys, uint32_t row, uint32_t hash) const {
  return slots_.FindAmong(hash, [&](uint32_t id) {
    for (size_t k = 0; k < keys.size(); ++k) {
      if (CompareInOrder(columns_[k], {}, keys[k], row, column(k), id) != 0) return false;
    }
    return true;
  });
}

void KeyTable::ForEachSlice(
    int threads,
    absl::FunctionRef<void(std::span<const Vector>, uint32_t first, Arena&)> visit) const {
  constexpr size_t kStep = 8192;
  std::vector<Arena> arenas(threads);
  RunTasks(threads, (size() + kStep - 1) / kStep, [&](int worker, size_t step) {
    const auto first = static_cast<uint32_t>(step * kStep);
    std::vector<Vector> keys;
    for (const ValueStore& store : stores_)
      keys.push_back(Slice(store.view(), first, std::min<uint32_t>(kStep, size() - first)));
    arenas[worker].Reset();
    visit(keys, first, arenas[worker]);
  });
}

Buffer<uint32_t> KeyTable::Merge(const KeyTable& other) {
  Buffer<uint32_t> ids(other.size());
  other.ForEachSlice(1, [&](std::span<const Vector> keys, uint32_t first, Arena& arena) {
    InsertByValue(keys, ids.data() + first, arena);
  });
  return ids;
}

KeyTable::Union KeyTable::UnionWith(const KeyTable& other, int threads) const {
  Buffer<uint32_t> ids(other.size());
  other.ForEachSlice(threads, [&](std::span<const Vector> keys, uint32_t first, Arena& arena) {
    Find(keys, ids.data() + first, arena);
  });
  Buffer<uint32_t> added(other.size());
  added.resize(SelectEqual(ids.data(), other.size(), kNoRow, added.data()));
  if (added.size() >= kNoRow - size()) Raise(absl::ResourceExhaustedError("over 4 billion groups"));
  for (uint32_t i = 0, first = size(); i < added.size(); ++i) ids[added[i]] = first + i;
  return {std::move(ids), std::move(added)};
}

}  // namespace pinstripe::query
