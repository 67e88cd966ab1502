#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "base/scratch.h"
#include "query/aggregates/selection.h"
#include "query/index/radix_sort.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {

// A sample in bounded space whose ranks are near the true ones, after Karnin, Lang and Liberty.
// A value at level i stands for 2^i rows. A full level is sorted, and every other value moves up.
template <typename Ordinal>
class RankSketch {
 public:
  void Add(Ordinal ordinal) {
    // Once the sketch is tall, one random row of each 2^floor_ skips the levels that would halve
    // it.
    if (skipped_++ == chosen_) Insert(floor_, ordinal);
    if (skipped_ < stride_) return;
    floor_ = levels_.size() > kExactLevels ? levels_.size() - kExactLevels : 0;
    stride_ = uint64_t{1} << floor_;
    chosen_ = Random() & (stride_ - 1);
    skipped_ = 0;
  }

  void Prefetch(Ordinal /*ordinal*/) const {
    if (floor_ < levels_.size())
      __builtin_prefetch(levels_[floor_].data() + levels_[floor_].size());
  }

  void Merge(const RankSketch& other) {
    levels_.resize(std::max(levels_.size(), other.levels_.size()));
    for (size_t level = 0; level < other.levels_.size(); ++level) {
      const std::vector<Ordinal>& more = other.levels_[level];
      levels_[level].insert(levels_[level].end(), more.begin(), more.end());
      if (levels_[level].size() >= kLevelSize) Halve(level);
    }
  }

  size_t heap_bytes() const {
    size_t bytes = levels_.capacity() * sizeof(std::vector<Ordinal>);
    for (const std::vector<Ordinal>& level : levels_) bytes += level.capacity() * sizeof(Ordinal);
    return bytes;
  }

  void Save(Buffer<char>& out) const {
    AppendFixed(out, static_cast<uint8_t>(levels_.size()));
    for (const std::vector<Ordinal>& level : levels_) AppendArray(out, level);
  }

  static RankSketch Load(ByteSource& saved) {
    RankSketch sketch;
    sketch.levels_.resize(saved.Take<uint8_t>());
    for (std::vector<Ordinal>& level : sketch.levels_) level = saved.TakeArray<Ordinal>();
    return sketch;
  }

  // The value that has some rank, from 0, among all rows. It spoils the sketch.
  std::optional<Ordinal> Find(absl::FunctionRef<uint64_t(uint64_t rows)> rank_among) {
    uint64_t rows = 0;
    for (size_t level = 0; level < levels_.size(); ++level) rows += levels_[level].size() << level;
    if (rows == 0) return std::nullopt;
    uint64_t rank = rank_among(rows);
    if (levels_.size() == 1) {
      Ordinal* values = levels_[0].data();
      SelectNth(values, values + rank, values + rows);
      return values[rank];
    }
    std::vector<Weighted> weighted;
    for (size_t level = 0; level < levels_.size(); ++level) {
      for (const Ordinal ordinal : levels_[level])
        weighted.push_back({ordinal, uint64_t{1} << level});
    }
    Weighted* begin = weighted.data();
    for (Weighted* end = begin + weighted.size(); end - begin > 1;) {
      Weighted* middle = begin + (end - begin) / 2;
      SelectNth(begin, middle, end);
      uint64_t below = 0;
      for (const Weighted& value : std::span(begin, middle)) below += value.rows;
      (rank < below ? end : begin) = middle;
      if (rank >= below) rank -= below;
    }
    return begin->ordinal;
  }

 private:
  struct Weighted {
    bool operator<(const Weighted& other) const { return ordinal < other.ordinal; }

    Ordinal ordinal;
    uint64_t rows;
  };

  static constexpr size_t kLevelSize = 2048;
  static constexpr size_t kExactLevels = 5;

  uint64_t Random() { return HashNumber(++draws_) >> 8; }

  void Insert(size_t level, Ordinal ordinal) {
    if (level >= levels_.size()) levels_.resize(level + 1);
    levels_[level].push_back(ordinal);
    if (levels_[level].size() >= kLevelSize) Halve(level);
  }

  void Halve(size_t level) {
    std::vector<Ordinal> full = std::exchange(levels_[level], {});
    if (full.size() % 2 != 0) {
      levels_[level].push_back(full.back());
      full.pop_back();
    }
    Sort(full);
    for (size_t i = Random() & 1; i < full.size(); i += 2) Insert(level + 1, full[i]);
  }

  static void Sort(std::vector<Ordinal>& ordinals) {
    if (!std::ranges::all_of(ordinals, FitsWord))
      return std::sort(ordinals.begin(), ordinals.end());
    const size_t size = ordinals.size();
    Scratch<SortEntry> entries(2 * size);
    for (size_t i = 0; i < size; ++i)
      entries[i] = {static_cast<uint64_t>(Int128{ordinals[i]} - kMinWord), 0};
    SortInto({entries.data(), size}, entries.data() + size);
    for (size_t i = 0; i < size; ++i)
      ordinals[i] = static_cast<Ordinal>(Int128{kMinWord} + entries[size + i].lead);
  }

  std::vector<std::vector<Ordinal>> levels_;
  size_t floor_ = 0;
  uint64_t stride_ = 1;
  uint64_t chosen_ = 0;
  uint64_t skipped_ = 0;
  uint64_t draws_ = 0;
};

}  // namespace pinstripe::query
