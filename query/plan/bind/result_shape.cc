#include "query/plan/bind/result_shape.h"

#include <algorithm>

#include "query/expr/inferred_fields.h"

namespace pinstripe::query {
namespace {

// A lookup has no name of its own, so what is found there is shown as part of the map's holder.
// The same goes for an envelope, and for the payload that holds it.
Field& OutsideLookups(Field& field) {
  Field* outside = &field;
  for (bool is_payload = false; !outside->repeated; outside = outside->parent) {
    if (outside->lookup == nullptr && outside->envelope() == nullptr && !is_payload) break;
    is_payload = outside->column != nullptr && outside->column->is_envelope();
  }
  return *outside;
}

// A message that gains a member is no longer the one in the table.
void Break(Field& message) {
  for (Field* step = &message; step != nullptr; step = step->parent) {
    step->whole = false;
    step->type = {Kind::kMessage};
  }
}

}  // namespace

std::vector<std::string> PathNames(const NamedField& named) {
  std::vector<std::string> names;
  for (const Field* step = named.field; !step->is_record(); step = step->parent) {
    const bool is_start = named.start != nullptr && named.start->field == step;
    if (step != named.field && !is_start && IsCompoundArm(*step)) continue;
    names.insert(names.begin(), is_start ? named.start->name : step->name);
    if (is_start) break;
  }
  return names;
}

ResultShape::ResultShape(Relation& result, Relation& input, std::vector<Binding> bindings)
    : result_(result), bindings_(std::move(bindings)) {
  result.root().source = &input.root();
}

// The mirror of `field`, within mirrors of the messages on its path.
Field& ResultShape::Enclosing(Field& field, const Binding* start) {
  if (field.is_record()) return result_.root();
  if (start != nullptr && start->field == &field)
    return MirrorMember(result_.root(), start->name, field);
  Field& parent = Around(*field.parent, start);
  Field& mirror = MirrorMember(parent, field.name, field);
  if (parent.open && parent.source == field.parent) Open(mirror);
  return mirror;
}

// The mirror that holds what is in `field`. Repeated bytes may be selected beside what is in them.
Field& ResultShape::Around(Field& field, const Binding* start) {
  Field& outside = OutsideLookups(field);
  if (outside.type.kind != Kind::kBytes) return Enclosing(outside, start);
  return MirrorMember(Around(*outside.parent, start), outside.name + "_contents", outside);
}

// The message in which a value of `scope` sits.
Field& ResultShape::Holder(const Field* scope) {
  if (scope == nullptr) return result_.root();
  const Binding* start = nullptr;
  // The innermost alias of UNNEST around it names it.
  for (const Binding& binding : bindings_) {
    if (binding.is_table || binding.name.empty() || !binding.field->Encloses(*scope)) continue;
    if (start == nullptr || start->field->Encloses(*binding.field)) start = &binding;
  }
  Field& holder = Around(const_cast<Field&>(*scope), start);
  Break(holder);
  return holder;
}

Field& ResultShape::AddPath(const NamedField& named) {
  Field& mirror = Enclosing(*named.field, named.start);
  Open(mirror);
  return mirror;
}

Field& ResultShape::AddRenamed(Field& field, const std::string& name) {
  Field& mirror = MirrorMember(Holder(field.repeated ? field.parent : field.scope), name, field);
  Open(mirror);
  return mirror;
}

Field& ResultShape::AddComputed(const Expr& value, const std::string& name) {
  const Field* scope = value.scope;
  const bool of_scalars = scope != nullptr && scope->type.kind != Kind::kMessage;
  Field& field =
      result_.AddMember(Holder(of_scalars ? scope->parent : scope), name, value.type, of_scalars);
  field.expr = &value;
  field.whole = true;
  return field;
}

Field& ResultShape::AddComputedAtPath(const Expr& value, const NamedField& named) {
  const std::vector<std::string> names = PathNames(named);
  Field* parent = &result_.root();
  for (size_t i = 0; i + 1 < names.size(); ++i) {
    const auto known = std::find_if(
        parent->members.begin(), parent->members.end(),
        [&](const Field* member) { return member->name == names[i] && member->is_group(); });
    parent = known != parent->members.end()
                 ? *known
                 : &result_.AddMember(*parent, names[i], {Kind::kMessage});
  }
  Field& field = result_.AddMember(*parent, names.back(), value.type);
  field.expr = &value;
  return field;
}

Field& ResultShape::AddHidden(const Expr& value) {
  // A sort would store a second field with the same values too.
  Field* same = result_.Find([&](const Field& field) {
    return field.scope->is_root() &&
           (field.expr == &value || (value.op == Expr::Op::kField && field.source == value.field));
  });
  if (same != nullptr) return *same;
  Field& field = result_.Add(result_.root(), "", value.type);
  field.expr = &value;
  return field;
}

}  // namespace pinstripe::query
