#include "arrow_io/survey.h"

#include <algorithm>

namespace pinstripe::arrow_io {
namespace {

using enum ArrowType::Kind;

bool HasList(const InColumn& column) {
  return column.type.is_list() || std::ranges::any_of(column.children, HasList);
}

void AssumeTheBest(InColumn& column) {
  column.nullable = column.may_repeat = false;
  for (InColumn& child : column.children) AssumeTheBest(child);
}

// Among the maps from `first` up to `end`. It compares only the kinds of key that protobuf has.
bool HasRepeatedKey(const InColumn& map, const ArrowArray& array, int64_t first, int64_t end) {
  const InColumn& key = map.children[0].children[0];
  std::vector<std::pair<query::Int128, std::string_view>> keys;
  for (int64_t i = first; i < end; ++i) {
    const ArrayValue cell = map.At(array, i);
    if (cell.is_null()) continue;
    const ArrowArray& entries = *cell.array->children[0];
    keys.clear();
    for (auto [entry, last] = map.Extent(cell); entry < last; ++entry) {
      const ArrayValue value = key.At(*entries.children[0], entries.offset + entry);
      if (value.is_null()) return true;
      keys.emplace_back(
          key.type.is_integer() ? key.Integer(value) : key.type.kind == kBool && value.Bit(1),
          key.type.is_text() ? key.Text(value) : "");
    }
    std::sort(keys.begin(), keys.end());
    if (std::adjacent_find(keys.begin(), keys.end()) != keys.end()) return true;
  }
  return false;
}

void Visit(InColumn& column, const ArrowArray& array, int64_t first, int64_t end);

// The values from `first` to `last` are adjacent in one array, and none is NULL.
void VisitChildren(InColumn& column, ArrayValue first, ArrayValue last) {
  const bool is_list = column.type.is_list();
  for (size_t i = 0; i < column.children.size(); ++i) {
    // Nothing depends on whether any other member of a struct is NULL, but for a map's value.
    if (!is_list && column.children.size() != 2 && !HasList(column.children[i])) continue;
    Visit(column.children[i], *first.array->children[i],
          is_list ? column.Extent(first).first : first.index,
          is_list ? column.Extent(last).second : last.index + 1);
  }
}

void Visit(InColumn& column, const ArrowArray& array, int64_t first, int64_t end) {
  if (first == end) return;
  if (column.type.kind == kMap) {
    bool& may_repeat = column.children[0].children[0].may_repeat;
    may_repeat = may_repeat || HasRepeatedKey(column, array, first, end);
  }
  if (array.null_count == 0 && !column.code_type && column.type.kind != kNull &&
      column.type.extent != ArrowType::Extent::kViews)
    return VisitChildren(column, column.At(array, first), column.At(array, end - 1));
  for (int64_t i = first; i < end && !(column.nullable && column.children.empty()); ++i) {
    const ArrayValue cell = column.At(array, i);
    cell.is_null() ? void(column.nullable = true) : VisitChildren(column, cell, cell);
  }
}

}  // namespace

void Survey(ArrowArrayStream& stream, InColumn& rows) {
  if (!HasList(rows)) return;
  AssumeTheBest(rows);
  ForEachBatch(stream, rows, [&](const ArrowArray& batch) { Visit(rows, batch, 0, batch.length); });
}

}  // namespace pinstripe::arrow_io
