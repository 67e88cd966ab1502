#include "shredder/row_group_builder.h"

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

struct PageSize {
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

void RecordCounts::Add(const RecordCounts& other) {
  records += other.records;
  normalised_records += other.normalised_records;
  record_bytes += other.record_bytes;
  unknown_field_bytes += other.unknown_field_bytes;
}

RecordCounts RowGroupBuilder::Build(Buffer<char>& text, std::span<uint64_t> records,
                                    OnBadRecord on_bad_record, EncodedRowGroup& row_group) {
  while (!Shred(text, records, on_bad_record)) shredder_.DropColumns();
  if (pages_.empty()) return {};
  std::vector<EncodedRowGroup::Part> parts;
  ListEncodedColumns(shredder_.root(), parts);
  row_group.Build(pages_, parts, text);
  shredder_.DropColumnsIfMany();
  return counts_;
}

bool RowGroupBuilder::Shred(Buffer<char>& text, std::span<uint64_t> records,
                            OnBadRecord on_bad_record) {
  const bool has_earlier_columns = shredder_.column_count() > 0;
  pages_.clear();
  shredder_.tally = {};
  counts_ = {};
  const uint32_t page_records = options_.page_records != 0 ? options_.page_records : kPageRecords;
  for (size_t next = 0, end = records.size(); next < end;) {
    size_t step_end =
        std::min<size_t>(end, next + page_records - shredder_.root().size % page_records);
    const uint64_t end_bytes = shredder_.tally.record_bytes + kBytesPerCount;
    for (; next < step_end && shredder_.tally.record_bytes < end_bytes; ++next) {
      if (records[next] == kLeftOut) [[unlikely]]
        continue;
      const std::string_view record = SliceOf(text, records[next]);
      const absl::Status status = shredder_.Add(text, record.data() - text.data(), record.size());
      if (status.ok()) [[likely]] {
        counts_.record_bytes += record.size();
        continue;
      }
      if (absl::IsResourceExhausted(status) && has_earlier_columns) return false;
      records[next] = kLeftOut;
      if (!on_bad_record(next, status)) end = step_end = next + 1;
    }
    if (shredder_.root().size > 0 && (next == end || IsPageFull())) EncodePage(text);
  }
  return true;
}

bool RowGroupBuilder::IsPageFull() {
  const PageColumn& root = shredder_.root();
  if (options_.page_records != 0) return root.size == options_.page_records;
  PageSize page;
  page.Add(root);
  if (page.most_values >= kMaxColumnValues || page.values >= kMaxPageValues) return true;
  return (root.size >= kPageRecords || shredder_.tally.record_bytes >= kPageBytes) &&
         (page.columns <= kFewColumns || page.values >= page.columns * kLeastValuesPerColumn);
}

void RowGroupBuilder::EncodePage(PaddedPointer<const char> text) {
  PageColumn& root = shredder_.root();
  EncodeChildren(root, text);
  const RecordShredder::Tally tally = std::exchange(shredder_.tally, {});
  pages_.push_back({root.size, tally.record_bytes});
  counts_.records += root.size;
  counts_.normalised_records += tally.normalised_records;
  Truncate(root, 0);
}

void RowGroupBuilder::EncodeChildren(PageColumn& message, PaddedPointer<const char> text) {
  for (const std::unique_ptr<PageColumn>& child : message.children) {
    if (child->total_size() == 0) continue;
    EncodeColumnPage(*child, pages_.size(), text, options_);
    for (uint32_t i = 0; i < child->size && child->column->is_unknown_fields(); ++i) {
      counts_.unknown_field_bytes += SliceOf(text, child->values[i]).size();
    }
    EncodeChildren(*child, text);
  }
}

}  // namespace pinstripe
