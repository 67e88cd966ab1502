// Sorted runs on disk, and how they merge.
//
// A run is a list of small chunks, whose first keys, the fences, stay in memory. Sorting the fences
// of all runs shows where to cut the order of all records into pieces that fit in memory. So each
// piece is merged by itself, on any thread, and only the chunks that straddle a cut are read twice.
// A cut may fall between equal keys, since positions differ.
#pragma once

#include <vector>

#include "query/exec/sort/sort_buffer.h"
#include "query/exec/spill/batch_codec.h"
#include "query/exec/spill/spill_file.h"

namespace pinstripe::query {

struct SortedRun {
  struct Chunk {
    SpillExtent extent;
    uint64_t records_before;
    uint64_t buffer_bytes;  // What it takes in a SortBuffer.
  };

  // Writes the records of `buffer`, which are in order and sort after all that it has.
  void Append(const SortBuffer& buffer, size_t chunk_bytes, SpillFile& file,
              const Settings& settings);

  std::vector<Chunk> chunks;
  uint64_t records = 0;
  uint64_t largest_chunk_bytes = 0;
  // A column for each key, and then one of positions.
  std::vector<ValueStore> fences;
};

// Any number of threads may use it at once.
class RunMerge {
 public:
  // A piece takes about `piece_bytes` in a SortBuffer, and a chunk of each run besides.
  RunMerge(const SortLayout& layout, std::vector<SortedRun> runs, const SpillFile& file,
           uint64_t piece_bytes);

  size_t pieces() const { return cuts_.size(); }
  // Replaces the contents of `buffer` with the records of a piece, not yet in order.
  void Load(size_t piece, SortBuffer& buffer, const Settings& settings) const;
  // It reads a chunk of each run.
  uint64_t RecordsBefore(size_t piece, const Settings& settings) const;

 private:
  class ChunkReader;
  // The first record of a piece.
  struct Cut {
    uint32_t rank;  // Among all fences.
    uint32_t fence;
  };

  // How many chunks of a run start before a piece does.
  size_t ChunksBefore(size_t run, size_t piece) const;

  const SortLayout& layout_;
  std::vector<SortedRun> runs_;
  const SpillFile& file_;
  // Those of all runs, one run after another.
  std::vector<ValueStore> fence_stores_;
  std::vector<Vector> fences_;
  std::vector<size_t> first_fences_;
  std::vector<uint32_t> ranks_;
  std::vector<Cut> cuts_;
};

}  // namespace pinstripe::query
