// Records in memory, for operators that must see all of their input first.
#pragma once

#include <span>
#include <vector>

#include "query/exec/core/operator.h"

namespace pinstripe::query {

// `size` rows from `first` on.
const uint32_t* RowRange(uint32_t first, uint32_t size, Arena& arena);

// Holds the scopes of a relation, and those of its fields that are read, by column.
class RecordStore {
 public:
  explicit RecordStore(const Relation& relation);

  uint32_t size() const { return size_; }
  size_t size_bytes() const;
  size_t largest_column_bytes() const;
  // Keeps the memory, for more records.
  void Clear();
  void Append(Batch& batch);
  // Moves the records of `other` to the end, a column at a time.
  void Take(RecordStore& other, int threads);
  // Keeps only the records at `order`, in that order. It goes a column at a time, which misses the
  // cache less than gathering whole records does.
  void Reorder(std::span<const uint32_t> order, const Settings& settings);
  // For a relation without repeated fields: the members of its root, which all have `size` values.
  void Assign(std::vector<ValueStore> members, uint32_t size);

  // Any number of threads may call these at once.
  const Vector& values(const Field& field) const { return columns_[field.id].view; }
  const Buffer<uint32_t>& offsets(const Field& scope) const { return columns_[scope.id].offsets; }

 private:
  struct StoredColumn {
    void AppendOffsets(const uint32_t* more, size_t parents);
    void AppendValues(const Vector& more);

    ValueStore values;
    Vector view;
    Buffer<uint32_t> offsets;
  };

  void Grow(uint32_t records);

  const Relation* relation_;
  std::vector<StoredColumn> columns_;
  uint32_t size_ = 0;
};

// All records of a store, which has to outlive it.
class StoredBatch final : public Batch {
 public:
  StoredBatch(Workspace& workspace, const RecordStore& store) : Batch(workspace), store_(store) {}

 private:
  uint32_t DoCount(const Field& scope) override {
    return scope.is_root() ? store_.size() : store_.offsets(scope).end()[-1];
  }
  const uint32_t* DoOffsets(const Field& scope) override { return store_.offsets(scope).data(); }
  Vector DoRead(const Field& field, Rows rows) override {
    return Gather(store_.values(field), rows, arena());
  }

  const RecordStore& store_;
};

// Some records of a store, in any order.
class GatheredBatch final : public MappedBatch {
 public:
  GatheredBatch(Workspace& workspace, const RecordStore& store)
      : MappedBatch(workspace), store_(store), all_(workspace, store) {}

  // `rows` is padded, and has to outlive its use.
  void Reset(std::span<const uint32_t> rows) {
    MappedBatch::Reset(all_, {rows.data(), static_cast<uint32_t>(rows.size()), false});
  }

  using MappedBatch::MapOf;

 private:
  Vector DoRead(const Field& field, Rows rows) override;

  const RecordStore& store_;
  StoredBatch all_;
};

}  // namespace pinstripe::query
