#pragma once

#include <cstdint>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/exec/scan/scan_report.h"
#include "query/exec/scan/scan_source.h"

namespace pinstripe::query {

// One of `count` runs of a table's row groups, which are about equally many.
struct Share {
  uint32_t index = 0;
  uint32_t count = 1;
};

bool IsScan(const Operator& source);
const ScanSource& SourceOfScan(const Operator& scan);
uint64_t RowGroupCount(const Operator& scan);
// The parts outside `share` keep their numbers, but yield no batches.
void RestrictScan(Operator& scan, Share share);

// Of each scan at or below `top`, in the order of EXPLAIN. Call it after a run that was analyzed.
std::vector<ScanReport> ReportScans(const Operator& top);

// If `source` is a scan, tells it how many pages the statistics leave of the filter above it.
void NotePlannedPages(Operator& source, uint64_t pages);

}  // namespace pinstripe::query
