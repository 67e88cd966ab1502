#pragma once

#include <span>

#include "query/exec/spill/record_store.h"
#include "query/index/row_order.h"

namespace pinstripe::query {

// What a sort is of. Records that the keys leave equal are in the order of their positions, which
// all differ.
struct SortLayout {
  // The keys at some rows of a batch.
  std::vector<RowOrder::Key> KeysAt(Batch& batch, Rows rows) const;
  bool HasKey(const Field& field) const;

  const Relation& relation;
  std::vector<SortedBy> keys;
};

// Records in memory, to be sorted.
struct SortBuffer {
  // What it takes to sort a record, besides the record.
  static constexpr size_t kBytesPerRecord = sizeof(uint64_t) + RowOrder::kBytesPerRow;

  explicit SortBuffer(const SortLayout& of) : layout(of), store(of.relation) {}

  size_t size_bytes() const { return store.size_bytes() + kBytesPerRecord * store.size(); }
  void Clear();
  // Adds some records of `batch`. The caller adds their positions.
  void Append(Batch& batch, Rows rows);
  // Moves the records of `other` to the end.
  void Take(SortBuffer& other, int threads);
  // The rows of the first `count` records, in order.
  Buffer<uint32_t> Sorted(const Settings& settings, int threads, uint64_t count = kNoRow) const;
  // Keeps only those records, in that order.
  void Sort(const Settings& settings, int threads, uint64_t count = kNoRow);

  const SortLayout& layout;
  RecordStore store;
  Buffer<uint64_t> positions;
};

}  // namespace pinstripe::query
