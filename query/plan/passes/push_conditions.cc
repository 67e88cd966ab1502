// Moves each condition down through joins and UNNEST as far as it can go. One that is about both
// sides of an inner join becomes a condition of that join.
#include <algorithm>

#include "query/expr/expr_mover.h"
#include "query/plan/join_conditions.h"
#include "query/plan/passes/passes.h"

namespace pinstripe::query {
namespace {

using Op = Expr::Op;

// Removes and returns those for which `holds`.
Conditions TakeConditions(Conditions& conditions, absl::FunctionRef<bool(const Condition&)> holds) {
  const auto rest = std::stable_partition(conditions.begin(), conditions.end(), holds);
  Conditions taken(conditions.begin(), rest);
  conditions.erase(conditions.begin(), rest);
  return taken;
}

void AppendConditions(Conditions& to, const Conditions& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Whether a value of theirs could change if another condition pruned a list first.
bool SeeWholeLists(const Conditions& conditions) {
  bool see = false;
  for (const Condition& condition : conditions) {
    ForEachPart(*condition.test, [&](const Expr& part) {
      see |= part.op == Op::kSome || part.op == Op::kWithin ||
             (part.field != nullptr && part.field->lookup != nullptr);
    });
  }
  return see;
}

// The same for all the conditions that one from above `node` could pass on its way down.
bool SeeWholeLists(PlanNode& node) {
  const auto* filter = node.As<FilterStep>();
  const auto* join = node.As<JoinStep>();
  if (filter == nullptr && join == nullptr && !node.As<UnnestStep>()) return false;
  return (filter != nullptr && SeeWholeLists(filter->conditions)) ||
         (join != nullptr &&
          (SeeWholeLists(join->conditions) || (join->test && SeeWholeLists({*join->test})))) ||
         std::ranges::any_of(node.inputs, [](PlanPtr& input) { return SeeWholeLists(*input); });
}

// What is certain of expressions above an outer join, where its input `missing` has no record.
class MissingSide {
 public:
  explicit MissingSide(const PlanNode& missing) : missing_(missing.relation) {}

  bool IsNeverTrue(const Expr* test) const {
    const auto is_never_true = [&](const Expr* part) { return IsNeverTrue(part); };
    if (test->op == Op::kAnd) return std::ranges::any_of(test->args, is_never_true);
    if (test->op == Op::kOr) return std::ranges::all_of(test->args, is_never_true);
    if (test->op == Op::kSome) return Repeats(test->args[0]) && IsNeverTrue(test->args[0]);
    if (test->op == Op::kNot && test->args[0]->op == Op::kIsNull)
      return IsNull(test->args[0]->args[0]);
    return IsNull(test);
  }

 private:
  bool IsMissing(const Field* field) const {
    while (field != nullptr && field->relation != missing_) field = field->source;
    return field != nullptr;
  }

  bool IsNull(const Expr* value) const {
    const auto is_null = [&](const Expr* part) { return IsNull(part); };
    switch (value->op) {
      case Op::kField:
        return IsMissing(value->field);
      case Op::kCall:
        return value->function.strict && std::ranges::any_of(value->args, is_null);
      case Op::kAnd:
      case Op::kOr:
      case Op::kNot:
      case Op::kCoalesce:
      case Op::kLift:
        return std::ranges::all_of(value->args, is_null);
      default:
        return false;
    }
  }

  const Relation* missing_;
};

// An outer join need not keep the unmatched records that one of the `later` tests removes. `above`
// are those among them that are on their way down.
void NarrowOuterJoin(const PlanNode& node, JoinPlan& join, const Conditions& above,
                     const Exprs& later) {
  if (!join.gives_pairs() || join.kind == JoinKind::kSingle) return;
  const auto keeps_without = [&](size_t input, JoinSides side) {
    // Such a condition would then move below the join, and might fail on records without a partner.
    const auto may_fail = [&](const Condition& condition) {
      return condition.test->fallible && SidesOf(*condition.test, node) == side;
    };
    return std::ranges::any_of(above, may_fail) ||
           std::ranges::none_of(later, [&](const Expr* test) {
             return MissingSide(node.input(input)).IsNeverTrue(test);
           });
  };
  join.kind = JoinKindThatKeeps(join.keeps_probe() && keeps_without(1, JoinSides::kSecond),
                                join.keeps_build() && keeps_without(0, JoinSides::kFirst));
}

// Whether `field`, of an UNNEST, lies in the same field of its record as the list does.
bool IsChangedByUnnest(const Field& field) {
  const Field* top = &field;
  while (!top->parent->is_record()) top = top->parent;
  return top->source != nullptr && top->source->Encloses(*field.relation->unnested());
}

class ConditionPusher {
 public:
  explicit ConditionPusher(Plan& plan) : plan_(plan) {}

  // Returns a plan for those records of `node` that pass `above`. Tests that stay further up, and
  // that the records will have to pass too, are in `later`.
  PlanPtr Push(PlanPtr node, Conditions above, const Exprs& later = {}) {
    if (auto* filter = node->As<FilterStep>(); filter != nullptr && !filter->keeps_records_whole) {
      // Every term of WHERE has to see the unpruned record, so pruning may have to wait.
      const bool must_wait = SeeWholeLists(*node) || SeeWholeLists(above);
      Conditions all = std::move(filter->conditions);
      AppendConditions(all, above);
      Conditions waiting = TakeConditions(all, [&](const Condition& condition) {
        return must_wait && condition.may_prune && Repeats(condition.test);
      });
      return NewFilter(plan_, Push(std::move(node->inputs[0]), std::move(all), later),
                       std::move(waiting));
    }
    if (auto* join = node->As<JoinStep>()) {
      PushIntoJoin(*node, *join, above, later);
    } else if (node->As<UnnestStep>()) {
      PushIntoUnnest(*node, above);
    } else {
      for (PlanPtr& input : node->inputs) input = Push(std::move(input), {});
    }
    return NewFilter(plan_, std::move(node), std::move(above));
  }

 private:
  void PushInto(PlanPtr& input, Conditions conditions, const Exprs& later = {}) {
    ExprMover mover(plan_.expressions, *input->relation);
    for (Condition& condition : conditions) condition.test = mover.Move(condition.test);
    input = Push(std::move(input), std::move(conditions), later);
  }

  // These two leave in `above` what has to stay there.
  void PushIntoJoin(PlanNode& node, JoinStep& join, Conditions& above, Exprs later) {
    std::ranges::copy(TestsOf(above), std::back_inserter(later));
    NarrowOuterJoin(node, join.plan, above, later);
    const auto take = [&](Conditions& conditions, JoinSides sides) {
      return TakeConditions(conditions, [&](const Condition& condition) {
        return SidesOf(*condition.test, node) == sides;
      });
    };
    const JoinKind kind = join.plan.kind;
    // A condition of the join can filter an input whose unmatched records are dropped.
    Conditions first;
    Conditions second;
    if (kind == JoinKind::kInner || kind == JoinKind::kRight)
      first = take(join.conditions, JoinSides::kFirst);
    if (kind == JoinKind::kInner || kind == JoinKind::kLeft)
      second = take(join.conditions, JoinSides::kSecond);
    // One from above can filter an input that is never missing.
    if (!join.plan.keeps_build()) {
      AppendConditions(first, take(above, JoinSides::kFirst));
      AppendConditions(first, take(above, JoinSides::kNeither));
    }
    if (!join.plan.keeps_probe()) AppendConditions(second, take(above, JoinSides::kSecond));
    if (kind == JoinKind::kInner) {
      AppendConditions(join.conditions, std::exchange(above, {}));
      std::ranges::copy(TestsOf(join.conditions), std::back_inserter(later));
    }
    PushInto(node.inputs[0], std::move(first), join.plan.keeps_build() ? Exprs() : later);
    PushInto(node.inputs[1], std::move(second), join.plan.keeps_probe() ? Exprs() : later);
  }

  void PushIntoUnnest(PlanNode& node, Conditions& above) {
    PushInto(node.inputs[0], TakeConditions(above, [&](const Condition& condition) {
               // Below, it also meets the records whose list is empty, and might fail on those.
               // Only a join is worth that.
               bool moves = !condition.test->fallible || LeadsToJoin(node);
               ForEachInput(*condition.test,
                            [&](const Field& field) { moves &= !IsChangedByUnnest(field); });
               return moves;
             }));
  }

  Plan& plan_;
};

}  // namespace

void PushConditions(Plan& plan) { plan.top = ConditionPusher(plan).Push(std::move(plan.top), {}); }

}  // namespace pinstripe::query
