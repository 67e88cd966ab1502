#include "query/plan/bind/list_conditions.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "query/exec/core/evaluator.h"
#include "query/exec/spill/record_store.h"
#include "query/functions/comparison.h"
#include "schema/inferred.h"

namespace pinstripe::query {
namespace {

using Form = Node::Form;

// A term that compares a repeated value with constants, and is true if any comparison is.
struct ItemTest {
  const Node* term;
  const Node* item;
  const Expr* value;
  std::string_view comparison;
  Exprs constants;
};

bool IsConstant(const Expr* value) {
  return value->op == Expr::Op::kConstant && !value->constant.is_null(0);
}

std::optional<ItemTest> AsItemTest(Binder& binder, const Node& term) {
  const bool compares = term.form == Form::kCall && !MirroredComparison(term.text).empty();
  if (term.form != Form::kIn && !compares) return std::nullopt;
  Nodes args = term.args;
  std::string_view comparison = compares ? std::string_view(term.text) : "=";
  if (compares && IsConstant(binder.BindOperand(*args[0]))) {
    std::swap(args[0], args[1]);
    comparison = MirroredComparison(comparison);
  }
  ItemTest test{&term, args[0], binder.BindOperand(*args[0]), comparison};
  if (!Repeats(test.value)) return std::nullopt;
  for (const Node* arg : std::span(args).subspan(1))
    test.constants.push_back(binder.BindOperand(*arg));
  return std::ranges::all_of(test.constants, IsConstant) ? std::optional(test) : std::nullopt;
}

// False only if it is certain that an item which equals `constant` fails `test`.
bool MayPass(ExprBuilder& builder, const Expr* constant, const ItemTest& test) {
  const Type& type = test.value->type;
  try {
    if (type.is_time() || (type.is_number() && constant->type == kString) ||
        type.kind == Kind::kFloat)
      constant = builder.Cast(constant, CastTarget::Of(type.is_instant() ? kTimestamp : type));
    return std::ranges::any_of(test.constants, [&](const Expr* other) {
      const Expr* outcome = builder.Call(test.comparison, {constant, other});
      return !IsConstant(outcome) || outcome->constant.ordinal(0) != 0;
    });
  } catch (const Failure&) {
    return true;
  }
}

// The child scope of `outer` in which `inner` lies, or null.
const Field* ListOnTheWay(const Field& outer, const Field* inner) {
  while (inner != nullptr && !inner->is_root() && &inner->outer_scope() != &outer)
    inner = &inner->outer_scope();
  return inner != nullptr && !inner->is_root() ? inner : nullptr;
}

// A list that `value` sums up and `term` prunes, or null.
const Field* PrunedListIn(const Expr& value, const Expr& term,
                          absl::flat_hash_set<const Expr*>& seen) {
  if (!seen.insert(&value).second) return nullptr;
  if (value.op == Expr::Op::kWithin || value.op == Expr::Op::kSome) {
    const Field* list = ListOnTheWay(
        *value.scope, value.op == Expr::Op::kSome ? value.args[0]->scope : value.aggregate.scope);
    if (list != nullptr && list == ListOnTheWay(*value.scope, term.scope)) return list;
  }
  for (const Exprs* parts : {&value.args, &value.aggregate.args}) {
    for (const Expr* part : *parts) {
      if (const Field* list = PrunedListIn(*part, term, seen)) return list;
    }
  }
  return nullptr;
}

// One record, in which each scope occurs once and every value is NULL.
class NullBatch final : public Batch {
 public:
  using Batch::Batch;

 private:
  uint32_t DoCount(const Field& /*scope*/) override { return 1; }
  const uint32_t* DoOffsets(const Field& /*scope*/) override { return offsets_; }
  Vector DoRead(const Field& /*field*/, Rows rows) override { return AllNull(rows.size, arena()); }

  const uint32_t* offsets_ = RowRange(0, 2, arena());
};

bool HoldsForNulls(const Expr& test) {
  bool has_subquery = false;
  ForEachPart(test,
              [&](const Expr& part) { has_subquery |= part.function_name.starts_with("opaque"); });
  if (has_subquery) return false;  // It has not run yet.
  const Settings settings;
  Workspace workspace(settings);
  NullBatch batch(workspace);
  bool holds = false;
  // A test that fails on NULL does not hold.
  Catch("", [&] { holds = batch.evaluator().Select(test, Rows::All(1)).size > 0; }).IgnoreError();
  return holds;
}

}  // namespace

void RefuseTestThatAbsencePasses(const Expr& test, Place place, std::string_view text) {
  for (const Field* list = test.scope; list != nullptr && !list->is_root();
       list = &list->outer_scope()) {
    const auto* stored = list->column != nullptr ? list->column->field() : nullptr;
    if (stored == nullptr || !inferred::TakesLoneValues(*stored) || !HoldsForNulls(test)) continue;
    FailAt(place, list->path(), " is a list in some records, so where it is absent there is no ",
           "item to test; write SOME(", text, ") to leave those records out, and add OR ",
           list->path(), " IS NULL to keep them");
  }
}

void RefuseItemWithTwoValues(Binder& binder, const Nodes& terms) {
  // Bounds the work, since every pair of constants is compared.
  constexpr size_t kMaxPairs = 1000;
  if (terms.size() < 2) return;
  std::vector<ItemTest> tests;
  for (const Node* term : terms) {
    if (std::optional<ItemTest> test = AsItemTest(binder, *term)) tests.push_back(*std::move(test));
  }
  size_t pairs = 0;
  for (const ItemTest& equality : tests) {
    if (equality.comparison != "=") continue;
    for (const ItemTest& other : tests) {
      if (other.value != equality.value || &other == &equality) continue;
      pairs += equality.constants.size() * other.constants.size();
      if (pairs > kMaxPairs) return;
      if (std::ranges::any_of(equality.constants, [&](const Expr* constant) {
            return MayPass(binder.builder(), constant, other);
          }))
        continue;
      const auto text = [&](const Node* node) { return binder.statement().TextAt(node->place); };
      FailAt(other.term->place, "both conditions test the same item of ",
             equality.value->scope->path(), ", and no item passes both; for a list that has an ",
             "item for each, write SOME(", text(equality.term), ") AND SOME(", text(other.term),
             "); for items that pass either, use OR or IN");
    }
  }
}

void RefusePrunedAlias(const Node& alias, const Expr& value, const Exprs& terms) {
  for (const Expr* term : terms) {
    absl::flat_hash_set<const Expr*> seen;
    if (const Field* list = PrunedListIn(value, *term, seen)) {
      FailAt(alias.place, alias.path[0].name, " sums up ", list->path(),
             ", which another condition prunes, so it could mean the whole list or what is left; ",
             "for the whole list write its expression out, and for what is left test it in an ",
             "outer query");
    }
  }
}

}  // namespace pinstripe::query
