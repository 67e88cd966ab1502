#include "query/plan/bind/decorrelation.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "query/plan/bind/from_clause.h"

namespace pinstripe::query {
namespace {

using Form = Node::Form;

struct Equality {
  const Node* left;
  const Node* right;
  bool nulls_are_equal;
};

// `term`, if it is `a = b` or `a IS NOT DISTINCT FROM b`.
std::optional<Equality> AsEquality(const Node& term) {
  if (IsCall(term, "=")) return Equality{term.args[0], term.args[1], false};
  if (term.form != Form::kNot || !IsCall(*term.args[0], "is distinct from")) return std::nullopt;
  return Equality{term.args[0]->args[0], term.args[0]->args[1], true};
}

class Decorrelator {
 public:
  Decorrelator(const Context& context, const Node& subquery, const Select& outer,
               const Names& outer_names)
      : context_(context),
        subquery_(subquery),
        make_(context.At(subquery.place)),
        outer_(outer),
        outer_names_(outer_names) {
    select_ = *subquery.query;
  }

  Decorrelated Run() {
    if (select_.operands.empty()) FindOuterPaths();
    if (result_.outer_paths.empty()) {
      UseOwnColumn();
      return std::move(result_);
    }
    const Nodes later = ExpressionsAfterWhere(select_);
    const auto anywhere = [&](bool (*holds)(const Node&)) {
      return std::ranges::any_of(later, [&](const Node* node) { return AnyNode(*node, holds); });
    };
    if (anywhere([](const Node& node) { return node.over != nullptr; }))
      FailAt(subquery_.place,
             "a subquery that refers to the query around it cannot have window functions");
    is_grouped_ = select_.group_by_all || !select_.group_by.empty() || select_.having != nullptr ||
                  anywhere(Binder::IsGroupAggregate);
    if (select_.limit == nullptr && select_.offset == nullptr) select_.order_by.clear();
    if (subquery_.form != Form::kScalarQuery && select_.limit == nullptr &&
        select_.offset == nullptr)
      select_.distinct = false;

    Nodes local;
    Nodes correlated;
    for (const Node* term : TermsOf(select_.where))
      (IsCorrelated(term) ? correlated : local).push_back(term);
    select_.where = make_.And(local);
    if (!is_grouped_ && !select_.distinct && select_.limit == nullptr &&
        select_.offset == nullptr) {
      JoinRows(correlated);
    } else {
      JoinGroups(correlated);
    }
    return std::move(result_);
  }

 private:
  // Conditions of inner joins that name a table of the query around mean the same in WHERE.
  void MoveOnToWhere() {
    Nodes where = TermsOf(select_.where);
    const auto names_outer_table = [&](const Node& part) {
      return IsPath(part) && part.path.size() > 1 &&
             FindBinding(outer_names_, part.path[0].name) != nullptr &&
             std::ranges::none_of(select_.from, [&](const FromItem& item) {
               return absl::EqualsIgnoreCase(item.alias.empty() ? item.name : item.alias,
                                             part.path[0].name);
             });
    };
    for (auto item = select_.from.rbegin();
         item != select_.from.rend() && !item->keeps.right && item->form != FromItem::Form::kUnnest;
         ++item) {
      if (item->keeps.left || item->on == nullptr || !AnyNode(*item->on, names_outer_table))
        continue;
      for (const Node* term : TermsOf(std::exchange(item->on, nullptr))) where.push_back(term);
      select_.where = make_.And(where);
    }
  }

  void FindOuterPaths() {
    if (!select_.from.empty()) {
      MoveOnToWhere();
      const size_t files = context_.plan.files.size();
      inner_tables_ = BindFrom(inner_context_, select_.from, nullptr);
      context_.plan.files.resize(files);
    }
    inner_names_.items = select_.items;
    Nodes nodes = ExpressionsAfterWhere(select_);
    if (select_.where != nullptr) nodes.push_back(select_.where);
    for (const Node* node : nodes) {
      ForEachNode(*node, [&](const Node& part) {
        if (IsPath(part) && !NamesField(inner_names_, part) && !IsAlias(part, inner_names_) &&
            NamesField(outer_names_, part))
          result_.outer_paths.push_back(&part);
      });
    }
  }

  static bool IsPath(const Node& node) { return node.form == Form::kPath && !node.path.empty(); }
  bool IsOuter(const Node& node) const {
    return std::ranges::count(result_.outer_paths, &node) > 0;
  }
  bool IsCorrelated(const Node* node) const {
    return AnyNode(*node, [&](const Node& part) { return IsOuter(part); });
  }
  bool IsLocal(const Node* node) const {
    return AnyNode(*node, [&](const Node& part) {
      return part.query != nullptr || (IsPath(part) && !IsOuter(part));
    });
  }

  void UseOwnColumn() {
    if (subquery_.form == Form::kExists) return;
    result_.own_column = context_.NewBindingId();
    result_.value = make_.Path(result_.own_column);
  }

  // Selects `value`, and returns a path to it for use after the join.
  const Node* AddColumn(const Node& value) {
    result_.added_columns.push_back(context_.NewBindingId());
    select_.items.push_back({&value, Concat("(column ", result_.added_columns.size(), ")")});
    return context_.At(value.place).Path(result_.added_columns.back());
  }

  // `node`, with a column for each largest part that is about the subquery's own tables.
  const Node* AfterJoin(const Node& node) {
    return Rewrite(context_.plan.statement, node, [&](const Node& part) -> const Node* {
      if (!IsCorrelated(&part)) return IsLocal(&part) ? AddColumn(part) : &part;
      if (part.within != nullptr || IsCall(part, "some") || IsCall(part, "every") ||
          (IsPath(part) && !IsOuter(part))) {
        if (IsLocal(&part))
          FailAt(part.place,
                 "this cannot refer to the query around its own; use UNNEST in the subquery");
        return &part;
      }
      return nullptr;
    });
  }

  // The one selected expression, which leaves the SELECT list.
  const Node& TakeItem() {
    if (select_.items.size() != 1)
      FailAt(subquery_.place, "this subquery must select one column, not ", select_.items.size());
    return *std::exchange(select_.items, {})[0].value;
  }

  // Without grouping or a limit, the terms that refer to the record are simply those of the join.
  void JoinRows(const Nodes& correlated) {
    if (subquery_.form == Form::kExists) {
      select_.items = {{make_.Number(1)}};
    } else if (IsCorrelated(select_.items[0].value)) {
      const Node* value = AfterJoin(TakeItem());
      result_.value = make_.Call(
          "if", {AddColumn(*make_.Make(Form::kBool, "true")), value, make_.Make(Form::kNull, "")});
    } else {
      UseOwnColumn();
    }
    for (const Node* term : correlated) result_.on.push_back(AfterJoin(*term));
  }

  // Otherwise the subquery is computed for each value of some keys at once.
  void JoinGroups(Nodes correlated) {
    // A term about the record alone keeps all of its rows or none.
    std::erase_if(correlated, [&](const Node* term) {
      if (!IsLocal(term)) result_.on.push_back(term);
      return !IsLocal(term);
    });
    std::vector<Equality> keys;  // With the record's side on the left.
    for (const Node* term : correlated) {
      std::optional<Equality> key = AsEquality(*term);
      if (key && IsCorrelated(key->right)) std::swap(key->left, key->right);
      if (key && !IsCorrelated(key->right) && !IsLocal(key->left)) keys.push_back(*key);
    }
    if (keys.size() < correlated.size() ||
        std::ranges::any_of(ExpressionsAfterWhere(select_),
                            [&](const Node* node) { return IsCorrelated(node); }))
      keys = CrossWithOuterValues(correlated);

    result_.is_one_row = is_grouped_ && select_.group_by.empty() && !select_.group_by_all;
    if (result_.is_one_row) {
      ComputeAfterJoin();
    } else {
      UseOwnColumn();
      LimitEach(keys);
    }
    for (const auto& [outer, inner, nulls_are_equal] : keys) {
      if (is_grouped_ && !select_.group_by_all) select_.group_by.push_back(inner);
      const NodeMaker make = context_.At({std::min(outer->place.begin, inner->place.begin),
                                          std::max(outer->place.end, inner->place.end)});
      const Nodes sides = {outer, AddColumn(*inner)};
      result_.on.push_back(nulls_are_equal
                               ? make.Make(Form::kNot, "", {make.Call("is distinct from", sides)})
                               : make.Call("=", sides));
    }
  }

  // Adds a table of the different values that the outer paths have, and makes them its columns.
  std::vector<Equality> CrossWithOuterValues(const Nodes& correlated) {
    const std::string table = "(outer)";
    Select& values = context_.plan.statement.selects.emplace_back(
        Select{.place = subquery_.place, .distinct = true, .from = outer_.from});
    std::vector<Equality> keys;
    for (const Node* path : result_.outer_paths) {
      const std::string name = Concat("(value ", keys.size(), ")");
      values.items.push_back({path, name});
      keys.push_back({path, context_.At(path->place).Path(0, {table, name}), true});
    }
    select_.with.insert(select_.with.begin(), {table, &values});
    select_.from.push_back({.place = subquery_.place, .name = table});
    const auto replace = [&](const Node*& node) {
      if (node == nullptr) return;
      node = Rewrite(context_.plan.statement, *node, [&](const Node& part) {
        const auto key = std::ranges::find(keys, &part, &Equality::left);
        return key != keys.end() ? key->right : nullptr;
      });
    };
    Nodes terms = TermsOf(select_.where);
    terms.insert(terms.end(), correlated.begin(), correlated.end());
    replace(select_.where = make_.And(terms));
    replace(select_.having);
    for (const Node*& key : select_.group_by) replace(key);
    for (SelectItem& item : select_.items) replace(item.value);
    for (OrderItem& item : select_.order_by) replace(item.value);
    crossed_ = keys;
    return keys;
  }

  // Only the aggregates are selected, since there is no group for a record without partners.
  void ComputeAfterJoin() {
    const auto after_join = [&](const Node& node) {
      return Rewrite(context_.plan.statement, node, [&](const Node& part) -> const Node* {
        if (const auto key = std::ranges::find(crossed_, &part, &Equality::right);
            key != crossed_.end())
          return key->left;
        if (IsPath(part))
          FailAt(part.place, context_.TextAt(part.place),
                 " must be in an aggregate such as ANY_VALUE");
        if (!Binder::IsGroupAggregate(part)) return nullptr;
        const Node* column = AddColumn(part);
        return IsAmong(part.text, "count,approx_count_distinct")
                   ? make_.Call("coalesce", {column, make_.Number(0)})
                   : column;
      });
    };
    if (subquery_.form == Form::kExists) select_.items = {{make_.Number(1)}};
    result_.value = after_join(TakeItem());
    Nodes conditions = {make_.Make(Form::kBool, "true")};
    if (select_.having != nullptr)
      conditions.push_back(make_.Call("is true", {after_join(*select_.having)}));
    if (const Node* kept = KeptByLimit(make_.Number(1))) conditions.push_back(kept);
    if (conditions.size() > 1 || subquery_.form != Form::kScalarQuery)
      result_.has_row = make_.And(conditions);
    select_.having = select_.limit = select_.offset = nullptr;
    select_.order_by.clear();
    select_.distinct = false;
  }

  // Whether LIMIT and OFFSET keep the row with this number, from 1 up. Null if there is neither.
  const Node* KeptByLimit(const Node* number) const {
    const Node* offset = select_.offset != nullptr
                             ? make_.Call("coalesce", {select_.offset, make_.Number(0)})
                             : make_.Number(0);
    Nodes conditions;
    if (select_.offset != nullptr) conditions.push_back(make_.Call(">", {number, offset}));
    if (select_.limit != nullptr) {
      conditions.push_back(make_.Call(
          "coalesce", {make_.Call("<=", {make_.Call("-", {number, offset}), select_.limit}),
                       make_.Make(Form::kBool, "true")}));
    }
    return make_.And(conditions);
  }

  // LIMIT counts the rows of each value of the keys.
  void LimitEach(const std::vector<Equality>& keys) {
    if (select_.limit == nullptr && select_.offset == nullptr) return;
    if (select_.distinct)
      FailAt(subquery_.place,
             "a subquery that refers to the query around it cannot have both DISTINCT and LIMIT; "
             "use GROUP BY");
    WindowSyntax& window =
        context_.plan.statement.windows.emplace_back(WindowSyntax{subquery_.place});
    for (const Equality& key : keys) window.partition_by.push_back(key.right);
    for (OrderItem item : std::exchange(select_.order_by, {})) {
      const bool is_first_item = item.value == nullptr ||
                                 (item.value->form == Form::kNumber && item.value->text == "1") ||
                                 IsAlias(*item.value, {.items = {select_.items[0]}});
      if (is_first_item) item.value = select_.items[0].value;
      window.order_by.push_back(item);
    }
    select_.qualify = KeptByLimit(make_.Add(
        {.form = Form::kCall, .place = subquery_.place, .text = "row_number", .over = &window}));
    select_.limit = select_.offset = nullptr;
  }

  const Context& context_;
  const Node& subquery_;
  NodeMaker make_;
  const Select& outer_;
  const Names& outer_names_;
  NamedQueries named_{subquery_.query->with, context_.named};
  Context inner_context_{context_.options, context_.plan, &named_, context_.depth + 1};
  // Opened only to learn their fields.
  Source inner_tables_;
  Names& inner_names_ = inner_tables_.names;
  Decorrelated result_;
  Select& select_ = result_.select;
  bool is_grouped_ = false;
  std::vector<Equality> crossed_;
};

}  // namespace

Decorrelated Decorrelate(const Context& context, const Node& subquery, const Select& outer,
                         const Names& outer_names) {
  return Decorrelator(context, subquery, outer, outer_names).Run();
}

}  // namespace pinstripe::query
