// Evaluates expressions on the statistics of a batch, rather than on its values.
#include <algorithm>

#include "query/exec/core/evaluator.h"
#include "query/exec/core/filtered_batch.h"
#include "query/index/key_filter.h"

namespace pinstripe::query {
namespace {

using Op = Expr::Op;

Summary OfConstant(const Expr& expr) {
  if (expr.constant.is_null(0)) return {.may_have_value = false};
  Summary summary{.may_be_null = false};
  if (expr.type.storage() == Storage::kText) {
    summary.high_text = summary.low_text = expr.constant.text(0);
  } else {
    summary.low = summary.high = expr.constant.ordinal(0);
  }
  return summary;
}

Summary Negated(const Summary& condition) {
  Summary summary = Summary::OfCondition(condition.may_be_false(), condition.may_be_true());
  summary.may_be_null = condition.may_be_null;
  return summary;
}

Summary Both(const Summary& a, const Summary& b) {
  Summary summary = Summary::OfCondition(a.may_be_true() && b.may_be_true(),
                                         a.may_be_false() || b.may_be_false());
  summary.may_be_null = a.may_be_null || b.may_be_null;
  return summary;
}

bool IsEquality(const Function& test) {
  return test.equal_text || !test.text_set.empty() || !test.ordinal_set.empty() ||
         (test.range && !test.range->outside && test.range->low == test.range->high);
}

KeyFilter KeysOf(const Function& test, Storage storage) {
  if (storage == Storage::kText)
    return KeyFilter(test.equal_text ? std::vector{*test.equal_text} : test.text_set);
  return {test.range ? std::vector{test.range->low} : test.ordinal_set, storage};
}

}  // namespace

bool ReadsColumns(const Expr& expr) {
  if (expr.op == Op::kField) return expr.field->column != nullptr;
  return std::ranges::any_of(expr.args, [](const Expr* arg) { return ReadsColumns(*arg); });
}

bool HasEquality(const Expr& expr) {
  // A lookup compares keys.
  if (expr.op == Op::kField) return expr.field->lookup != nullptr;
  return IsEquality(expr.function) ||
         std::ranges::any_of(expr.args, [](const Expr* arg) { return HasEquality(*arg); });
}

Summary Evaluator::SummarizeWithIndexes(const Expr& expr) {
  consults_indexes_ = true;
  Summary summary = Summarize(expr);
  consults_indexes_ = false;
  return summary;
}

bool Evaluator::MayEqual(const Expr& test, const Summary& values) {
  std::unique_ptr<KeyFilter>& keys = states_[&test].keys;
  if (keys == nullptr)
    keys = std::make_unique<KeyFilter>(KeysOf(test.function, test.args[0]->type.storage()));
  return keys->MayMatch(values);
}

Summary Evaluator::Summarize(const Expr& expr) {
  switch (expr.op) {
    case Op::kConstant:
      return OfConstant(expr);
    case Op::kField:
      return batch_.Summarize(*expr.field);
    case Op::kCall:
      return SummarizeCall(expr);
    case Op::kAnd:
    case Op::kOr: {
      const auto as_term = [&](const Summary& summary) {
        return expr.op == Op::kOr ? Negated(summary) : summary;
      };
      Summary all = Summary::OfCondition(true, false);
      for (const Expr* arg : expr.args) all = Both(all, as_term(Summarize(*arg)));
      return as_term(all);
    }
    case Op::kNot:
      return Negated(Summarize(*expr.args[0]));
    case Op::kIsNull: {
      const Summary value = Summarize(*expr.args[0]);
      return Summary::OfCondition(value.may_be_null, value.may_have_value);
    }
    case Op::kLift:
      return Summarize(*expr.args[0]).Loosened();
    case Op::kSome:
      return Summary::OfCondition(Summarize(*expr.args[0]).may_be_true(), true);
    case Op::kCoalesce: {
      const Summary first = Summarize(*expr.args[0]);
      if (!first.may_be_null) return first.Loosened();
      if (expr.type.kind != Kind::kBool) return {};
      // So a comparison of mixed values can skip the pages that each of its parts rules out.
      Summary any = first.Loosened();
      for (const Expr* arg : std::span(expr.args).subspan(1)) {
        const Summary next = Summarize(*arg);
        any = Summary::OfCondition(any.may_be_true() || next.may_be_true(),
                                   any.may_be_false() || next.may_be_false());
      }
      any.may_be_null = true;
      return any;
    }
    default:
      return {};
  }
}

Summary Evaluator::SummarizeCall(const Expr& call) {
  const Function& function = call.function;
  if (!function.strict) return {};
  std::vector<Summary> args;
  bool may_be_null = false;
  for (const Expr* arg : call.args) {
    const Summary& summary = args.emplace_back(Summarize(*arg));
    if (!summary.may_have_value) return {.may_have_value = false};
    may_be_null |= summary.may_be_null;
  }
  Summary summary = function.bound       ? function.bound(args)
                    : function.monotonic ? SummarizeMonotonic(call, args)
                                         : Summary();
  if (consults_indexes_ && IsEquality(function) && summary.may_be_true() &&
      summary.may_be_false() && !MayEqual(call, args[0])) {
    summary = Summary::OfCondition(false, true);
  }
  summary.index = nullptr;
  summary.may_be_null |= may_be_null;
  return summary;
}

// The function's values at the bounds of its argument are its own bounds.
Summary Evaluator::SummarizeMonotonic(const Expr& call, std::span<const Summary> args) {
  std::vector<Vector> ends;
  int varying = 0;
  for (size_t i = 0; i < args.size(); ++i) {
    const Expr& arg = *call.args[i];
    if (arg.op == Op::kConstant) {
      ends.push_back(Repeat(arg.constant.view(), 2, arena_));
      continue;
    }
    if (++varying > 1 || arg.type.storage() == Storage::kText || args[i].low == kMinWide ||
        args[i].high == kMaxWide)
      return {};
    ValueStore& bounds = arena_.NewStore(arg.type.storage());
    bounds.AppendOrdinal(args[i].low);
    bounds.AppendOrdinal(args[i].high);
    ends.push_back(bounds.view());
  }
  Vector values;
  if (!Catch("", [&] { values = Run(call, ends, 2); }).ok() || values.valid != nullptr) return {};
  return {.may_be_null = false,
          .low = values.ordinal(0, call.type.storage()),
          .high = values.ordinal(1, call.type.storage())};
}

}  // namespace pinstripe::query
