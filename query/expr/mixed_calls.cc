#include "query/expr/mixed_calls.h"

#include <algorithm>

#include "query/expr/inferred_fields.h"
#include "query/functions/mixed_functions.h"
#include "query/values/mixed.h"
#include "query/values/text.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

using Part = MixedKind;

// The first of `values` that is not NULL. Null pointers are passed over, and none at all give one.
const Expr* FirstOf(ExprBuilder& builder, Exprs values) {
  std::erase(values, nullptr);
  return values.size() > 1 ? builder.Coalesce(values) : values.empty() ? nullptr : values[0];
}

const Expr* CastTo(ExprBuilder& builder, const Expr* value, const Type& type) {
  return value != nullptr ? builder.Cast(value, CastTarget::Of(type)) : nullptr;
}

// The values that are of `kind`, and NULL for others. Among doubles, integers count too. Null if
// there are none.
const Expr* View(ExprBuilder& builder, const MixedParts& parts, MixedKind kind, bool with_spelled) {
  if (kind == Part::kReal && parts.as_double != nullptr) return parts.as_double;
  const Expr* spelled = with_spelled && parts[Part::kText] != nullptr
                            ? builder.Apply("spelled", SpelledAs(kind), {parts[Part::kText]})
                            : nullptr;
  const Expr* widened =
      kind == Part::kReal ? CastTo(builder, parts[Part::kInteger], kDouble) : nullptr;
  return FirstOf(builder, {widened, parts[kind], spelled});
}

// Every value as text, which for a time is as it was written if that is known.
const Expr* TextView(ExprBuilder& builder, const Expr* value) {
  const Expr* written = builder.PartsOf(value).as_written;
  return written != nullptr ? written : CastTo(builder, value, kString);
}

const Expr* Encoded(ExprBuilder& builder, const Expr* value) {
  return CastTo(builder, value, Type::Mixed(MixedKindsOf(value->type)));
}

// Fails at the rows where `values` are not all of one accepted kind, and is NULL elsewhere. Null if
// there can be no such row.
const Expr* Guard(ExprBuilder& builder, std::string_view function, Exprs values, uint8_t accepted,
                  const Type& type) {
  if (std::ranges::all_of(
          values, [&](const Expr* value) { return (MixedKindsOf(value->type) & ~accepted) == 0; }))
    return nullptr;
  for (const Expr*& value : values) value = Encoded(builder, value);
  return builder.Apply(Concat("require ", accepted, " ", function),
                       RequireKinds(function, accepted, type), values);
}

// Binds a function once for each kind of value, and puts the results together.
class MixedCall {
 public:
  MixedCall(ExprBuilder& builder, std::string_view name, const Exprs& args,
            bool (*is_mixed)(const Expr*))
      : builder_(builder), name_(name), args_(args), is_mixed_(is_mixed) {
    for (const Expr* arg : args) {
      if (!is_mixed(arg)) continue;
      mixed_.push_back(arg);
      kinds_ |= MixedKindsOf(arg->type);
    }
  }

  const Expr* Bind() {
    const Expr* of_text = TryWith([&](const Expr* arg) { return TextView(builder_, arg); });
    return of_text != nullptr ? TakingText(of_text) : TakingNumbersOrTimes();
  }

 private:
  // The call with `view(arg)` for each mixed argument. Null if there is no such view or function.
  template <typename MakeView>
  const Expr* TryWith(MakeView view) {
    Exprs args = args_;
    for (const Expr*& arg : args) {
      if (is_mixed_(arg)) arg = view(arg);
      if (arg == nullptr) return nullptr;
    }
    try {
      return builder_.PlainCall(name_, args);
    } catch (Failure& failure) {
      // Text is tried first, but the other kinds tell more of what is wrong with the call.
      if (++failures_ <= 2) failure_ = std::move(failure);
      return nullptr;
    }
  }

  const Expr* TryWith(MixedKind kind, bool with_spelled) {
    const Expr* result = TryWith(
        [&](const Expr* arg) { return View(builder_, builder_.PartsOf(arg), kind, with_spelled); });
    if (result != nullptr) accepted_ |= BitOf(kind);
    return result;
  }

  // Any value can be text, but the function may have a meaning of its own for other kinds.
  const Expr* TakingText(const Expr* of_text) {
    if (!of_text->function.strict || name_ == "||") {
      return TryWith([&](const Expr* arg) { return CastTo(builder_, arg, kString); });
    }
    Exprs results;
    for (const MixedKind kind : {Part::kInteger, Part::kBytes, Part::kTime})
      results.push_back(TryWith(kind, false));
    results.push_back(of_text);
    return Combine(results);
  }

  const Expr* TakingNumbersOrTimes() {
    const bool has_numbers = (kinds_ & kNumberKinds) != 0;
    const bool has_times = (kinds_ & BitOf(Part::kTime)) != 0;
    const Expr* of_times = has_times && !has_numbers ? TryWith(Part::kTime, true) : nullptr;
    if (of_times != nullptr) return Combine({Guarded(of_times)});
    const Expr* of_integers = TryWith(Part::kInteger, true);
    const Expr* of_reals = TryWith(Part::kReal, true);
    // Such a function takes integers as doubles anyway.
    if (of_integers != nullptr && of_reals != nullptr && of_integers->type.is_real())
      of_integers = nullptr;
    Exprs results = {of_integers, of_reals};
    std::erase(results, nullptr);
    if (has_times || results.empty()) {
      of_times = TryWith(Part::kTime, true);
      // The difference of two times cannot stand in one column with numbers.
      if (of_times != nullptr && (results.empty() || MixedKindOf(of_times->type))) {
        results.push_back(of_times);
      } else {
        accepted_ &= ~BitOf(Part::kTime);
      }
    }
    if (results.empty()) throw failure_;
    results.back() = Guarded(results.back());
    return Combine(results);
  }

  const Expr* Guarded(const Expr* last) {
    const uint8_t accepted = accepted_ | ((accepted_ & BitOf(Part::kReal)) != 0 ? kNumberKinds : 0);
    return FirstOf(builder_, {last, Guard(builder_, name_, mixed_, accepted, last->type)});
  }

  // The first of `results` that is not NULL, in its own type.
  const Expr* Combine(Exprs results) {
    std::erase(results, nullptr);
    if (std::ranges::all_of(results, [&](const Expr* result) {
          return MixedKindOf(result->type) == MixedKindOf(results[0]->type);
        }))
      return FirstOf(builder_, results);
    MixedParts parts;
    for (const Expr* result : results) {
      const std::optional<MixedKind> kind = MixedKindOf(result->type);
      if (!kind) Fail("the type of ", name_, " would differ from row to row; CAST its arguments");
      parts[*kind] = FirstOf(builder_, {parts[*kind], result});
    }
    return builder_.Mixed(parts);
  }

  ExprBuilder& builder_;
  std::string_view name_;
  const Exprs& args_;
  bool (*is_mixed_)(const Expr*);
  Exprs mixed_;
  uint8_t kinds_ = 0;
  uint8_t accepted_ = 0;
  int failures_ = 0;
  Failure failure_;
};

// For a part that no CAST converts: fails at its values, and is NULL elsewhere.
const Expr* Inconvertible(ExprBuilder& builder, const Expr* part, const Type& to) {
  const auto fail = [from = part->type, to](const RowArguments& row, ValueStore&) {
    Fail("cannot convert the ", from.name(), " ", Excerpt(FormatValue(from, row.args[0], row.row)),
         " to ", to.name(), "; TRY_CAST gives NULL for such values");
  };
  return builder.Apply("inconvertible", Fallible(RowWise(to, fail)), {part});
}

}  // namespace

bool MayBeMixed(const Expr* value) {
  return IsMixed(value) || (value->op == Expr::Op::kField && IsInferredValue(*value->field) &&
                            MixedKindOf(value->type));
}

const Expr* Unpacked(ExprBuilder& builder, const Expr* value) {
  if (value->type != kMixedNumber) return value;
  const Expr* encoded = Encoded(builder, value);
  MixedParts parts{.as_double = builder.Apply("as double", Retyped(kDouble), {value})};
  parts[Part::kInteger] = builder.PartsOf(encoded)[Part::kInteger];
  parts[Part::kReal] = parts.as_double;
  return builder.Mixed(parts, encoded);
}

void KeepOwnTypes(ExprBuilder& builder, Exprs& values) {
  uint8_t of_json = 0;
  uint8_t of_all = 0;
  for (const Expr* value : values) {
    if (value->type.kind == Kind::kNull) continue;
    if (MixedKindsOf(value->type) == 0) return;
    if (MayBeMixed(value)) of_json |= MixedKindsOf(value->type);
    // A string constant that spells a number or a time takes on the type of the others.
    const bool adapts =
        value->op == Expr::Op::kConstant && value->type == kString &&
        (SpelledNumber(value->constant.text(0)) || ParseTimestamp(value->constant.text(0)));
    if (!adapts) of_all |= MixedKindsOf(value->type);
  }
  const bool only_widens = of_json == BitOf(Part::kReal) && of_all == kNumberKinds;
  if (of_json == 0 || std::ranges::any_of(values, IsMixed) || std::has_single_bit(of_all) ||
      only_widens)
    return;
  for (const Expr* value : values) of_all |= MixedKindsOf(value->type);
  for (const Expr*& value : values) value = CastTo(builder, value, Type::Mixed(of_all));
}

const Expr* CastMixed(ExprBuilder& builder, const Expr* value, const CastTarget& to, bool or_null) {
  const MixedParts parts = builder.PartsOf(value);
  if (parts.as_double != nullptr && to.type.is_real())
    return builder.Cast(parts.as_double, to, or_null);
  Exprs converted;
  for (const Expr* part : parts.of_kind) {
    if (part == nullptr) continue;
    try {
      converted.push_back(builder.Cast(part, to, or_null));
    } catch (const Failure&) {
      if (!or_null) converted.push_back(Inconvertible(builder, part, to.type));
    }
  }
  return converted.empty() ? builder.NullLike(value, to.type) : FirstOf(builder, converted);
}

const Expr* CallOnMixed(ExprBuilder& builder, std::string_view name, const Exprs& args,
                        bool (*is_mixed)(const Expr*)) {
  return MixedCall(builder, name, args, is_mixed).Bind();
}

const Expr* MixedForAggregate(ExprBuilder& builder, std::string_view name, size_t i,
                              const Expr* value) {
  const MixedParts parts = builder.PartsOf(value);
  const auto only = [&](MixedKind kind, uint8_t accepted) {
    return FirstOf(builder, {View(builder, parts, kind, true),
                             Guard(builder, name, {value}, accepted, TypeOf(kind))});
  };
  if (IsAmong(name, "bool_and,bool_or,count_if,countif")) return builder.Condition(value);
  if (IsAmong(name, "avg,mean,median,quantile_cont,percentile_cont,approx_quantile") ||
      name.starts_with("stddev") || name.starts_with("var")) {
    const bool of_times =
        parts[Part::kTime] != nullptr && (value->type.mixed_kinds & kNumberKinds) == 0;
    return of_times ? only(Part::kTime, BitOf(Part::kTime)) : only(Part::kReal, kNumberKinds);
  }
  if (name == "sum" && parts.as_double == nullptr) {
    MixedParts numbers;
    numbers[Part::kInteger] = View(builder, parts, Part::kInteger, true);
    numbers[Part::kReal] = only(Part::kReal, kNumberKinds);
    return builder.Mixed(numbers);
  }
  if (i > 0 || IsAmong(name, "count,approx_count_distinct")) return builder.Key(value);
  const bool orders = IsAmong(name, "sum,min,max,quantile,quantile_disc,percentile_disc");
  return orders && parts.as_double != nullptr ? builder.Key(value) : value;
}

}  // namespace pinstripe::query
