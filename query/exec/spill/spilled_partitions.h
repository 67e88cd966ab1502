// Records on disk, in partitions of the caller's choosing.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "base/hash.h"
#include "query/exec/spill/batch_codec.h"
#include "query/exec/spill/record_store.h"
#include "query/exec/spill/spill_file.h"

namespace pinstripe::query {

// How many partitions to make with `share_bytes` of memory for each thread: a power of two, as high
// as still gives blocks that are worth a read.
uint32_t PartitionCount(uint64_t share_bytes);

// Each `level` of partitioning splits anew what the levels before it kept together.
inline uint32_t PartitionOf(uint64_t hash, int level, uint32_t partitions) {
  const uint64_t mixed = HashNumber(HashNumber(hash) + level);
  return static_cast<uint32_t>((mixed >> 32) * partitions >> 32);
}

// The positions below `size`, partition by partition.
struct PartitionedRows {
  PartitionedRows(const uint32_t* partition_of, size_t size, size_t partitions);
  std::span<const uint32_t> operator[](size_t partition) const {
    return {rows.data() + starts[partition], rows.data() + starts[partition + 1]};
  }

  Buffer<uint32_t> rows;
  std::vector<uint32_t> starts;
};

// Blocks of bytes in one temporary file. Threads write at once, and then read at once.
class SpilledPartitions {
 public:
  struct Partition {
    std::vector<SpillExtent> blocks;
    uint64_t records = 0;
    uint64_t stored_bytes = 0;  // What the records take in a RecordStore.
  };

  SpilledPartitions(size_t count, SpillCounts& counts) : file_(counts), partitions_(count) {}

  size_t size() const { return partitions_.size(); }
  const Partition& operator[](size_t partition) const { return partitions_[partition]; }
  SpillFile& file() { return file_; }
  const SpillFile& file() const { return file_; }

  // Adds blocks that have been written to the file. They stay next to each other in the list.
  void Add(size_t partition, const Partition& more);

 private:
  SpillFile file_;
  std::mutex mutex_;
  std::vector<Partition> partitions_;
};

// Writes records for one thread. It keeps the scopes of `relation` and the fields that are read.
class PartitionWriter {
 public:
  // Holds about `buffer_bytes` at most.
  PartitionWriter(SpilledPartitions& to, const Relation& relation, const Settings& settings,
                  uint64_t buffer_bytes);

  // Sends record i of `batch` to partition_of[i], or nowhere if that is kNoRow.
  void Add(Batch& batch, const uint32_t* partition_of);
  // Call it after the last Add.
  void Flush();

 private:
  SpilledPartitions& to_;
  const Relation& relation_;
  uint64_t buffer_bytes_;
  Workspace workspace_;
  RecordStore store_;
  Buffer<uint32_t> partition_of_;
  Buffer<char> bytes_;
};

// Reads what a PartitionWriter wrote, for one thread, as often as wanted.
class PartitionReader {
 public:
  PartitionReader(Workspace& workspace, const Relation& relation) : batch_(workspace, relation) {}

  // Resets the arena, as the first operator of a runner does.
  Batch& Read(const SpilledPartitions& from, SpillExtent block);

 private:
  Buffer<char> bytes_;
  ColumnBatch batch_;
};

}  // namespace pinstripe::query
