#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <optional>

#include "pinstripe/schema.h"
#include "schema/column.h"

namespace pinstripe {

// Pairs the columns of a file's schema with those of its table's: by field number or, if they were
// inferred, by key. Any number of threads may share it.
class ColumnMatch {
 public:
  // If given, `renumbered` is `file` but for its numbers, which are those to match by.
  ColumnMatch(Schema file, Schema table, std::optional<Schema> renumbered = std::nullopt)
      : file_(std::move(file)), table_(std::move(table)), renumbered_(std::move(renumbered)) {}

  const Schema& file() const { return file_; }
  const Schema& table() const { return table_; }
  bool by_key() const { return table_.inferred(); }

  // Null if the other schema has no such column.
  const Column* InFile(const Column& of_table) const;
  const Column* InTable(const Column& of_file) const;

 private:
  const Column* Find(const Column& column, const Column& root) const;

  Schema file_;
  Schema table_;
  std::optional<Schema> renumbered_;
  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<const google::protobuf::Descriptor*,
                              absl::flat_hash_map<absl::string_view, uint32_t>>
      numbers_by_key_;
};

}  // namespace pinstripe
