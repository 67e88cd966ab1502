#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "format/file_reader.h"
#include "query/exec/scan/scan.h"
#include "query/prepared_query.h"

namespace pinstripe::html {

// A query that was run on the inspected file, as EXPLAIN ANALYZE runs it. Empty if there is none.
struct AnalyzedQuery {
  static absl::StatusOr<AnalyzedQuery> Of(const std::string& sql, const std::string& path,
                                          const FileReader& file);

  // Whether any scan was set to read this column of the inspected file.
  bool Uses(const Column& column) const;

  std::unique_ptr<query::PreparedQuery> query;
  std::vector<std::string> plan;
  // Only those of the file.
  std::vector<query::ScanReport> scans;
};

// A scan opens the file anew, and so has columns of its own. Null if it does not use this one.
const Column* ColumnUsedBy(const query::ScanReport& scan, const Column& column);

}  // namespace pinstripe::html
