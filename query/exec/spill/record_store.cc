#include "query/exec/spill/record_store.h"

#include <numeric>

#include "query/exec/core/operators.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {
namespace {

constexpr size_t kRecordsPerPart = 8192;

class StoredCursor final : public Cursor {
 public:
  StoredCursor(Workspace& workspace, const RecordStore& store)
      : size_(store.size()), all_(workspace, store), batch_(workspace) {}

  void Seek(size_t part) override { first_ = part * kRecordsPerPart; }

  Batch* Next() override {
    if (first_ >= size_) return nullptr;
    batch_.arena().Reset();
    const uint32_t count = std::min(size_ - first_, kRecordsPerPart);
    batch_.Reset(all_, {RowRange(std::exchange(first_, size_), count, batch_.arena()), count});
    return &batch_;
  }

 private:
  size_t size_;
  size_t first_ = 0;
  StoredBatch all_;
  MappedBatch batch_;
};

// Records that are given in advance.
class Literal final : public Operator {
 public:
  Literal(Relation& relation, std::vector<ValueStore> members, uint32_t size)
      : Operator(relation, nullptr), store_(relation) {
    store_.Assign(std::move(members), size);
  }

  size_t Start(const Settings& /*settings*/) override {
    profile().rows = store_.size();
    return (store_.size() + kRecordsPerPart - 1) / kRecordsPerPart;
  }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<StoredCursor>(workspace, store_);
  }

 private:
  RecordStore store_;
};

}  // namespace

const uint32_t* RowRange(uint32_t first, uint32_t size, Arena& arena) {
  auto* rows = arena.Allocate<uint32_t>(size);
  std::iota(rows, rows + size, first);
  return rows;
}

RecordStore::RecordStore(const Relation& relation)
    : relation_(&relation), columns_(relation.fields().size()) {
  Clear();
}

size_t RecordStore::size_bytes() const {
  size_t bytes = 0;
  for (const StoredColumn& column : columns_)
    bytes += SizeBytes(column.view) + column.offsets.span().size_bytes();
  return bytes;
}

size_t RecordStore::largest_column_bytes() const {
  size_t bytes = 0;
  for (const StoredColumn& column : columns_) bytes = std::max(bytes, SizeBytes(column.view));
  return bytes;
}

void RecordStore::Clear() {
  size_ = 0;
  for (const Field& field : relation_->fields()) {
    StoredColumn& column = columns_[field.id];
    column.values.Reset(field.type.storage());
    column.view = column.values.view();
    if (field.repeated) column.offsets.Assign(1, 0);
  }
}

void RecordStore::Append(Batch& batch) {
  Grow(batch.Count(relation_->root()));
  for (const Field& field : relation_->fields()) {
    if (!field.is_stored()) continue;
    StoredColumn& column = columns_[field.id];
    if (field.repeated)
      column.AppendOffsets(batch.Offsets(field), batch.Count(field.outer_scope()));
    if (field.is_read()) column.AppendValues(batch.Read(field, batch.All(*field.scope)));
  }
}

void RecordStore::Take(RecordStore& other, int threads) {
  Grow(other.size_);
  RunTasks(threads, columns_.size(), [&](int, size_t id) {
    const StoredColumn taken = std::move(other.columns_[id]);
    if (!taken.offsets.empty())
      columns_[id].AppendOffsets(taken.offsets.data(), taken.offsets.size() - 1);
    columns_[id].AppendValues(taken.view);
  });
  other.Clear();
}

void RecordStore::Reorder(std::span<const uint32_t> order, const Settings& settings) {
  constexpr uint32_t kStepRows = 2048;
  Workspace workspace(settings);
  GatheredBatch batch(workspace, *this);
  batch.Reset(order);
  std::vector<RowMap> maps;
  for (const Field& field : relation_->fields())
    maps.push_back(field.is_root() || field.is_stored() ? batch.MapOf(field) : RowMap());
  Arena arena;

  for (const Field& field : relation_->fields()) {
    if (!field.is_stored()) continue;
    StoredColumn& column = columns_[field.id];
    const RowMap& map = maps[field.id];
    if (field.repeated) {
      column.offsets.resize(1);
      column.AppendOffsets(map.offsets, maps[field.parent->id].size);
    }
    if (!field.is_read()) continue;
    ValueStore values(field.type.storage());
    for (uint32_t first = 0; first < map.size; first += kStepRows) {
      arena.Reset();
      values.Append(
          Gather(column.view, map.to + first, std::min(kStepRows, map.size - first), arena));
    }
    // Copying back keeps each column's memory the size that it needs.
    column.values.Reset(field.type.storage());
    column.values.Append(values.view());
    column.view = column.values.view();
  }
  size_ = static_cast<uint32_t>(order.size());
}

void RecordStore::Grow(uint32_t records) {
  if (records >= kNoRow - size_)
    Raise(absl::ResourceExhaustedError("cannot hold over 4 billion rows"));
  size_ += records;
}

void RecordStore::StoredColumn::AppendOffsets(const uint32_t* more, size_t parents) {
  const uint32_t before = offsets.back();
  if (more[parents] >= kNoRow - before)
    Raise(absl::ResourceExhaustedError("cannot hold over 4 billion values"));
  std::transform(more + 1, more + 1 + parents, offsets.Extend(parents),
                 [=](uint32_t end) { return before + end; });
}

void RecordStore::StoredColumn::AppendValues(const Vector& more) {
  values.Append(more);
  view = values.view();
}

void RecordStore::Assign(std::vector<ValueStore> members, uint32_t size) {
  size_ = size;
  for (size_t i = 0; i < members.size(); ++i) {
    StoredColumn& column = columns_[relation_->root().members[i]->id];
    column.values = std::move(members[i]);
    column.view = column.values.view();
  }
}

Vector GatheredBatch::DoRead(const Field& field, Rows rows) {
  const uint32_t* wanted = GatherArray(MapOf(field).to, rows.positions, rows.size, arena());
  const Vector& all = store_.values(field);
  // Texts stay where they are. Whoever reads them would wait for each in turn.
  if (const Strings texts = all.texts; texts.data != nullptr) {
    for (uint32_t i = 0; i < rows.size; ++i) {
      __builtin_prefetch(texts.data + texts.offsets[wanted[i]], 0, 2);
      __builtin_prefetch(texts.data + texts.offsets[wanted[i] + 1], 0, 2);
    }
  }
  return Gather(all, wanted, rows.size, arena());
}

std::unique_ptr<Operator> MakeConstant(Relation& relation, const std::vector<std::string>& texts) {
  std::vector<ValueStore> members;
  while (members.size() < relation.root().members.size()) members.emplace_back(Storage::kText);
  for (size_t i = 0; i < texts.size(); ++i) members[i % members.size()].AppendText(texts[i]);
  const auto size = static_cast<uint32_t>(members.empty() ? 1 : texts.size() / members.size());
  return std::make_unique<Literal>(relation, std::move(members), size);
}

}  // namespace pinstripe::query
