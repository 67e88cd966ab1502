#include "schema/column.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>

#include "base/status.h"
#include "schema/column_names.h"
#include "schema/limits.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

ValueKind KindOf(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
    case FieldDescriptor::CPPTYPE_INT64:
    case FieldDescriptor::CPPTYPE_ENUM:
      return ValueKind::kSigned;
    case FieldDescriptor::CPPTYPE_FLOAT:
      return ValueKind::kFloat;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return ValueKind::kDouble;
    case FieldDescriptor::CPPTYPE_STRING:
      return ValueKind::kBytes;
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ValueKind::kNone;
    default:
      return ValueKind::kUnsigned;
  }
}

// The fields that `name` may mean, by the first rule that finds any.
std::vector<const FieldDescriptor*> Matches(const Descriptor& type, std::string_view name) {
  const bool bracketed = name.size() > 2 && ((name.front() == '(' && name.back() == ')') ||
                                             (name.front() == '[' && name.back() == ']'));
  const std::string bare(bracketed ? name.substr(1, name.size() - 2) : name);
  if (const FieldDescriptor* field = type.FindFieldByName(bare); field != nullptr && !bracketed)
    return {field};
  std::vector<const FieldDescriptor*> exact;
  std::vector<const FieldDescriptor*> in_other_case;
  for (const FieldDescriptor* field : FieldsOf(type)) {
    if (bracketed && !field->is_extension()) continue;
    const absl::string_view other_name =
        field->is_extension() ? field->full_name() : field->json_name();
    if (field->name() == bare || other_name == bare) exact.push_back(field);
    if (absl::EqualsIgnoreCase(field->name(), bare)) in_other_case.push_back(field);
  }
  if (exact.empty() && name.ends_with(kSpellingSuffix)) {
    exact = FieldsOf(type);
    std::erase_if(exact, [&](const FieldDescriptor* field) { return ColumnName(*field) != name; });
  }
  return exact.empty() ? in_other_case : exact;
}

}  // namespace

std::vector<const FieldDescriptor*> FieldsOf(const Descriptor& type) {
  std::vector<const FieldDescriptor*> fields;
  if (type.extension_range_count() > 0) type.file()->pool()->FindAllExtensions(&type, &fields);
  for (int i = 0; i < type.field_count(); ++i) fields.push_back(type.field(i));
  std::ranges::sort(fields, {}, &FieldDescriptor::number);
  return fields;
}

const FieldDescriptor* FieldNumbered(const Descriptor& type, uint32_t number) {
  const int signed_number = static_cast<int>(number);
  if (const FieldDescriptor* field = type.FindFieldByNumber(signed_number)) return field;
  return type.file()->pool()->FindExtensionByNumber(&type, signed_number);
}

Column::Column(const Descriptor& root) : message_type_(&root) {}

Column::Column(const Column& parent, const FieldDescriptor* field)
    : parent_(&parent),
      field_(field),
      envelope_(parent.envelope_),
      kind_(ValueKind::kBytes),
      repeated_(true) {
  if (field != nullptr) {
    message_type_ = field->message_type();
    number_ = field->number();
    kind_ = KindOf(*field);
    repeated_ = field->is_repeated();
    const bool single_scalar = !repeated_ && message_type_ == nullptr;
    const bool in_map = parent.message_type_->options().map_entry();
    omits_zeros_ = single_scalar && !field->has_presence() && !in_map;
    absent_is_default_ = omits_zeros_ || (single_scalar && in_map);
  }
  depth_ = parent.depth_ + 1;
  repetition_level_ = parent.repetition_level_ + (repeated_ ? 1 : 0);
  definition_level_ = parent.definition_level_ +
                      (absent_is_default_ || (field != nullptr && field->is_required()) ? 0 : 1);
  int recursion = 0;
  for (const Column* above = &parent; above != nullptr; above = above->parent_) {
    if (above->message_type_ == message_type_) ++recursion;
  }
  // No valid record reaches a message past kMaxNesting.
  if (recursion >= kMaxRecursion || (message_type_ != nullptr && depth_ > kMaxNesting))
    kind_ = ValueKind::kBytes;
}

std::string Column::name() const {
  if (parent_ == nullptr) return "";
  if (is_envelope() && field_ == nullptr) return absl::StrCat("(", message_type_->full_name(), ")");
  return field_ == nullptr ? std::string(kUnknownFieldsName) : ColumnName(*field_);
}

std::string Column::path() const {
  if (parent_ == nullptr) return "";
  return absl::StrCat(parent_->path(), parent_->parent_ == nullptr ? "" : ".", SpellStep(name()));
}

const Column* Column::Child(uint32_t number) const {
  if (kind_ != ValueKind::kNone) return nullptr;
  const std::lock_guard lock(mutex_);
  if (const auto found = children_.find(number); found != children_.end())
    return found->second.get();
  const FieldDescriptor* field = FieldNumbered(*message_type_, number);
  if (field == nullptr && number != kUnknownFieldsNumber) return nullptr;
  return children_.emplace(number, new Column(*this, field)).first->second.get();
}

const Column& Column::Opened(const Descriptor& type, const FieldDescriptor* extension) const {
  const std::lock_guard lock(mutex_);
  for (const std::unique_ptr<Column>& known : envelopes_) {
    if (known->message_type_ == &type && known->field_ == extension) return *known;
  }
  Column& opened = *envelopes_.emplace_back(std::make_unique<Column>(type));
  opened.parent_ = this;
  opened.field_ = extension;
  opened.envelope_ = &opened;
  opened.number_ = 1;
  opened.repetition_level_ = repetition_level_;
  opened.definition_level_ = definition_level_ + 1;
  return opened;
}

void Column::AddFormerName(const FieldDescriptor& field, std::string_view name) const {
  const std::lock_guard lock(mutex_);
  former_names_.emplace_back(name, &field);
}

const Column* Column::FormerlyNamed(std::string_view name) const {
  const Column* root = this;
  while (root->parent_ != nullptr) root = root->parent_;
  std::unique_lock lock(root->mutex_);
  const auto found = std::ranges::find_if(root->former_names_, [&](const auto& former) {
    return former.first == name && former.second->containing_type() == message_type_;
  });
  if (found == root->former_names_.end()) return nullptr;
  const int number = found->second->number();
  lock.unlock();
  return Child(number);
}

absl::StatusOr<const Column*> Column::ChildNamed(std::string_view name) const {
  if (kept_as_bytes()) {
    return absl::InvalidArgumentError(absl::StrCat(
        path(), " is kept as bytes, because ", message_type_->full_name(),
        " is split into columns only ", kMaxRecursion, " times on one path; select it whole"));
  }
  if (kind_ != ValueKind::kNone) {
    return absl::InvalidArgumentError(
        absl::StrCat(path(), " is not a message, so it has no field ", Absl(name)));
  }
  const std::vector<const FieldDescriptor*> matches = Matches(*message_type_, name);
  if (matches.size() == 1) return Child(matches[0]->number());
  if (name == kUnknownFieldsName) return Child(kUnknownFieldsNumber);
  if (const Column* renamed = FormerlyNamed(name); renamed != nullptr && matches.empty())
    return renamed;

  const std::string place = parent_ == nullptr ? std::string(message_type_->full_name()) : path();
  std::vector<std::string> names;
  for (const FieldDescriptor* field : matches.empty() ? FieldsOf(*message_type_) : matches) {
    names.push_back(ColumnName(*field));
  }
  if (!matches.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(Absl(name), " is ambiguous in ", place,
                                                   "; write ", absl::StrJoin(names, " or ")));
  }
  return absl::InvalidArgumentError(
      absl::StrCat(place, " has no field ", Absl(name), HintAtFields(name, names, message_type_)));
}

// Nothing lies below kMaxNesting, so that bounds the recursion.
absl::StatusOr<const Column*> Column::Find(std::string_view path) const {
  const auto follow = [&](std::string_view name,
                          std::string_view rest) -> absl::StatusOr<const Column*> {
    if (name.empty()) return absl::InvalidArgumentError("a column's path lacks a name");
    PIN_ASSIGN_OR_RETURN(const Column* child, ChildNamed(name));
    return rest.empty() ? child : child->Find(rest.substr(1));
  };
  if (const std::optional<std::string> name = TakeQuotedName(path)) return follow(*name, path);
  // An extension's full name has dots of its own.
  const bool bracketed = path.starts_with('(') || path.starts_with('[');
  const size_t end =
      std::min(path.find('.', bracketed ? path.find_first_of(")]") : 0), path.size());
  absl::StatusOr<const Column*> found = follow(path.substr(0, end), path.substr(end));
  if (found.ok() || kind_ != ValueKind::kNone) return found;
  // So may a key of JSON, whose quotes a shell has taken off.
  for (const FieldDescriptor* field : FieldsOf(*message_type_)) {
    const std::string name = ColumnName(*field);
    if (name.size() <= end || !path.starts_with(name)) continue;
    const std::string_view rest = path.substr(name.size());
    if (!rest.empty() && !rest.starts_with('.')) continue;
    if (found = follow(name, rest); found.ok()) break;
  }
  return found;
}

}  // namespace pinstripe
