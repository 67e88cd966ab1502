#include "query/exec/window/window_frames.h"

#include <algorithm>

namespace pinstripe::query {
namespace {

using Bound = WindowFrame::Bound;
using Unit = WindowFrame::Unit;

bool HasDistance(const Bound& bound) {
  return bound.kind == Bound::Kind::kPreceding || bound.kind == Bound::Kind::kFollowing;
}

// Sets one side of the frames of a partition.
class BoundFinder {
 public:
  BoundFinder(const WindowPlan& plan, const WindowRows& rows, Unit unit, Bound bound, bool is_end,
              FrameRows* frames)
      : plan_(plan), rows_(rows), unit_(unit), bound_(bound), is_end_(is_end), frames_(frames) {
    if (HasDistance(bound) && unit != Unit::kRange) {
      steps_ = static_cast<int64_t>(std::min<Int128>(bound.distance->constant.ordinal(0), kNoRow));
      if (bound.kind == Bound::Kind::kPreceding) steps_ = -steps_;
    }
  }

  void Find(FrameRows partition) {
    if (bound_.kind == Bound::Kind::kUnbounded)
      return Set(partition, is_end_ ? partition.end : partition.begin);
    if (unit_ == Unit::kRows) {
      for (uint32_t row = partition.begin; row < partition.end; ++row)
        Set({row, row + 1}, Step(row, partition.begin, partition.end));
      return;
    }
    if (bound_.kind == Bound::Kind::kCurrentRow) return FindEdgesOfPeers(partition);
    starts_.clear();
    rows_.ForEachPeers(partition, [&](FrameRows peers) { starts_.push_back(peers.begin); });
    const auto count = static_cast<uint32_t>(starts_.size());
    starts_.push_back(partition.end);
    for (uint32_t i = 0; i < count; ++i) Set(Peers(i), starts_[Step(i, 0, count)]);
    if (unit_ == Unit::kRange && HasDistance(bound_)) FindByValue(count);
  }

 private:
  FrameRows Peers(uint32_t i) const { return {starts_[i], starts_[i + 1]}; }

  uint32_t Step(uint32_t from, uint32_t least, uint32_t most) const {
    return static_cast<uint32_t>(std::clamp<int64_t>(from + steps_ + is_end_, least, most));
  }

  void Set(FrameRows rows, uint32_t to) {
    for (uint32_t row = rows.begin; row < rows.end; ++row)
      (is_end_ ? frames_[row].end : frames_[row].begin) = to;
  }

  void FindEdgesOfPeers(FrameRows partition) const {
    const Break* breaks = rows_.breaks.data();
    FrameRows* frames = frames_;
    if (is_end_) {
      for (uint32_t row = partition.end, end = row; row-- > partition.begin;) {
        frames[row].end = end;
        end = breaks[row] != Break::kNone ? row : end;
      }
    } else {
      for (uint32_t row = partition.begin, begin = row; row < partition.end; ++row)
        frames[row].begin = begin = breaks[row] != Break::kNone ? row : begin;
    }
  }

  // NULLs are no distance from each other, and out of reach of any value.
  void FindByValue(uint32_t count) {
    const Vector& key = rows_.key;
    const auto [field, order] = plan_.order_by[0];
    const Storage storage = field->type.storage();
    const bool adds = (bound_.kind == Bound::Kind::kFollowing) != order.descending;
    const Vector distance = bound_.distance->constant.view();
    const uint32_t first = key.is_null(starts_[0]) ? 1 : 0;
    const uint32_t end = key.is_null(starts_[count - 1]) ? count - 1 : count;
    for (uint32_t i = first, found = first; i < end; ++i) {
      Int128 target = 0;
      if (storage == Storage::kReal) {
        const double value = key.real(starts_[i]);
        const double moved = adds ? value + distance.real(0) : value - distance.real(0);
        // An infinite distance from infinity reaches everything.
        const bool undefined = moved != moved && value == value;
        target = OrdinalOf(undefined ? -value : moved);
      } else if (__builtin_add_overflow(key.integer(starts_[i]),
                                        adds ? distance.integer(0) : -distance.integer(0),
                                        &target)) {
        target = adds ? kMaxWide : kMinWide;
      }
      for (; found < end; ++found) {
        const Int128 ordinal = key.ordinal(starts_[found], storage);
        if (ordinal == target ? !is_end_ : (ordinal > target) != order.descending) break;
      }
      Set(Peers(i), starts_[found]);
    }
  }

  const WindowPlan& plan_;
  const WindowRows& rows_;
  Unit unit_;
  Bound bound_;
  bool is_end_;
  FrameRows* frames_;
  int64_t steps_ = 0;
  Buffer<uint32_t> starts_;  // Of the sets of peers.
};

}  // namespace

WindowRows::WindowRows(std::span<const Break> of_rows, Vector first_key)
    : breaks(of_rows), key(first_key) {
  for (uint32_t row = 0; row < size(); ++row) {
    if (breaks[row] == Break::kPartition) partition_starts.push_back(row);
  }
  partition_starts.push_back(size());
}

bool NeedsKey(const WindowFrame& frame) {
  return frame.unit == Unit::kRange && (HasDistance(frame.start) || HasDistance(frame.end));
}

Buffer<FrameRows> FramesOf(const WindowFrame& frame, const WindowPlan& plan,
                           const WindowRows& rows) {
  Buffer<FrameRows> frames(rows.size());
  for (const bool is_end : {false, true}) {
    BoundFinder finder(plan, rows, frame.unit, is_end ? frame.end : frame.start, is_end,
                       frames.data());
    rows.ForEachPartition([&](FrameRows partition) { finder.Find(partition); });
  }
  return frames;
}

}  // namespace pinstripe::query
