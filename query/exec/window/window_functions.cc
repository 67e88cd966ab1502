#include "query/exec/window/window_functions.h"

#include <algorithm>
#include <numeric>

#include "query/exec/spill/record_store.h"

namespace pinstripe::query {
namespace {

using Which = WindowCall::Function;

Vector Ranks(Which function, const WindowRows& rows, const Carry& carry, Arena& arena) {
  auto* ranks = arena.Allocate<int64_t>(rows.size());
  rows.ForEachPartition([&](FrameRows partition) {
    if (function == Which::kRowNumber)
      return std::iota(ranks + partition.begin, ranks + partition.end, carry.rows + 1);
    const double size = partition.end - partition.begin;
    int64_t sets = carry.peer_sets;
    rows.ForEachPeers(partition, [&](FrameRows peers) {
      const uint32_t before = peers.begin - partition.begin;
      const int64_t rank = function == Which::kRank ? carry.rows + before + 1
                           : function == Which::kDenseRank
                               ? ++sets
                               : std::bit_cast<int64_t>(function == Which::kPercentRank
                                                            ? before / std::max(size - 1, 1.0)
                                                            : (peers.end - partition.begin) / size);
      std::fill(ranks + peers.begin, ranks + peers.end, rank);
    });
  });
  return Vector::OfWords(ranks, rows.size());
}

// No count of rows needs more.
int64_t Saturated(const Vector& integers, uint32_t row) {
  return static_cast<int64_t>(std::clamp<Int128>(integers.integer(row), -Int128{kNoRow}, kNoRow));
}

Vector Tiles(const WindowRows& rows, const Vector& counts, Arena& arena) {
  auto* tiles = arena.Filled<int64_t>(rows.size(), 0);
  rows.ForEachPartition([&](FrameRows partition) {
    const int64_t size = partition.end - partition.begin;
    for (uint32_t row = partition.begin; row < partition.end; ++row) {
      if (counts.is_null(row)) continue;
      const int64_t count = std::min(Saturated(counts, row), size);
      if (count < 1) Fail("NTILE needs at least one bucket");
      // The first buckets have one row more than the others.
      const int64_t small = size / count;
      const int64_t large_buckets = size % count;
      const int64_t before = row - partition.begin;
      tiles[row] = 1 + (before < large_buckets * (small + 1) ? before / (small + 1)
                                                             : (before - large_buckets) / small);
    }
  });
  Vector values = Vector::OfWords(tiles, rows.size());
  values.valid = counts.valid;
  return values;
}

// The rows that count, and their numbers among themselves.
class Counted {
 public:
  Counted(const uint8_t* counts, uint32_t size, Arena& arena)
      : rows_(RowsOfMask(counts, size, arena)) {
    if (rows_.positions == nullptr) return;
    before_ = arena.Allocate<uint32_t>(size + size_t{1});
    std::exclusive_scan(counts, counts + size, before_, uint32_t{0});
    before_[size] = rows_.size;
  }

  Rows rows() const { return rows_; }
  uint32_t Before(uint32_t row) const { return before_ != nullptr ? before_[row] : row; }
  FrameRows Within(FrameRows frame) const { return {Before(frame.begin), Before(frame.end)}; }
  // The row with this number, if it is in `frame`.
  uint32_t RowOf(int64_t number, FrameRows frame) const {
    const auto [begin, end] = Within(frame);
    return number >= begin && number < end ? rows_[number] : kNoRow;
  }

 private:
  Rows rows_;
  uint32_t* before_ = nullptr;
};

Vector Neighbours(const WindowCall& call, const WindowRows& rows, std::span<const Vector> args,
                  Arena& arena) {
  const Counted counted(call.ignores_nulls ? args[0].valid : nullptr, rows.size(), arena);
  auto* found = arena.Allocate<uint32_t>(rows.size());
  const auto has_distance = [&](uint32_t row) { return args.size() < 2 || !args[1].is_null(row); };
  rows.ForEachPartition([&](FrameRows partition) {
    for (uint32_t row = partition.begin; row < partition.end; ++row) {
      int64_t ahead = args.size() > 1 ? Saturated(args[1], row) : 1;
      if (call.function == Which::kLag) ahead = -ahead;
      const int64_t number =
          ahead > 0 ? counted.Before(row + 1) + ahead - 1 : counted.Before(row) + ahead;
      found[row] = !has_distance(row) ? kNoRow
                   : ahead == 0       ? row
                                      : counted.RowOf(number, partition);
    }
  });
  if (args.size() < 3) return GatherOrNull(args[0], found, rows.size(), arena);
  ValueStore& values = arena.NewStore(call.result->type.storage());
  for (uint32_t row = 0; row < rows.size(); ++row) {
    if (found[row] != kNoRow) {
      values.Append(args[0], found[row]);
    } else {
      has_distance(row) ? values.Append(args[2], row) : values.AppendNull();
    }
  }
  return values.view();
}

Vector ValuesInFrames(const WindowCall& call, std::span<const FrameRows> frames,
                      std::span<const Vector> args, Arena& arena) {
  const auto size = static_cast<uint32_t>(frames.size());
  const Counted counted(call.ignores_nulls ? args[0].valid : nullptr, size, arena);
  auto* found = arena.Allocate<uint32_t>(size);
  for (uint32_t row = 0; row < size; ++row) {
    const int64_t nth = args.size() < 2 ? 1 : args[1].is_null(row) ? 0 : Saturated(args[1], row);
    const FrameRows numbers = counted.Within(frames[row]);
    const int64_t number = (call.function == Which::kLastValue ? numbers.end : numbers.begin + nth);
    found[row] = counted.RowOf(number - 1, frames[row]);
  }
  return GatherOrNull(args[0], found, size, arena);
}

// Adds every row of every frame, so it is for frames that do not overlap, or else a last resort.
void AggregateEach(std::span<const FrameRows> frames, std::span<const Vector> args,
                   const Settings& settings, Accumulator& accumulator, ValueStore& out) {
  constexpr size_t kStepRows = 1 << 14;
  Arena arena;
  Buffer<uint32_t> rows;
  Buffer<uint32_t> groups;
  uint64_t position = 0;
  const auto add = [&] {
    settings.CheckInterrupt();
    arena.Reset();
    const auto size = static_cast<uint32_t>(rows.size());
    if (size == 0) return;
    std::vector<Vector> gathered;
    for (const Vector& arg : args) gathered.push_back(Gather(arg, rows.data(), size, arena));
    accumulator.Add(
        {gathered, groups.data(), size, std::exchange(position, position + size), arena});
    rows.clear();
    groups.clear();
  };
  while (!frames.empty()) {
    uint32_t taken = 0;
    for (size_t seen = 0; taken < frames.size() && seen < kStepRows; ++taken)
      seen += 1 + frames[taken].end - frames[taken].begin;
    accumulator.Grow(taken);
    for (uint32_t group = 0; group < taken; ++group) {
      for (uint32_t row = frames[group].begin; row < frames[group].end; ++row) {
        rows.push_back(row);
        groups.push_back(group);
        if (rows.size() == kStepRows) add();
      }
    }
    add();
    accumulator.Finish(out, 1);
    frames = frames.subspan(taken);
  }
}

// The rows that an aggregate is shown, and its arguments there.
struct Shown {
  Shown(const AggregateCall& call, std::span<const Vector> args, uint32_t size, Arena& arena)
      : values(args.begin(), args.begin() + std::ssize(call.args)),
        counted(Present(call, args, size, arena), size, arena) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (i < call.function.required_arguments) values[i].valid = nullptr;
      values[i] = Gather(values[i], counted.rows(), arena);
    }
  }

  static const uint8_t* Present(const AggregateCall& call, std::span<const Vector> args,
                                uint32_t size, Arena& arena) {
    const uint8_t* present = call.filter.empty() ? nullptr : args.back().valid;
    for (size_t i = 0; i < std::min(call.function.required_arguments, call.args.size()); ++i)
      present = BothValid(present, args[i].valid, size, arena);
    return present;
  }

  std::vector<Vector> values;
  Counted counted;
};

// Takes what `carry` has into the first state.
void LoadState(const Carry& carry, Accumulator& accumulator, Arena& arena) {
  if (carry.state.empty()) return;
  ByteSource source(arena.Copy(carry.state));
  accumulator.Load(source, {arena.Zeros(1), 1});
}

Vector Aggregates(const AggregateCall& call, std::span<const FrameRows> frames,
                  std::span<const Vector> args, const Carry& carry, const Settings& settings,
                  Arena& arena) {
  const auto size = static_cast<uint32_t>(frames.size());
  const auto [values, counted] = Shown(call, args, size, arena);
  const Rows rows = counted.rows();

  // Rows that have one frame, as peers do, share its value.
  Buffer<FrameRows> distinct(size);
  auto* __restrict frame_of = arena.Allocate<uint32_t>(size);
  uint64_t framed_rows = 0;
  uint32_t count = 0;
  FrameRows last{kNoRow, 0};
  for (uint32_t row = 0; row < size; ++row) {
    const FrameRows frame = frames[row].empty() ? FrameRows{0, 0} : counted.Within(frames[row]);
    const bool is_new = !(frame == last);
    distinct[count] = last = frame;
    count += is_new;
    framed_rows += is_new ? frame.end - frame.begin : 0;
    frame_of[row] = count - 1;
  }
  distinct.resize(count);

  const std::unique_ptr<Accumulator> accumulator = call.function.create();
  ValueStore& results = arena.NewStore(call.function.type.storage());
  const bool overlap = framed_rows > rows.size;
  const ItemAccumulator* items = accumulator->items();
  const auto position = static_cast<uint64_t>(carry.rows);
  if ((overlap || !carry.state.empty()) && accumulator->Slide({})) {
    // The earlier rows count as one more, before all others and in every frame.
    const uint32_t earlier = carry.state.empty() ? 0 : 1;
    accumulator->Grow(earlier + rows.size);
    LoadState(carry, *accumulator, arena);
    accumulator->Add({values, RowRange(earlier, rows.size, arena), rows.size, position, arena});
    for (FrameRows& frame : distinct) frame.end += earlier;
    accumulator->Slide(distinct.span());
    accumulator->Finish(results, 1);
  } else if (!overlap || items == nullptr ||
             !items->ReduceFrames(values[0], distinct.span(), results)) {
    AggregateEach(distinct.span(), values, settings, *accumulator, results);
  }
  return Gather(results.view(), distinct.size() == size ? nullptr : frame_of, size, arena);
}

bool StartsWithPartition(const WindowFrame& frame) {
  return frame.start.kind == WindowFrame::Bound::Kind::kUnbounded;
}

// Each widens `reach` to cover something, or returns false if it cannot.
bool Cover(const Expr& distance, bool ahead, Reach& reach) {
  if (distance.op != Expr::Op::kConstant) return false;
  const int64_t rows = Saturated(distance.constant.view(), 0);
  int64_t& side = ahead == (rows > 0) ? reach.ahead : reach.back;
  side = std::max(side, std::abs(rows));
  return true;
}

bool Cover(const WindowFrame& frame, const WindowFrame::Bound& bound, Reach& reach) {
  using Where = WindowFrame::Bound::Kind;
  const bool by_rows = frame.unit == WindowFrame::Unit::kRows;
  reach.takes_peers |= !by_rows;
  return bound.kind == Where::kCurrentRow ||
         (by_rows && bound.kind != Where::kUnbounded &&
          Cover(*bound.distance, bound.kind == Where::kFollowing, reach));
}

bool Cover(const WindowCall& call, Reach& reach) {
  switch (call.function) {
    case Which::kRowNumber:
      return true;
    case Which::kRank:
    case Which::kDenseRank:
      return reach.takes_peers = true;
    case Which::kPercentRank:
    case Which::kCumeDist:
    case Which::kNtile:
      return false;
    case Which::kLag:
    case Which::kLead:
      reach.back = std::max<int64_t>(reach.back, 1);
      reach.ahead = std::max<int64_t>(reach.ahead, 1);
      return !call.ignores_nulls &&
             (call.args.size() < 2 || Cover(*call.args[1], call.function == Which::kLead, reach));
    default:
      const bool runs = call.function == Which::kAggregate && StartsWithPartition(call.frame) &&
                        call.aggregate.function.create()->Slide({});
      return (runs || Cover(call.frame, call.frame.start, reach)) &&
             Cover(call.frame, call.frame.end, reach);
  }
}

}  // namespace

void Carry::Add(const WindowCall& call, std::span<const Break> breaks, std::span<const Vector> args,
                Arena& arena) {
  const auto size = static_cast<uint32_t>(breaks.size());
  const auto position = static_cast<uint64_t>(std::exchange(rows, rows + size));
  if (call.function == Which::kDenseRank)
    peer_sets += size - std::ranges::count(breaks, Break::kNone);
  if (call.function != Which::kAggregate || !StartsWithPartition(call.frame)) return;
  const Shown shown(call.aggregate, args, size, arena);
  const uint32_t count = shown.counted.rows().size;
  if (count == 0) return;
  const std::unique_ptr<Accumulator> accumulator = call.aggregate.function.create();
  accumulator->Grow(1);
  LoadState(*this, *accumulator, arena);
  accumulator->Add({shown.values, arena.Zeros(count), count, position, arena});
  Buffer<char> saved;
  accumulator->Save({arena.Zeros(1), 1}, saved);
  state = saved.view();
}

Vector ComputeWindow(const WindowCall& call, const WindowPlan& plan, const WindowRows& rows,
                     std::span<const Vector> args, const Carry& carry, const Settings& settings,
                     Arena& arena) {
  settings.CheckInterrupt();
  switch (call.function) {
    case Which::kNtile:
      return Tiles(rows, args[0], arena);
    case Which::kLag:
    case Which::kLead:
      return Neighbours(call, rows, args, arena);
    case Which::kFirstValue:
    case Which::kLastValue:
    case Which::kNthValue:
      return ValuesInFrames(call, FramesOf(call.frame, plan, rows).span(), args, arena);
    case Which::kAggregate:
      return Aggregates(call.aggregate, FramesOf(call.frame, plan, rows).span(), args, carry,
                        settings, arena);
    default:
      return Ranks(call.function, rows, carry, arena);
  }
}

std::optional<Reach> ReachOf(const WindowPlan& plan) {
  Reach reach;
  for (const WindowCall& call : plan.calls) {
    if (!Cover(call, reach)) return std::nullopt;
  }
  return reach;
}

}  // namespace pinstripe::query
