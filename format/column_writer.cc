#include "format/column_writer.h"

#include <algorithm>

#include "base/scratch.h"
#include "base/status.h"
#include "format/encodings/kernels.h"
#include "format/pages/checksum.h"
#include "format/pages/page_metadata.h"
#include "format/pages/shape.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

// An empty block has no checksum, which keeps it out of the metadata.
uint32_t BlockChecksum(std::string_view block) { return block.empty() ? 0 : Checksum(block); }

// Storing the zeros that absence stands for spares queries the shape, and costs little where they
// are few or the values narrow.
bool ShouldStoreZeros(const Column& column, const PageData& data) {
  const bool integers =
      column.kind() == ValueKind::kSigned || column.kind() == ValueKind::kUnsigned;
  const uint64_t zeros = data.parent_count - data.count;
  if (!integers || !column.omits_zeros() || zeros == 0 || zeros > uint64_t{3} * data.count)
    return false;
  const IntegerSummary<uint64_t> summary = Summarize({data.values, data.count});
  const auto min = static_cast<int64_t>(summary.min);
  const auto max = static_cast<int64_t>(summary.max);
  const uint64_t width =
      BitWidth(static_cast<uint64_t>(std::max<int64_t>(max, 0)) - std::min<int64_t>(min, 0));
  const uint64_t added_bits =
      zeros * width + data.count * (width - BitWidth(summary.max - summary.min));
  constexpr uint64_t kMaxAddedBitsPerParent = 2;
  return added_bits <= kMaxAddedBitsPerParent * data.parent_count;
}

bool CanHaveFilter(const Column& column) {
  return column.message_type() == nullptr && !column.is_unknown_fields() &&
         column.kind() != ValueKind::kFloat && column.kind() != ValueKind::kDouble;
}

// Whether no value of `later` is below one of `earlier`.
bool Follows(ValueKind kind, const Statistics& earlier, const Statistics& later) {
  if (kind == ValueKind::kBytes) return earlier.max_bytes <= later.min_bytes;
  if (kind == ValueKind::kUnsigned) return earlier.max <= later.min;
  return static_cast<int64_t>(earlier.max) <= static_cast<int64_t>(later.min);
}

}  // namespace

absl::StatusOr<std::vector<const Column*>> BloomColumns(const Column& root,
                                                        const std::vector<std::string>& paths) {
  std::vector<const Column*> columns;
  for (const std::string& path : paths) {
    PIN_ASSIGN_OR_RETURN(const Column* column, root.Find(path));
    if (!CanHaveFilter(*column)) {
      return absl::InvalidArgumentError(
          path + " cannot have a Bloom filter; name a field of integers, strings or bytes");
    }
    columns.push_back(column);
  }
  return columns;
}

ColumnWriter::ColumnWriter(const Column& column, const WriteOptions& options)
    : column_(column), compression_(options.compression), values_(column.kind()) {
  const Column* root = &column;
  while (root->parent() != nullptr) root = root->parent();
  const auto asked = BloomColumns(*root, options.bloom);
  filter_is_asked_for_ = asked.ok() && std::ranges::count(*asked, &column) > 0;
}

// Ids are wide, seldom recur and, if they are strings, have one length.
bool ColumnWriter::LooksLikeIds(const PageData& data, size_t value_bytes) const {
  constexpr size_t kLeastValues = 256;
  constexpr size_t kLeastBytes = 6;
  constexpr size_t kMaxBytes = 64;
  constexpr size_t kMaxUsesOfAnId = 32;
  if (!CanHaveFilter(column_) || data.count < kLeastValues) return false;
  if (column_.kind() != ValueKind::kBytes) return value_bytes >= kLeastBytes * data.count;
  const auto size_of = [&](uint64_t slice) { return SliceOf(data.text, slice).size(); };
  const size_t size = size_of(data.values[0]);
  return size >= kLeastBytes && size <= kMaxBytes &&
         values_.ApproximateDistinctCount() * kMaxUsesOfAnId >= data.count &&
         std::all_of(data.values.get(), data.values.get() + kLeastValues,
                     [&](uint64_t slice) { return size_of(slice) == size; });
}

// Notes what lets a reader tell, without the page, what is in it.
void ColumnWriter::Index(size_t page, const PageData& data, const Statistics& statistics,
                         size_t value_bytes) {
  const PaddedSpan<const uint64_t> values = {data.values, data.count};
  if (values_.uses_dictionary()) dictionary_pages_ = page + 1;
  for (size_t i = 0; i < values.size() && column_.is_unknown_fields(); ++i) {
    uint64_t tag = 0;
    ReadVarint(SliceOf(data.text, values[i]).data(), tag);
    unknown_numbers_.insert(NumberOf(tag));
  }

  const bool is_first = earlier_pages_.count == 0;
  if (is_first) filters_ = filter_is_asked_for_ || LooksLikeIds(data, value_bytes);
  if (filters_) {
    filter_.AddPage(page, column_.kind() == ValueKind::kBytes ? data.text : nullptr, values,
                    filter_is_asked_for_ && values_.uses_dictionary());
    ++filtered_pages_;
    pages_in_order_ += is_first || Follows(column_.kind(), earlier_pages_, statistics) ? 1 : 0;
  }
  if (is_first || filters_) earlier_pages_.Merge(column_.kind(), statistics);
}

size_t ColumnWriter::unasked_filter_bytes() const {
  return filter_is_asked_for_ ? 0 : filter_.size_bytes();
}

void ColumnWriter::DropUnaskedFilter() {
  if (!filter_is_asked_for_) filter_.Clear();
}

void ColumnWriter::AddPage(size_t page, PageData data) {
  Scratch<uint64_t> with_zeros;
  if (ShouldStoreZeros(column_, data)) {
    uint64_t* const values = with_zeros.Assign(data.parent_count, 0);
    for (uint32_t i = 0; i < data.count; ++i) values[data.parents[i]] = data.values[i];
    data.count = data.parent_count;
    data.values = with_zeros;
  }
  while (static_cast<size_t>(chunk_.pages_size()) < page) chunk_.add_pages();
  metadata::Page& described = *chunk_.add_pages();

  const size_t shape_start = blocks_.size();
  EncodeShape(data.parents, {data.count, data.parent_count, column_.repeated()}, compression_,
              blocks_);
  const size_t values_start = blocks_.size();
  described.set_count(data.count);
  described.set_shape_bytes(values_start - shape_start);
  described.set_shape_checksum(BlockChecksum(blocks_.view().substr(shape_start)));
  if (column_.kind() == ValueKind::kNone) return;

  Encoder encoder{blocks_, compression_};
  const Statistics statistics = values_.EncodePage(data.text, {data.values, data.count}, encoder);
  StoreStatistics(column_.kind(), statistics, described);
  described.set_value_bytes(blocks_.size() - values_start);
  described.set_value_checksum(BlockChecksum(blocks_.view().substr(values_start)));
  Index(page, data, statistics, described.value_bytes());
}

size_t ColumnWriter::FinishRowGroup(PaddedPointer<const char> text, Buffer<char>& out) {
  out.Append(blocks_);
  blocks_.clear();

  const size_t dictionary_start = out.size();
  chunk_.set_dictionary_entries(values_.dictionary_entries());
  if (values_.dictionary_entries() > 0)
    chunk_.set_pages_without_dictionary(chunk_.pages_size() - dictionary_pages_);
  chunk_.set_approximate_distinct_count(values_.ApproximateDistinctCount());
  Encoder encoder{out, compression_};
  values_.Finish(text, encoder);
  chunk_.set_dictionary_bytes(out.size() - dictionary_start);
  chunk_.set_dictionary_checksum(BlockChecksum(out.view().substr(dictionary_start)));

  // The bounds of sorted pages find a value as well.
  if (filtered_pages_ > 1 && pages_in_order_ == filtered_pages_) DropUnaskedFilter();
  filter_.Write(out, chunk_);
  chunk_.mutable_unknown_field_numbers()->Add(unknown_numbers_.begin(), unknown_numbers_.end());
  std::sort(chunk_.mutable_unknown_field_numbers()->begin(),
            chunk_.mutable_unknown_field_numbers()->end());
  filter_.Clear();
  unknown_numbers_.clear();
  earlier_pages_ = {};
  dictionary_pages_ = pages_in_order_ = filtered_pages_ = 0;

  const size_t metadata_bytes = chunk_.ByteSizeLong();
  chunk_.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(out.Extend(metadata_bytes)));
  chunk_.Clear();
  return metadata_bytes;
}

}  // namespace pinstripe
