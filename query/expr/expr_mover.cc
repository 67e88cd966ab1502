#include "query/expr/expr_mover.h"

namespace pinstripe::query {
namespace {

// Counterpart, where `mirror` may stand for the root of `field` through several relations.
Field& DistantCounterpart(Field& mirror, Field& field) {
  if (mirror.source->relation == field.relation) return Counterpart(mirror, field);
  Field* of_input = &mirror;
  while (!of_input->source->is_root()) of_input = of_input->parent;
  return Counterpart(*of_input, DistantCounterpart(*mirror.source, field));
}

}  // namespace

const Expr* ExprMover::Move(const Expr* expr) {
  if (expr == nullptr || expr->scope == nullptr) return expr;
  if (const auto known = moved_.find(expr); known != moved_.end()) return known->second;
  builder_.set_place(expr->place);
  const Expr* moved = nullptr;
  if (expr->op == Expr::Op::kField) {
    moved = builder_.Read(Move(*expr->field));
  } else {
    Expr copy{.op = expr->op,
              .type = expr->type,
              .scope = MoveScope(expr->scope),
              .args = expr->args,
              .function = expr->function,
              .function_name = expr->function_name,
              .aggregate = expr->aggregate};
    for (Exprs* parts : {&copy.args, &copy.aggregate.args, &copy.aggregate.filter}) {
      for (const Expr*& part : *parts) part = Move(part);
    }
    copy.aggregate.scope = MoveScope(copy.aggregate.scope);
    builder_.set_place(expr->place);
    moved = builder_.Intern(expr->function_name + expr->aggregate.key, std::move(copy));
  }
  // Noted first, since a mixed value may be among its own parts.
  moved_[expr] = moved;
  // A comparison whose outcome is certain may no longer read both its operands.
  if (const auto& of = expr->comparison; of && CanMove(*of->left) && CanMove(*of->right))
    builder_.Noted(moved, {of->test, Move(of->left), Move(of->right)});
  if (const auto found = builder_.parts_.find(expr); found != builder_.parts_.end()) {
    MixedParts parts = found->second;
    for (const Expr*& part : parts.of_kind) part = Move(part);
    parts.as_double = Move(parts.as_double);
    parts.as_written = Move(parts.as_written);
    builder_.Mixed(parts, moved);
  }
  return moved;
}

void ExprMover::RedirectSources(Relation& relation) {
  for (Field& field : relation.fields()) {
    if (field.lookup == nullptr && field.source != nullptr) field.source = &Move(*field.source);
  }
}

Field& ExprMover::Move(const Field& field) {
  if (const auto base = bases_.find(field.relation); base != bases_.end()) {
    auto& in_base = const_cast<Field&>(field);
    return field.relation == &target_ ? in_base : DistantCounterpart(*base->second, in_base);
  }
  if (field.is_root()) return target_.root();
  if (field.lookup == nullptr) return Move(*field.source);
  if (field.key != nullptr)
    return builder_.LookUp(Move(*field.source->parent), *Move(field.key), field.name);
  if (field.spelling_of != nullptr) return *Spelling(Move(*field.spelling_of));
  Field& parent = Move(*field.parent);
  return field.parent->presence == &field ? *Presence(parent) : *FindChild(parent, field.name);
}

const Field* ExprMover::MoveScope(const Field* scope) {
  if (scope == nullptr) return nullptr;
  return scope->is_root() ? &target_.root() : &Move(*scope);
}

bool ExprMover::CanMove(const Expr& expr) const {
  bool can_move = true;
  ForEachInput(expr, [&](const Field& input) {
    const Field* field = &input;
    while (field != nullptr && !bases_.contains(field->relation)) field = field->source;
    can_move &= field != nullptr;
  });
  return can_move;
}

}  // namespace pinstripe::query
