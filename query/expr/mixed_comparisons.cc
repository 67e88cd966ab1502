#include "query/expr/mixed_comparisons.h"

#include <absl/strings/ascii.h>

#include <cmath>

#include "query/expr/id_comparisons.h"
#include "query/expr/mixed_calls.h"
#include "query/functions/comparison.h"
#include "query/functions/mixed_functions.h"
#include "query/values/mixed.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

bool IsConstant(const Expr* value) {
  return value->op == Expr::Op::kConstant && !value->constant.is_null(0);
}

bool IsTimeConstant(const Expr* value) {
  const std::optional<std::string_view> text = StringConstant(value);
  return text && SpelledTime(*text);
}

// An enum is its name to a string, and else its number.
const Expr* WithoutEnum(ExprBuilder& builder, const Expr* value, const Expr* other) {
  if (value->type.kind != Kind::kEnum) return value;
  return builder.Cast(value, CastTarget::Of(other->type.is_number() ? kInteger : kString));
}

// A string constant as the value of `type` that it spells, if it does.
const Expr* AsSpelled(ExprBuilder& builder, const Expr* value, const Type& type) {
  const std::optional<std::string_view> text = StringConstant(value);
  if (!text) return value;
  if (const std::optional<MixedValue> number = SpelledNumber(*text); number && type.is_number()) {
    return number->kind == MixedKind::kReal ? builder.Real(number->real)
                                            : builder.Integer(number->integer, kHugeInteger);
  }
  if (!type.is_instant()) return value;
  std::optional<Int128> time = SpelledTime(*text);
  if (!time) time = ParseTimestamp(*text);
  if (!time && !text->empty() && absl::ascii_isdigit((*text)[0]) && !SpelledNumber(*text))
    return builder.Cast(value, CastTarget::Of(kTimestamp));  // It fails at the first time.
  return time ? builder.Integer(*time, kTimestamp) : value;
}

// Whether the plain comparison of the two is exact, and so the same as that of mixed values.
bool PlainIsExact(const Expr* a, const Expr* b) {
  const std::optional<MixedKind> left = MixedKindOf(a->type);
  const std::optional<MixedKind> right = MixedKindOf(b->type);
  if (!left || !right) return !IsMixed(a) && !IsMixed(b);
  if (a->type.is_text() && b->type.is_text()) return a->type != kString || !IsTimeConstant(b);
  if (left == right) return true;
  if (!a->type.is_number() || !b->type.is_number() || !IsConstant(b)) return false;
  return left == MixedKind::kInteger ||
         std::abs(static_cast<double>(b->constant.ordinal(0))) < kMaxExactInteger;
}

// Of a part of a mixed value with a plain one, or of two mixed values.
const Expr* ComparePart(ExprBuilder& builder, std::string_view name, const Expr* a, const Expr* b) {
  b = AsSpelled(builder, WithoutEnum(builder, b, a), a->type);
  if (PlainIsExact(a, b)) {
    const Expr* of_ids = CompareIfIds(builder, name, a, b);
    return of_ids != nullptr ? of_ids : builder.PlainCall(name, {a, b});
  }
  const bool with_time = a->type == kString && IsTimeConstant(b);
  return builder.Apply(Concat("mixed ", name), CompareMixed(name, a->type, b->type, with_time),
                       {a, b});
}

// A column of JSON that has one type keeps the errors of a declared one, which point to a mistake
// in the query sooner than an empty result does.
bool KeepsPlainErrors(std::string_view name, const Expr* column, const Expr* other) {
  const Type& type = column->type;
  if (type == kString) return false;
  if (type.is_instant()) return other->type != kString || IsConstant(other);
  const std::optional<std::string_view> text = StringConstant(other);
  if (!text) return other->type.is_instant();
  if (type.is_number() && SpelledNumber(*text)) return false;
  return !Outcomes(name).is_equality() || BeginsWithDate(*text);
}

// Among mixed values TRUE is not 1, so where that would matter the query has to say what it means.
void RefuseBooleanAsNumber(const Expr* a, const Expr* b) {
  const bool is_flag = b->type == kBool || !IsConstant(b) ||
                       (b->type.kind == Kind::kInteger && b->constant.ordinal(0) >> 1 == 0);
  if (is_flag &&
      ((a->type == kBool && b->type.is_number()) || (a->type.is_number() && b->type == kBool))) {
    Fail("in JSON a boolean is no number; compare it with TRUE or FALSE, or CAST one side");
  }
}

const Expr* Compare(ExprBuilder& builder, std::string_view name, const Expr* a, const Expr* b) {
  if (!IsMixed(a)) return ComparePart(builder, name, a, b);
  const MixedParts parts = builder.PartsOf(a);
  if (IsMixed(b)) {
    const Expr* doubles = builder.PartsOf(b).as_double;
    return parts.as_double != nullptr && doubles != nullptr
               ? builder.PlainCall(name, {parts.as_double, doubles})
               : ComparePart(builder, name, a, b);
  }
  if (parts.as_double != nullptr) return ComparePart(builder, name, parts.as_double, b);
  const std::optional<std::string_view> text = StringConstant(b);
  const bool is_only_text = (a->type.mixed_kinds & (kNumberKinds | BitOf(MixedKind::kBool))) == 0;
  if (text && is_only_text && parts.as_written != nullptr && !ParseTimestamp(*text))
    return ComparePart(builder, name, parts.as_written, b);
  Exprs outcomes;
  for (const Expr* part : parts.of_kind) {
    if (part != nullptr) outcomes.push_back(ComparePart(builder, name, part, b));
  }
  return builder.Coalesce(outcomes);
}

}  // namespace

const Expr* CompareIfMixed(ExprBuilder& builder, std::string_view name, const Expr* a,
                           const Expr* b) {
  if (!MayBeMixed(a) && !MayBeMixed(b)) return nullptr;
  for (const Expr* side : {a, b}) {
    const bool can_be_mixed = MixedKindsOf(side->type) != 0 || side->type.kind == Kind::kEnum;
    if (!can_be_mixed) return nullptr;
  }
  if (name == "is distinct from") {
    if (PlainIsExact(a, b) && !IsMixed(a) && !IsMixed(b)) return nullptr;
    return builder.Coalesce(
        {builder.Call("<>", {a, b}), builder.Call("<>", {builder.IsNull(a), builder.IsNull(b)})});
  }
  if (!IsMixed(a) && (IsMixed(b) || !MayBeMixed(a)))
    return CompareIfMixed(builder, MirroredComparison(name), b, a);
  if (!IsMixed(a)) {
    if (KeepsPlainErrors(name, a, b)) return nullptr;
    RefuseBooleanAsNumber(a, b);
  }
  return Compare(builder, name, a, b);
}

bool CompareAsMixed(const Expr* a, const Expr* b) {
  if (MixedKindsOf(a->type) == 0 || MixedKindsOf(b->type) == 0) return false;
  if (IsMixed(a) || IsMixed(b)) return true;
  if ((!MayBeMixed(a) && !MayBeMixed(b)) || MixedKindOf(a->type) == MixedKindOf(b->type))
    return false;
  RefuseBooleanAsNumber(a, b);
  return a->type == kString || b->type == kString ? a->type != kBytes && b->type != kBytes
                                                  : a->type.is_number() && b->type.is_number();
}

Exprs MixedKeys(ExprBuilder& builder, const Expr* a, const Expr* b) {
  const uint8_t left = MixedKindsOf(a->type);
  const uint8_t right = MixedKindsOf(b->type);
  const auto meet = [&](uint8_t some, uint8_t others) {
    return ((left & some) != 0 && (right & others) != 0) ||
           ((right & some) != 0 && (left & others) != 0);
  };
  const uint8_t text = BitOf(MixedKind::kText);
  const uint8_t any_text = text | BitOf(MixedKind::kBytes) | BitOf(MixedKind::kJson);
  const KeyRules rules{.reads_numbers = meet(text, kNumberKinds),
                       .reads_times = meet(text, BitOf(MixedKind::kTime)),
                       .reads_booleans = meet(text, BitOf(MixedKind::kBool)),
                       .meets_text = meet(any_text, any_text)};
  const auto key = [&](const Expr* value) {
    return builder.Apply(Concat("key against ", left, " ", right), MixedKey(value->type, rules),
                         {value});
  };
  return {key(a), key(b)};
}

}  // namespace pinstripe::query
