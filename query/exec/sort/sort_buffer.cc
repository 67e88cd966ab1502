#include "query/exec/sort/sort_buffer.h"

#include <algorithm>

namespace pinstripe::query {

std::vector<RowOrder::Key> SortLayout::KeysAt(Batch& batch, Rows rows) const {
  std::vector<RowOrder::Key> values;
  for (const auto& [field, order] : keys)
    values.push_back({batch.Read(*field, rows), field->type.storage(), order});
  return values;
}

bool SortLayout::HasKey(const Field& field) const {
  return std::ranges::find(keys, &field, &SortedBy::field) != keys.end();
}

void SortBuffer::Take(SortBuffer& other, int threads) {
  store.Take(other.store, threads);
  positions.Append(other.positions.span());
  other.positions.clear();
}

void SortBuffer::Clear() {
  store.Clear();
  positions.clear();
}

void SortBuffer::Append(Batch& batch, Rows rows) {
  if (rows.size == 0) return;
  if (rows.positions == nullptr) return store.Append(batch);
  MappedBatch chosen(batch.workspace());
  chosen.Reset(batch, RowMap::Of(rows));
  store.Append(chosen);
}

Buffer<uint32_t> SortBuffer::Sorted(const Settings& settings, int threads, uint64_t count) const {
  std::vector<RowOrder::Key> keys;
  for (const auto& [field, order] : layout.keys)
    keys.push_back({store.values(*field), field->type.storage(), order});
  RowOrder order(std::move(keys), positions.data(), store.size(), threads);
  order.KeepFirst(count);
  order.Sort(&settings);
  return order.Rows();
}

void SortBuffer::Sort(const Settings& settings, int threads, uint64_t count) {
  const Buffer<uint32_t> order = Sorted(settings, threads, count);
  store.Reorder(order.span(), settings);
  Buffer<uint64_t> ordered(order.size());
  for (size_t i = 0; i < order.size(); ++i) ordered[i] = positions[order[i]];
  positions = std::move(ordered);
}

}  // namespace pinstripe::query
