#include "query/plan/bind/disjunctions.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace pinstripe::query {
namespace {

using Op = Expr::Op;

// The scope that a value has by itself. Null for the record, and for a constant.
const Field* OwnScope(const Expr& value) {
  const Field* scope = value.op == Op::kLift ? value.args[0]->scope : value.scope;
  return scope != nullptr && !scope->is_root() ? scope : nullptr;
}

// False only for a constant that cannot be true or, if `negated`, cannot be false.
bool MayHold(const Expr& condition, bool negated) {
  if (condition.op == Op::kNot) return MayHold(*condition.args[0], !negated);
  return condition.op != Op::kConstant ||
         (!condition.constant.is_null(0) && (condition.constant.ordinal(0) != 0) != negated);
}

// The scope of each way in which `condition`, or its negation, can be true.
std::vector<const Field*> ScopesOfAlternatives(const Expr& condition, bool negated) {
  std::vector<const Field*> scopes;
  const Exprs& args = condition.args;
  if (condition.op == (negated ? Op::kAnd : Op::kOr)) {
    for (const Expr* arg : args) {
      if (MayHold(*arg, negated)) scopes.push_back(OwnScope(*arg));
    }
  } else if (condition.op == Op::kCase && condition.type.kind == Kind::kBool) {
    const Field* of_all_tests = nullptr;
    for (size_t i = 0; i + 1 < args.size(); i += 2) {
      of_all_tests = DeeperScope(of_all_tests, OwnScope(*args[i]));
      if (MayHold(*args[i], false) && MayHold(*args[i + 1], negated))
        scopes.push_back(DeeperScope(OwnScope(*args[i]), OwnScope(*args[i + 1])));
    }
    // ELSE TRUE says only that every test has failed.
    const Expr& otherwise = *args.back();
    if (MayHold(otherwise, negated))
      scopes.push_back(otherwise.scope == nullptr ? of_all_tests : OwnScope(otherwise));
  }
  return scopes;
}

class DisjunctionFinder {
 public:
  void Visit(const Expr& expr, bool negated) {
    // SOME removes nothing, so any condition may stand in it.
    if (expr.op == Op::kSome || !visited_.emplace(&expr, negated).second) return;
    RefuseMixed(expr, negated);
    for (size_t i = 0; i < expr.args.size(); ++i) VisitArgument(expr, i, negated);
  }

 private:
  static void RefuseMixed(const Expr& expr, bool negated) {
    const std::vector<const Field*> scopes = ScopesOfAlternatives(expr, negated);
    const auto change = std::adjacent_find(scopes.begin(), scopes.end(), std::not_equal_to());
    if (change == scopes.end()) return;
    const auto path = [&](const Field* scope) {
      return (scope != nullptr ? *scope : expr.scope->relation->root()).path();
    };
    FailAt(expr.place,
           expr.op == Op::kOr    ? "this OR joins"
           : expr.op == Op::kAnd ? "this negated AND is an OR of"
                                 : "this choice is an OR of",
           " conditions on ", path(change[0]), " and on ", path(change[1]),
           ", which would lose the records with an empty list; put SOME(...) around the "
           "condition on the repeated field");
  }

  void VisitArgument(const Expr& expr, size_t i, bool negated) {
    const Expr& arg = *expr.args[i];
    const bool is_test = expr.op == Op::kCase && i % 2 == 0 && i + 1 < expr.args.size();
    if (is_test || arg.type.kind != Kind::kBool) return Visit(arg, false);
    if (const std::optional<OrdinalRange>& range = expr.function.range) {
      const bool accepts_true = (range->low <= 1 && range->high >= 1) != range->outside;
      return Visit(arg, negated == accepts_true);
    }
    Visit(arg, negated != (expr.op == Op::kNot));
    // Any other function of a condition may ask for either outcome.
    if (expr.op == Op::kCall || expr.op == Op::kIsNull) Visit(arg, !negated);
  }

  absl::flat_hash_set<std::pair<const Expr*, bool>> visited_;
};

}  // namespace

void RefuseOrAcrossScopes(const Expr& term) { DisjunctionFinder().Visit(term, false); }

}  // namespace pinstripe::query
