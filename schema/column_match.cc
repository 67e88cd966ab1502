#include "schema/column_match.h"

namespace pinstripe {

namespace {

// The column in the same place of a schema that differs only in its numbers.
const Column* Twin(const Column* column, const Column& root) {
  if (column == nullptr || column->parent() == nullptr) return column != nullptr ? &root : nullptr;
  const Column& parent = *Twin(column->parent(), root);
  const auto* field = column->field();
  return parent.Child(field == nullptr || field->is_extension()
                          ? column->number()
                          : parent.message_type()->field(field->index())->number());
}

}  // namespace

const Column* ColumnMatch::InFile(const Column& of_table) const {
  return renumbered_ ? Twin(Find(of_table, renumbered_->columns()), file_.columns())
                     : Find(of_table, file_.columns());
}

const Column* ColumnMatch::InTable(const Column& of_file) const {
  return Find(renumbered_ ? *Twin(&of_file, renumbered_->columns()) : of_file, table_.columns());
}

const Column* ColumnMatch::Find(const Column& column, const Column& root) const {
  if (column.parent() == nullptr) return &root;
  const Column* parent = Find(*column.parent(), root);
  if (parent == nullptr || parent->kind() != ValueKind::kNone) return nullptr;
  if (!by_key() || column.field() == nullptr) return parent->Child(column.number());

  const std::lock_guard lock(mutex_);
  const auto [numbers, is_new] = numbers_by_key_.try_emplace(parent->message_type());
  if (is_new) {
    for (const auto* field : FieldsOf(*parent->message_type()))
      numbers->second.emplace(field->json_name(), field->number());
  }
  const auto found = numbers->second.find(column.field()->json_name());
  return found != numbers->second.end() ? parent->Child(found->second) : nullptr;
}

}  // namespace pinstripe
