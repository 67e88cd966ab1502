#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "format/encodings/values.h"
#include "format/file_reader.h"
#include "format/pages/shape.h"
#include "format/pages/sought_values.h"
#include "format/pages/statistics.h"
#include "schema/column.h"

namespace pinstripe {

// Reads one column of one row group, a page at a time and in any order. Use it from one thread.
//
// Occurrences are numbered from 0 in each page. A column stores which occurrence of its parent
// holds each of its own (its shape) and, unless it is a message, a value for each. Damage is
// DataLoss and names the place; whatever is returned is within bounds.
class ColumnReader {
 public:
  // Reads only the column's metadata. Borrows the file, but not `row_group`. A column that never
  // occurs opens too, with counts of zero. The root's counts are the records of each page.
  static absl::StatusOr<ColumnReader> Open(const RowGroupReader& row_group, const Column& column);

  const Column& column() const { return *column_; }
  uint32_t count(size_t page) const { return static_cast<uint32_t>(pages_[page].statistics.count); }
  const Statistics& statistics(size_t page) const { return pages_[page].statistics; }
  Statistics RowGroupStatistics() const;
  uint64_t approximate_distinct_count() const { return distinct_count_; }

  // Bytes in the file: of a page's shape, of its values, and of the whole column with its metadata.
  uint64_t shape_bytes(size_t page) const { return pages_[page].shape.size_bytes; }
  uint64_t value_bytes(size_t page) const { return pages_[page].values.size_bytes; }
  uint64_t size_bytes() const { return size_bytes_; }
  uint64_t filter_bytes() const { return filter_checksums_.size() * filter_section_bytes_; }
  // What this reader has fetched so far.
  uint64_t bytes_read() const { return bytes_read_; }

  // Of a column of unknown fields: the numbers that occur, ascending.
  const std::vector<uint32_t>& unknown_field_numbers() const { return unknown_field_numbers_; }

  // For each page, whether it may store one of the values, as the Bloom filter or else the
  // dictionary says. It reads no page.
  absl::StatusOr<std::vector<bool>> PagesThatMayHold(const SoughtValues& sought);

  // Decodes a page's shape in the given form. `parent_count` is the parent column's count there.
  absl::Status ReadShape(size_t page, uint32_t parent_count, ShapeForm form, Buffer<uint32_t>& out);

  // The result points into `buffers`, and into this reader if it has codes. Pages of one row group
  // share their dictionary, but some may not use it.
  absl::StatusOr<Values> ReadValues(size_t page, ValueBuffers& buffers);

  // The same for just the occurrences at `positions`, which must ascend strictly: value i of the
  // result is that of positions[i]. Bit-packed numbers and codes are picked out without decoding
  // the rest.
  absl::StatusOr<Values> ReadValuesAt(size_t page, std::span<const uint32_t> positions,
                                      ValueBuffers& buffers);

  // How a page's values are stored, such as "dictionary(bit-packed)".
  absl::StatusOr<std::string> DescribeEncoding(size_t page);

  // For checking a file. The first so many pages promise to hold only entries of the dictionary.
  size_t dictionary_pages() const { return dictionary_pages_; }
  absl::Status LoadDictionary();
  size_t filter_sections() const { return filter_checksums_.size(); }
  Extent FilterSection(size_t section) const;
  // Puts the file, the row group and the column before a failure's message.
  absl::Status Located(const absl::Status& status) const;

 private:
  struct Page {
    Statistics statistics;
    Extent shape;
    Extent values;
  };

  ColumnReader(const RowGroupReader& row_group, const Column& column);
  absl::Status ParseMetadata(const Extent& extent);
  absl::Status Fetch(const Extent& extent, Buffer<char>& bytes);
  bool IsTextTooLong(std::span<const uint32_t> codes, uint64_t record_bytes) const;
  absl::StatusOr<std::vector<bool>> AskFilter(const SoughtValues& sought);
  absl::StatusOr<bool> DictionaryHolds(const SoughtValues& sought);
  absl::StatusOr<Values> DecodeValues(size_t page, const std::span<const uint32_t>* positions,
                                      ValueBuffers& buffers, std::string* description);

  const FileReader* file_;
  size_t row_group_;
  const Column* column_;
  std::vector<Page> pages_;
  uint64_t distinct_count_ = 0;
  uint64_t size_bytes_ = 0;
  uint64_t bytes_read_ = 0;
  std::vector<uint32_t> unknown_field_numbers_;
  uint64_t filter_offset_ = 0;
  uint64_t filter_section_bytes_ = 0;
  std::vector<uint32_t> filter_checksums_;
  // The pages before this one hold nothing but entries of the dictionary.
  size_t dictionary_pages_ = 0;
  Extent dictionary_extent_;
  bool dictionary_loaded_ = false;
  Values dictionary_;
  uint32_t longest_entry_bytes_ = 0;
  ValueBuffers dictionary_buffers_;
};

}  // namespace pinstripe
