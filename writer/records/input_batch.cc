#include "writer/records/input_batch.h"

namespace pinstripe {

void InputBatch::Refuse(size_t record, RecordFault fault, bool skipped) {
  records[record] = kRefused;
  if (!skipped) {
    records.resize(record + 1);
    first_skipped.erase(first_skipped.lower_bound(record), first_skipped.end());
    failure = std::move(fault);
    return;
  }
  ++skipped_count;
  first_skipped.emplace(record, std::move(fault));
  if (first_skipped.size() > kDescribedFaults) first_skipped.erase(std::prev(first_skipped.end()));
}

InputBatch InputBatch::CopyFrom(size_t first) const {
  InputBatch copy;
  const size_t begin = origins[first].begin;
  const size_t first_record = origins[first].first_record;
  if (is_textual()) {
    copy.source.Append(source.view().substr(begin));
  } else {
    copy.text.Append(text.view().substr(begin));
  }
  for (RunOrigin origin : std::span(origins).subspan(first)) {
    origin.begin -= begin;
    origin.end -= begin;
    origin.first_record -= first_record;
    copy.origins.push_back(std::move(origin));
  }
  for (const uint64_t slice : records.span().subspan(first_record)) {
    if (slice == kRefused) {
      copy.records.push_back(kRefused);
      ++copy.skipped_count;
    } else {
      const std::string_view record = SliceOf(text, slice);
      copy.Add(record.data() - text.data() - begin, record.size());
    }
  }
  return copy;
}

void InputBatch::Clear() {
  text.clear();
  records.clear();
  record_bytes = 0;
  origins.clear();
  source.clear();
  sources.clear();
  skipped_count = 0;
  first_skipped.clear();
  failure.reset();
}

}  // namespace pinstripe
