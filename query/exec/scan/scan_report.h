#pragma once

#include <cstdint>

#include "assembler/projection.h"
#include "query/exec/scan/page_trace.h"

namespace pinstripe::query {

// What a scan did under EXPLAIN ANALYZE. It borrows from the scan, until that runs again.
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

}  // namespace pinstripe::query
