#include "query/plan/bind/subqueries.h"

#include <algorithm>

#include "query/expr/inferred_fields.h"
#include "query/plan/bind/decorrelation.h"

namespace pinstripe::query {

using Form = Node::Form;

namespace {

// The one column of a subquery that stands for values.
Field& OnlyColumn(std::span<const ResultColumn> columns, Place place) {
  if (columns.size() != 1)
    FailAt(place, "this subquery must select one column, not ", columns.size());
  Field& column = *columns[0].field;
  if (!column.scope->is_root()) {
    FailAt(place, "the column of this subquery repeats in ", column.scope->path(),
           "; make a row of each occurrence with FROM ..., UNNEST(", column.scope->path(), ")");
  }
  return column;
}

}  // namespace

void Subqueries::Apply(const Nodes& where, Source& source) {
  Nodes rest = where;
  std::erase_if(rest, [&](const Node* term) {
    for (const Node* arg : term->args) JoinAllIn(*arg, true, source);
    if (term->query != nullptr)
      return Join(*term, true, true, source) && !source.names.replacements.contains(term);
    JoinAllIn(*term, true, source);
    return false;
  });
  const auto join_later_clauses = [&] {
    for (const Node* node : ExpressionsAfterWhere(select_)) JoinAllIn(*node, false, source);
  };
  const bool uses_aliases =
      std::ranges::any_of(rest, [&](const Node* term) { return UsesAlias(*term, source.names); });
  if (uses_aliases) join_later_clauses();
  source.Filter(context_, rest);
  join_later_clauses();
}

void Subqueries::JoinAllIn(const Node& node, bool is_of_where, Source& source) {
  ForEachNode(node, [&](const Node& part) {
    if (part.query != nullptr) Join(part, is_of_where, false, source);
  });
}

// Returns whether it needed a join. That removes the records for which it is not true if
// `is_term` allows, and otherwise leaves a replacement.
bool Subqueries::Join(const Node& subquery, bool is_of_where, bool is_term, Source& source) {
  if (!seen_.insert(&subquery).second) return false;
  const Decorrelated flat = Decorrelate(context_, subquery, select_, source.names);
  if (flat.outer_paths.empty()) {
    if (subquery.form != Form::kInQuery || !is_of_where || UsesAlias(subquery, source.names))
      return false;
    const Field* scope = source.Bind(context_, *subquery.args[0])->scope;
    if (scope == nullptr || !scope->is_root()) return false;
  }
  if (++joins_ > kMaxQueryDepth)
    FailAt(subquery.place, "more than ", kMaxQueryDepth, " subqueries of one SELECT need a join");
  BoundQuery bound = BindSelect(context_, flat.select);
  const std::span columns = bound.columns;
  bound.top->table_name = "";
  std::vector<Binding>& bindings = source.names.bindings;
  for (size_t i = 0; i < flat.added_columns.size(); ++i)
    bindings.push_back(
        {.field = columns.last(flat.added_columns.size())[i].field, .id = flat.added_columns[i]});
  if (flat.own_column != 0) {
    bindings.push_back(
        {.field =
             &OnlyColumn(columns.first(columns.size() - flat.added_columns.size()), subquery.place),
         .id = flat.own_column});
  }

  const NodeMaker make = context_.At(subquery.place);
  const Node* equality =
      subquery.form == Form::kInQuery ? make.Call("=", {subquery.args[0], flat.value}) : nullptr;
  const bool gives_value = flat.is_one_row || subquery.form == Form::kScalarQuery;
  const JoinKind kind = gives_value ? JoinKind::kSingle
                        : is_term   ? JoinKind::kSemi
                                    : JoinKind::kMark;
  source.top = JoinAndMoveNames(context_, source.names, std::move(source.top), std::move(bound.top),
                                kind, subquery.place);
  JoinStep& join = *source.top->As<JoinStep>();
  Nodes on = flat.on;
  if (kind == JoinKind::kSemi && equality != nullptr) on.push_back(equality);
  join.conditions = source.BindConditions(context_, on, /*may_prune=*/false);
  if (kind == JoinKind::kSemi) return true;

  const Node* value = nullptr;
  if (kind == JoinKind::kMark) {
    if (equality != nullptr)
      join.test = source.BindConditions(context_, {equality}, /*may_prune=*/false)[0];
    Relation& joined = *source.top->relation;
    Field& mark = joined.Add(joined.root(), "", kBool);
    join.plan.mark = &mark;
    value = source.Hide(context_, mark, subquery.place);
  } else if (subquery.form == Form::kScalarQuery) {
    value = flat.has_row == nullptr
                ? flat.value
                : make.Call("if", {flat.has_row, flat.value, make.Make(Form::kNull, "")});
  } else {
    value = equality == nullptr ? flat.has_row : make.And({flat.has_row, equality});
  }
  source.names.replacements[&subquery] = {value, flat.outer_paths};
  return true;
}

const Expr* Subqueries::Bind(const Node& subquery, const Exprs& args) {
  ExprBuilder& builder = context_.plan.expressions;
  if (!known_.contains(subquery.query)) {
    BoundQuery bound = BindSelect(context_, *subquery.query);
    builder.set_place(subquery.place);
    const Expr* value = subquery.form == Form::kExists
                            ? builder.Integer(1, kBool)
                            : ReadValue(builder, OnlyColumn(bound.columns, subquery.place));
    const Expr* column = value;
    if (subquery.form == Form::kInQuery) value = builder.Comparable({args[0], value})[1];
    Relation& view = NewView(context_.plan, *bound.top->relation);
    if (values_ == nullptr) values_ = std::make_unique<std::deque<SubqueryValues>>();
    const SubqueryValues& values = values_->emplace_back(
        FieldOfView(view, *value), subquery.form == Form::kInQuery, subquery.place);
    PlanPtr top = NewNode(ProjectStep{}, view, std::move(bound.top));
    // A second row is enough to tell that there are too many.
    if (subquery.form != Form::kInQuery)
      top = NewNode(SortStep{{.limit = subquery.form == Form::kExists ? 1 : 2}}, std::move(top));
    known_[subquery.query] = {builder.Opaque(values.HasRecords()), builder.Opaque(values.Value()),
                              &values, column};
    independent_.push_back(std::move(top));
  }
  const Known& known = known_[subquery.query];
  builder.set_place(subquery.place);
  if (subquery.form == Form::kExists) return known.has_records;
  if (subquery.form == Form::kScalarQuery) return known.value;
  const Expr* sought = builder.Comparable({args[0], known.column})[0];
  const Expr*& contains = contains_[{subquery.query, sought}];
  if (contains == nullptr) contains = builder.Opaque(known.values->Contains(), {sought});
  return contains;
}

PlanPtr Subqueries::RunBefore(PlanPtr top) {
  if (independent_.empty()) return top;
  top = NewNode(SubqueriesStep{std::move(values_)}, std::move(top));
  std::ranges::move(independent_, std::back_inserter(top->inputs));
  return top;
}

}  // namespace pinstripe::query
