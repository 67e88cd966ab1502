// The views of `inspect` that go column by column. `columns` come in the order of the schema.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <span>
#include <vector>

#include "format/file_reader.h"
#include "library/inspect/report.h"

namespace pinstripe {

struct Inspected {
  const FileReader& file;
  std::span<const RowGroupReader> row_groups;
  std::span<const Column* const> columns;
};

// Runs the work for each of `count` columns, on many threads even if there are few cores: a
// column's metadata is a small read in each row group, and a disk serves those best side by side.
absl::Status ForEachColumn(size_t count, absl::FunctionRef<absl::Status(size_t index)> work);

// The facts that the summary opens with.
void ReportTotals(const FileReader& file, Report& report);

// Those of `columns` that have none of the others below them.
std::vector<const Column*> LeavesOf(std::span<const Column* const> columns);

absl::Status ReportSummary(const Inspected& inspected, Report& report);
absl::Status ReportPages(const Inspected& inspected, Report& report);
absl::Status ReportLevels(const Inspected& inspected, Report& report);

}  // namespace pinstripe
