#pragma once

#include <cstdint>

#include "assembler/projection.h"
#include "pinstripe/split_query.h"
#include "query/exec/core/operator.h"
#include "query/exec/scan/page_batch.h"
#include "query/exec/scan/page_trace.h"
#include "query/exec/scan/scan_source.h"

namespace pinstripe::query {

// What a scan did under EXPLAIN ANALYZE. It borrows from the scan.
struct ScanReport {
  const Table& table;
  Projection columns;
  const PageTrace& trace;
  uint64_t pages_read = 0;
  uint64_t pages_skipped = 0;
  uint64_t pages_answered = 0;
  uint64_t bytes_read = 0;
  uint64_t row_layout_bytes = 0;
};

// The records of a table. Its parts are the row groups, and its batches the pages.
class Scan final : public Operator {
 public:
  // The row groups outside `shard` keep their numbers, but yield no batches. Borrows `source`.
  Scan(const ScanSource& source, TableShare shard)
      : Operator(source.relation(), nullptr), source_(source), shard_(shard) {}

  size_t Start(const Settings& settings) override;
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override;
  std::vector<std::string> RunDetails() override;
  ScanReport Report();

 private:
  const ScanSource& source_;
  TableShare shard_;
  ScanCounts counts_;
};

// A size for EXPLAIN, such as "12.5 MB".
std::string FormatBytes(uint64_t bytes);

}  // namespace pinstripe::query
