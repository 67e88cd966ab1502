#include "query/index/dense_index.h"

#include <algorithm>

#include "query/index/prefetch.h"
#include "query/values/kernels.h"

namespace pinstripe::query {

bool DenseIndex::Cover(int64_t low, int64_t high, size_t keys) {
  constexpr size_t kMaxLength = 1 << 23;
  constexpr size_t kMaxLengthPerKey = 512;
  const size_t length = ids_.empty() ? 0 : ids_.size() - 1;
  if (length == 0) base_ = low;
  const Int128 end = Int128{base_} + length;
  if (low >= base_ && high < end) return true;
  // Room to spare on the side that grows saves copying the array for every batch.
  const Int128 new_base =
      low < base_ ? std::max<Int128>(Int128{low} - length / 4, kMinWord) : base_;
  const Int128 new_end = high >= end ? Int128{high} + 1 + length / 4 : end;
  if (new_end - new_base > std::min(kMaxLength, kMaxLengthPerKey * keys)) return false;
  Buffer<uint32_t> grown;
  grown.Assign(static_cast<size_t>(new_end - new_base) + 1, kNoRow);
  if (length > 0) {
    grown[0] = ids_[0];
    std::copy_n(ids_.data() + 1, length, grown.data() + 1 + static_cast<size_t>(base_ - new_base));
  }
  ids_ = std::move(grown);
  base_ = static_cast<int64_t>(new_base);
  return true;
}

bool DenseIndex::Insert(const Vector& keys, ValueStore& known, uint32_t* ids, Arena& arena) {
  if (keys.wides != nullptr) return false;
  const uint32_t size = keys.size;
  const int64_t* words = Flatten(keys, arena).words;
  const WordBounds bounds = BoundsOf(words, size);
  if (!Cover(bounds.low, bounds.high, size_t{known.size()} + size)) return false;

  uint32_t* table = ids_.data();
  const uint8_t* valid = keys.valid;
  const auto place = [words, base = base_](size_t i) { return words[i] - base + 1; };
  if (valid == nullptr) {
    ForEachPrefetched(ids_, size, place, [=](size_t i) { ids[i] = table[place(i)]; });
  } else {
    for (size_t i = 0; i < size; ++i) ids[i] = table[place(i) * valid[i]];
  }
  auto* missed = arena.Allocate<uint32_t>(size);
  uint32_t added = 0;
  const uint32_t first_id = known.size();
  for (const uint32_t i : std::span(missed, SelectEqual(ids, size, kNoRow, missed))) {
    uint32_t& id = table[valid != nullptr && valid[i] == 0 ? 0 : place(i)];
    if (id == kNoRow) {
      id = first_id + added;
      missed[added++] = i;
    }
    ids[i] = id;
  }
  known.Append(Gather(keys, missed, added, arena));
  return true;
}

void DenseIndex::Find(const Vector& keys, uint32_t* ids, Arena& arena) const {
  const uint32_t size = keys.size;
  if (ids_.empty()) return void(std::fill_n(ids, size, kNoRow));
  const uint32_t* table = ids_.data();
  const uint64_t length = ids_.size() - 1;
  const Vector flat = Flatten(keys, arena);
  if (flat.wides != nullptr) {
    for (size_t i = 0; i < size; ++i) {
      const Int128 key = flat.wides[i];
      ids[i] = key >= base_ && key < Int128{base_} + length
                   ? table[static_cast<size_t>(key - base_) + 1]
                   : kNoRow;
    }
  } else {
    for (size_t i = 0, base = base_; i < size; ++i) {
      const uint64_t place = flat.words[i] - base;
      ids[i] = table[std::min(place + 1, length)] | -uint32_t{place >= length};
    }
  }
  if (const uint8_t* valid = keys.valid) {
    for (size_t i = 0; i < size; ++i) ids[i] = valid[i] != 0 ? ids[i] : table[0];
  }
}

}  // namespace pinstripe::query
