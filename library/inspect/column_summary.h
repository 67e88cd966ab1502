#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "format/column_reader.h"
#include "library/inspect/views.h"

namespace pinstripe {

// A column over all row groups.
struct ColumnSummary {
  // As queries see it. Defaults that absence stands for are not in `stored_count`.
  uint64_t count = 0;
  uint64_t stored_count = 0;
  uint64_t size_bytes = 0;
  uint64_t filter_bytes = 0;
  ReportCell page_overlap;
  // The commonest among the sampled pages.
  std::string encoding;
};

using SampleVisitor = absl::FunctionRef<absl::Status(ColumnReader& reader, size_t page)>;

// Reads all of the column's metadata, but decodes only a few pages, which `visit` gets too.
absl::StatusOr<ColumnSummary> SummarizeColumn(const Inspected& inspected, const Column& column,
                                              SampleVisitor visit);

std::string TypeOf(const Column& column);

}  // namespace pinstripe
