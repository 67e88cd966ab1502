#include "query/expr/relation.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "query/expr/envelope.h"
#include "query/expr/inferred_fields.h"
#include "query/runtime/failure.h"
#include "schema/inferred.h"

namespace pinstripe::query {
namespace {

bool OpensEnvelope(const Field& member) {
  return member.column != nullptr && member.column->is_envelope() &&
         member.name == member.column->name();
}

Field& InheritedMember(Field& parent, Field& source) {
  Field& mirror = MirrorMember(parent, source.name, source);
  if (parent.before_unnest != nullptr)
    mirror.before_unnest = FindChild(*parent.before_unnest, source.name);
  Open(mirror);
  return mirror;
}

void RefuseDeepRecursion(const Field& field) {
  if (!field.column->kept_as_bytes()) return;
  Fail(field.path(), " lies more than ", kMaxRecursion,
       " levels deep in a recursive type, where it is stored whole; select it, not its fields");
}

Field* FindInherited(Field& parent, std::string_view name) {
  if (parent.source == nullptr) {
    if (parent.column != nullptr) {
      if (const Column* opened =
              FindEnvelope(*parent.column, name, parent.relation->envelope_schemas))
        return &ColumnMember(parent, *opened);
    }
    if (!parent.open) return nullptr;
    RefuseDeepRecursion(parent);
    const absl::StatusOr<const Column*> column = parent.column->ChildNamed(name);
    return column.ok() && !(*column)->is_unknown_fields() ? &ColumnMember(parent, **column)
                                                          : nullptr;
  }
  Field* source = FindChild(*parent.source, name);
  if (source == nullptr) return nullptr;
  if (parent.open) return &InheritedMember(parent, *source);
  for (Field* member : parent.members) {
    if (member->source == source && member->name == source->name) return member;
  }
  return nullptr;
}

}  // namespace

bool Field::Encloses(const Field& other) const {
  const Field* step = &other;
  while (step != nullptr && step != this) step = step->parent;
  return step != nullptr;
}

std::string Field::path() const {
  if (is_record()) return "the record";
  return parent->is_record() ? name : Concat(parent->path(), ".", name);
}

Relation::Relation() {
  Field& root = fields_.emplace_back();
  root = {.relation = this, .scope = &root, .type = {Kind::kMessage}};
}

Relation::Relation(const Column& root) : Relation() {
  this->root().column = &root;
  this->root().open = true;
}

Relation::Relation(Field& list) : Relation() {
  unnested_ = &list;
  root().source = &list.relation->root();
  root().open = true;
}

Field* Relation::Find(absl::FunctionRef<bool(const Field&)> holds) {
  const auto found = std::find_if(fields_.begin(), fields_.end(), holds);
  return found != fields_.end() ? &*found : nullptr;
}

Field& Relation::Add(Field& parent, std::string name, const Type& type, bool repeated) {
  const auto id = static_cast<uint32_t>(fields_.size());
  Field& field = fields_.emplace_back();
  field = {.relation = this,
           .id = id,
           .name = std::move(name),
           .parent = &parent,
           .scope = repeated ? &field : parent.scope,
           .repeated = repeated,
           .type = type,
           .lookup = parent.lookup};
  return field;
}

Field& Relation::AddMember(Field& parent, std::string name, const Type& type, bool repeated) {
  return *parent.members.emplace_back(&Add(parent, std::move(name), type, repeated));
}

Field& Relation::AddMirror(Field& parent, std::string name, Field& source) {
  const bool unnested = unnested_ != nullptr && source.Encloses(*unnested_);
  Field& mirror = Add(parent, std::move(name), {Kind::kMessage}, source.repeated && !unnested);
  mirror.source = &source;
  mirror.is_table = source.is_record();
  // The bytes of a message around an unnested list would hold all of that list.
  if (!unnested || &source == unnested_) mirror.column = source.column;
  return mirror;
}

Field& ColumnMember(Field& parent, const Column& stored) {
  const Column& column = ColumnWithValues(stored);
  for (Field* member : parent.members) {
    if (member->column == &column) return *member;
  }
  const Type type =
      column.is_envelope() ? Type::Of(*column.message_type()) : Type::Of(*column.field());
  Field& field = parent.relation->AddMember(parent, column.name(), type, column.repeated());
  field.column = &column;
  field.open = field.whole = column.message_type() != nullptr;
  return field;
}

Field* FindChild(Field& parent, std::string_view name) {
  const auto find_own = [&](bool any_case) -> Field* {
    for (Field* member : parent.members) {
      if (any_case ? absl::EqualsIgnoreCase(member->name, Absl(name)) : member->name == name)
        return member;
    }
    return nullptr;
  };
  if (Field* exact = find_own(false)) return exact;
  if (Field* inherited = FindInherited(parent, name)) return inherited;
  return find_own(true);
}

std::vector<Field*> Members(Field& parent) {
  if (!parent.open) return parent.members;
  std::vector<Field*> members;
  if (parent.source == nullptr) {
    RefuseDeepRecursion(parent);
    for (const auto* field : FieldsOf(*parent.column->message_type())) {
      if (inferred::IsSpelling(*field) && !IsVariant(parent)) continue;
      members.push_back(&ColumnMember(parent, *parent.column->Child(field->number())));
    }
  } else {
    for (Field* source : Members(*parent.source))
      members.push_back(&InheritedMember(parent, *source));
  }
  const absl::flat_hash_set<const Field*> inherited(members.begin(), members.end());
  for (Field* member : parent.members) {
    // A table's own are the keys of its folders.
    const bool is_own = parent.source != nullptr || member->column == nullptr;
    if (is_own && !inherited.contains(member) && !OpensEnvelope(*member)) members.push_back(member);
  }
  return members;
}

Field& MirrorMember(Field& parent, const std::string& name, Field& source) {
  for (Field* member : parent.members) {
    if (member->source == &source && member->name == name) return *member;
  }
  return *parent.members.emplace_back(&parent.relation->AddMirror(parent, name, source));
}

void Open(Field& mirror) {
  if (mirror.open) return;
  const Field& source = *mirror.source;
  mirror.type = source.type;
  mirror.open = true;
  mirror.whole = source.whole && mirror.column == source.column;
  for (Field* member : mirror.members) {
    const bool inherited = member->source != nullptr && member->source->parent == &source &&
                           member->name == member->source->name && member->source->match == nullptr;
    if (inherited) Open(*member);
    if (!inherited || member->is_group()) mirror.whole = false;
  }
}

Field& Counterpart(Field& mirror, Field& field) {
  if (field.is_root()) return mirror;
  if (field.spelling_of != nullptr)
    return *Spelling(Counterpart(mirror, const_cast<Field&>(*field.spelling_of)));
  Field& parent = Counterpart(mirror, *field.parent);
  if (field.parent->presence == &field) return *Presence(parent);
  if (field.match == nullptr) return InheritedMember(parent, field);
  // The result of a lookup is no member of the message that holds the map.
  Relation& relation = *mirror.relation;
  if (Field* known = relation.Find([&](const Field& other) { return other.source == &field; }))
    return *known;
  Field& result = relation.AddMirror(parent, field.name, field);
  Open(result);
  return result;
}

Field* Presence(Field& field) {
  if (field.type.kind != Kind::kMessage) return &field;
  if (field.presence != nullptr) return field.presence;
  Field* source = field.source != nullptr ? Presence(*field.source) : nullptr;
  if (source == nullptr && field.column == nullptr) return field.whole ? &field : nullptr;
  field.presence =
      &field.relation->Add(field, "(present)", source != nullptr ? source->type : kBool);
  field.presence->source = source;
  if (field.before_unnest != nullptr)
    field.presence->before_unnest = Presence(*field.before_unnest);
  field.presence->column = field.column;
  return field.presence;
}

Field* Spelling(Field& field) {
  if (field.spelling != nullptr) return field.spelling;
  const auto* stored = field.column != nullptr ? field.column->field() : nullptr;
  const auto* spelling = stored != nullptr ? inferred::SpellingOf(*stored) : nullptr;
  if (spelling == nullptr) return nullptr;
  Field* source = field.source != nullptr ? Spelling(*field.source) : nullptr;
  if (source == nullptr && field.source != nullptr) return nullptr;
  // That of a list belongs to the list as a whole.
  field.spelling = &field.relation->Add(*field.parent, "(spelling)", kString);
  field.spelling->spelling_of = &field;
  field.spelling->source = source;
  if (field.before_unnest != nullptr)
    field.spelling->before_unnest = Spelling(*field.before_unnest);
  field.spelling->column = field.column->parent()->Child(spelling->number());
  return field.spelling;
}

const Field* DeeperScope(const Field* a, const Field* b) {
  if (a == nullptr || (b != nullptr && a->Encloses(*b))) return b;
  if (b == nullptr || b->Encloses(*a)) return a;
  Fail(
      a->path(), " and ", b->path(),
      " repeat independently, so their values do not pair up; reduce one of them with an aggregate "
      "WITHIN RECORD, or a condition on it with SOME(...)");
}

}  // namespace pinstripe::query
