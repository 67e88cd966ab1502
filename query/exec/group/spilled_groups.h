// Groups on disk. They are partitioned by the hash of their keys, so that each partition is merged
// and finished by itself. One that still has too many groups is partitioned again. Where it is the
// items of a few groups that are too many, as for a median of everything, those are sorted.
#pragma once

#include "query/exec/group/group_states.h"
#include "query/exec/spill/spilled_partitions.h"

namespace pinstripe::query {

class SpilledGroups {
 public:
  SpilledGroups(const AggregatePlan& plan, uint32_t partitions, int level, SpillCounts& counts)
      : plan_(plan), level_(level), counts_(counts), partitions_(partitions, counts) {}

  // Moves all that `states` has to disk. Any number of threads may call it at once.
  void Take(GroupStates& states);

  // The rest is for when all has been taken.
  size_t parts() const { return partitions_.size(); }
  // Its batches have the keys and then the aggregates, as the members of `groups`. All cursors
  // together hold about `memory_bytes`.
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace, const Relation& groups,
                                    uint64_t memory_bytes, OperatorProfile& profile) const;

 private:
  class Finisher;

  const AggregatePlan& plan_;
  int level_;
  SpillCounts& counts_;
  SpilledPartitions partitions_;
};

}  // namespace pinstripe::query
