// The groups of an aggregation, and their form as bytes.
//
// Saved groups are a series of blocks, which mean the same to any process that has the same query:
//   groups  4 bytes: all ones; 4: a count; each key as a vector; each aggregate's saved states
//   items   4 bytes: the aggregate's number; 4: a count; a vector of groups, as their numbers in
//           the last block of groups; each column of the items as a vector
#pragma once

#include <optional>
#include <vector>

#include "query/exec/core/operators.h"
#include "query/exec/group/finished_groups.h"
#include "query/index/key_table.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {

// Keys, with the state of every aggregate for each. Without keys there is always one group.
class GroupStates {
 public:
  GroupStates(const AggregatePlan& plan, const Settings& settings);

  uint32_t size() const { return keys_ ? keys_->size() : 1; }
  Accumulator& accumulator(size_t i) { return *accumulators_[i]; }
  // The memory that grows with the number of groups, and that which grows within a group.
  size_t group_bytes();
  size_t item_bytes();
  size_t size_bytes() { return group_bytes() + item_bytes(); }

  // The group of each row. New ones are added.
  const uint32_t* FindGroups(std::span<const Vector> keys, Arena& arena);
  void Expect(size_t groups) { keys_->Expect(groups); }
  void Merge(GroupStates& other);
  // Drops everything, or all that one aggregate holds.
  void Clear();
  void Clear(size_t aggregate);

  // Splits the groups by PartitionOf, shows `write` the blocks of each partition, and clears.
  void Save(uint32_t partitions, int level,
            absl::FunctionRef<void(size_t partition, std::string_view block)> write);

  // Merges in a block. Those of one Save and one partition have to come in order.
  void Load(ByteSource block);
  // The same, but if it has over `room_bytes` it may first have `overflow` save it.
  void LoadWithin(uint64_t room_bytes, ByteSource block,
                  absl::FunctionRef<void(GroupStates&)> overflow);

  // The keys, then the aggregates, each of which `finish` appends the values of.
  std::vector<ValueStore> Finish(absl::FunctionRef<void(size_t aggregate, ValueStore&)> finish);
  // Finishes its groups together with those of `other`, if that is not null.
  FinishedGroups FinishWith(GroupStates* other);

 private:
  Buffer<uint32_t> PartitionsOfGroups(uint32_t partitions, int level);
  void LoadGroups(ByteSource& block, uint32_t size);
  void LoadItems(ByteSource& block, uint32_t size, ItemAccumulator& accumulator);

  const AggregatePlan& plan_;
  const Settings& settings_;
  std::optional<KeyTable> keys_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  // What the groups of the last block of them have become.
  Buffer<uint32_t> loaded_;
  Arena arena_;
};

}  // namespace pinstripe::query
