#include "query/exec/scan/page_source.h"

#include "query/runtime/failure.h"
#include "table/envelope.h"

namespace pinstripe::query {

void PageSource::OpenPart(size_t part) {
  part_ = part;
  announcement_.reset();
  row_group_.reset();
  decoded_last_part_ = std::exchange(decoded_, false);
}

void PageSource::TurnTo(size_t page) {
  page_ = page;
  envelopes_.clear();
}

void PageSource::Announce(ChunkPart part) {
  announced_ = part;
  announcement_ = Unwrap(needed_.WillRead(row_group_->reader, part));
}

const RowGroupReader& PageSource::RowGroupOf(const Column& column) {
  if (column.parent() != nullptr && !needed_.Includes(column))
    Raise(absl::InternalError(Concat("the scan was not told that ", column.path(), " is read")));
  if (!row_group_) {
    row_group_ = Unwrap(table_.OpenPart(part_, needed_));
    // While statistics answer for whole row groups, their values are not fetched ahead.
    Announce(decoded_last_part_ ? ChunkPart::kAll : ChunkPart::kMetadata);
  }
  const Column* envelope = column.envelope();
  if (envelope == nullptr) return row_group_->reader;
  if (const auto known = envelopes_.find(envelope); known != envelopes_.end())
    return known->second.reader;
  const RowGroupReader& outside = RowGroupOf(*envelope->parent());
  WillDecode();
  OpenRowGroup inside = Unwrap(OpenEnvelope(outside, page_, *envelope, needed_, parse_tables_));
  return envelopes_.emplace(envelope, std::move(inside)).first->second.reader;
}

}  // namespace pinstripe::query
