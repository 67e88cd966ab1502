#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "query/expr/relation.h"
#include "query/values/vector.h"
#include "table/table.h"

namespace pinstripe::query {

// A table, and the relation that stands for it: its columns, then the keys of its folders.
class ScanSource {
 public:
  // Adds the relation to `relations`. `schemas` are more places for the types of envelopes.
  ScanSource(std::shared_ptr<const Table> table, std::deque<Relation>& relations,
             const std::vector<Schema>& schemas = {});

  const Table& table() const { return *table_; }
  Relation& relation() const { return relation_; }

  // The columns behind the fields that the query needs.
  Projection ColumnsRead() const;

  // The columns that the relation's packed record is assembled from.
  Projection PackedColumns() const;

  // Whether `field` takes its value from a `key=value` folder, in `file` or in any file.
  bool IsFolderKey(const Field& field, size_t file) const {
    return field.column == nullptr || (!shared_keys_.empty() && StandsInFor(*field.column, file));
  }
  bool IsFolderKey(const Field& field) const {
    return field.column == nullptr || shared_keys_.contains(field.column);
  }
  // The one value that such a field has in `file`.
  Vector PartitionValue(const Field& key, size_t file) const;

 private:
  // A key that is a field of the records too, but not in every file. It stands in where it is not.
  struct SharedKey {
    Vector values;      // For each file; NULL where it does not stand in.
    std::string fault;  // Set if the field's type cannot hold one of them.
  };

  void AddSharedKey(const PartitionKey& key, const Column& column);
  bool StandsInFor(const Column& column, size_t file) const;

  std::shared_ptr<const Table> table_;
  Relation& relation_;
  // For each key, its value in each file.
  std::deque<ValueStore> stores_;
  absl::flat_hash_map<const Field*, Vector> partition_values_;
  absl::flat_hash_map<const Column*, SharedKey> shared_keys_;
};

}  // namespace pinstripe::query
