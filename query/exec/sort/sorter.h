// Sorts any number of records in a given amount of memory.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "query/exec/sort/sorted_runs.h"

namespace pinstripe::query {

// Each worker fills a buffer. If none overflows they are sorted as one, and else each becomes a run
// on disk whenever it is full. Either way the result comes in numbered pieces.
class Sorter {
 public:
  class Reader;

  // It has `workers` buffers, and up to `settings.threads` readers.
  Sorter(SortLayout layout, Settings settings, int workers, uint64_t memory_bytes,
         SpillCounts& counts);

  // Adds all records of `batch`, from `position` on, and moves that past them.
  void Add(int worker, Batch& batch, uint64_t& position);
  // The same in two steps, for a caller that chooses among the records.
  SortBuffer& buffer(int worker) { return buffers_[worker]; }
  void SpillIfFull(int worker);

  // Ends the adding. The result is the records from number `begin` up to `end`.
  void Finish(uint64_t begin = 0, uint64_t end = ~uint64_t{0});

  bool spilled() const { return file_ != nullptr; }
  size_t pieces() const { return pieces_; }
  uint64_t records() const { return records_; }
  // What it and its readers go on holding.
  uint64_t held_bytes() const;

  // Shows each piece, as one batch, to `prepare` on some thread. Then it calls `consume` on that
  // thread, in the order of the pieces and one at a time.
  void ForEachPiece(absl::FunctionRef<void(int worker, Batch&)> prepare,
                    absl::FunctionRef<void(int worker)> consume) const;

 private:
  // A place in the order of all records.
  struct Mark {
    size_t piece = 0;
    uint64_t record = 0;
  };

  void Spill(SortBuffer& buffer, int threads);
  void ReduceRuns();
  Mark Find(uint64_t record) const;

  SortLayout layout_;
  Settings settings_;
  SpillCounts& counts_;
  uint64_t buffer_bytes_;
  uint64_t piece_bytes_;
  uint64_t chunk_bytes_;
  std::deque<SortBuffer> buffers_;

  std::mutex mutex_;
  std::unique_ptr<SpillFile> file_;
  std::vector<SortedRun> runs_;

  // One of these has the result.
  Buffer<uint32_t> order_;
  std::optional<RunMerge> merge_;
  Mark begin_;
  Mark end_;
  size_t pieces_ = 0;
  uint64_t records_ = 0;
};

// Its parts are the pieces of a sorter that has finished.
class Sorter::Reader final : public Cursor {
 public:
  // If there is a `profile`, it is charged with merging.
  Reader(const Sorter& sorter, Workspace& workspace, OperatorProfile* profile = nullptr);

  void Seek(size_t piece) override;
  Batch* Next() override;
  // All that is left of the piece, which may be nothing.
  Batch& Rest() { return Take(rest_.size()); }

 private:
  Batch& Take(size_t records);

  const Sorter& sorter_;
  OperatorProfile* profile_;
  SortBuffer buffer_;
  Buffer<uint32_t> order_;
  std::span<const uint32_t> rest_;
  GatheredBatch batch_;
};

}  // namespace pinstripe::query
