#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <vector>

#include "format/column_reader.h"
#include "library/inspect/report.h"

namespace pinstripe {

struct LevelEntry {
  ReportCell value;
  int repetition_level;
  int definition_level;
};

// Works out a leaf's repetition and definition levels from the shapes along its path.
class LevelWalker {
 public:
  // Returns whether it wants more.
  using Visitor = absl::FunctionRef<bool(LevelEntry entry)>;

  explicit LevelWalker(const Column& leaf, size_t max_value_bytes = SIZE_MAX)
      : leaf_(leaf), max_value_bytes_(max_value_bytes), offsets_(leaf.depth()) {}

  absl::Status Open(const RowGroupReader& row_group);
  absl::Status TurnTo(size_t page);

  // Visits the entries of a record of the page. Returns false if `visit` did.
  bool Walk(uint32_t record, Visitor visit) const { return Walk(0, record, 0, visit); }

 private:
  bool Walk(size_t depth, uint32_t occurrence, int repetition_level, Visitor visit) const;
  ReportCell ValueAt(uint32_t occurrence) const;

  const Column& leaf_;
  size_t max_value_bytes_;
  std::vector<ColumnReader> readers_;  // From the root down.
  std::vector<Buffer<uint32_t>> offsets_;
  ValueBuffers buffers_;
  Values values_;
};

}  // namespace pinstripe
