// Batches as bytes: the number of records and then, field by field, the offsets of each scope and
// the values of each field that is read.
#pragma once

#include <vector>

#include "query/exec/core/batch.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {

// Returns the bytes that the records take in a RecordStore.
size_t EncodeBatch(Batch& batch, const Relation& relation, Buffer<char>& out);

// Records whose columns are at hand.
class ColumnBatch final : public Batch {
 public:
  ColumnBatch(Workspace& workspace, const Relation& relation)
      : Batch(workspace), relation_(relation), columns_(relation.fields().size()) {}

  // Undoes EncodeBatch. It points into the source and the arena.
  void Decode(ByteSource& source);
  // For a relation without repeated fields: the members of its root, in `size` records.
  void Assign(std::span<const Vector> members, uint32_t size);

 private:
  struct Column {
    uint32_t count = 0;
    const uint32_t* offsets = nullptr;
    Vector values;
  };

  uint32_t DoCount(const Field& scope) override { return columns_[scope.id].count; }
  const uint32_t* DoOffsets(const Field& scope) override { return columns_[scope.id].offsets; }
  Vector DoRead(const Field& field, Rows rows) override {
    return Gather(columns_[field.id].values, rows, arena());
  }

  const Relation& relation_;
  std::vector<Column> columns_;
};

}  // namespace pinstripe::query
