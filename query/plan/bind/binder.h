// Turns the syntax of expressions into bound ones.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/expr/expression.h"
#include "query/expr/relation.h"
#include "query/plan/bind/names.h"
#include "query/plan/plan.h"
#include "query/sql/rewriting.h"
#include "query/sql/syntax.h"

namespace pinstripe::query {

// The field that a path names.
struct NamedField {
  Field* field = nullptr;
  // The UNNEST alias that the path starts with, if it does.
  const Binding* start = nullptr;
  // The path goes on from `field`, which has only ever held null, and so is NULL too.
  bool goes_past_null = false;
};

// The forms of expression. A subclass says what paths and aggregates mean.
class Binder {
 public:
  virtual ~Binder() = default;

  const Expr* Bind(const Node& node);
  // The same, but a wrapper such as Int32Value stands for its value.
  const Expr* BindOperand(const Node& node) { return AsOperand(Bind(node)); }
  const Expr* AsOperand(const Expr* value);
  // The same, but for a message it reads only whether it is there.
  virtual const Expr* BindPresence(const Node& node) { return Bind(node); }
  virtual const Expr* BindField(Field& field) = 0;
  // The terms of a WHERE or FILTER, each in its own scope.
  Exprs BindTerms(const Node& condition);
  // The same, kept apart so that the passes can move each one.
  Conditions BindConditions(const Nodes& terms, bool may_prune = true);

  const Statement& statement() const { return statement_; }
  ExprBuilder& builder() const { return builder_; }
  const Names& names() const { return names_; }

  // Whether `node` has an aggregate over groups in it, or in an alias that it uses.
  bool HasAggregate(const Node& node) { return Has(node, IsGroupAggregate); }
  // The same for a window function.
  bool HasWindow(const Node& node) { return Has(node, IsWindow); }
  static bool IsGroupAggregate(const Node& node) {
    return IsAggregate(node) && node.within == nullptr;
  }

 protected:
  Binder(const Statement& statement, ExprBuilder& builder, const Names& names)
      : statement_(statement), builder_(builder), names_(names) {}

  // Binds what is the subclass's business, and gives null for the rest.
  virtual const Expr* BindSpecial(const Node& node) = 0;

  static bool IsAggregate(const Node& node);
  // The selected expression that `path` is the alias of, unless that is being bound.
  const Node* FindAlias(const Node& path) const;
  // The same, provided that no field has the name; or else the column of USING that it names.
  const Node* AliasUnlessField(const Node& path) const;
  const Expr* BindAlias(const Node& aliased);

  // Whether the node that is being bound stands in SOME or EVERY.
  bool is_in_quantifier_ = false;

 private:
  using Test = bool (*)(const Node&);

  static bool IsWindow(const Node& node) { return node.over != nullptr; }
  bool Has(const Node& node, Test test);
  const Expr* BindForm(const Node& node);
  const Expr* BindParameter(const Node& node);
  const Expr* BindNumber(const Node& node);
  const Expr* BindCall(const Node& node);
  const Expr* BindInterval(const Node& node);
  const Expr* BindMonths(const Node& node);
  Exprs BindOperands(const Node& node);
  void AddTerms(const Node& node, bool negated, Exprs& terms);

  const Statement& statement_;
  ExprBuilder& builder_;
  const Names& names_;
  std::vector<const Node*> open_aliases_;
  absl::flat_hash_map<const Node*, const Expr*> bound_;
  absl::flat_hash_map<std::pair<const Node*, Test>, bool> has_;
  int depth_ = 0;
};

// Binds expressions of single records.
class RecordBinder final : public Binder {
 public:
  RecordBinder(const Statement& statement, ExprBuilder& builder, const Names& names)
      : Binder(statement, builder, names) {}

  const Expr* BindPresence(const Node& node) override;
  const Expr* BindField(Field& field) override;

  // The field that `node` names, unless it is not a path or is an alias.
  std::optional<NamedField> AsField(const Node& node);
  // The field that `node` names, by its path or by an alias for that. Null if it names none.
  Field* FieldBehindAliases(const Node& node);
  // Follows the path of a kPath or a kStar.
  NamedField Resolve(const Node& node);
  AggregateCall BindAggregateCall(const Node& call);

 private:
  const Expr* BindSpecial(const Node& node) override;
  const Expr* BindQuantifier(const Node& call);
  Field& Follow(Field& parent, const Step& step);
  Field& LookUp(Field& map, const Step& step);
};

// Binds expressions of the groups that `keys` form, and collects the aggregates in them.
class GroupBinder final : public Binder {
 public:
  // Adds a field to `groups` for each key, then one for each aggregate. `records` binds the
  // arguments of aggregates; without it this is DISTINCT, and they are the business of `input`.
  GroupBinder(Binder& input, RecordBinder* records, Exprs keys, Relation& groups);

  const Expr* BindField(Field& field) override;

  Relation& groups() const { return groups_; }
  // In the form to group by.
  const Exprs& keys() const { return stored_keys_; }
  // The scope of the deepest key, or null.
  const Field* key_scope() const { return key_scope_; }
  const std::vector<AggregateCall>& aggregates() const { return aggregates_; }

 private:
  const Expr* BindSpecial(const Node& node) override;
  const Expr* BindAggregate(const Node& call);
  const Expr* BindSubqueryOfKeys(const Node& subquery);
  const Expr* AsKey(const Expr* of_input);
  [[noreturn]] void FailUngrouped(std::string_view what) const;

  Binder& input_;
  RecordBinder* records_;
  Relation& groups_;
  Exprs keys_;
  Exprs stored_keys_;
  const Field* key_scope_ = nullptr;
  std::vector<AggregateCall> aggregates_;
};

}  // namespace pinstripe::query
