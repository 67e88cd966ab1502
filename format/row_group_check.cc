#include "format/row_group_check.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "base/scratch.h"
#include "base/status.h"
#include "base/text/utf8.h"
#include "format/column_reader.h"
#include "format/pages/bloom_filter.h"
#include "format/pages/value_block.h"
#include "wire/normaliser.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

using google::protobuf::FieldDescriptor;

bool Agree(ValueKind kind, const Statistics& a, const Statistics& b) {
  const auto exact = [](const Statistics& of) {
    return std::tie(of.has_bounds, of.has_nan, of.sum, of.min_bytes, of.max_bytes, of.min_is_cut,
                    of.max_is_cut);
  };
  // Either zero may stand for both.
  const auto same = [kind](uint64_t x, uint64_t y) {
    return kind == ValueKind::kFloat || kind == ValueKind::kDouble
               ? std::bit_cast<double>(x) == std::bit_cast<double>(y)
               : x == y;
  };
  return exact(a) == exact(b) && (!a.has_bounds || (same(a.min, b.min) && same(a.max, b.max)));
}

bool FitsType(const FieldDescriptor& field, uint64_t number) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return number <= 1;
    case FieldDescriptor::CPPTYPE_INT32:
    case FieldDescriptor::CPPTYPE_ENUM:
      return static_cast<int64_t>(number) == static_cast<int32_t>(number);
    case FieldDescriptor::CPPTYPE_UINT32:
    case FieldDescriptor::CPPTYPE_FLOAT:
      return number <= UINT32_MAX;
    default:
      return true;
  }
}

class ColumnCheck {
 public:
  ColumnCheck(const FileReader& file, ColumnReader& reader, ValueBuffers& buffers)
      : file_(file), reader_(reader), column_(reader.column()), buffers_(buffers) {}

  // `parent` is null if its metadata is damaged.
  absl::Status Run(size_t pages, const ColumnReader* parent) {
    if (reader_.dictionary_pages() > 0)
      PIN_RETURN_IF_ERROR(reader_.Located(reader_.LoadDictionary()));
    filter_.resize(reader_.filter_sections());
    for (size_t section = 0; section < filter_.size(); ++section) {
      PIN_RETURN_IF_ERROR(reader_.Located(
          At("its Bloom filter", file_.Read(reader_.FilterSection(section), filter_[section]))));
    }
    if (reader_.filter_bytes() == 0) filter_.clear();
    Scratch<uint32_t> shape;
    for (size_t page = 0; page < pages; ++page) {
      if (parent != nullptr && (reader_.count(page) > 0 || reader_.shape_bytes(page) > 0))
        PIN_RETURN_IF_ERROR(
            reader_.ReadShape(page, parent->count(page), ShapeForm::kParents, shape));
      PIN_ASSIGN_OR_RETURN(const Values values, reader_.ReadValues(page, buffers_));
      if (const char* fault = FaultOf(page, values))
        return reader_.Located(absl::DataLossError(absl::StrCat("page ", page, " ", fault)));
    }
    return absl::OkStatus();
  }

 private:
  static constexpr char kWrongStatistics[] = "disagrees with its statistics";
  static constexpr char kWrongType[] = "holds a value that the field cannot have";
  static constexpr char kNotInFilter[] = "holds a value that the Bloom filter lacks";

  const char* FaultOf(size_t page, const Values& values) {
    if (reader_.count(page) == 0 || column_.kind() == ValueKind::kNone)
      return reader_.value_bytes(page) > 0 ? "has values, but should have none" : nullptr;
    if (page < reader_.dictionary_pages() && values.codes == nullptr)
      return "should use the dictionary, but does not";
    return column_.kind() == ValueKind::kBytes ? FaultOfStrings(page, values)
                                               : FaultOfNumbers(page, values);
  }

  const char* FaultOfNumbers(size_t page, const Values& values) {
    PaddedSpan<const uint64_t> numbers(values.numbers, reader_.count(page));
    Scratch<uint64_t> looked_up;
    if (values.codes != nullptr) {
      looked_up.Reset(numbers.size());
      for (size_t i = 0; i < numbers.size(); ++i) looked_up[i] = values.number(i);
      numbers = looked_up.span();
    }
    const Statistics found = Statistics::OfNumbers(column_.kind(), numbers);
    if (!Agree(column_.kind(), found, reader_.statistics(page))) return kWrongStatistics;
    const FieldDescriptor& field = *column_.field();
    if (column_.kind() == ValueKind::kFloat
            ? !FitsType(field, std::ranges::max(numbers))
            : !FitsType(field, found.min) || !FitsType(field, found.max))
      return kWrongType;
    for (size_t i = 0; i < numbers.size() && !filter_.empty(); ++i) {
      if (!IsInFilter(page, BloomHash(numbers[i]))) return kNotInFilter;
    }
    return nullptr;
  }

  const char* FaultOfStrings(size_t page, const Values& values) {
    const uint32_t count = reader_.count(page);
    const Strings& strings = values.strings;
    Scratch<uint64_t> slices;
    const auto add = [&](size_t entry) {
      slices.push_back(MakeSlice(strings.offsets[entry], strings[entry].size()));
    };
    if (values.codes != nullptr && values.dictionary_size < count) {
      Scratch<uint8_t> used;
      uint8_t* const marks = used.Assign(values.dictionary_size, 0);
      for (uint32_t i = 0; i < count; ++i) marks[values.codes[i]] = 1;
      for (size_t entry = 0; entry < values.dictionary_size; ++entry) {
        if (marks[entry] != 0) add(entry);
      }
    } else {
      for (uint32_t i = 0; i < count; ++i) add(values.entry(i));
    }
    if (!Agree(ValueKind::kBytes, StringStatistics(strings.data, slices.span(), count),
               reader_.statistics(page)))
      return kWrongStatistics;
    const bool is_text = column_.field() != nullptr && MustBeUtf8(*column_.field());
    for (const uint64_t slice : slices) {
      const PaddedView string = SliceOf(strings.data, slice);
      if (is_text ? !IsUtf8Padded(string) : !IsWellFormed(string)) return kWrongType;
      if (!filter_.empty() && !IsInFilter(page, BloomHash(string))) return kNotInFilter;
    }
    return nullptr;
  }

  // Some columns hold wire bytes.
  bool IsWellFormed(PaddedView bytes) const {
    if (column_.kept_as_bytes()) {
      Scratch<char> unused;
      return Normalise(*column_.message_type(), bytes, kMaxNesting, unused).ok();
    }
    if (!column_.is_unknown_fields()) return true;
    WireField field;
    return !bytes.empty() && TakeField(bytes, kMaxNesting, field) == nullptr && bytes.empty() &&
           std::ranges::binary_search(reader_.unknown_field_numbers(), NumberOf(field.tag));
  }

  bool IsInFilter(size_t page, uint64_t hash) const {
    return BloomMayHold(filter_[BloomSectionOf(hash, filter_.size())].view(), hash, page);
  }

  const FileReader& file_;
  ColumnReader& reader_;
  const Column& column_;
  ValueBuffers& buffers_;
  std::vector<Buffer<char>> filter_;
};

struct TreeCheck {
  void Check(const Column& column, const ColumnReader* parent) {
    absl::StatusOr<ColumnReader> reader = ColumnReader::Open(row_group, column);
    absl::Status status = reader.status();
    if (reader.ok() && column.parent() != nullptr) {
      size_bytes += reader->size_bytes();
      status = reader->size_bytes() == row_group.RangeOf(column, ChunkPart::kAll).size_bytes
                   ? ColumnCheck(row_group.file(), *reader, buffers)
                         .Run(row_group.pages().size(), parent)
                   : reader->Located(absl::DataLossError("its blocks do not fill its place"));
    }
    if (!status.ok()) faults.push_back(status);
    const absl::StatusOr<std::vector<const Column*>> children = row_group.Children(column);
    if (!children.ok()) return faults.push_back(children.status());
    for (const Column* child : *children) Check(*child, reader.ok() ? &*reader : nullptr);
  }

  const RowGroupReader& row_group;
  ValueBuffers buffers;
  uint64_t size_bytes = 0;
  std::vector<absl::Status> faults;
};

}  // namespace

std::vector<absl::Status> CheckRowGroup(const FileReader& file, size_t index) {
  const RowGroupInfo& info = file.row_groups()[index];
  const absl::StatusOr<RowGroupReader> row_group = RowGroupReader::Open(file, index);
  if (!row_group.ok()) return {row_group.status()};
  TreeCheck tree{*row_group};
  tree.Check(file.schema().columns(), nullptr);
  if (tree.faults.empty() && info.directory.size_bytes + tree.size_bytes != info.body_bytes)
    return {absl::DataLossError(
        absl::StrCat(file.name(), ": row group ", index, ": its columns do not fill it"))};
  return std::move(tree.faults);
}

}  // namespace pinstripe
