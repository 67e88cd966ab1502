#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// Numbers integer keys by looking them up in an array, for as long as they lie close together.
class DenseIndex {
 public:
  // Sets `ids` to the place of each of `keys` in `known`, and appends those that are new. If the
  // array would grow too long it returns false instead. Nothing else may add to `known`.
  bool Insert(const Vector& keys, ValueStore& known, uint32_t* ids, Arena& arena);
  // Sets `ids` to the place of each of `keys`, or to kNoRow. Any number of threads may call it.
  void Find(const Vector& keys, uint32_t* ids, Arena& arena) const;
  size_t size_bytes() const { return ids_.span().size_bytes(); }

 private:
  bool Cover(int64_t low, int64_t high, size_t keys);

  // The id of key base_ + i is at i + 1, and that of NULL at 0.
  Buffer<uint32_t> ids_;
  int64_t base_ = 0;
};

}  // namespace pinstripe::query
