#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "format/pages/bloom_filter.h"
#include "format/pages/value_block.h"
#include "pinstripe/options.h"
#include "proto/metadata.pb.h"
#include "schema/column.h"

namespace pinstripe {

// The occurrences of one column in one page.
struct PageData {
  uint32_t count;
  uint32_t parent_count;
  const uint32_t* parents;               // As ShapeForm::kParents.
  PaddedPointer<const uint64_t> values;  // Numbers, or slices of `text`; unused for a message.
  PaddedPointer<const char> text;
};

// The columns that WriteOptions::bloom names. One that cannot have a filter is InvalidArgument.
absl::StatusOr<std::vector<const Column*>> BloomColumns(const Column& root,
                                                        const std::vector<std::string>& paths);

// Encodes one column, a row group after another. Use it from one thread.
class ColumnWriter {
 public:
  ColumnWriter(const Column& column, const WriteOptions& options);

  // Pages ascend; one in which the column does not occur is left out.
  void AddPage(size_t page, PageData data);

  // Whether the column has not occurred in this row group.
  bool empty() const { return chunk_.pages().empty(); }

  // Of the pages so far.
  size_t size_bytes() const { return blocks_.size(); }
  // What the Bloom filter would take that the column seems to deserve, though nobody asked for it.
  size_t unasked_filter_bytes() const;
  void DropUnaskedFilter();

  // Appends the column's blocks, then its metadata, whose size it returns.
  size_t FinishRowGroup(PaddedPointer<const char> text, Buffer<char>& out);

 private:
  bool LooksLikeIds(const PageData& data, size_t value_bytes) const;
  void Index(size_t page, const PageData& data, const Statistics& statistics, size_t value_bytes);

  const Column& column_;
  Compression compression_;
  bool filter_is_asked_for_ = false;
  ValueEncoder values_;
  Buffer<char> blocks_;
  metadata::Chunk chunk_;

  // Of this row group.
  size_t dictionary_pages_ = 0;
  absl::flat_hash_set<uint32_t> unknown_numbers_;
  bool filters_ = false;
  BloomFilterBuilder filter_;
  Statistics earlier_pages_;
  size_t pages_in_order_ = 0;
  size_t filtered_pages_ = 0;
};

}  // namespace pinstripe
