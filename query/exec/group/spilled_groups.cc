#include "query/exec/group/spilled_groups.h"

#include "query/exec/sort/item_sorter.h"

namespace pinstripe::query {

void SpilledGroups::Take(GroupStates& states) {
  std::vector<SpilledPartitions::Partition> written(partitions_.size());
  states.Save(partitions_.size(), level_, [&](size_t partition, std::string_view block) {
    written[partition].blocks.push_back({partitions_.file().Write(block), block.size()});
  });
  for (size_t i = 0; i < written.size(); ++i) partitions_.Add(i, written[i]);
}

class SpilledGroups::Finisher final : public Cursor {
 public:
  Finisher(const SpilledGroups& all, Workspace& workspace, const Relation& groups,
           uint64_t memory_bytes, OperatorProfile& profile)
      : all_(all), profile_(profile), settings_(workspace.settings), batch_(workspace, groups) {
    constexpr uint64_t kLeastShareBytes = 64 << 10;
    size_t busy = 0;
    for (size_t i = 0; i < all.parts(); ++i) busy += !all.partitions_[i].blocks.empty();
    // Fewer partitions than threads share out the threads and the memory.
    const int cursors = static_cast<int>(std::clamp<size_t>(busy, 1, settings_.threads));
    share_bytes_ = std::max(memory_bytes / cursors, kLeastShareBytes);
    settings_.threads /= cursors;
  }

  void Seek(size_t part) override {
    pending_.clear();
    pending_.push_back({&all_, part});
    columns_.clear();
  }

  Batch* Next() override {
    constexpr uint32_t kBatchRecords = 8192;
    while (columns_.empty() || next_row_ == columns_[0].size()) {
      columns_.clear();
      next_row_ = 0;
      if (pending_.empty()) return nullptr;
      const Charge charge(batch_.workspace(), profile_);
      const Pending pending = std::move(pending_.back());
      pending_.pop_back();
      if (!Finish(*pending.groups, pending.partition)) Split(*pending.groups, pending.partition);
    }
    const uint32_t size = std::min(kBatchRecords, columns_[0].size() - next_row_);
    std::vector<Vector> members;
    for (const ValueStore& column : columns_)
      members.push_back(Slice(column.view(), next_row_, size));
    next_row_ += size;
    profile_.rows += size;
    batch_.arena().Reset();
    batch_.Assign(members, size);
    return &batch_;
  }

 private:
  struct Pending {
    const SpilledGroups* groups;
    size_t partition;
    std::shared_ptr<const SpilledGroups> owner;
  };

  // Fills `columns_`, unless there are too many groups.
  bool Finish(const SpilledGroups& from, size_t partition) {
    // Splitting does nothing for a few huge keys, or for keys that have one hash.
    constexpr uint32_t kFewGroups = 16;
    constexpr int kMaxLevel = 12;
    const std::vector<SpillExtent>& blocks = from.partitions_[partition].blocks;
    if (blocks.empty()) return true;
    GroupStates states(from.plan_, settings_);
    std::vector<std::optional<ItemSorter>> sorters;
    for (const SpillExtent block : blocks) {
      settings_.CheckInterrupt();
      states.Load(from.partitions_.file().Read(block, bytes_));
      if (states.group_bytes() > share_bytes_ / 2 && states.size() > kFewGroups &&
          from.level_ < kMaxLevel) {
        return false;
      }
      if (states.item_bytes() > share_bytes_ / 2) SortItems(states, sorters);
    }
    if (!sorters.empty()) SortItems(states, sorters);
    columns_ = states.Finish([&](size_t i, ValueStore& out) {
      if (sorters.empty() || !sorters[i])
        return states.accumulator(i).Finish(out, settings_.threads);
      sorters[i]->Finish(*states.accumulator(i).items(), out);
    });
    return true;
  }

  void SortItems(GroupStates& states, std::vector<std::optional<ItemSorter>>& sorters) {
    const size_t aggregates = all_.plan_.aggregates.size();
    if (sorters.empty()) sorters = std::vector<std::optional<ItemSorter>>(aggregates);
    std::vector<size_t> with_items;
    for (size_t i = 0; i < aggregates; ++i) {
      if (states.accumulator(i).items() != nullptr) with_items.push_back(i);
    }
    for (const size_t i : with_items) {
      ItemAccumulator& accumulator = *states.accumulator(i).items();
      if (!sorters[i]) {
        sorters[i].emplace(accumulator.Layout(), settings_, share_bytes_ / 2 / with_items.size(),
                           all_.counts_);
      }
      sorters[i]->Take(accumulator);
      states.Clear(i);
    }
  }

  void Split(const SpilledGroups& from, size_t partition) {
    const auto finer = std::make_shared<SpilledGroups>(from.plan_, PartitionCount(share_bytes_),
                                                       from.level_ + 1, from.counts_);
    GroupStates states(from.plan_, settings_);
    for (const SpillExtent extent : from.partitions_[partition].blocks) {
      settings_.CheckInterrupt();
      states.LoadWithin(share_bytes_ / 2, from.partitions_.file().Read(extent, bytes_),
                        [&](GroupStates& full) { finer->Take(full); });
    }
    finer->Take(states);
    for (size_t i = 0; i < finer->parts(); ++i) pending_.push_back({finer.get(), i, finer});
  }

  const SpilledGroups& all_;
  OperatorProfile& profile_;
  Settings settings_;
  uint64_t share_bytes_;
  std::vector<Pending> pending_;
  Buffer<char> bytes_;
  std::vector<ValueStore> columns_;
  uint32_t next_row_ = 0;
  ColumnBatch batch_;
};

std::unique_ptr<Cursor> SpilledGroups::NewCursor(Workspace& workspace, const Relation& groups,
                                                 uint64_t memory_bytes,
                                                 OperatorProfile& profile) const {
  return std::make_unique<Finisher>(*this, workspace, groups, memory_bytes, profile);
}

}  // namespace pinstripe::query
