#include "query/exec/group/group_states.h"

#include "query/exec/spill/spilled_partitions.h"

namespace pinstripe::query {
namespace {

constexpr uint32_t kGroupsTag = ~uint32_t{0};
constexpr uint32_t kStepRows = 8192;

void BeginBlock(uint32_t tag, size_t size, Buffer<char>& block) {
  block.clear();
  AppendFixed(block, tag);
  AppendFixed(block, static_cast<uint32_t>(size));
}

std::vector<Storage> StoragesOf(const Exprs& keys) {
  std::vector<Storage> storages;
  for (const Expr* key : keys) storages.push_back(key->type.storage());
  return storages;
}

}  // namespace

GroupStates::GroupStates(const AggregatePlan& plan, const Settings& settings)
    : plan_(plan), settings_(settings), accumulators_(plan.aggregates.size()) {
  Clear();
}

void GroupStates::Clear() {
  if (!plan_.keys.empty())
    keys_.emplace(StoragesOf(plan_.keys), settings_.optimizations.group_on_codes);
  for (size_t i = 0; i < accumulators_.size(); ++i) Clear(i);
}

void GroupStates::Clear(size_t aggregate) {
  accumulators_[aggregate] = plan_.aggregates[aggregate].function.create();
  accumulators_[aggregate]->Grow(size());
}

size_t GroupStates::group_bytes() {
  if (!keys_) return 0;
  size_t bytes = keys_->size_bytes();
  for (const auto& accumulator : accumulators_)
    bytes += accumulator->items() == nullptr ? accumulator->SizeBytes() : 0;
  return bytes;
}

size_t GroupStates::item_bytes() {
  size_t bytes = 0;
  for (const auto& accumulator : accumulators_)
    bytes += accumulator->items() != nullptr ? accumulator->SizeBytes() : 0;
  return bytes;
}

const uint32_t* GroupStates::FindGroups(std::span<const Vector> keys, Arena& arena) {
  const uint32_t* groups = keys_->Insert(keys, arena);
  for (const auto& accumulator : accumulators_) accumulator->Grow(size());
  return groups;
}

void GroupStates::Merge(GroupStates& other) {
  Buffer<uint32_t> groups;
  keys_ ? void(groups = keys_->Merge(*other.keys_)) : groups.push_back(0);
  other.keys_.reset();
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i]->Grow(size());
    accumulators_[i]->Merge(*other.accumulators_[i], groups.data());
    other.accumulators_[i].reset();
  }
}

Buffer<uint32_t> GroupStates::PartitionsOfGroups(uint32_t partitions, int level) {
  Buffer<uint32_t> partition_of(size());
  for (uint32_t first = 0; first < size(); first += kStepRows) {
    const uint32_t count = std::min(kStepRows, size() - first);
    arena_.Reset();
    std::vector<Vector> keys;
    for (size_t k = 0; k < plan_.keys.size(); ++k)
      keys.push_back(Slice(keys_->column(k), first, count));
    const uint64_t* hashes = HashKeys(keys, StoragesOf(plan_.keys), count, arena_);
    for (uint32_t i = 0; i < count; ++i)
      partition_of[first + i] = PartitionOf(hashes[i], level, partitions);
  }
  return partition_of;
}

void GroupStates::Save(uint32_t partitions, int level,
                       absl::FunctionRef<void(size_t partition, std::string_view block)> write) {
  const Buffer<uint32_t> partition_of = PartitionsOfGroups(partitions, level);
  const PartitionedRows groups(partition_of.data(), size(), partitions);
  Buffer<char> block;
  const auto encode = [&](const Vector& values, Storage storage, std::span<const uint32_t> rows) {
    arena_.Reset();
    EncodeVector(Gather(values, rows.data(), rows.size(), arena_), storage, arena_, block);
  };
  for (size_t partition = 0; partition < partitions; ++partition) {
    if (groups[partition].empty()) continue;
    BeginBlock(kGroupsTag, groups[partition].size(), block);
    for (size_t k = 0; k < plan_.keys.size(); ++k)
      encode(keys_->column(k), plan_.keys[k]->type.storage(), groups[partition]);
    for (const auto& accumulator : accumulators_) accumulator->Save(groups[partition], block);
    write(partition, block.view());
  }

  Buffer<int64_t> places;
  for (uint32_t i = 0; i < accumulators_.size(); ++i) {
    ItemAccumulator* accumulator = accumulators_[i]->items();
    if (accumulator == nullptr) continue;
    if (places.empty()) {
      places.Reset(size());
      for (uint32_t at = 0; at < size(); ++at)
        places[groups.rows[at]] = at - groups.starts[partition_of[groups.rows[at]]];
    }
    const std::vector<Storage> storages = accumulator->Layout().columns;
    accumulator->TakeItems([&](const GroupedRows& items) {
      const PartitionedRows rows(
          GatherArray(partition_of.data(), items.groups, items.size, items.arena), items.size,
          partitions);
      Vector item_places = Vector::OfWords(places.data(), size());
      item_places.codes = items.groups;
      item_places.size = items.size;
      for (size_t partition = 0; partition < partitions; ++partition) {
        for (std::span<const uint32_t> rest = rows[partition]; !rest.empty();) {
          const auto some = rest.first(std::min<size_t>(rest.size(), kStepRows));
          rest = rest.subspan(some.size());
          BeginBlock(i, some.size(), block);
          encode(item_places, Storage::kInteger, some);
          for (size_t c = 0; c < storages.size(); ++c) encode(items.args[c], storages[c], some);
          write(partition, block.view());
        }
      }
    });
  }
  Clear();
}

void GroupStates::LoadWithin(uint64_t room_bytes, ByteSource block,
                             absl::FunctionRef<void(GroupStates&)> overflow) {
  // Items need the groups that came before them.
  if (ByteSource(block).Take<uint32_t>() == kGroupsTag && size_bytes() > room_bytes)
    overflow(*this);
  Load(block);
}

void GroupStates::Load(ByteSource block) {
  const auto tag = block.Take<uint32_t>();
  const auto size = block.Take<uint32_t>();
  if (tag == kGroupsTag) {
    LoadGroups(block, size);
  } else if (tag < accumulators_.size() && accumulators_[tag]->items() != nullptr) {
    LoadItems(block, size, *accumulators_[tag]->items());
  }
  if (!block.empty()) ByteSource::FailAsDamaged();
}

void GroupStates::LoadGroups(ByteSource& block, uint32_t size) {
  arena_.Reset();
  std::vector<Vector> keys;
  for (const Expr* key : plan_.keys)
    keys.push_back(DecodeVector(block, key->type.storage(), size, arena_));
  loaded_.clear();
  loaded_.Append({keys_ ? FindGroups(keys, arena_) : arena_.Zeros(size), size});
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    Blaming(plan_.aggregates[i].place, [&] { accumulators_[i]->Load(block, loaded_.span()); });
  }
}

void GroupStates::LoadItems(ByteSource& block, uint32_t size, ItemAccumulator& accumulator) {
  arena_.Reset();
  const Vector places = DecodeVector(block, Storage::kInteger, size, arena_);
  auto* groups = arena_.Allocate<uint32_t>(size);
  for (uint32_t i = 0; i < size; ++i) {
    const auto place = static_cast<uint64_t>(places.integer(i));
    if (place >= loaded_.size()) ByteSource::FailAsDamaged();
    groups[i] = loaded_[place];
  }
  std::vector<Vector> columns;
  for (const Storage storage : accumulator.Layout().columns)
    columns.push_back(DecodeVector(block, storage, size, arena_));
  accumulator.AddItems({columns, groups, size, 0, arena_});
}

std::vector<ValueStore> GroupStates::Finish(
    absl::FunctionRef<void(size_t aggregate, ValueStore&)> finish) {
  std::vector<ValueStore> columns;
  if (keys_) columns = std::move(*keys_).TakeColumns();
  keys_.reset();
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const AggregateCall& call = plan_.aggregates[i];
    ValueStore& values = columns.emplace_back(call.function.type.storage());
    Blaming(call.place, [&] { finish(i, values); });
    accumulators_[i].reset();
  }
  return columns;
}

FinishedGroups GroupStates::FinishWith(GroupStates* other) {
  const int threads = settings_.threads;
  FinishedGroups finished{.first_groups = size()};
  if (other != nullptr) {
    KeyTable::Union all;
    if (keys_) {
      all = keys_->UnionWith(*other->keys_, threads);
      if (!all.added.empty()) finished.later_keys = std::move(*other->keys_).TakeColumns();
      other->keys_.reset();
    } else {
      all.ids.push_back(0);
    }
    // Few groups do not repay a thread for each aggregate.
    constexpr size_t kGroupsWorthThreads = 1 << 16;
    const int at_once = all.ids.size() < kGroupsWorthThreads
                            ? 1
                            : std::clamp(static_cast<int>(accumulators_.size()), 1, threads);
    RunTasks(at_once, accumulators_.size(), [&](int, size_t i) {
      accumulators_[i]->Grow(size() + all.added.size());
      accumulators_[i]->MergeLast(*other->accumulators_[i], all.ids.data(), threads / at_once);
      other->accumulators_[i].reset();
    });
    finished.later_rows = std::move(all.added);
  }
  finished.columns =
      Finish([&](size_t i, ValueStore& out) { accumulators_[i]->Finish(out, threads); });
  // The first view of a store writes to it, which cursors must not do at once.
  for (const ValueStore& column : finished.columns) column.view();
  return finished;
}

}  // namespace pinstripe::query
