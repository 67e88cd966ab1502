#include "query/plan/bind/select_binder.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "query/plan/bind/from_clause.h"
#include "query/plan/bind/result_shape.h"
#include "query/plan/bind/reused_names.h"
#include "query/plan/bind/set_binder.h"
#include "query/plan/bind/subqueries.h"
#include "query/plan/bind/window_binder.h"

namespace pinstripe::query {
namespace {

using Form = Node::Form;

// A selected expression, or one of the fields that a star stands for.
struct Item {
  const Node* node = nullptr;  // Null for those.
  std::optional<std::string> alias;
  std::optional<NamedField> named;
  Place place;
  std::optional<std::string> name;  // If it has one already, as a column of a set operation.
};

// Binds one SELECT: each clause puts a node on top of those before it.
class SelectBinder {
 public:
  SelectBinder(const Context& outer, Select select)
      : plan_(outer.plan),
        select_(std::move(select)),
        named_{select_.with, outer.named},
        context_{outer.options, outer.plan, &named_, outer.depth + 1},
        subqueries_(context_, select_) {
    // A query that is named once and used twice is bound twice, which can double at each level.
    constexpr size_t kMaxRelations = 10000;
    if (context_.depth > kMaxQueryDepth || plan_.relations.size() > kMaxRelations) {
      FailAt(select_.place, "the query nests more than ", kMaxQueryDepth,
             " levels deep, or has too many subqueries");
    }
  }

  BoundQuery Run() {
    if (select_.operands.empty()) {
      RewriteTop();
      FromAndWhere();
    } else {
      BoundQuery combined = BindSetOperation(context_, select_);
      if (select_.order_by.empty() && select_.limit == nullptr && select_.offset == nullptr &&
          select_.column_names.empty())
        return combined;
      SelectColumns(std::move(combined));
    }
    BoundQuery bound = SelectAndSort();
    bound.top = subqueries_.RunBefore(std::move(bound.top));
    return bound;
  }

 private:
  std::string TextAt(Place place) const { return context_.TextAt(place); }

  const Node* NewSyntax(Node node) { return &plan_.statement.nodes.emplace_back(std::move(node)); }

  // Call it whenever the names have turned to another relation.
  RecordBinder& BindRecords() {
    return records_.emplace(plan_.statement, plan_.expressions, source_.names);
  }

  BoundQuery SelectAndSort() {
    WindowBinder windows(context_, select_);
    if (!select_.operands.empty() && !windows.empty())
      FailAt(select_.place, "to sort its result by a window function, put this query in FROM");
    BindRecords();
    is_grouped_ = IsGrouped();
    if (!is_grouped_ && !windows.empty()) {
      windows.BindInputs(*records_, *source_.names.relation);
      ApplyWindows(windows);
    }
    ExpandItems();

    Binder* binder = &*records_;
    std::optional<GroupBinder> groups;
    Conditions having;
    if (is_grouped_) {
      binder = &groups.emplace(*records_, &*records_, GroupKeys(), plan_.relations.emplace_back());
      // Not split into terms, since a part of it that has AND or NOT may be a key.
      if (const Node* node = select_.having) {
        having = {{plan_.expressions.Condition(binder->Bind(*node)), node->place,
                   plan_.statement.TextAt(node->place)}};
      }
    }
    // It has to wait until all aggregates are known.
    const auto group = [&] {
      Aggregate(*groups);
      source_.top = NewFilter(plan_, std::move(source_.top), having);
    };
    if (groups && !windows.empty()) {
      BindGroupsForWindows(*groups, windows);
      group();
      groups.reset();
      source_.names = {.items = select_.items, .subqueries = &subqueries_};
      ApplyWindows(windows);
      binder = &*records_;
    }
    std::optional<GroupBinder> distinct;
    if (select_.distinct) {
      Exprs values;
      for (const Item& item : items_) values.push_back(BindItem(*binder, item));
      RefuseDistinctAcrossScopes(values);
      binder = &distinct.emplace(*binder, nullptr, values, plan_.relations.emplace_back());
    }

    Relation& input = distinct ? distinct->groups()
                      : groups ? groups->groups()
                               : *source_.names.relation;
    Relation& result = plan_.relations.emplace_back();
    ResultShape shape(result, input, source_.names.bindings);
    std::vector<ResultColumn> columns;
    for (const Item& item : items_) {
      columns.push_back({NameOf(item), &AddItem(*binder, item, shape)});
      columns.back().field->selected_by_name |= item.node != nullptr;
    }
    SortStep sort = BindSort(*binder, shape);

    if (groups) group();
    if (distinct) Aggregate(*distinct);
    if (distinct && !is_grouped_) NoteCopiesOfStars(columns);
    ProjectStep project{absl::StrJoin(
        columns, ", ", [](std::string* out, const ResultColumn& column) { *out += column.name; })};
    PlanPtr top = NewNode(std::move(project), result, std::move(source_.top));
    if (!sort.plan.passes_all()) top = NewNode(std::move(sort), std::move(top));
    return {std::move(top), std::move(columns)};
  }

  // Lets the records that DISTINCT * keeps be written as they are stored.
  void NoteCopiesOfStars(const std::vector<ResultColumn>& columns) {
    for (size_t i = 0; i < items_.size(); ++i) {
      if (items_[i].node == nullptr)
        source_.top->As<AggregateStep>()->sources_of_keys[columns[i].field] =
            items_[i].named->field;
    }
  }

  // DuckDB would compare whole lists, while grouping drops the records whose list is empty.
  static void RefuseDistinctAcrossScopes(const Exprs& values) {
    const auto repeated = std::ranges::find_if(values, Repeats);
    if (repeated == values.end()) return;
    for (const Expr* value : values) {
      if (value->scope == nullptr || value->scope == (*repeated)->scope) continue;
      const std::string list = DeeperScope(value->scope, (*repeated)->scope)->path();
      FailAt((*repeated)->place, "DISTINCT could compare whole lists of ", list,
             " or their items, since it also selects a value from outside them; for the items, "
             "use GROUP BY or FROM ..., UNNEST(",
             list, "), and for whole lists, STRING_AGG(...) WITHIN RECORD");
    }
  }

  void BindGroupsForWindows(GroupBinder& groups, WindowBinder& windows) {
    windows.BindInputs(groups, groups.groups());
    for (const Item& item : items_) {
      if (item.node == nullptr)
        FailAt(item.place,
               "* cannot stand beside both GROUP BY and a window function; name the fields");
      windows.BindAround(groups, *item.node);
    }
    for (const auto& [node, order] : select_.order_by) {
      if (node != nullptr && ItemNamed(*node) == nullptr) windows.BindAround(groups, *node);
    }
    if (select_.qualify != nullptr) windows.BindAround(groups, *select_.qualify);
  }

  void ApplyWindows(WindowBinder& windows) {
    windows.Apply(source_);
    source_.Filter(context_, TermsOf(select_.qualify));
    BindRecords();
  }

  // TOP(x, k) is x, grouped by itself and cut to the k most frequent.
  void RewriteTop() {
    for (SelectItem& item : select_.items) {
      const Node& call = *item.value;
      if (call.form != Form::kCall || call.text != "top" || !select_.group_by.empty()) continue;
      if (call.args.empty() || call.args.size() > 2 || call.within != nullptr ||
          call.filter != nullptr || call.distinct) {
        FailAt(call.place, "TOP takes a value, and how many of the most frequent to keep");
      }
      if (!select_.order_by.empty() || select_.limit != nullptr || select_.offset != nullptr) {
        FailAt(call.place,
               "TOP sorts and limits the result itself; put ORDER BY or LIMIT in an outer query");
      }
      item = {call.args[0], item.alias.value_or(TextAt(call.place))};
      const Node* position =
          NewSyntax({Form::kNumber, call.place, Concat(&item - select_.items.data() + 1)});
      select_.group_by = {position};
      select_.order_by = {{NewSyntax({Form::kCall, call.place, "count"}), {.descending = true}},
                          {position}};
      select_.limit =
          call.args.size() > 1 ? call.args[1] : NewSyntax({Form::kNumber, call.place, "10"});
    }
  }

  void FromAndWhere() {
    if (select_.from.empty()) {
      source_.names.relation = &plan_.relations.emplace_back();
      source_.top = NewNode(ConstantStep{}, *source_.names.relation);
    } else {
      source_ = BindFrom(context_, select_.from, &subqueries_);
      has_joins_ = source_.names.Tables().size() > 1;
    }
    source_.names.items = select_.items;
    source_.names.subqueries = &subqueries_;
    subqueries_.Apply(TermsOf(select_.where), source_);
  }

  void SelectColumns(BoundQuery query) {
    const std::vector<std::string>& names = select_.column_names;
    if (names.size() > query.columns.size())
      FailAt(select_.place, "there are ", names.size(), " names for ", query.columns.size(),
             " columns");
    for (const auto& [name, field] : query.columns) {
      Item& item = items_.emplace_back(
          Item{.named = NamedField{field}, .place = select_.place, .name = name});
      if (items_.size() <= names.size()) item.alias = names[items_.size() - 1];
    }
    Relation& relation = *query.top->relation;
    source_.top = std::move(query.top);
    source_.names = {.relation = &relation,
                     .bindings = {{"", &relation.root(), context_.NewBindingId(), true}},
                     .subqueries = &subqueries_};
  }

  void ExpandItems() {
    for (const auto& [node, alias] : select_.items) {
      if (node->form != Form::kStar) {
        items_.push_back({node, alias, records_->AsField(*node), node->place});
        continue;
      }
      const NamedField parent = records_->Resolve(*node);
      std::vector<StarColumn> columns = Blaming(node->place, [&] {
        return node->path.empty() ? StarColumns(source_.names) : StarColumns(*parent.field);
      });
      for (const Node* excluded : node->args) Exclude(*excluded, *parent.field, columns);
      if (columns.empty() || alias)
        FailAt(node->place, alias ? "* cannot have an alias" : "there are no fields to select");
      for (const auto& [name, field, shared] : columns) {
        items_.push_back(shared != nullptr
                             ? Item{shared, name, {}, node->place}
                             : Item{nullptr, {}, NamedField{field, parent.start}, node->place});
      }
    }
  }

  void Exclude(const Node& path, Field& parent, std::vector<StarColumn>& columns) {
    const Field* field = IsOneName(path)            ? FindChild(parent, path.path[0].name)
                         : path.form == Form::kPath ? records_->Resolve(path).field
                                                    : nullptr;
    const auto is_meant = [&](const StarColumn& column) {
      if (field != nullptr) return column.field == field;
      return IsOneName(path) && absl::EqualsIgnoreCase(column.name, path.path[0].name);
    };
    if (std::erase_if(columns, is_meant) == 0)
      FailAt(path.place, "EXCLUDE takes names of the fields that * stands for");
  }

  bool IsGrouped() {
    const auto has_aggregate = [&](const Node* node) { return records_->HasAggregate(*node); };
    return select_.group_by_all || !select_.group_by.empty() || select_.having != nullptr ||
           std::ranges::any_of(ExpressionsAfterWhere(select_), has_aggregate);
  }

  static const Expr* BindItem(Binder& binder, const Item& item) {
    binder.builder().set_place(item.place);
    return Blaming(item.place, [&] {
      return item.node != nullptr ? binder.Bind(*item.node) : binder.BindField(*item.named->field);
    });
  }

  // The item that `node` gives the position of, if it is a whole number.
  const Item* ItemAt(const Node& node) const {
    const std::optional<Int128> position =
        node.form == Form::kNumber ? ParseInteger(node.text) : std::nullopt;
    if (!position) return nullptr;
    if (*position < 1 || *position > items_.size())
      FailAt(node.place, "a position must be from 1 to ", items_.size());
    return &items_[static_cast<size_t>(*position) - 1];
  }

  const Item* ItemNamed(const Node& node) const {
    if (!IsOneName(node)) return nullptr;
    for (const Item& item : items_) {
      if (item.alias && absl::EqualsIgnoreCase(*item.alias, node.path[0].name)) return &item;
    }
    // The name of a column, which several tables may have, means the one that is selected.
    for (const Item& item : items_) {
      if (has_joins_ && KeepsPath(item) && absl::EqualsIgnoreCase(NameOf(item), node.path[0].name))
        return &item;
    }
    return nullptr;
  }

  Exprs GroupKeys() {
    Exprs keys;
    for (const Node* node : select_.group_by) {
      const Item* item = ItemAt(*node);
      keys.push_back(item != nullptr ? BindItem(*records_, *item) : records_->Bind(*node));
    }
    for (const Item& item : items_) {
      const bool is_key = item.node == nullptr ||
                          (!records_->HasAggregate(*item.node) && !records_->HasWindow(*item.node));
      if (select_.group_by_all && is_key) keys.push_back(BindItem(*records_, item));
    }
    return keys;
  }

  static bool KeepsPath(const Item& item) {
    return item.named && !item.alias && item.named->field->lookup == nullptr &&
           item.named->field->envelope() == nullptr;
  }

  std::string NameOf(const Item& item) const {
    if (item.alias || item.name) return item.alias ? *item.alias : *item.name;
    if (KeepsPath(item) || item.node == nullptr) return absl::StrJoin(PathNames(*item.named), ".");
    return TextAt(item.place);
  }

  Field& AddItem(Binder& binder, const Item& item, ResultShape& shape) {
    if (!is_grouped_ && !select_.distinct && item.named) {
      return KeepsPath(item) ? shape.AddPath(*item.named)
                             : shape.AddRenamed(*item.named->field, NameOf(item));
    }
    const Expr& value = *BindItem(binder, item);
    return KeepsPath(item) ? shape.AddComputedAtPath(value, *item.named)
                           : shape.AddComputed(value, NameOf(item));
  }

  void Aggregate(GroupBinder& groups) {
    AggregateStep aggregate{{.key_scope = groups.key_scope(), .aggregates = groups.aggregates()}};
    std::vector<std::string> texts;
    for (const AggregateCall& call : groups.aggregates()) texts.push_back(TextAt(call.place));
    aggregate.text = absl::StrJoin(texts, ", ");
    for (const Expr* key : groups.keys()) {
      const char* before = !aggregate.plan.keys.empty() ? ", " : texts.empty() ? "by " : " by ";
      aggregate.text += before + TextAt(key->place);
      aggregate.plan.keys.push_back(plan_.expressions.Lift(key, groups.key_scope()));
    }
    source_.top = NewNode(std::move(aggregate), groups.groups(), std::move(source_.top));
  }

  SortStep BindSort(Binder& binder, ResultShape& shape) {
    SortStep sort;
    const auto add_key = [&](const Expr* key, SortOrder order, Place place) {
      if (key->scope != nullptr && !key->scope->is_root()) {
        FailAt(place, "cannot sort records by a value that repeats in ", key->scope->path(),
               "; sort its occurrences with FROM ..., UNNEST(", key->scope->path(),
               "), or sort by an aggregate WITHIN RECORD");
      }
      Blaming(place, [&] { RequireComparable(key->type); });
      Field& field = shape.AddHidden(*plan_.expressions.Key(key));
      sort.text += Concat(sort.plan.keys.empty() ? "" : ", ", TextAt(place),
                          order.descending ? " DESC" : "");
      sort.plan.keys.push_back({&field, order});
    };
    for (const auto& [node, order] : select_.order_by) {
      if (node == nullptr) {
        for (const Item& item : items_) add_key(BindItem(binder, item), order, item.place);
        continue;
      }
      const Item* item = node->form == Form::kNumber ? ItemAt(*node) : ItemNamed(*node);
      add_key(item != nullptr ? BindItem(binder, *item) : binder.Bind(*node), order,
              item != nullptr ? item->place : node->place);
    }
    sort.plan.limit = RowCount(select_.limit);
    sort.plan.offset = RowCount(select_.offset).value_or(0);
    return sort;
  }

  std::optional<uint64_t> RowCount(const Node* node) {
    if (node == nullptr) return std::nullopt;
    const Expr& count = *records_->Bind(*node);
    if (count.op == Expr::Op::kConstant && count.constant.is_null(0)) return std::nullopt;
    if (count.op != Expr::Op::kConstant || count.type.kind != Kind::kInteger ||
        count.constant.ordinal(0) < 0) {
      FailAt(node->place, "LIMIT and OFFSET take a constant whole number that is not negative");
    }
    return static_cast<uint64_t>(std::min<Int128>(count.constant.ordinal(0), kMaxWord / 4));
  }

  Plan& plan_;
  Select select_;
  NamedQueries named_;
  Context context_;
  Subqueries subqueries_;
  Source source_;
  std::optional<RecordBinder> records_;
  bool has_joins_ = false;
  bool is_grouped_ = false;
  std::vector<Item> items_;
};

}  // namespace

BoundQuery BindSelect(const Context& context, const Select& select) {
  return std::make_unique<SelectBinder>(context, select)->Run();
}

void BindQuery(const QueryOptions& options, Plan& plan) {
  plan.statement.parameters = options.parameters;
  BoundQuery bound = BindSelect({options, plan}, ParseQuery(plan.statement));
  plan.top = std::move(bound.top);
  plan.columns = std::move(bound.columns);
  RefuseReusedNames(plan);
}

void BindScan(const std::string& pattern, const ReadOptions& options, Plan& plan) {
  QueryOptions scan_options;
  scan_options.resources = options.resources;
  scan_options.file_system = options.file_system;
  plan.top = NewScan(plan, pattern, scan_options);
  if (!options.where.empty()) {
    plan.statement.sql = options.where;
    const Names names{plan.top->relation};
    RecordBinder binder(plan.statement, plan.expressions, names);
    plan.top = NewFilter(plan, std::move(plan.top),
                         binder.BindConditions(TermsOf(&ParseCondition(plan.statement))));
    plan.top->As<FilterStep>()->keeps_records_whole = true;
  }
  if (options.limit) plan.top = NewNode(SortStep{{.limit = options.limit}}, std::move(plan.top));
}

}  // namespace pinstripe::query
