#include "query/plan/bind/from_clause.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <filesystem>

#include "base/text/suggest.h"
#include "query/expr/inferred_fields.h"
#include "query/plan/bind/description.h"

namespace pinstripe::query {
namespace {

void AddNames(Names& names, const Names& more, Place place) {
  for (const Binding& binding : more.bindings) {
    if (binding.is_table && FindBinding(names, binding.name) != nullptr)
      FailAt(place, "two tables are called ", binding.name, "; give one an alias with AS");
  }
  names.Add(more);
}

// Without an alias, a file is called by its name without the ending.
std::string NameOfTable(const FromItem& item) {
  if (!item.alias.empty()) return item.alias;
  const bool is_file =
      item.form == FromItem::Form::kFiles && item.name.find_first_of("*?[") == std::string::npos;
  return is_file ? std::filesystem::path(item.name).stem().string() : item.name;
}

// The columns that NATURAL JOIN compares.
std::vector<Step> CommonColumns(const Names& left, const Names& right, Place place) {
  std::vector<Step> common;
  const std::vector<StarColumn> of_right = StarColumns(right);
  for (const StarColumn& column : StarColumns(left)) {
    if (std::ranges::any_of(of_right, [&](const StarColumn& other) {
          return absl::EqualsIgnoreCase(other.name, column.name);
        }))
      common.push_back({column.name, nullptr, place});
  }
  if (common.empty()) FailAt(place, "the two sides of NATURAL JOIN have no column in common");
  return common;
}

PlanPtr OpenTable(const Context& context, const FromItem& item) {
  const auto scan = [&](const std::string& glob) {
    return NewScan(context.plan, glob, context.options);
  };
  if (item.form == FromItem::Form::kUnnest)
    Fail(
        "UNNEST must follow a table, as in FROM t, UNNEST(spans) AS s; to look into a list of the "
        "query around, use SOME or WITHIN RECORD");
  if (item.form == FromItem::Form::kSubquery) return BindSelect(context, *item.subquery).top;
  if (item.form == FromItem::Form::kDescription)
    return Describe(BindSelect(context, *item.subquery).columns,
                    context.plan.relations.emplace_back());
  if (item.form == FromItem::Form::kFiles) return scan(item.name);
  std::vector<std::string> known;
  for (const NamedQueries* level = context.named; level != nullptr; level = level->outer) {
    for (size_t i = level->queries.size(); i-- > 0;) {
      const NamedQueries earlier{level->queries.first(i), level->outer};
      if (absl::EqualsIgnoreCase(level->queries[i].name, item.name))
        return BindSelect({context.options, context.plan, &earlier, context.depth},
                          *level->queries[i].query)
            .top;
      known.push_back(level->queries[i].name);
    }
  }
  for (const bool any_case : {false, true}) {
    for (const auto& [name, glob] : context.options.tables) {
      if (any_case ? absl::EqualsIgnoreCase(name, item.name) : name == item.name) return scan(glob);
      known.push_back(name);
    }
  }
  // A path may be in double quotes too.
  if (item.name.find_first_of("./*") != std::string::npos) return scan(item.name);
  const std::string hint = SuggestNearest(item.name, known);
  Fail("there is no table ", item.name,
       !hint.empty() ? hint
                     : Concat("; name its files with --table ", item.name,
                              "=GLOB, or put a path in single quotes"));
}

// The ids of the bindings that the paths in `node` start at.
std::set<int> BindingsIn(const Node& node) {
  std::set<int> ids;
  ForEachNode(node, [&](const Node& part) {
    if (part.form == Node::Form::kPath && part.binding != 0) ids.insert(part.binding);
  });
  return ids;
}

// Tables are joined only when a condition needs them together. So in FROM a, b, UNNEST(a.list) the
// list is unnested before the join, and its items can be the key.
class FromBinder {
 public:
  FromBinder(const Context& context, SubqueryBinder* subqueries) : context_(context) {
    names_.subqueries = subqueries;
  }

  Source Run(const std::vector<FromItem>& items) && {
    for (const FromItem& item : items) {
      if (names_.bindings.size() >= kMaxQueryDepth)
        FailAt(item.place, "FROM has more than ", kMaxQueryDepth, " tables");
      if (item.form == FromItem::Form::kUnnest && !pieces_.empty()) {
        Blaming(item.place, [&] { AddUnnest(item); });
      } else {
        AddTable(item);
      }
    }
    JoinPieces(items.back().place, [](const PlanNode&) { return true; });
    return {std::move(pieces_[0]), std::move(names_)};
  }

 private:
  Source Open(const FromItem& item) const {
    if (item.form == FromItem::Form::kJoined)
      return BindFrom(context_, item.joined, names_.subqueries);
    Source table{Blaming(item.place, [&] { return OpenTable(context_, item); })};
    table.top->table_name = NameOfTable(item);
    table.names.bindings = {
        {NameOfTable(item), &table.top->relation->root(), context_.NewBindingId(), true}};
    return table;
  }

  void AddTable(const FromItem& item) {
    Source table = Open(item);
    const bool is_outer = item.keeps.left || item.keeps.right;
    if (is_outer) JoinPieces(item.place, [](const PlanNode&) { return true; });
    Nodes on = ShareColumns(item, table.names);
    AddNames(names_, table.names, item.place);
    if (item.on != nullptr) on = TermsOf(item.on);
    if (!is_outer) {
      pieces_.push_back(std::move(table.top));
      return Filter(on, item.place);
    }
    on = Qualified(on);
    pieces_[0] = JoinAndMoveNames(context_, names_, std::move(pieces_[0]), std::move(table.top),
                                  JoinKindThatKeeps(item.keeps.left, item.keeps.right), item.place);
    pieces_[0]->As<JoinStep>()->conditions = BindOn(on);
  }

  void AddUnnest(const FromItem& item) {
    const Node& path = *Qualified(*item.list, names_);
    if (path.form != Node::Form::kPath) Fail("UNNEST takes the path of a repeated field");
    PlanPtr& piece = JoinPiecesNamedIn({&path}, item.place);
    ExprBuilder& builder = context_.plan.expressions;
    Field& named = *RecordBinder(context_.plan.statement, builder, names_).Resolve(path).field;
    Field& list = ListIn(named) != nullptr ? *ListIn(named) : named;
    names_.bindings.insert(names_.bindings.begin(), {item.alias, &list, context_.NewBindingId()});
    if (!list.scope->is_root()) {
      Relation& rows = context_.plan.relations.emplace_back(*list.scope);
      piece = NewNode(UnnestStep{item.keeps.left}, rows, std::move(piece));
      names_.MoveTo(rows.root());
    } else if (!IsInferredValue(list)) {
      Fail("UNNEST takes the path of a repeated field");
    } else if (!item.keeps.left) {
      // A key of JSON that has one value here may have lists elsewhere, so it is a list of one.
      const Expr* is_there = builder.Not(builder.IsNull(ReadPresence(builder, list)));
      piece = NewFilter(context_.plan, std::move(piece),
                        {{is_there, item.place, context_.plan.statement.TextAt(item.place)}});
    }
    Filter(TermsOf(item.on), item.place);
  }

  // Applies the ON of an inner join.
  void Filter(const Nodes& on, Place place) {
    if (on.empty()) return;
    const Nodes terms = Qualified(on);
    PlanPtr& piece = JoinPiecesNamedIn(terms, place);
    piece = NewFilter(context_.plan, std::move(piece), BindOn(terms));
  }

  Conditions BindOn(const Nodes& terms) const {
    if (names_.subqueries == nullptr) return {};
    return RecordBinder(context_.plan.statement, context_.plan.expressions, names_)
        .BindConditions(terms, /*may_prune=*/false);
  }

  PlanPtr& JoinPiecesNamedIn(const Nodes& nodes, Place place) {
    std::set<const Relation*> named;
    for (const Node* node : nodes) {
      for (const int id : BindingsIn(*node)) named.insert(names_.WithId(id)->field->relation);
    }
    if (named.empty()) named = {pieces_.back()->relation};
    return JoinPieces(place, [&](const PlanNode& piece) { return named.contains(piece.relation); });
  }

  // Makes one piece of those that are `wanted`, and turns the names to it.
  PlanPtr& JoinPieces(Place place, absl::FunctionRef<bool(const PlanNode&)> wanted) {
    PlanPtr joined;
    for (PlanPtr& piece : pieces_) {
      if (!wanted(*piece)) continue;
      joined = joined == nullptr ? std::move(piece)
                                 : JoinAndMoveNames(context_, names_, std::move(joined),
                                                    std::move(piece), JoinKind::kInner, place);
    }
    std::erase(pieces_, nullptr);
    names_.relation = joined->relation;
    return pieces_.emplace_back(std::move(joined));
  }

  // Makes the columns of USING one, and returns the equalities.
  Nodes ShareColumns(const FromItem& item, Names& right) {
    Nodes equalities;
    for (const Step& column :
         item.natural ? CommonColumns(names_, right, item.place) : item.using_names) {
      const NodeMaker make = context_.At(column.place);
      SharedColumn shared{column.name};
      Nodes values;
      for (Names* side : {&names_, &right}) {
        values.push_back(Qualified(*make.Path(0, {column.name}), *side));
        const Expr* value = RecordBinder(context_.plan.statement, context_.plan.expressions, *side)
                                .BindOperand(*values.back());
        RefuseRepeated(*value, column.place, "cannot join on");
        shared.tables.merge(BindingsIn(*values.back()));
        if (const SharedColumn* earlier = side->Shared(column.name)) {
          shared.tables.insert(earlier->tables.begin(), earlier->tables.end());
          side->shared.erase(side->shared.begin() + (earlier - side->shared.data()));
        }
      }
      equalities.push_back(make.Call("=", values));
      shared.value = item.keeps.left && item.keeps.right ? make.Call("coalesce", values)
                                                         : values[item.keeps.right];
      names_.shared.push_back(std::move(shared));
    }
    return equalities;
  }

  Nodes Qualified(Nodes terms) const {
    for (const Node*& term : terms) term = Qualified(*term, names_);
    return terms;
  }

  // `node`, in which each path says by id which binding it starts at.
  const Node* Qualified(const Node& node, const Names& names) const {
    return Rewrite(context_.plan.statement, node, [&](const Node& path) -> const Node* {
      if (path.form != Node::Form::kPath) return nullptr;
      if (path.binding != 0 || path.path.empty()) return &path;
      if (const SharedColumn* shared =
              path.path.size() == 1 ? names.Shared(path.path[0].name) : nullptr)
        return shared->value;
      const PathStart start = FindStart(names, path);
      Node copy = MapParts(context_.plan.statement, path,
                           [&](const Node& key) { return Qualified(key, names); });
      copy.binding = start.binding->id;
      copy.path.erase(copy.path.begin(), copy.path.end() - std::ssize(start.steps));
      return context_.At(path.place).Add(std::move(copy));
    });
  }

  const Context& context_;
  // The field of each binding is in the relation of one of the pieces.
  Names names_;
  std::vector<PlanPtr> pieces_;
};

}  // namespace

Source BindFrom(const Context& context, const std::vector<FromItem>& items,
                SubqueryBinder* subqueries) {
  return FromBinder(context, subqueries).Run(items);
}

}  // namespace pinstripe::query
