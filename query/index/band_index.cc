#include "query/index/band_index.h"

#include <algorithm>

#include "base/hash.h"
#include "query/index/join_index.h"

namespace pinstripe::query {
namespace {

// Words that never fall as the values rise.
const int64_t* Abridged(const Vector& values, Storage storage, Arena& arena) {
  if (storage != Storage::kText && values.wides == nullptr)
    return Ordinals(values, storage, arena).words;
  auto* words = arena.Allocate<int64_t>(values.size);
  for (uint32_t i = 0; i < values.size; ++i) {
    words[i] =
        storage == Storage::kText
            ? static_cast<int64_t>(__builtin_bswap64(Prefix(values.text(i)).low)) ^ kMinWord
            : static_cast<int64_t>(std::clamp<Int128>(values.integer(i), kMinWord, kMaxWord));
  }
  return words;
}

}  // namespace

BandIndex::BandIndex(std::span<const Vector> ends, std::span<const Storage> storages) {
  if (ends[0].size == 0) return;
  Arena arena;
  const int64_t* lows = Abridged(ends[0], storages[0], arena);
  const int64_t* highs = Abridged(ends[1], storages[1], arena);
  const Rows present = RowsOfMask(ValidKeys(ends, arena), ends[0].size, arena);
  rows_.Reset(present.size);
  for (uint32_t i = 0; i < present.size; ++i) rows_[i] = present[i];
  std::ranges::sort(rows_, {}, [lows](uint32_t row) { return lows[row]; });
  links_.Reset(ends[0].size);
  lows_.reserve(present.size);
  uint32_t previous = kNoRow;
  for (const uint32_t row : rows_) {
    const uint32_t higher = highs[row] == kMaxWord ? kNoRow : Reaching(previous, highs[row] + 1);
    links_[row] = {highs[row], std::exchange(previous, row), higher};
    lows_.push_back(lows[row]);
  }
}

void BandIndex::Find(std::span<const Vector> ends, std::span<const Storage> storages,
                     uint32_t* first, int64_t* lows, Arena& arena) const {
  const uint32_t size = ends[0].size;
  if (rows_.empty()) return void(std::fill_n(first, size, kNoRow));
  std::copy_n(Abridged(ends[0], storages[0], arena), size, lows);
  const int64_t* highs = Abridged(ends[1], storages[1], arena);
  const uint8_t* valid = ValidKeys(ends, arena);
  // All binary searches take each step together, so that none waits for its own loads.
  std::fill_n(first, size, 0);
  for (size_t left = lows_.size(); left > 1; left -= left / 2) {
    const auto half = static_cast<uint32_t>(left / 2);
    for (uint32_t i = 0; i < size; ++i) first[i] += lows_[first[i] + half] <= highs[i] ? half : 0;
  }
  for (uint32_t i = 0; i < size; ++i) {
    const bool begins = lows_[first[i]] <= highs[i] && (valid == nullptr || valid[i] != 0);
    first[i] = begins ? Reaching(rows_[first[i]], lows[i]) : kNoRow;
  }
}

}  // namespace pinstripe::query
