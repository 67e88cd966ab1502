#include "query/expr/inferred_fields.h"
#include "query/plan/bind/binder.h"
#include "query/plan/bind/description.h"
#include "query/plan/bind/lists.h"
#include "schema/column_names.h"

namespace pinstripe::query {

using Form = Node::Form;

std::optional<NamedField> RecordBinder::AsField(const Node& node) {
  if (node.form != Form::kPath || AliasUnlessField(node) != nullptr ||
      names().replacements.contains(&node))
    return std::nullopt;
  const NamedField named = Resolve(node);
  return named.goes_past_null ? std::nullopt : std::optional(named);
}

Field* RecordBinder::FieldBehindAliases(const Node& node) {
  const Node* path = &node;
  // Aliases may form a cycle.
  for (size_t hops = 0; hops <= names().items.size(); ++hops) {
    if (path->form != Form::kPath || names().replacements.contains(path)) break;
    const Node* aliased = AliasUnlessField(*path);
    if (aliased == nullptr) return Resolve(*path).field;
    path = aliased;
  }
  return nullptr;
}

NamedField RecordBinder::Resolve(const Node& node) {
  const auto [start, steps] = FindStart(names(), node);
  NamedField named{start != nullptr ? start->field : &names().relation->root()};
  if (start != nullptr && !start->is_table) named.start = start;
  for (const Step& step : steps) {
    if (named.field->type.kind == Kind::kNull && IsInferredValue(*named.field)) {
      named.goes_past_null = true;
      break;
    }
    named.field = Blaming(step.place, [&] {
      return step.key != nullptr ? &LookUp(*named.field, step) : &Follow(*named.field, step);
    });
  }
  return named;
}

Field& RecordBinder::Follow(Field& parent, const Step& step) {
  if (Field* child = FindChild(parent, step.name)) return *child;
  if (Field& object = ObjectIn(parent); &object != &parent && object.type.kind != Kind::kNull)
    return Follow(object, step);
  if (IsInferredMap(parent))
    return builder().LookUp(parent, *builder().Text(step.name),
                            Concat(parent.name, "['", step.name, "']"));
  std::vector<std::string> candidates;
  for (const Field* member : Members(parent)) candidates.push_back(member->name);
  if (parent.is_record()) {
    for (const Binding& binding : names().bindings) {
      if (!binding.is_table) candidates.push_back(binding.name);
    }
    std::erase(candidates, "");
  } else if (candidates.empty()) {
    Fail(parent.path(), " is ", parent.type.name(), " and has no field ", step.name);
  }
  const Field* origin = &parent;
  while (origin->open && origin->source != nullptr) origin = origin->source;
  const bool is_stored = origin->open && origin->column != nullptr;
  std::string hint = HintAtFields(step.name, candidates,
                                  is_stored ? origin->column->message_type() : nullptr, SpellName);
  if (parent.is_record() && statement().TextAt(step.place).starts_with('"') && !hint.ends_with('?'))
    hint += ". A string goes in single quotes";
  Fail(parent.path(), " has no field ", step.name, hint);
}

Field& RecordBinder::LookUp(Field& map, const Step& step) {
  if (Field& object = ObjectIn(map); &object != &map) return LookUp(object, step);
  Field* key = map.repeated ? FindChild(map, "key") : nullptr;
  Field* value = key != nullptr ? FindChild(map, "value") : nullptr;
  // Whether an object of JSON became a map depends on the data, so both take either syntax.
  if (value == nullptr && IsInferredObject(map) && step.key->form == Form::kString)
    return Follow(map, {.name = step.key->text});
  if (value == nullptr || key->repeated) {
    Fail(map.path(), " is neither a map nor a repeated message with the fields key and value");
  }
  const Expr* wanted = Bind(*step.key);
  if (wanted->scope != nullptr && !wanted->scope->Encloses(map.outer_scope())) {
    Fail("the key repeats within ", map.outer_scope().path(), ", which has only one ", map.name,
         "; UNNEST ", wanted->scope->path());
  }
  return builder().LookUp(map, *wanted, Concat(map.name, statement().TextAt(step.place)));
}

const Expr* RecordBinder::BindPresence(const Node& node) {
  const std::optional<NamedField> named = AsField(node);
  return named ? ReadPresence(builder(), *named->field) : Bind(node);
}

const Expr* RecordBinder::BindField(Field& field) { return ReadValue(builder(), field); }

const Expr* RecordBinder::BindSpecial(const Node& node) {
  if (const auto known = names().replacements.find(&node); known != names().replacements.end())
    return Bind(*known->second.value);
  if (node.form == Form::kPath) {
    const Node* aliased = AliasUnlessField(node);
    if (aliased != nullptr) return BindAlias(*aliased);
    Field& field = *Resolve(node).field;
    builder().set_place(node.place);
    return BindField(field);
  }
  if (node.form == Form::kCall && IsAmong(node.text, "some,every")) return BindQuantifier(node);
  if (!IsAggregate(node)) return BindListCall(*this, node, is_in_quantifier_);
  if (node.ignores_nulls) Fail("only a window function takes IGNORE NULLS");
  if (node.within == nullptr) {
    Fail(
        "an aggregate over groups cannot stand here; test it in HAVING, or aggregate inside each "
        "record with WITHIN RECORD");
  }
  const Field& scope = *Resolve(*node.within).field->scope;
  return builder().Within(BindAggregateCall(node), scope);
}

const Expr* RecordBinder::BindQuantifier(const Node& call) {
  if (call.args.size() != 1 || call.distinct || call.filter != nullptr || !call.order_by.empty()) {
    Fail("SOME and EVERY take one condition");
  }
  const Field& scope =
      call.within != nullptr ? *Resolve(*call.within).field->scope : names().relation->root();
  const bool was_in_quantifier = std::exchange(is_in_quantifier_, true);
  const Expr* condition = Bind(*call.args[0]);
  is_in_quantifier_ = was_in_quantifier;
  ExprBuilder& make = builder();
  make.set_place(call.place);
  if (call.text == "some") return make.Some(condition, scope);
  return make.Not(make.Some(make.Not(make.IsTrue(condition)), scope));
}

AggregateCall RecordBinder::BindAggregateCall(const Node& call) {
  const bool counts = call.text == "count" && !call.distinct;
  Exprs args;
  for (const Node* arg : call.args) {
    if (counts && arg->form == Form::kStar && arg->path.empty()) continue;
    args.push_back(counts ? BindPresence(*arg) : BindOperand(*arg));
  }
  AggregateModifiers modifiers{call.distinct};
  Exprs order_by;
  for (const auto& [value, order] : call.order_by) {
    if (value == nullptr) Fail("ORDER BY ALL cannot stand in an aggregate");
    order_by.push_back(builder().Key(BindOperand(*value)));
    modifiers.order_by.push_back({order_by.back()->type.storage(), order});
  }
  Exprs filter = call.filter != nullptr ? BindTerms(*call.filter) : Exprs();
  builder().set_place(call.place);
  return builder().Aggregate(call.text, std::move(args), modifiers, order_by, std::move(filter));
}

}  // namespace pinstripe::query
