#include <algorithm>
#include <numeric>

#include "base/status.h"
#include "library/inspect/column_summary.h"
#include "library/inspect/html/sections.h"
#include "wire/wire.h"

namespace pinstripe::html {
namespace {

using google::protobuf::FieldDescriptor;
using Indexes = absl::flat_hash_map<const Column*, size_t>;

void AddWithParents(const Column& column, std::vector<SizedColumn>& columns, Indexes& indexes) {
  if (indexes.contains(&column)) return;
  if (column.parent() != nullptr) AddWithParents(*column.parent(), columns, indexes);
  indexes[&column] = columns.size();
  columns.push_back({&column});
}

// What an occurrence takes in a record, without its tag. A message's length counts as one byte.
uint64_t PayloadBytes(const Column& column, const Values& values, size_t i) {
  if (column.is_unknown_fields()) return values.string(i).size();
  if (column.kind() == ValueKind::kNone) return 1;
  if (column.kind() == ValueKind::kBytes)
    return VarintSize(values.string(i).size()) + values.string(i).size();
  const WireType wire_type = WireTypeOf(*column.field());
  if (wire_type != WireType::kVarint) return wire_type == WireType::kFixed32 ? 4 : 8;
  const FieldDescriptor::Type type = column.field()->type();
  const bool zigzag = type == FieldDescriptor::TYPE_SINT32 || type == FieldDescriptor::TYPE_SINT64;
  return VarintSize(zigzag ? ZigZag(values.number(i)) : values.number(i));
}

// Estimates what a column takes as protobuf, from some of its pages.
class WireSize {
 public:
  absl::Status Sample(ColumnReader& reader, size_t page) {
    const Column& column = reader.column();
    PIN_ASSIGN_OR_RETURN(const Values values, reader.ReadValues(page, buffers_));
    const bool is_tagged = !column.is_unknown_fields() && !column.field()->is_packed();
    const size_t tag_bytes =
        is_tagged ? VarintSize(MakeTag(column.number(), WireType::kVarint)) : 0;
    const bool drops_zeros = column.omits_zeros() && column.kind() != ValueKind::kBytes;
    for (size_t i = 0; i < reader.count(page); ++i) {
      if (!drops_zeros || values.number(i) != 0)
        size_bytes_ += tag_bytes + PayloadBytes(column, values, i);
    }
    count_ += reader.count(page);
    return absl::OkStatus();
  }

  uint64_t For(uint64_t count) const {
    if (count_ == 0) return 0;
    return static_cast<uint64_t>(static_cast<unsigned __int128>(size_bytes_) * count / count_);
  }

 private:
  ValueBuffers buffers_;
  uint64_t count_ = 0;
  uint64_t size_bytes_ = 0;
};

struct Details {
  ColumnSummary summary;
  uint64_t wire_bytes = 0;
};

absl::Status FindDetails(const Inspected& inspected, const Column& column, Details& details) {
  if (column.parent() == nullptr) return absl::OkStatus();
  WireSize wire_size;
  const auto sample = [&](ColumnReader& reader, size_t page) {
    return wire_size.Sample(reader, page);
  };
  PIN_ASSIGN_OR_RETURN(details.summary, SummarizeColumn(inspected, column, sample));
  details.wire_bytes = wire_size.For(details.summary.stored_count);
  return absl::OkStatus();
}

void ReportDetails(const Column& column, const Details& details, Report& report) {
  const ColumnSummary& summary = details.summary;
  report.Fact("name", ReportCell::Label(column.name()));
  report.Fact("type", ReportCell::Label(TypeOf(column)));
  report.Fact("count", ReportCell::Count(summary.count));
  report.Fact("wire_bytes", ReportCell::Count(details.wire_bytes));
  report.Fact("bloom_bytes", ReportCell::Count(summary.filter_bytes));
  report.Fact("page_overlap", summary.page_overlap);
  report.Fact("encoding", ReportCell::Label(summary.encoding));
}

}  // namespace

// The directories tell the sizes, so no column's metadata is read.
std::vector<SizedColumn> SizeColumns(const Inspected& inspected, const AnalyzedQuery& run) {
  std::vector<SizedColumn> columns;
  Indexes indexes;
  AddWithParents(inspected.file.schema().columns(), columns, indexes);
  for (const Column* column : inspected.columns) AddWithParents(*column, columns, indexes);
  for (const RowGroupReader& row_group : inspected.row_groups) {
    for (SizedColumn& sized : columns) {
      if (row_group.FindMetadata(*sized.column))
        sized.own_bytes += row_group.RangeOf(*sized.column, ChunkPart::kAll).size_bytes;
    }
  }
  for (SizedColumn& sized : columns) {
    sized.is_queried = run.Uses(*sized.column);
    for (const Column* outer = sized.column; outer != nullptr; outer = outer->parent()) {
      columns[indexes[outer]].tree_bytes += sized.own_bytes;
      ++columns[indexes[outer]].tree_columns;
    }
  }
  return columns;
}

std::vector<SizedColumn> Foremost(std::span<const SizedColumn> columns, size_t limit,
                                  uint64_t SizedColumn::*size) {
  std::vector<size_t> indexes(columns.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  std::ranges::stable_sort(indexes, std::greater(), [&](size_t i) {
    return std::pair(columns[i].is_queried, columns[i].*size);
  });
  indexes.resize(std::min(limit, indexes.size()));
  std::ranges::sort(indexes);
  std::vector<SizedColumn> kept;
  for (const size_t i : indexes) kept.push_back(columns[i]);
  return kept;
}

absl::Status ReportColumns(const Inspected& inspected, std::span<const SizedColumn> listed,
                           Report& report) {
  std::vector<Details> details(listed.size());
  PIN_RETURN_IF_ERROR(ForEachColumn(listed.size(), [&](size_t i) {
    return FindDetails(inspected, *listed[i].column, details[i]);
  }));
  report.BeginList("columns");
  for (size_t i = 0; i < listed.size(); ++i) {
    const SizedColumn& sized = listed[i];
    report.BeginSection();
    report.Fact("depth", ReportCell::Count(sized.column->depth()));
    report.Fact("bytes", ReportCell::Count(sized.own_bytes));
    report.Fact("tree_bytes", ReportCell::Count(sized.tree_bytes));
    report.Fact("tree_columns", ReportCell::Count(sized.tree_columns));
    if (sized.column->parent() != nullptr) ReportDetails(*sized.column, details[i], report);
    report.EndSection();
  }
  report.EndList();
  return absl::OkStatus();
}

}  // namespace pinstripe::html
