#pragma once

#include <absl/container/flat_hash_map.h>

#include "query/expr/expression.h"

namespace pinstripe::query {

// Restates expressions in another relation, which is how a pass moves them through a plan.
//
// Each of their fields has to be a copy, through any number of mirrors, of a field in a *base*
// relation, for which the target has a mirror too. Lookups are made again in the target.
class ExprMover {
 public:
  // For each base relation, the field of the target that stands for its root.
  using Bases = absl::flat_hash_map<const Relation*, Field*>;

  ExprMover(ExprBuilder& builder, Relation& target, Bases bases)
      : builder_(builder), target_(target), bases_(std::move(bases)) {}
  // For a move down to `input`, which is itself the only base.
  ExprMover(ExprBuilder& builder, Relation& input)
      : ExprMover(builder, input, {{&input, &input.root()}}) {}

  const Expr* Move(const Expr* expr);
  // Makes the mirrors in `relation` take their values from the target instead.
  void RedirectSources(Relation& relation);

 private:
  Field& Move(const Field& field);
  const Field* MoveScope(const Field* scope);
  bool CanMove(const Expr& expr) const;

  ExprBuilder& builder_;
  Relation& target_;
  Bases bases_;
  absl::flat_hash_map<const Expr*, const Expr*> moved_;
};

}  // namespace pinstripe::query
