#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/hash.h"
#include "query/index/dense_index.h"
#include "query/index/hash_slots.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// Numbers the distinct keys that it is shown, from 0 up. A key is a row of one or more values;
// NULL equals NULL. Use it from one thread.
class KeyTable {
 public:
  // With `use_codes`, keys made of dictionary codes and small integers are hashed once at most.
  KeyTable(std::vector<Storage> columns, bool use_codes);

  // The number of each row's key.
  const uint32_t* Insert(std::span<const Vector> keys, Arena& arena);
  // Makes room for this many keys in all.
  void Expect(size_t keys) {
    if (!dense_) slots_.Reserve(keys);
  }
  // Inserts all keys of `other`, and says what each of its numbers has become.
  Buffer<uint32_t> Merge(const KeyTable& other);

  // The rest changes nothing, and any number of threads may call it.
  // The number of each row's key, or kNoRow.
  void Find(std::span<const Vector> keys, uint32_t* ids, Arena& arena) const;
  // What Merge would give, and the numbers in `other` of the keys that it would add, in order.
  struct Union {
    Buffer<uint32_t> ids;
    Buffer<uint32_t> added;
  };
  Union UnionWith(const KeyTable& other, int threads) const;

  uint32_t size() const { return stores_[0].size(); }
  size_t size_bytes() const;
  // One column of the keys, by number. Valid until the next insertion.
  Vector column(size_t index) const { return stores_[index].view(); }
  std::vector<ValueStore> TakeColumns() && { return std::move(stores_); }

 private:
  const uint32_t* DictionaryCodes(const Vector& key, Arena& arena);
  const uint32_t* CombinedCodes(std::span<const Vector> keys, Arena& arena);
  const uint32_t* InsertByCode(std::span<const Vector> keys, const uint32_t* codes, uint32_t size,
                               Arena& arena);
  const uint32_t* InsertByValue(std::span<const Vector> keys, Arena& arena);
  void InsertByValue(std::span<const Vector> keys, uint32_t* ids, Arena& arena);
  void LeaveDenseIndex();
  std::span<const uint32_t> ShortHashes(std::span<const Vector> keys, Arena& arena) const;
  std::vector<uint32_t> Mismatches(std::span<const Vector> keys, Rows rows, const uint32_t* ids,
                                   Arena& arena) const;
  uint32_t FindExactly(std::span<const Vector> keys, uint32_t row, uint32_t hash) const;
  // Shows `visit` its keys some at a time, with the number of the first.
  void ForEachSlice(
      int threads,
      absl::FunctionRef<void(std::span<const Vector>, uint32_t first, Arena&)> visit) const;

  std::vector<Storage> columns_;
  bool use_codes_;
  std::vector<ValueStore> stores_;
  // Stands in for the slots while it lasts.
  std::optional<DenseIndex> dense_;
  HashSlots slots_;

  // With several columns, for as long as they have few combinations: a table for each.
  std::vector<KeyTable> by_column_;
  uint64_t dictionary_ = 0;
  Buffer<uint32_t> ids_by_code_;
  size_t unknown_codes_ = 0;
};

// A hash of each value, the same for equal values however they are held.
const uint64_t* HashValues(const Vector& values, Storage storage, Arena& arena);
// The same for `size` keys of any number of columns.
const uint64_t* HashKeys(std::span<const Vector> keys, std::span<const Storage> storages,
                         uint32_t size, Arena& arena);

// Whether work on the entries of a vector is much less than on its values.
inline bool HasFewEntries(const Vector& values) {
  return values.codes != nullptr && values.entries <= values.size / 2;
}

}  // namespace pinstripe::query
