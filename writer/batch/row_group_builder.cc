#include "writer/batch/row_group_builder.h"

#include "base/status.h"
#include "format/encodings/strings.h"
#include "shredder/page_encoding.h"

namespace pinstripe {
namespace {

constexpr uint32_t kPageRecords = 8192;
constexpr uint64_t kPageBytes = 4 << 20;

// A value can be one byte of input and twenty of memory, so values end a page too.
constexpr size_t kMaxColumnValues = 256 << 10;
constexpr size_t kMaxPageValues = 2560 << 10;
// Counting them visits every column, so it is done once in this many bytes.
constexpr uint64_t kBytesPerCount = 256 << 10;

// A column pays for metadata and for choosing encodings in every page, so where thousands of
// columns hold a few values each, the page runs on until they average this many.
constexpr size_t kLeastValuesPerColumn = 1024;
constexpr size_t kFewColumns = 64;

struct Census {
  void Add(const PageColumn& column) {
    const size_t size = column.total_size();
    if (size == 0) return;
    values += size;
    most_values = std::max(most_values, size);
    ++columns;
    for (const std::unique_ptr<PageColumn>& child : column.children) Add(*child);
  }

  size_t values = 0;
  size_t most_values = 0;
  size_t columns = 0;
};

}  // namespace

void AddCounts(const WriteSummary& from, WriteSummary& to) {
  for (const auto count : {&WriteSummary::records, &WriteSummary::normalised_records,
                           &WriteSummary::record_bytes, &WriteSummary::unknown_field_bytes}) {
    to.*count += from.*count;
  }
}

absl::Status RowGroupBuilder::Process(InputBatch& batch, BatchResult& result) {
  // How much a batch of text holds is known only now.
  size_t group_records = options_.row_group_records;
  if (batch.is_textual()) {
    const size_t groups = batch.record_bytes / options_.row_group_bytes + 1;
    group_records = std::min(group_records, (batch.records.size() + groups - 1) / groups);
  }
  result.summary = {};
  size_t built = 0;
  for (size_t first = 0; first < batch.records.size(); first += group_records) {
    while (!Shred(batch, first, first + group_records)) shredder_.DropColumns();
    if (pages_.empty()) continue;
    if (built == result.row_groups.size()) result.row_groups.emplace_back();
    Encode(batch, result.row_groups[built++]);
    AddCounts(summary_, result.summary);
  }
  result.row_groups.resize(built);
  return absl::OkStatus();
}

void RowGroupBuilder::Encode(const InputBatch& batch, EncodedRowGroup& row_group) {
  std::vector<EncodedRowGroup::Part> parts;
  ListEncodedColumns(shredder_.root(), parts);
  row_group.Build(pages_, parts, batch.text.data());
  shredder_.DropColumnsIfMany();
}

bool RowGroupBuilder::Shred(InputBatch& batch, size_t first, size_t end) {
  const bool has_earlier_columns = shredder_.column_count() > 0;
  pages_.clear();
  shredder_.tally = {};
  summary_ = {};
  end = std::min(end, batch.records.size());
  const uint32_t page_records = options_.page_records != 0 ? options_.page_records : kPageRecords;
  for (size_t next = first; next < end;) {
    size_t step_end =
        std::min<size_t>(end, next + page_records - shredder_.root().size % page_records);
    const uint64_t end_bytes = shredder_.tally.record_bytes + kBytesPerCount;
    for (; next < step_end && shredder_.tally.record_bytes < end_bytes; ++next) {
      if (batch.records[next] == InputBatch::kRefused) [[unlikely]]
        continue;
      const std::string_view record = SliceOf(batch.text.data(), batch.records[next]);
      const absl::Status status =
          shredder_.Add(batch.text, record.data() - batch.text.data(), record.size());
      if (status.ok()) [[likely]] {
        summary_.record_bytes += record.size();
        continue;
      }
      if (absl::IsResourceExhausted(status) && has_earlier_columns) return false;
      batch.Refuse(next, {status}, options_.skip_bad && absl::IsInvalidArgument(status));
      end = std::min(end, batch.records.size());
      step_end = std::min(step_end, end);
    }
    if (shredder_.root().size > 0 && (next == end || IsPageFull())) EncodePage(batch.text.data());
  }
  return true;
}

bool RowGroupBuilder::IsPageFull() {
  const PageColumn& root = shredder_.root();
  if (options_.page_records != 0) return root.size == options_.page_records;
  Census census;
  census.Add(root);
  if (census.most_values >= kMaxColumnValues || census.values >= kMaxPageValues) return true;
  return (root.size >= kPageRecords || shredder_.tally.record_bytes >= kPageBytes) &&
         (census.columns <= kFewColumns || census.values >= census.columns * kLeastValuesPerColumn);
}

void RowGroupBuilder::EncodePage(const char* text) {
  PageColumn& root = shredder_.root();
  EncodeChildren(root, text);
  const RecordShredder::Tally tally = std::exchange(shredder_.tally, {});
  pages_.push_back({root.size, tally.record_bytes});
  summary_.records += root.size;
  summary_.normalised_records += tally.normalised_records;
  Truncate(root, 0);
}

void RowGroupBuilder::EncodeChildren(PageColumn& message, const char* text) {
  for (const std::unique_ptr<PageColumn>& child : message.children) {
    if (child->total_size() == 0) continue;
    EncodeColumnPage(*child, pages_.size(), text, options_);
    for (uint32_t i = 0; i < child->size && child->column->is_unknown_fields(); ++i) {
      summary_.unknown_field_bytes += SliceOf(text, child->values[i]).size();
    }
    EncodeChildren(*child, text);
  }
}

}  // namespace pinstripe
