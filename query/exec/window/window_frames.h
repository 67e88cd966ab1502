// Where the partitions, the peers and the frames of sorted rows lie.
#pragma once

#include "query/exec/window/window.h"

namespace pinstripe::query {

// How a row differs from the one before it.
enum class Break : uint8_t { kNone, kPeers, kPartition };

// Some whole partitions, in order, or a stretch of one.
struct WindowRows {
  WindowRows(std::span<const Break> of_rows, Vector first_key);

  uint32_t size() const { return static_cast<uint32_t>(breaks.size()); }
  // Calls `visit` with the rows of each partition, as a FrameRows.
  template <typename Visit>
  void ForEachPartition(Visit visit) const {
    for (size_t i = 0; i + 1 < partition_starts.size(); ++i)
      visit(FrameRows{partition_starts[i], partition_starts[i + 1]});
  }
  // Calls `visit` with each set of rows in `partition` that ORDER BY leaves equal.
  template <typename Visit>
  void ForEachPeers(FrameRows partition, Visit visit) const {
    for (uint32_t begin = partition.begin, end = 0; begin < partition.end; begin = end) {
      for (end = begin + 1; end < partition.end && breaks[end] == Break::kNone;) ++end;
      visit(FrameRows{begin, end});
    }
  }

  std::span<const Break> breaks;
  Buffer<uint32_t> partition_starts;  // And then the end.
  // The first key of ORDER BY, if a frame NeedsKey.
  Vector key;
};

bool NeedsKey(const WindowFrame& frame);

// The frame of each row.
Buffer<FrameRows> FramesOf(const WindowFrame& frame, const WindowPlan& plan,
                           const WindowRows& rows);

}  // namespace pinstripe::query
