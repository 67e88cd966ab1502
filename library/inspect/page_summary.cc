#include "library/inspect/page_summary.h"

namespace pinstripe {

void PageSummary::Add(const ColumnReader& reader, const ColumnReader& parent, size_t page) {
  statistics_.Merge(column_->kind(), reader.statistics(page));
  size_bytes_ += reader.shape_bytes(page) + reader.value_bytes(page);
  if (column_->repeated() || reader.count(page) >= parent.count(page)) return;
  const uint64_t absent = parent.count(page) - reader.count(page);
  if (column_->absent_is_default()) {
    statistics_.Merge(column_->kind(), {.count = absent, .has_bounds = true});
  } else {
    nulls_ += absent;
  }
}

ReportCell PageSummary::Bound(bool upper) const {
  if (!statistics_.has_bounds) return ReportCell::Null();
  if (column_->kind() != ValueKind::kBytes)
    return ReportCell::Number(*column_, upper ? statistics_.max : statistics_.min);
  return upper ? ReportCell::Bytes(*column_, statistics_.max_bytes, statistics_.max_is_cut)
               : ReportCell::Bytes(*column_, statistics_.min_bytes, statistics_.min_is_cut);
}

}  // namespace pinstripe
