#include "format/column_reader.h"

#include <algorithm>

#include "base/scratch.h"
#include "base/status.h"
#include "format/pages/bloom_filter.h"
#include "format/pages/page_metadata.h"
#include "format/pages/value_block.h"

namespace pinstripe {

ColumnReader::ColumnReader(const RowGroupReader& row_group, const Column& column)
    : file_(&row_group.file()),
      row_group_(row_group.index()),
      column_(&column),
      pages_(row_group.pages().size()) {}

absl::StatusOr<ColumnReader> ColumnReader::Open(const RowGroupReader& row_group,
                                                const Column& column) {
  ColumnReader reader(row_group, column);
  if (column.parent() == nullptr) {
    for (size_t page = 0; page < reader.pages_.size(); ++page) {
      reader.pages_[page].statistics.count = row_group.pages()[page].record_count;
    }
  } else if (const std::optional<Extent> extent = row_group.FindMetadata(column)) {
    PIN_RETURN_IF_ERROR(reader.Located(reader.ParseMetadata(*extent)));
  }
  return reader;
}

absl::Status ColumnReader::ParseMetadata(const Extent& extent) {
  const auto malformed = [] { return absl::DataLossError("its metadata is malformed"); };
  Scratch<char> bytes;
  PIN_RETURN_IF_ERROR(Fetch(extent, bytes));
  metadata::Chunk chunk;
  if (!chunk.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      static_cast<size_t>(chunk.pages_size()) > pages_.size()) {
    return malformed();
  }

  // The blocks end where the metadata begins, so they are placed from the last one back.
  uint64_t offset = extent.offset;
  const auto place = [&](uint64_t size_bytes, uint32_t checksum, Extent& block) {
    if (size_bytes > offset) return false;
    block = {offset -= size_bytes, size_bytes, checksum};
    return true;
  };
  filter_section_bytes_ = chunk.bloom_section_bytes();
  filter_checksums_.assign(chunk.bloom_checksums().begin(), chunk.bloom_checksums().end());
  Extent filter;
  if (filter_section_bytes_ % kBloomBlockBytes != 0 || !place(filter_bytes(), 0, filter) ||
      !place(chunk.dictionary_bytes(), chunk.dictionary_checksum(), dictionary_extent_) ||
      chunk.pages_without_dictionary() > static_cast<size_t>(chunk.pages_size())) {
    return malformed();
  }
  filter_offset_ = filter.offset;
  if (chunk.dictionary_entries() > 0)
    dictionary_pages_ = chunk.pages_size() - chunk.pages_without_dictionary();
  unknown_field_numbers_.assign(chunk.unknown_field_numbers().begin(),
                                chunk.unknown_field_numbers().end());
  const RowGroupInfo& info = file_->row_groups()[row_group_];
  uint64_t total_count = 0;
  for (int index = chunk.pages_size() - 1; index >= 0; --index) {
    const metadata::Page& page = chunk.pages(index);
    // Each occurrence, or the message that implies it, is a record or took a byte of one.
    if (page.count() >
            std::max<uint64_t>(info.pages[index].record_bytes, info.pages[index].record_count) ||
        !place(page.value_bytes(), page.value_checksum(), pages_[index].values) ||
        !place(page.shape_bytes(), page.shape_checksum(), pages_[index].shape)) {
      return malformed();
    }
    pages_[index].statistics = LoadStatistics(column_->kind(), page);
    total_count += page.count();
  }
  if (chunk.dictionary_entries() > total_count) return malformed();
  dictionary_.dictionary_size = chunk.dictionary_entries();
  distinct_count_ = chunk.approximate_distinct_count();
  size_bytes_ = extent.offset + extent.size_bytes - offset;
  return absl::OkStatus();
}

Statistics ColumnReader::RowGroupStatistics() const {
  Statistics total;
  for (const Page& page : pages_) total.Merge(column_->kind(), page.statistics);
  return total;
}

absl::Status ColumnReader::Fetch(const Extent& extent, Buffer<char>& bytes) {
  bytes_read_ += extent.size_bytes;
  return file_->Read(extent, bytes);
}

absl::Status ColumnReader::Located(const absl::Status& status) const {
  if (status.ok()) return status;
  return At(absl::StrCat(file_->name(), ": row group ", row_group_, ", column ", column_->path()),
            status);
}

absl::Status ColumnReader::ReadShape(size_t page, uint32_t parent_count, ShapeForm form,
                                     Buffer<uint32_t>& out) {
  Scratch<char> stored;
  PIN_RETURN_IF_ERROR(Located(Fetch(pages_[page].shape, stored)));
  return Located(
      DecodeShape(stored.view(), {count(page), parent_count, column_->repeated()}, form, out));
}

absl::Status ColumnReader::LoadDictionary() {
  if (dictionary_loaded_) return absl::OkStatus();
  PIN_RETURN_IF_ERROR(Fetch(dictionary_extent_, dictionary_buffers_.stored));
  Decoder decoder(dictionary_buffers_.stored.view());
  const BlockContext context = {column_->kind(), dictionary_.dictionary_size,
                                file_->row_groups()[row_group_].record_bytes, 0};
  dictionary_loaded_ = DecodeValueBlock(decoder, context, dictionary_buffers_, dictionary_);
  if (!dictionary_loaded_) return absl::DataLossError("its dictionary is malformed");
  if (const uint32_t* offsets = dictionary_.strings.offsets) {
    uint32_t longest = 0;
    for (size_t i = 0; i < context.count; ++i)
      longest = std::max(longest, offsets[i + 1] - offsets[i]);
    longest_entry_bytes_ = longest;
  }
  return absl::OkStatus();
}

// Forged codes could repeat a long entry until it filled the memory.
bool ColumnReader::IsTextTooLong(std::span<const uint32_t> codes, uint64_t record_bytes) const {
  // Allowing this much spares nearly every page the sum.
  constexpr uint64_t kHarmlessBytes = 64 << 20;
  const uint64_t max_bytes = std::max(record_bytes, kHarmlessBytes);
  if (codes.size() * longest_entry_bytes_ <= max_bytes) return false;
  uint64_t total_bytes = 0;
  for (const uint32_t code : codes) total_bytes += dictionary_.strings[code].size();
  return total_bytes > max_bytes;
}

absl::StatusOr<std::vector<bool>> ColumnReader::PagesThatMayHold(const SoughtValues& sought) {
  // With more values than this, a filter's false answers add up to most pages.
  constexpr size_t kMaxProbes = 512;
  if (filter_bytes() > 0 && sought.numbers.size() + sought.strings.size() <= kMaxProbes)
    return AskFilter(sought);
  std::vector<bool> pages(pages_.size(), true);
  if (dictionary_pages_ == 0) return pages;
  PIN_ASSIGN_OR_RETURN(const bool holds, DictionaryHolds(sought));
  std::fill_n(pages.begin(), dictionary_pages_, holds);
  return pages;
}

Extent ColumnReader::FilterSection(size_t section) const {
  return {filter_offset_ + section * filter_section_bytes_, filter_section_bytes_,
          filter_checksums_[section]};
}

absl::StatusOr<std::vector<bool>> ColumnReader::AskFilter(const SoughtValues& sought) {
  std::vector<uint64_t> hashes;
  for (const uint64_t number : sought.numbers) hashes.push_back(BloomHash(number));
  for (const std::string& string : sought.strings) hashes.push_back(BloomHash(string));
  std::ranges::sort(hashes);
  const auto extent_of = [&](uint64_t hash) {
    return FilterSection(BloomSectionOf(hash, filter_sections()));
  };
  std::vector<ByteRange> ranges;
  for (const uint64_t hash : hashes)
    ranges.push_back({extent_of(hash).offset, filter_section_bytes_});
  const std::shared_ptr<void> announced = file_->WillRead(ranges);

  std::vector<bool> pages(pages_.size());
  Scratch<char> section;
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (i == 0 || ranges[i].offset != ranges[i - 1].offset)
      PIN_RETURN_IF_ERROR(Located(Fetch(extent_of(hashes[i]), section)));
    for (size_t page = 0; page < pages.size(); ++page) {
      if (BloomMayHold(section.view(), hashes[i], page)) pages[page] = true;
    }
  }
  return pages;
}

absl::StatusOr<bool> ColumnReader::DictionaryHolds(const SoughtValues& sought) {
  PIN_RETURN_IF_ERROR(Located(LoadDictionary()));
  for (size_t i = 0; i < dictionary_.dictionary_size; ++i) {
    if (column_->kind() != ValueKind::kBytes
            ? std::ranges::binary_search(sought.numbers, dictionary_.numbers[i])
        : sought.strings.size() == 1
            ? dictionary_.strings[i] == sought.strings[0]
            : std::binary_search(sought.strings.begin(), sought.strings.end(),
                                 dictionary_.strings[i])) {
      return true;
    }
  }
  return false;
}

absl::StatusOr<Values> ColumnReader::DecodeValues(size_t page,
                                                  const std::span<const uint32_t>* positions,
                                                  ValueBuffers& buffers, std::string* description) {
  Values values;
  if (count(page) == 0 || column_->kind() == ValueKind::kNone) {
    buffers.numbers.Reset(0);
    buffers.text.Reset(0);
    values.numbers = buffers.numbers;
    values.strings = {buffers.offsets.Assign(1, 0), buffers.text};
    return values;
  }
  PIN_RETURN_IF_ERROR(Located(Fetch(pages_[page].values, buffers.stored)));
  Decoder decoder(buffers.stored.view(), description);
  const BlockContext context = {column_->kind(), count(page),
                                file_->row_groups()[row_group_].pages[page].record_bytes,
                                dictionary_.dictionary_size, positions};
  if (!DecodeValueBlock(decoder, context, buffers, values)) {
    return Located(
        absl::DataLossError(absl::StrCat("the values of page ", page, " are malformed")));
  }
  if (values.codes == nullptr) return values;
  PIN_RETURN_IF_ERROR(Located(LoadDictionary()));
  const uint32_t* codes = values.codes;
  if (IsTextTooLong(buffers.codes.span(), context.max_text_bytes))
    return Located(
        absl::DataLossError(absl::StrCat("page ", page, " has more text than its records")));
  values = dictionary_;
  values.codes = codes;
  return values;
}

absl::StatusOr<Values> ColumnReader::ReadValues(size_t page, ValueBuffers& buffers) {
  return DecodeValues(page, nullptr, buffers, nullptr);
}

absl::StatusOr<Values> ColumnReader::ReadValuesAt(size_t page, std::span<const uint32_t> positions,
                                                  ValueBuffers& buffers) {
  return DecodeValues(page, &positions, buffers, nullptr);
}

absl::StatusOr<std::string> ColumnReader::DescribeEncoding(size_t page) {
  ValueBuffers buffers;
  std::string description;
  PIN_RETURN_IF_ERROR(DecodeValues(page, nullptr, buffers, &description).status());
  return description;
}

}  // namespace pinstripe
