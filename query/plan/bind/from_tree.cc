#include "query/plan/bind/from_tree.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <filesystem>

#include "base/text/suggest.h"
#include "query/exec/core/operators.h"
#include "query/plan/bind/description.h"
#include "query/plan/bind/join_planner.h"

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
std::string NameOf(const FromItem& item) {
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

}  // namespace

Nodes WithImpliedKeys(const Context& context, Nodes terms) {
  for (const Node* term : Nodes(terms)) {
    if (term->form != Node::Form::kOr) continue;
    for (const Node* equality : TermsOf(term->args[0])) {
      const auto has_it = [&](const Node* alternative) {
        return std::ranges::any_of(TermsOf(alternative), [&](const Node* other) {
          return context.TextAt(other->place) == context.TextAt(equality->place);
        });
      };
      // Two ? are two values, whatever the text says.
      const bool is_plain = !AnyNode(*equality, [](const Node& part) {
        return part.query != nullptr || part.form == Node::Form::kParameter;
      });
      if (AsEquality(*equality) && is_plain && std::ranges::all_of(term->args, has_it))
        terms.push_back(equality);
    }
  }
  return terms;
}

bool Term::IsWithin(const std::set<int>& ids) const {
  return !bindings.empty() && std::ranges::includes(ids, bindings);
}

std::set<int> InnerJoin::Bindings() const {
  std::set<int> ids;
  for (const JoinUnit& unit : units) ids.insert(unit.bindings.begin(), unit.bindings.end());
  return ids;
}

void InnerJoin::Add(InnerJoin other) {
  std::ranges::move(other.units, std::back_inserter(units));
  std::ranges::move(other.terms, std::back_inserter(terms));
}

FromTree::FromTree(const Context& context, const std::vector<FromItem>& items,
                   SubqueryBinder* subqueries)
    : context_(context), subqueries_(subqueries), root_(Open(items, names_)) {}

InnerJoin FromTree::Open(const std::vector<FromItem>& items, Names& names) {
  InnerJoin join = Open(items[0], names);
  for (const FromItem& item : std::span(items).subspan(1)) {
    if (names.bindings.size() >= kMaxQueryDepth)
      FailAt(item.place, "FROM has more than ", kMaxQueryDepth, " tables");
    if (item.form == FromItem::Form::kUnnest) {
      Blaming(item.place, [&] { AddUnnest(item, join, names); });
      for (const Node* term : TermsOf(item.on)) join.terms.push_back(Qualify(*term, names));
      continue;
    }
    Names right_names;
    InnerJoin right = Open(item, right_names);
    Nodes conditions = ShareColumns(item, names, right_names);
    AddNames(names, right_names, item.place);
    if (item.on != nullptr) conditions = WithImpliedKeys(context_, TermsOf(item.on));
    std::vector<Term> on;
    for (const Node* term : conditions) on.push_back(Qualify(*term, names));
    if (!item.keeps.left && !item.keeps.right) {
      join.Add(std::move(right));
      join.Add({.terms = std::move(on)});
      continue;
    }
    JoinUnit outer{JoinUnit::Form::kOuterJoin, item.place, join.Bindings()};
    outer.bindings.merge(right.Bindings());
    outer.inputs.push_back(std::exchange(join, {}));
    outer.inputs.push_back(std::move(right));
    outer.keeps = item.keeps;
    outer.on = std::move(on);
    join.units.push_back(std::move(outer));
  }
  return join;
}

InnerJoin FromTree::Open(const FromItem& item, Names& names) {
  if (item.form == FromItem::Form::kJoined) return Open(item.joined, names);
  JoinUnit unit{.place = item.place};
  unit.table.top = Blaming(item.place, [&] { return OpenTable(item); });
  const int id = context_.NewBindingId();
  unit.bindings = {id};
  names.relation = &unit.table.top->relation();
  names.bindings = {{NameOf(item), &names.relation->root(), id, true}};
  names.subqueries = subqueries_;
  unit.table.names = names;
  InnerJoin join;
  join.units.push_back(std::move(unit));
  return join;
}

std::unique_ptr<Operator> FromTree::OpenTable(const FromItem& item) const {
  const auto scan = [&](const std::string& glob) {
    return MakeScan(glob, context_.options, context_.plan.relations, context_.plan.files);
  };
  if (item.form == FromItem::Form::kUnnest)
    Fail(
        "UNNEST must follow a table, as in FROM t, UNNEST(spans) AS s; to look into a list of the "
        "query around, use SOME or WITHIN RECORD");
  if (item.form == FromItem::Form::kSubquery) return PlanSelect(context_, *item.subquery).top;
  if (item.form == FromItem::Form::kDescription)
    return Describe(PlanSelect(context_, *item.subquery).columns,
                    context_.plan.relations.emplace_back());
  if (item.form == FromItem::Form::kFiles) return scan(item.name);
  std::vector<std::string> known;
  for (const NamedQueries* level = context_.named; level != nullptr; level = level->outer) {
    for (size_t i = level->queries.size(); i-- > 0;) {
      const NamedQueries earlier{level->queries.first(i), level->outer};
      if (absl::EqualsIgnoreCase(level->queries[i].name, item.name))
        return PlanSelect({context_.options, context_.plan, &earlier, context_.depth},
                          *level->queries[i].query)
            .top;
      known.push_back(level->queries[i].name);
    }
  }
  for (const bool any_case : {false, true}) {
    for (const auto& [name, glob] : context_.options.tables) {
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

// UNNEST goes around the unit that has its list, or else around all that comes before it.
void FromTree::AddUnnest(const FromItem& item, InnerJoin& join, Names& names) {
  const Term list = Qualify(*item.list, names);
  if (list.node->form != Node::Form::kPath) Fail("UNNEST takes the path of a repeated field");
  JoinUnit unnest{.form = JoinUnit::Form::kUnnest,
                  .place = item.place,
                  .keeps = item.keeps,
                  .list = list.node,
                  .alias = {.name = item.alias, .id = context_.NewBindingId()}};
  heads_[unnest.alias.id] = HeadOf(*list.node, names);
  const auto holder = std::ranges::find_if(
      join.units, [&](const JoinUnit& unit) { return list.IsWithin(unit.bindings); });
  // Joining whole records first is less work, and keeps the meaning of the terms so far.
  const bool is_joined =
      holder == join.units.end() || std::ranges::any_of(join.terms, [&](const Term& term) {
        return std::ranges::any_of(term.bindings,
                                   [&](int id) { return holder->bindings.contains(id); });
      });
  if (is_joined) {
    unnest.inputs.push_back(std::exchange(join, {}));
  } else {
    unnest.inputs.emplace_back().units.push_back(std::move(*holder));
    join.units.erase(holder);
  }
  unnest.bindings = unnest.inputs[0].Bindings();
  unnest.bindings.insert(unnest.alias.id);
  names.bindings.insert(names.bindings.begin(), unnest.alias);
  join.units.push_back(std::move(unnest));
}

// Makes the columns of USING one, in `left`, and returns the equalities.
Nodes FromTree::ShareColumns(const FromItem& item, Names& left, Names& right) const {
  Nodes equalities;
  for (const Step& column :
       item.natural ? CommonColumns(left, right, item.place) : item.using_names) {
    const NodeMaker make = context_.At(column.place);
    SharedColumn shared{column.name};
    Nodes values;
    for (Names* side : {&left, &right}) {
      const Term value = Qualify(*make.Path(0, {column.name}), *side);
      values.push_back(value.node);
      shared.tables.insert(value.bindings.begin(), value.bindings.end());
      if (const SharedColumn* earlier = side->Shared(column.name)) {
        shared.tables.insert(earlier->tables.begin(), earlier->tables.end());
        side->shared.erase(side->shared.begin() + (earlier - side->shared.data()));
      }
    }
    equalities.push_back(make.Call("=", values));
    shared.value = item.keeps.left && item.keeps.right ? make.Call("coalesce", values)
                                                       : values[item.keeps.right];
    left.shared.push_back(std::move(shared));
  }
  return equalities;
}

Term FromTree::Qualify(const Node& term, const Names& names) const {
  const Node* node = Rewrite(context_.plan.statement, term, [&](const Node& part) {
    return part.form == Node::Form::kPath ? QualifyPath(part, names) : nullptr;
  });
  return {node, BindingsIn(*node)};
}

const Node* FromTree::QualifyPath(const Node& path, const Names& names) const {
  if (path.binding != 0 || path.path.empty()) return &path;
  if (const SharedColumn* shared =
          path.path.size() == 1 ? names.Shared(path.path[0].name) : nullptr)
    return shared->value;
  const PathStart start = FindStart(names, path);
  Node copy = MapParts(context_.plan.statement, path,
                       [&](const Node& key) { return Qualify(key, names).node; });
  copy.binding = start.binding->id;
  copy.path.erase(copy.path.begin(), copy.path.end() - std::ssize(start.steps));
  return context_.At(path.place).Add(std::move(copy));
}

const Field* FromTree::HeadOf(const Node& path, const Names& names) const {
  const Binding& binding = *names.WithId(path.binding);
  return binding.is_table ? FindChild(*binding.field, path.path[0].name) : heads_.at(binding.id);
}

bool FromTree::IsChangedBy(const Term& term, const JoinUnit& unnest) const {
  return AnyNode(*term.node, [&](const Node& part) {
    return part.binding != 0 && HeadOf(part, names_) == heads_.at(unnest.alias.id);
  });
}

}  // namespace pinstripe::query
