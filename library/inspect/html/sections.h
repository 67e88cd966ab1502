// The parts of the page's data. Each adds keys to a JSON report, for the script of the same name.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "assembler/projection.h"
#include "library/inspect/html/analyzed_query.h"
#include "library/inspect/views.h"

namespace pinstripe::html {

// Bounds that keep the page quick and small. docs/command-line.md lists them.
inline constexpr size_t kMaxListedColumns = 1000;
inline constexpr size_t kMaxGridRows = 100;
inline constexpr size_t kMaxGridWidth = 200;
inline constexpr size_t kMaxGridCells = 10'000;
inline constexpr size_t kMaxLeaves = 24;
inline constexpr uint32_t kMaxRecords = 3;
inline constexpr size_t kMaxRecordTextBytes = 4000;
inline constexpr size_t kMaxEntriesInRecord = 8;

struct SizedColumn {
  const Column* column;
  bool is_queried = false;
  uint64_t own_bytes = 0;
  // With all that is below it.
  uint64_t tree_bytes = 0;
  uint64_t tree_columns = 0;
};

// The root, the inspected columns and the messages around them, in the order of the schema.
std::vector<SizedColumn> SizeColumns(const Inspected& inspected, const AnalyzedQuery& run);

// At most `limit`, in the same order: those of the query, and then the largest.
std::vector<SizedColumn> Foremost(std::span<const SizedColumn> columns, size_t limit,
                                  uint64_t SizedColumn::*size);

// A value of the data. It is a string even if it is a number, which JavaScript would round.
ReportCell ExactValue(const ReportCell& value);

// In both, `listed` begins with the root and has the parent of every other column.
absl::Status ReportColumns(const Inspected& inspected, std::span<const SizedColumn> listed,
                           Report& report);
absl::Status ReportGrid(const Inspected& inspected, std::span<const SizedColumn> listed,
                        const AnalyzedQuery& run, Report& report);

// The few leaves whose records, levels and machine are shown.
struct ShownLeaves {
  // Where there are too many, it keeps those that occur soonest.
  static absl::StatusOr<ShownLeaves> Among(const Inspected& inspected,
                                           std::vector<const Column*> leaves);

  std::vector<const Column*> columns;
  Projection projection;
};

// These, and Among, need a file that has records.
absl::Status ReportRecords(const Inspected& inspected, const ShownLeaves& leaves, Report& report);
absl::Status ReportMachine(const Inspected& inspected, const ShownLeaves& leaves, Report& report);

}  // namespace pinstripe::html
