#include "query/exec/sort/sorter.h"

#include <algorithm>
#include <numeric>

#include "base/threads.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

constexpr size_t kBatchRecords = 8192;
// A reader holds its piece, up to as much again from the chunks that straddle its ends, and
// whatever its consumer makes of them.
constexpr uint64_t kPiecesPerReader = 4;

}  // namespace

Sorter::Sorter(SortLayout layout, Settings settings, int workers, uint64_t memory_bytes,
               SpillCounts& counts)
    : layout_(std::move(layout)),
      settings_(std::move(settings)),
      counts_(counts),
      // Each column is rounded up to whole huge pages, which can nearly double it.
      buffer_bytes_(memory_bytes / workers * 3 / 4),
      piece_bytes_(std::clamp<uint64_t>(memory_bytes / settings_.threads / kPiecesPerReader,
                                        16 << 10, 32 << 20)),
      // Hundreds of runs merge at once, but each field of a chunk has a cost of its own.
      chunk_bytes_(std::max<uint64_t>(piece_bytes_ / 512, 256 * layout_.relation.fields().size())) {
  for (int worker = 0; worker < workers; ++worker) buffers_.emplace_back(layout_);
}

void Sorter::Add(int worker, Batch& batch, uint64_t& position) {
  SortBuffer& buffer = buffers_[worker];
  const Rows all = batch.All(layout_.relation.root());
  buffer.Append(batch, all);
  uint64_t* positions = buffer.positions.Extend(all.size);
  std::iota(positions, positions + all.size, position);
  position += all.size;
  SpillIfFull(worker);
}

void Sorter::SpillIfFull(int worker) {
  SortBuffer& buffer = buffers_[worker];
  // Putting it in order copies a column, once the memory for sorting is free again.
  const size_t copied_bytes = buffer.store.size_bytes() + buffer.store.largest_column_bytes();
  if (std::max(buffer.size_bytes(), copied_bytes) > buffer_bytes_)
    Spill(buffer, buffers_.size() == 1 ? settings_.threads : 1);
}

void Sorter::Spill(SortBuffer& buffer, int threads) {
  if (buffer.store.size() == 0) return;
  {
    const std::lock_guard lock(mutex_);
    if (file_ == nullptr) file_ = std::make_unique<SpillFile>(counts_);
  }
  SortedRun run;
  buffer.Sort(settings_, threads);
  run.Append(buffer, chunk_bytes_, *file_, settings_);
  buffer.Clear();
  const std::lock_guard lock(mutex_);
  runs_.push_back(std::move(run));
}

void Sorter::Finish(uint64_t begin, uint64_t end) {
  if (!spilled()) {
    SortBuffer& all = buffers_[0];
    for (; buffers_.size() > 1; buffers_.pop_back())
      all.Take(buffers_.back(), all.store.size() > kBatchRecords ? settings_.threads : 1);
    order_ = all.Sorted(settings_, settings_.threads, end);
    all.positions = {};
    begin_.record = std::min<uint64_t>(begin, order_.size());
    records_ = order_.size() - begin_.record;
    pieces_ = (records_ + kBatchRecords - 1) / kBatchRecords;
    return;
  }
  RunTasks(settings_.threads, buffers_.size(), [&](int, size_t i) { Spill(buffers_[i], 1); });
  buffers_.clear();
  ReduceRuns();
  uint64_t all = 0;
  for (const SortedRun& run : runs_) all += run.records;
  merge_.emplace(layout_, std::move(runs_), *file_, piece_bytes_);
  records_ = std::min(end, all) - std::min(begin, all);
  if (records_ == 0) return;
  if (begin > 0) begin_ = Find(begin);
  end_ = end < all ? Find(end) : Mark{merge_->pieces() - 1, kNoRow};
  pieces_ = end_.piece + 1 - begin_.piece;
}

// Merges runs into longer ones, until a piece has room for a chunk of each.
void Sorter::ReduceRuns() {
  constexpr size_t kLeastRunsAtOnce = 8;
  while (true) {
    std::vector<std::vector<SortedRun>> sets(1);
    uint64_t bytes = 0;
    for (SortedRun& run : std::exchange(runs_, {})) {
      if (bytes > piece_bytes_ && sets.back().size() >= kLeastRunsAtOnce) {
        sets.emplace_back();
        bytes = 0;
      }
      bytes += run.largest_chunk_bytes;
      sets.back().push_back(std::move(run));
    }
    if (sets.size() == 1) return runs_.swap(sets[0]);
    auto merged = std::make_unique<SpillFile>(counts_);
    runs_.resize(sets.size());
    RunTasks(settings_.threads, sets.size(), [&](int, size_t set) {
      const RunMerge merge(layout_, std::move(sets[set]), *file_, piece_bytes_);
      SortBuffer buffer(layout_);
      for (size_t piece = 0; piece < merge.pieces(); ++piece) {
        settings_.CheckInterrupt();
        merge.Load(piece, buffer, settings_);
        buffer.Sort(settings_, 1);
        runs_[set].Append(buffer, chunk_bytes_, *merged, settings_);
      }
    });
    file_ = std::move(merged);
  }
}

Sorter::Mark Sorter::Find(uint64_t record) const {
  Mark found{0, record};
  for (size_t end = merge_->pieces(); found.piece + 1 < end;) {
    const size_t middle = std::midpoint(found.piece, end);
    if (const uint64_t before = merge_->RecordsBefore(middle, settings_); before <= record) {
      found = {middle, record - before};
    } else {
      end = middle;
    }
  }
  return found;
}

uint64_t Sorter::held_bytes() const {
  return spilled() ? kPiecesPerReader * piece_bytes_ * settings_.threads
                   : buffers_[0].store.size_bytes() + order_.span().size_bytes();
}

void Sorter::ForEachPiece(absl::FunctionRef<void(int worker, Batch&)> prepare,
                          absl::FunctionRef<void(int worker)> consume) const {
  std::deque<Workspace> workspaces;
  std::deque<Reader> readers;
  for (int worker = 0; worker < settings_.threads; ++worker)
    readers.emplace_back(*this, workspaces.emplace_back(settings_));

  Check(ParallelForInOrder(
      settings_.threads, pieces_,
      [&](int worker, size_t piece) {
        settings_.CheckInterrupt();
        readers[worker].Seek(piece);
        prepare(worker, readers[worker].Rest());
        return absl::OkStatus();
      },
      [&](int worker, size_t /*piece*/) {
        consume(worker);
        return absl::OkStatus();
      }));
}

Sorter::Reader::Reader(const Sorter& sorter, Workspace& workspace, OperatorProfile* profile)
    : sorter_(sorter),
      profile_(profile),
      buffer_(sorter.layout_),
      batch_(workspace, sorter.spilled() ? buffer_.store : sorter.buffers_[0].store) {}

void Sorter::Reader::Seek(size_t piece) {
  const auto [begin, end] = std::pair(sorter_.begin_, sorter_.end_);
  if (!sorter_.spilled()) {
    rest_ = sorter_.order_.span().subspan(begin.record + piece * kBatchRecords);
    rest_ = rest_.first(std::min(rest_.size(), kBatchRecords));
    return;
  }
  std::optional<Charge> charge;
  if (profile_ != nullptr) charge.emplace(batch_.workspace(), *profile_);
  piece += begin.piece;
  order_ = {};
  sorter_.merge_->Load(piece, buffer_, sorter_.settings_);
  order_ = buffer_.Sorted(sorter_.settings_, 1, piece == end.piece ? end.record : kNoRow);
  rest_ = order_.span().subspan(piece == begin.piece ? begin.record : 0);
}

Batch* Sorter::Reader::Next() {
  return rest_.empty() ? nullptr : &Take(std::min(rest_.size(), kBatchRecords));
}

Batch& Sorter::Reader::Take(size_t records) {
  batch_.arena().Reset();
  batch_.Reset(rest_.first(records));
  rest_ = rest_.subspan(records);
  return batch_;
}

}  // namespace pinstripe::query
