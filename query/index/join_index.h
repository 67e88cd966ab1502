// Ways to find the rows that have a key, among rows that do not change.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "query/values/vector.h"

namespace pinstripe::query {

// A key is a row of values, and one with a NULL in it equals none. An index borrows the keys that
// it is made of, which have no codes. Any number of threads may use it at once.
class JoinIndex {
 public:
  // About the most that an index takes for each row, while it is being made.
  static constexpr size_t kBytesPerRow = 28;

  virtual ~JoinIndex() = default;

  // Sets first[i] to the first row that has key i of `keys`, or to kNoRow.
  virtual void Find(std::span<const Vector> keys, uint32_t size, uint32_t* first,
                    Arena& arena) const = 0;
  // For each row, the next that has its key, or kNoRow. Null if no two rows have one key.
  const uint32_t* next() const { return next_.empty() ? nullptr : next_.data(); }

 protected:
  Buffer<uint32_t> next_;
};

// A hash table, or an array if the keys are integers that lie close together. Without `finds_all`,
// nothing may be asked of `next`.
std::unique_ptr<JoinIndex> IndexKeys(std::vector<Vector> keys, std::vector<Storage> storages,
                                     bool finds_all, int threads);
// For keys that all differ, as those of groups do. In this index, NULL equals NULL.
std::unique_ptr<JoinIndex> IndexGroups(std::span<const Vector> keys, std::vector<Storage> storages);
// For one column in ascending order, of which ascending keys are sought.
std::unique_ptr<JoinIndex> IndexSortedKeys(const Vector& keys, Storage storage);
// For keys of no columns: every one of `size` rows has every key.
std::unique_ptr<JoinIndex> IndexAllRows(uint32_t size);

// As Vector::valid, for whole keys.
const uint8_t* ValidKeys(std::span<const Vector> keys, Arena& arena);

}  // namespace pinstripe::query
