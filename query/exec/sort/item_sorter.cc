#include "query/exec/sort/item_sorter.h"

namespace pinstripe::query {

ItemSorter::ItemSorter(const ItemLayout& layout, const Settings& settings, uint64_t memory_bytes,
                       SpillCounts& counts)
    : settings_(settings) {
  const auto add = [&](Storage storage) {
    const Type& type = storage == Storage::kText   ? kBytes
                       : storage == Storage::kReal ? kDouble
                                                   : kHugeInteger;
    relation_.AddMember(relation_.root(), "", type).need = Field::Need::kValues;
  };
  add(Storage::kInteger);
  for (const Storage storage : layout.columns) add(storage);
  const std::vector<Field*>& fields = relation_.root().members;
  std::vector<SortedBy> keys = {{fields[0], {}}};
  for (const auto& [column, order] : layout.order) keys.push_back({fields[1 + column], order});
  sorter_.emplace(SortLayout{relation_, std::move(keys)}, settings, 1, memory_bytes, counts);
}

void ItemSorter::Take(ItemAccumulator& from) {
  constexpr uint32_t kStepRows = 8192;
  Workspace workspace(settings_);
  ColumnBatch batch(workspace, relation_);
  from.TakeItems([&](const GroupedRows& items) {
    for (uint32_t first = 0; first < items.size; first += kStepRows) {
      const uint32_t size = std::min(kStepRows, items.size - first);
      workspace.arena.Reset();
      const uint32_t* rows = RowRange(first, size, workspace.arena);
      auto* groups = workspace.arena.Allocate<int64_t>(size);
      for (uint32_t i = 0; i < size; ++i) {
        const uint32_t group = items.groups[first + i];
        if (group >= counts_.size()) counts_.resize(group + size_t{1});
        ++counts_[group];
        groups[i] = group;
      }
      std::vector<Vector> columns = {Vector::OfWords(groups, size)};
      for (const Vector& column : items.args)
        columns.push_back(Gather(column, rows, size, workspace.arena));
      batch.Assign(columns, columns[0].size);
      sorter_->Add(0, batch, position_);
    }
  });
}

void ItemSorter::Finish(ItemAccumulator& empty, ValueStore& out) {
  sorter_->Finish();
  std::vector<std::vector<Vector>> pieces(settings_.threads);
  const auto read = [&](int worker, Batch& batch) {
    pieces[worker].clear();
    for (const Field* field : relation_.root().members)
      pieces[worker].push_back(batch.Read(*field, batch.All(relation_.root())));
  };
  Arena arena;
  const auto for_each = [&](ItemVisitor visit) {
    sorter_->ForEachPiece(read, [&](int worker) {
      const std::span<const Vector> columns = pieces[worker];
      arena.Reset();
      auto* groups = arena.Allocate<uint32_t>(columns[0].size);
      std::copy_n(columns[0].words, columns[0].size, groups);
      visit({columns.subspan(1), groups, columns[0].size, 0, arena});
    });
  };
  empty.FinishSorted({for_each, counts_}, out);
  sorter_.reset();
}

}  // namespace pinstripe::query
