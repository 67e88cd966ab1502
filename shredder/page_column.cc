#include "shredder/page_column.h"

#include <algorithm>

#include "wire/wire.h"

namespace pinstripe {

namespace {

void PassOn(PageColumn& staged) {
  staged.parent_storage.Append({staged.parents, staged.size});
  staged.value_storage.Append({staged.values, staged.size});
  staged.size = 0;
}

}  // namespace

bool KeySet::InsertAmongMany(uint64_t hash) {
  if (size_ == kFew) {
    many_.clear();
    many_.insert(few_, few_ + kFew);
    ++size_;
  }
  return many_.insert(hash).second;
}

void PageColumn::Stage() {
  constexpr size_t kWideFields = 256;
  if (column->kind() == ValueKind::kNone || outer->slots.size() < kWideFields) return;
  parent_storage.clear();
  value_storage.clear();
  parents = staged_parents;
  values = staged_values;
  capacity = kStagedCapacity;
}

void PageColumn::Unstage() {
  if (!is_staged()) return;
  PassOn(*this);
  size = parent_storage.size();
  capacity = 0;
  values = nullptr;
  Grow(1);
}

void PageColumn::Grow(size_t more) {
  if (is_staged() && more <= kStagedCapacity) return PassOn(*this);
  Unstage();
  constexpr size_t kLeastCapacity = 32;
  capacity =
      std::clamp<size_t>(std::max(size + more, size_t{2} * capacity), kLeastCapacity, UINT32_MAX);
  parent_storage.resize(size);
  parent_storage.resize(capacity);
  parents = parent_storage.data();
  if (column->kind() == ValueKind::kNone) return;
  value_storage.resize(size);
  value_storage.resize(capacity);
  values = value_storage.data();
}

std::unique_ptr<PageColumn> MakePageColumn(const Column& column, ParseTables& tables) {
  auto made = std::make_unique<PageColumn>();
  made->column = &column;
  made->repeatable = column.repeated() ? kNoParent : 0;
  if (const google::protobuf::FieldDescriptor* field = column.field()) {
    made->keeps_zeros = column.omits_zeros() ? 0 : 1;
    made->element_action = ActionFor(*field);
    if (field->is_map()) made->keys = std::make_unique<KeySet>();
    if (made->element_action == Action::kGroup)
      made->end_tag = MakeTag(column.number(), WireType::kEndGroup);
    for (int number = 0; number < 64 && HasClosedEnum(*field); ++number) {
      if (field->enum_type()->FindValueByNumber(number) != nullptr)
        made->low_enum_numbers |= uint64_t{1} << number;
    }
  }
  if (column.kind() == ValueKind::kNone) {
    made->table = &tables.For(*column.message_type());
    made->route_count = kShortTags + made->table->dense_numbers();
    made->route_storage.resize(made->route_count);
    made->routes = made->route_storage.data();
    made->has_required = !made->table->required_slots().empty();
    made->needs_closing = made->has_required || made->keys != nullptr || made->end_tag != 0;
    made->slots.resize(made->table->fields().size());
    made->oneof_last_parents.resize(column.message_type()->oneof_decl_count(), kNoParent);
  }
  return made;
}

PageColumn& AddChild(PageColumn& message, uint32_t slot, ParseTables& tables) {
  const google::protobuf::FieldDescriptor* field = message.table->fields()[slot];
  const Column& column =
      *message.column->Child(field != nullptr ? field->number() : kUnknownFieldsNumber);
  PageColumn& child = *message.children.emplace_back(MakePageColumn(column, tables));
  child.outer = &message;
  child.Stage();
  child.Reserve(1);
  if (field != nullptr && field->real_containing_oneof() != nullptr) {
    child.last_parent = &message.oneof_last_parents[field->containing_oneof()->index()];
  }
  return *(message.slots[slot] = &child);
}

void Truncate(PageColumn& column, uint32_t size) {
  if (std::exchange(column.size, size) == size) return;
  for (const std::unique_ptr<PageColumn>& child : column.children) {
    *child->last_parent = kNoParent;
    if (child->keys != nullptr) child->keys->Clear();
    if (child->total_size() == 0) continue;
    child->Unstage();
    uint32_t kept = size == 0 ? 0 : child->size;
    while (kept > 0 && child->parents[kept - 1] >= size) --kept;
    Truncate(*child, kept);
    if (kept == 0) child->Stage();
  }
}

}  // namespace pinstripe
