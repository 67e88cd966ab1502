#include <algorithm>

#include "query/expr/inferred_fields.h"
#include "query/plan/bind/binder.h"
#include "query/plan/bind/lists.h"

namespace pinstripe::query {

namespace {

// Whether `call`, which is `value` in the input, asks about a list rather than about its items.
bool TakesWholeList(Binder& input, const Node& call, const Expr& value) {
  if (call.form != Node::Form::kCall || call.args.empty()) return false;
  if (IsAmong(call.text, kListLengthNames) || IsAmong(call.text, kListContainsNames)) return true;
  return IsAmong(call.text, "len,is null") && input.Bind(*call.args[0])->scope != value.scope;
}

}  // namespace

GroupBinder::GroupBinder(Binder& input, RecordBinder* records, Exprs keys, Relation& groups)
    : Binder(input.statement(), input.builder(), input.names()),
      input_(input),
      records_(records),
      groups_(groups),
      keys_(std::move(keys)) {
  for (const Expr* key : keys_) {
    Blaming(key->place, [&] {
      RequireComparable(key->type);
      key_scope_ = DeeperScope(key_scope_, key->scope);
    });
    builder().set_place(key->place);
    groups_.AddMember(groups_.root(), "", stored_keys_.emplace_back(builder().Key(key))->type);
  }
}

const Expr* GroupBinder::AsKey(const Expr* of_input) {
  if (of_input->scope == nullptr) return of_input;
  const size_t at = std::find(keys_.begin(), keys_.end(), of_input) - keys_.begin();
  return at < keys_.size() ? ReadValue(builder(), *groups_.root().members[at]) : nullptr;
}

void GroupBinder::FailUngrouped(std::string_view what) const {
  if (records_ == nullptr) Fail("with DISTINCT, ", what, " must be selected to be sorted by");
  Fail(what, " must be in GROUP BY, or in an aggregate such as ANY_VALUE");
}

const Expr* GroupBinder::BindField(Field& field) {
  const Expr* key = AsKey(input_.BindField(field));
  if (key == nullptr) FailUngrouped(field.path());
  return key;
}

const Expr* GroupBinder::BindSpecial(const Node& node) {
  const bool is_path = node.form == Node::Form::kPath;
  if (records_ != nullptr && HasAggregate(node)) {
    if (is_path) return BindAlias(*FindAlias(node));
    if (IsAggregate(node)) return BindAggregate(node);
    if (!IsAmong(node.text, "some,every")) return nullptr;
  }
  const Expr* of_input = input_.Bind(node);
  if (const Expr* key = AsKey(of_input)) return key;
  if (records_ != nullptr && node.query != nullptr && names().replacements.contains(&node))
    return BindSubqueryOfKeys(node);
  if (const Node* aliased = FindAlias(node)) return BindAlias(*aliased);
  if (is_path || IsAggregate(node) || names().replacements.contains(&node) ||
      (node.form == Node::Form::kCall && IsAmong(node.text, "some,every")) ||
      TakesWholeList(input_, node, *of_input)) {
    FailUngrouped(statement().TextAt(node.place));
  }
  return nullptr;
}

// A subquery that depends only on keys has been computed for each record, and is one in a group.
const Expr* GroupBinder::BindSubqueryOfKeys(const Node& subquery) {
  for (const Node* input : names().replacements.at(&subquery).inputs) Bind(*input);
  for (const Node* arg : subquery.args) Bind(*arg);
  return BindAggregate({Node::Form::kCall, subquery.place, "any_value", {&subquery}});
}

const Expr* GroupBinder::BindAggregate(const Node& call) {
  AggregateCall bound = records_->BindAggregateCall(call);
  size_t at = 0;
  while (at < aggregates_.size() && aggregates_[at].key != bound.key) ++at;
  if (at == aggregates_.size()) {
    const Field* scope = DeeperScope(bound.scope, key_scope_);
    for (const Expr*& arg : bound.args) arg = builder().Lift(arg, scope);
    groups_.AddMember(groups_.root(), "", bound.function.type).whole = true;
    aggregates_.push_back(std::move(bound));
  }
  return ReadValue(builder(), *groups_.root().members[keys_.size() + at]);
}

}  // namespace pinstripe::query
