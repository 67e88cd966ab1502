// The tables of a FROM clause, opened but not yet joined.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "query/plan/bind/source.h"

namespace pinstripe::query {

// One of the terms of WHERE or ON. Each path in it says by id which binding it starts at.
struct Term {
  bool IsWithin(const std::set<int>& ids) const;

  const Node* node;
  std::set<int> bindings;
  bool is_of_where = false;
};

struct InnerJoin;

// What stays in one piece when inner joins are put in another order.
struct JoinUnit {
  enum class Form { kTable, kUnnest, kOuterJoin };

  Form form = Form::kTable;
  Place place;
  std::set<int> bindings;
  Source table;
  // One of UNNEST, and two of an outer join.
  std::vector<InnerJoin> inputs;
  Unmatched keeps;
  std::vector<Term> on;
  // Of UNNEST.
  const Node* list = nullptr;
  Binding alias;
};

// One or more units, joined on some terms.
struct InnerJoin {
  std::set<int> Bindings() const;
  void Add(InnerJoin other);

  std::vector<JoinUnit> units;
  std::vector<Term> terms;
};

class FromTree {
 public:
  // `items` is not empty. `subqueries` binds those in conditions.
  FromTree(const Context& context, const std::vector<FromItem>& items, SubqueryBinder* subqueries);

  // Their fields are in the relations of the tables, and an alias of UNNEST has none.
  const Names& names() const { return names_; }
  InnerJoin& root() { return root_; }

  Term Qualify(const Node& term) const { return Qualify(term, names_); }
  // Whether `term` reads anything that `unnest` gives another meaning.
  bool IsChangedBy(const Term& term, const JoinUnit& unnest) const;

 private:
  InnerJoin Open(const std::vector<FromItem>& items, Names& names);
  InnerJoin Open(const FromItem& item, Names& names);
  std::unique_ptr<Operator> OpenTable(const FromItem& item) const;
  void AddUnnest(const FromItem& item, InnerJoin& join, Names& names);
  Nodes ShareColumns(const FromItem& item, Names& left, Names& right) const;
  Term Qualify(const Node& term, const Names& names) const;
  const Node* QualifyPath(const Node& path, const Names& names) const;
  const Field* HeadOf(const Node& path, const Names& names) const;

  const Context& context_;
  SubqueryBinder* subqueries_;
  // For each alias of UNNEST, the field of a table's record that its list is in.
  std::map<int, const Field*> heads_;
  Names names_;
  InnerJoin root_;
};

// Adds the equalities that every side of an OR among `terms` has, since they can be keys.
Nodes WithImpliedKeys(const Context& context, Nodes terms);

// Joins the tables of `tree`, with as many terms of `where` as it can as early as it can, and
// leaves the others in `where`.
Source PlanJoins(const Context& context, FromTree& tree, Nodes& where,
                 const std::vector<SelectItem>& items);

}  // namespace pinstripe::query
