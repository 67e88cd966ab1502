// What the names in one SELECT mean.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <span>
#include <string>
#include <vector>

#include "query/expr/expression.h"
#include "query/sql/syntax.h"

namespace pinstripe::query {

// A name that FROM gives to a table's record or to a field in it. Without a name, only the planner
// can refer to it.
struct Binding {
  std::string name;
  Field* field = nullptr;
  int id = 0;
  bool is_table = false;
};

// A column of USING: one name for a field of several tables.
struct SharedColumn {
  std::string name;
  const Node* value = nullptr;
  std::set<int> tables;
};

// A part of an expression that an operator has computed.
struct Replacement {
  const Node* value = nullptr;
  // Of a subquery: its paths into the record.
  std::vector<const Node*> inputs;
};

// Binds subqueries that do not depend on the record.
class SubqueryBinder {
 public:
  virtual ~SubqueryBinder() = default;
  // `args` are those of `subquery`.
  virtual const Expr* Bind(const Node& subquery, const Exprs& args) = 0;
};

struct Names {
  const Binding* WithId(int id) const;
  const SharedColumn* Shared(std::string_view name) const;
  std::vector<const Binding*> Tables() const;
  // Adds the bindings and shared columns of another side of a join.
  void Add(const Names& other);
  // Turns to the relation of `mirror`, with the bindings in the relation whose root that stands
  // for.
  void MoveTo(Field& mirror);

  Relation* relation = nullptr;
  std::vector<Binding> bindings;
  std::vector<SharedColumn> shared;
  // Their aliases serve for names that no field has.
  std::vector<SelectItem> items;
  absl::flat_hash_map<const Node*, Replacement> replacements;
  SubqueryBinder* subqueries = nullptr;
};

// The binding with this name, in any letter case, or null.
const Binding* FindBinding(const Names& names, std::string_view name);

// Whether the first name of a path is that of a field, or of a binding that it can start at.
bool NamesField(const Names& names, const Node& path);

// Whether `node` is one name that the alias of a selected expression has.
bool IsAlias(const Node& node, const Names& names);
// Whether a name in `node` can only mean such an alias.
bool UsesAlias(const Node& node, const Names& names);

struct PathStart {
  const Binding* binding = nullptr;  // Null stands for the record.
  std::span<const Step> steps;       // Those that are left.
};

// Where a kPath or a kStar starts. Fails if that could be several tables, or none of several.
PathStart FindStart(const Names& names, const Node& path);

// What * stands for: a field, or else a column of USING.
struct StarColumn {
  std::string name;
  Field* field = nullptr;
  const Node* shared = nullptr;
};

std::vector<StarColumn> StarColumns(const Names& names);
// For `parent.*`.
std::vector<StarColumn> StarColumns(Field& parent);

}  // namespace pinstripe::query
