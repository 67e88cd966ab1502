#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "format/file_reader.h"
#include "schema/column.h"

namespace pinstripe {

// A choice of columns. A chosen message brings its whole subtree, unknown fields included; any
// column brings the messages that enclose it, and anything in a map's value brings the key.
// A column in an envelope brings the payload, but not the other way round.
class Projection {
 public:
  // No paths choose everything.
  static absl::StatusOr<Projection> FromPaths(const Column& root,
                                              const std::vector<std::string>& paths);

  void Add(const Column& column);
  // The same, with what an inferred schema needs to print it and the objects around it.
  void AddWithSpellings(const Column& column);
  // Chooses where `column` occurs, but nothing below it.
  void AddPath(const Column& column);
  bool Includes(const Column& column) const;

  // The chosen children of a chosen column that occur in `row_group`, in the order of Stripe.
  absl::StatusOr<std::vector<const Column*>> Children(const RowGroupReader& row_group,
                                                      const Column& column) const;

  // Where the chosen columns lie in the file.
  absl::StatusOr<std::vector<ByteRange>> Ranges(const RowGroupReader& row_group,
                                                ChunkPart part) const;
  // Announces those, if the file prefers large reads.
  absl::StatusOr<std::shared_ptr<void>> WillRead(const RowGroupReader& row_group,
                                                 ChunkPart part) const;

 private:
  bool IsWhole(const Column& column) const;

  absl::flat_hash_set<const Column*> whole_;
  absl::flat_hash_map<const Column*, absl::flat_hash_set<const Column*>> chosen_children_;
};

}  // namespace pinstripe
