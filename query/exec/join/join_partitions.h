// The two sides of a join on disk, cut by their keys into pairs of partitions that fit in memory.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "query/exec/join/join_matcher.h"
#include "query/exec/spill/spilled_partitions.h"

namespace pinstripe::query {

class JoinPartitions {
 public:
  enum Side { kProbe, kBuild };

  // A partition of each side, with the same keys.
  struct Pair {
    const SpilledPartitions& file(Side side) const { return *files[side]; }
    const SpilledPartitions::Partition& of(Side side) const { return file(side)[index]; }
    // What the build records take in a BuildBlock.
    uint64_t block_bytes() const {
      return of(kBuild).stored_bytes + JoinIndex::kBytesPerRow * of(kBuild).records;
    }

    const SpilledPartitions* files[2];
    size_t index;
  };

  // Writes the records of one side, for one thread.
  class Writer {
   public:
    Writer(JoinPartitions& to, Side side);
    // Leaves out those that can have no part in the result, and those of resident partitions.
    void Add(Batch& batch) { Add(batch, 0, to_.count_); }
    // Sends them to `count` partitions from `first` on.
    void Add(Batch& batch, uint32_t first, uint32_t count);
    void Flush() { writer_.Flush(); }

   private:
    JoinPartitions& to_;
    Side side_;
    PartitionWriter writer_;
  };

  // It holds about `memory_bytes` at most, over all threads. So will those who read it.
  JoinPartitions(Join& join, const Settings& settings, uint64_t memory_bytes, SpillCounts& counts);

  // Once the build side is written: if a good share of it fits in `block`, moves that there, so
  // that its partners need not be written at all. Returns whether it did.
  bool MakeResident(BuildBlock& block);
  // The records of a probe batch that belong with those.
  Rows Resident(Batch& probe) const;
  // Once both sides are written: cuts the partitions again that are too large, and lists the pairs.
  void Finish();

  const std::vector<Pair>& pairs() const { return pairs_; }
  // The most that one thread may load at once.
  uint64_t share_bytes() const { return share_bytes_; }

 private:
  const Relation& RelationOf(Side side) const { return join_.input(side)->relation(); }
  bool Keeps(Side side) const {
    return side == kProbe ? join_.plan().keeps_probe() : join_.plan().keeps_build();
  }
  void AddLevel(size_t partitions);
  Pair PairAt(size_t index) const { return {{&files_.end()[-2], &files_.back()}, index}; }
  uint32_t* PartitionsOf(Batch& batch, Side side, size_t level, uint32_t count) const;
  std::vector<Pair> Split(const std::vector<Pair>& large);
  void Keep(const Pair& pair);

  Join& join_;
  Settings settings_;
  SpillCounts& counts_;
  uint64_t share_bytes_;
  uint32_t count_;
  uint32_t resident_ = 0;
  // For each level of cutting, the probe side and the build side.
  std::deque<SpilledPartitions> files_;
  std::vector<Pair> pairs_;
};

// Joins one pair of partitions at a time. If the build records do not fit, as with one hot key or
// with no key, they are loaded a block at a time and the probe records are read once for each.
class PartitionJoiner {
 public:
  PartitionJoiner(Workspace& workspace, Join& join, JoinMatcher& matcher, uint64_t block_bytes);

  void Begin(const JoinPartitions::Pair& pair);
  Batch* Next();

 private:
  void LoadBlock();

  Workspace& workspace_;
  Join& join_;
  JoinMatcher& matcher_;
  uint64_t block_bytes_;
  PartitionReader probe_reader_;
  PartitionReader build_reader_;
  BuildBlock block_;

  const JoinPartitions::Pair* pair_ = nullptr;
  std::span<const SpillExtent> builds_left_;
  std::span<const SpillExtent> probes_left_;
  size_t probed_records_ = 0;
  uint32_t next_unmatched_ = 0;
  // For each probe record, if there are several blocks.
  Buffer<Found> found_;
};

}  // namespace pinstripe::query
