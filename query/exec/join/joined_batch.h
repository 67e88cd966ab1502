#pragma once

#include <functional>
#include <vector>

#include "query/exec/spill/record_store.h"

namespace pinstripe::query {

// The records that one input gives to a JoinedBatch: those of a batch, or else of a store.
struct JoinSide {
  // At every record.
  Vector Read(const Field& field) const {
    return batch != nullptr ? batch->Read(field, batch->All(*field.scope)) : store->values(field);
  }

  Batch* batch = nullptr;
  const RecordStore* store = nullptr;
  // If set, a Vector::dictionary for each field of the store, by its id.
  const uint64_t* dictionaries = nullptr;
  // For each joined record, one of them or kNoRow.
  RowMap records;
};

// Pairs of records, each with all that is nested in it. No value is copied until it is read.
class JoinedBatch final : public Batch {
 public:
  struct Pairs {
    JoinSide probe;
    JoinSide build;
    Vector marks;
  };

  JoinedBatch(Workspace& workspace, const Relation& of_probe)
      : Batch(workspace), of_probe_(of_probe) {}

  void Reset(const Pairs& pairs);
  // Calls `pair` only once more is wanted than what the statistics of `probe` tell.
  void Reset(Batch* probe, std::function<Pairs()> pair);

 private:
  const Pairs& pairs();
  const JoinSide& SideOf(const Field& field);
  RowMap MapOf(const Field& field);

  uint32_t DoCount(const Field& scope) override {
    return scope.is_root() ? pairs().probe.records.size : MapOf(scope).size;
  }
  const uint32_t* DoOffsets(const Field& scope) override { return MapOf(scope).offsets; }
  Vector DoRead(const Field& field, Rows rows) override;
  Summary DoSummarize(const Field& field) override;

  const Relation& of_probe_;
  Pairs pairs_;
  std::function<Pairs()> pair_;
  absl::flat_hash_map<const Field*, RowMap> maps_;
};

}  // namespace pinstripe::query
