#include "assembler/projection.h"

#include <algorithm>

#include "base/status.h"
#include "schema/inferred.h"
#include "wire/message_set.h"

namespace pinstripe {

absl::StatusOr<Projection> Projection::FromPaths(const Column& root,
                                                 const std::vector<std::string>& paths) {
  Projection projection;
  if (paths.empty()) projection.Add(root);
  for (const std::string& path : paths) {
    PIN_ASSIGN_OR_RETURN(const Column* column, root.Find(path));
    for (const Column* step = column; step->parent() != nullptr; step = step->parent()) {
      if (step->is_unknown_fields() || !IsMessageSet(*step->parent()->message_type())) continue;
      return absl::InvalidArgumentError(
          absl::StrCat(step->path(),
                       " lies in a MessageSet, which is stored whole; choose the set, or use SQL"));
    }
    projection.AddWithSpellings(*column);
  }
  return projection;
}

void Projection::AddWithSpellings(const Column& column) {
  Add(column);
  for (const Column* step = &column; step->field() != nullptr; step = step->parent()) {
    if (const auto* spelling = inferred::SpellingOf(*step->field()))
      Add(*step->parent()->Child(spelling->number()));
  }
}

void Projection::Add(const Column& column) {
  whole_.insert(&column);
  AddPath(column);
}

void Projection::AddPath(const Column& column) {
  for (const Column* child = &column; child->parent() != nullptr; child = child->parent()) {
    const Column* parent = child->parent();
    chosen_children_[parent].insert(child);
    if (child->is_envelope()) whole_.insert(parent);
    if (parent->field() != nullptr && parent->field()->is_map())
      chosen_children_[parent].insert(parent->Child(1));
  }
}

bool Projection::IsWhole(const Column& column) const {
  return whole_.contains(&column) ||
         (column.parent() != nullptr && !column.is_envelope() && IsWhole(*column.parent()));
}

bool Projection::Includes(const Column& column) const {
  const auto chosen = chosen_children_.find(column.parent());
  return (chosen != chosen_children_.end() && chosen->second.contains(&column)) || IsWhole(column);
}

absl::StatusOr<std::vector<const Column*>> Projection::Children(const RowGroupReader& row_group,
                                                                const Column& column) const {
  if (IsWhole(column)) return row_group.Children(column);
  std::vector<const Column*> children;
  if (const auto chosen = chosen_children_.find(&column); chosen != chosen_children_.end()) {
    children.assign(chosen->second.begin(), chosen->second.end());
  }
  std::erase_if(children,
                [&](const Column* child) { return !row_group.FindMetadata(*child).has_value(); });
  std::ranges::sort(children, {}, PlaceInMessage);
  return children;
}

absl::StatusOr<std::vector<ByteRange>> Projection::Ranges(const RowGroupReader& row_group,
                                                          ChunkPart part) const {
  std::vector<ByteRange> ranges;
  for (std::vector<const Column*> pending = {&row_group.root()}; !pending.empty();) {
    PIN_ASSIGN_OR_RETURN(const auto children, Children(row_group, *pending.back()));
    pending.pop_back();
    for (const Column* child : children) {
      ranges.push_back(row_group.RangeOf(*child, part));
      if (child->kind() == ValueKind::kNone) pending.push_back(child);
    }
  }
  return ranges;
}

absl::StatusOr<std::shared_ptr<void>> Projection::WillRead(const RowGroupReader& row_group,
                                                           ChunkPart part) const {
  if (!row_group.file().prefers_large_reads()) return std::shared_ptr<void>();
  PIN_ASSIGN_OR_RETURN(std::vector<ByteRange> ranges, Ranges(row_group, part));
  return row_group.file().WillRead(std::move(ranges));
}

}  // namespace pinstripe
