#include "library/inspect/level_walker.h"

#include <bit>

#include "base/status.h"

namespace pinstripe {

absl::Status LevelWalker::Open(const RowGroupReader& row_group) {
  readers_.clear();
  for (const Column* column = &leaf_; column != nullptr; column = column->parent()) {
    PIN_ASSIGN_OR_RETURN(ColumnReader reader, ColumnReader::Open(row_group, *column));
    readers_.insert(readers_.begin(), std::move(reader));
  }
  return absl::OkStatus();
}

absl::Status LevelWalker::TurnTo(size_t page) {
  for (size_t depth = 0; depth < offsets_.size(); ++depth) {
    PIN_RETURN_IF_ERROR(readers_[depth + 1].ReadShape(page, readers_[depth].count(page),
                                                      ShapeForm::kOffsets, offsets_[depth]));
  }
  PIN_ASSIGN_OR_RETURN(values_, readers_.back().ReadValues(page, buffers_));
  return absl::OkStatus();
}

// Visits the entries within one occurrence of the column at `depth`.
bool LevelWalker::Walk(size_t depth, uint32_t occurrence, int repetition_level,
                       Visitor visit) const {
  const auto entry = [&](ReportCell value) {
    return visit({std::move(value), repetition_level, readers_[depth].column().definition_level()});
  };
  if (depth == offsets_.size()) return entry(ValueAt(occurrence));
  const Column& inner = readers_[depth + 1].column();
  const uint32_t begin = offsets_[depth][occurrence];
  const uint32_t end = offsets_[depth][occurrence + 1];
  if (begin == end && !inner.absent_is_default()) return entry(ReportCell::Null());
  if (begin == end)
    return entry(leaf_.kind() == ValueKind::kBytes ? ReportCell::Bytes(leaf_, "")
                                                   : ReportCell::Number(leaf_, 0));
  for (uint32_t child = begin; child < end; ++child) {
    if (!Walk(depth + 1, child, child == begin ? repetition_level : inner.repetition_level(),
              visit))
      return false;
  }
  return true;
}

ReportCell LevelWalker::ValueAt(uint32_t occurrence) const {
  if (leaf_.kind() == ValueKind::kNone) return {"{}", "{}"};
  if (leaf_.kind() == ValueKind::kBytes) {
    const std::string_view bytes = values_.string(occurrence);
    return ReportCell::Bytes(leaf_, bytes.substr(0, max_value_bytes_),
                             bytes.size() > max_value_bytes_);
  }
  const uint64_t number = values_.number(occurrence);
  if (leaf_.kind() != ValueKind::kFloat) return ReportCell::Number(leaf_, number);
  return ReportCell::Number(
      leaf_, std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(number))}));
}

}  // namespace pinstripe
