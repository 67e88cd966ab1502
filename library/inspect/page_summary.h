#pragma once

#include "format/column_reader.h"
#include "library/inspect/report.h"

namespace pinstripe {

// Some pages of a column as queries see them: where absence means zero, the zeros count and lie
// within the bounds.
class PageSummary {
 public:
  explicit PageSummary(const Column& column) : column_(&column) {}

  void Add(const ColumnReader& reader, const ColumnReader& parent, size_t page);

  ReportCell values() const { return ReportCell::Count(statistics_.count); }
  ReportCell nulls() const { return ReportCell::Count(nulls_); }
  ReportCell bytes() const { return ReportCell::Count(size_bytes_); }
  ReportCell min() const { return Bound(false); }
  ReportCell max() const { return statistics_.has_nan ? ReportCell::Label("NaN") : Bound(true); }

 private:
  ReportCell Bound(bool upper) const;

  const Column* column_;
  Statistics statistics_;
  uint64_t nulls_ = 0;
  uint64_t size_bytes_ = 0;
};

}  // namespace pinstripe
