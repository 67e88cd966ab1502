#pragma once

#include "query/exec/sort/sort_buffer.h"
#include "query/exec/window/window_functions.h"
#include "query/exec/window/window_results.h"

namespace pinstripe::query {

// Takes the sorted records a piece at a time, and holds their arguments until it can compute their
// results: until a partition is whole or, if every call has a Reach, until enough of it has come.
class WindowComputer {
 public:
  // What it needs of one piece.
  struct Input {
    std::vector<RowOrder::Key> keys;
    Break* breaks;  // The first is not yet known.
    std::vector<Vector> columns;
    uint32_t size;
  };

  // Rows whose results can be computed without any others, on any thread.
  struct Job {
    Buffer<Break> breaks;
    std::vector<ValueStore> columns;
    std::vector<Carry> carries;
    // The results from this row on go to `room`.
    uint32_t first_wanted;
    std::vector<WindowResults::Fragment*> room;
  };

  WindowComputer(const WindowPlan& plan, const SortLayout& layout, const Settings& settings,
                 WindowResults& results);

  // Any number of threads may call these at once.
  Input Prepare(Batch& batch) const;
  void Run(const Job& job, Arena& arena) const;

  // Each returns the jobs that have become possible.
  std::vector<Job> Add(const Input& input);
  std::vector<Job> Finish();

 private:
  uint32_t size() const { return static_cast<uint32_t>(breaks_.size()); }
  Break BreakAt(size_t key) const;
  Break BreakBefore(const std::vector<RowOrder::Key>& keys) const;
  std::vector<Vector> ArgumentsAt(size_t call, std::span<const ValueStore> columns,
                                  uint32_t rows) const;
  void CutWhole(uint32_t end);
  void CutWithinPartition();
  void Cut(uint32_t end, uint32_t settled, uint32_t dropped);

  const WindowPlan& plan_;
  const SortLayout& layout_;
  const Settings& settings_;
  WindowResults& results_;
  // The columns are the arguments of each call, and last the key if a frame needs it.
  std::vector<Storage> storages_;
  std::vector<size_t> first_columns_;
  bool needs_key_ = false;
  std::optional<Reach> reach_;

  Buffer<Break> breaks_;
  std::vector<ValueStore> columns_;
  std::vector<ValueStore> last_keys_;
  // Once the start of a partition has been dropped: one for each call.
  std::vector<Carry> carries_;
  // The first rows already have their results, and are only held for the others to look back on.
  uint32_t settled_ = 0;
  // It does not try to drop part of a partition before it holds this many.
  uint64_t next_try_ = 0;
  std::vector<Job> jobs_;
  Arena arena_;
};

}  // namespace pinstripe::query
