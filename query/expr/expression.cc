#include "query/expr/expression.h"

#include <algorithm>

#include "query/expr/changed_fields.h"
#include "query/expr/id_comparisons.h"
#include "query/expr/mixed_calls.h"
#include "query/expr/mixed_comparisons.h"
#include "query/functions/comparison.h"
#include "query/functions/mixed_functions.h"
#include "query/runtime/limits.h"
#include "query/values/mixed.h"
#include "query/values/text.h"

namespace pinstripe::query {
namespace {

using Op = Expr::Op;

// Aliases let a short query stand for a huge expression.
constexpr size_t kMaxExpressionSize = 1 << 20;

bool IsNullConstant(const Expr* expr) {
  return expr->op == Op::kConstant && expr->constant.is_null(0);
}

std::string KeyOf(const Exprs& exprs) {
  std::string key;
  for (const Expr* expr : exprs) absl::StrAppend(&key, ",", expr->id);
  return key;
}

uintptr_t KeyOf(const void* address) { return reinterpret_cast<uintptr_t>(address); }

const OrdinalRange* InsideRange(const Expr* condition) {
  const std::optional<OrdinalRange>& range = condition->function.range;
  return range && !range->outside ? &*range : nullptr;
}

// A column of times does not know how they were written, so it cannot stand in for text.
bool ConvertsAsMixed(const Expr* value) {
  return MayBeMixed(value) && !IsMixed(value) && !value->type.is_instant();
}

const Field* OnlyInput(const Expr& expr) {
  if (expr.op == Op::kField) return expr.field;
  if (expr.op == Op::kLift || expr.op == Op::kSome) return nullptr;
  const Field* input = nullptr;
  for (const Expr* arg : expr.args) {
    if (arg->scope == nullptr) continue;
    if (arg->only_input == nullptr || (input != nullptr && arg->only_input != input))
      return nullptr;
    input = arg->only_input;
  }
  return input;
}

}  // namespace

void RefuseRepeated(const Expr& value, Place place, std::string_view what) {
  if (!Repeats(&value)) return;
  const std::string list = value.scope->path();
  FailAt(place, what, " a value that repeats in ", list,
         "; make a row of each occurrence with FROM ..., UNNEST(", list,
         "), or reduce it with SOME or an aggregate WITHIN RECORD");
}

void ForEachPart(const Expr& expr, absl::FunctionRef<void(const Expr&)> visit) {
  visit(expr);
  for (const Exprs* parts : {&expr.args, &expr.aggregate.args, &expr.aggregate.filter}) {
    for (const Expr* part : *parts) ForEachPart(*part, visit);
  }
  for (const Field* field = expr.field; field != nullptr && field->lookup != nullptr;
       field = field->source)
    ForEachPart(*field->lookup->key, visit);
}

void ForEachInput(const Expr& expr, absl::FunctionRef<void(const Field&)> visit) {
  ForEachPart(expr, [&](const Expr& part) {
    for (const Field* field : {part.field, part.scope, part.aggregate.scope}) {
      while (field != nullptr && field->lookup != nullptr) field = field->source;
      if (field != nullptr && !field->is_root()) visit(*field);
    }
  });
}

std::optional<std::string_view> StringConstant(const Expr* value) {
  if (value->op != Op::kConstant || value->type != kString || IsNullConstant(value))
    return std::nullopt;
  return value->constant.text(0);
}

const Field* CopiedField(const Field& field) {
  if (field.expr != nullptr) return field.expr->op == Op::kField ? field.expr->field : nullptr;
  return field.lookup == nullptr ? field.source : nullptr;
}

bool HaveSameValues(const Field& a, const Field& b) {
  return &a == &b || (a.expr != nullptr && a.expr == b.expr) ||
         (CopiedField(a) != nullptr && CopiedField(a) == CopiedField(b));
}

class ExprBuilder::BoundArguments final : public Arguments {
 public:
  BoundArguments(ExprBuilder& builder, std::string_view name, Exprs& args)
      : builder_(builder), name_(name), args_(args) {}

  std::string_view function_name() const override { return name_; }
  size_t size() const override { return args_.size(); }
  Type type(size_t i) const override { return args_[i]->type; }
  std::optional<Vector> constant(size_t i) const override {
    if (args_[i]->op != Op::kConstant || IsNullConstant(args_[i])) return std::nullopt;
    return args_[i]->constant.view();
  }
  void Cast(size_t i, const Type& type) override {
    const Expr* value = args_[i];
    args_[i] = builder_.Cast(value, CastTarget::Of(type));
    // A literal that does not convert is a mistake in the query, whatever the data.
    if (value->op == Op::kConstant && args_[i]->op == Op::kCall) {
      const Vector literal[] = {value->constant.view()};
      args_[i]->function.kernel({literal, 1, builder_.arena_});
    }
  }

 private:
  ExprBuilder& builder_;
  std::string_view name_;
  Exprs& args_;
};

const Expr* ExprBuilder::Intern(std::string_view key, Expr expr) {
  const Type& type = expr.type;
  const Expr*& known = by_key_[Concat(static_cast<int>(expr.op), " ", static_cast<int>(type.kind),
                                      " ", static_cast<int>(type.range), " ", type.mixed_kinds, " ",
                                      KeyOf(type.enum_type), " ", KeyOf(expr.scope), " ",
                                      KeyOf(expr.aggregate.scope), KeyOf(expr.args), " ", key)];
  if (known != nullptr) return known;
  expr.id = static_cast<uint32_t>(exprs_.size());
  expr.place = place_;
  expr.fallible = expr.function.fallible;
  expr.only_input = OnlyInput(expr);
  for (const Exprs* parts : {&expr.args, &expr.aggregate.args, &expr.aggregate.filter}) {
    for (const Expr* part : *parts) {
      expr.fallible |= part->fallible;
      expr.depth = std::max(expr.depth, part->depth + 1);
      expr.size += part->size;
    }
  }
  // Casts and changes of scope add levels that the text does not show.
  if (expr.depth > size_t{3} * kMaxQueryDepth || expr.size > kMaxExpressionSize) {
    Fail("the expression is too large once its aliases are written out");
  }
  return known = &exprs_.emplace_back(std::move(expr));
}

const Expr* ExprBuilder::Constant(const Type& type, const Vector& value) {
  Expr expr{.type = type, .constant = ValueStore(type.storage())};
  expr.constant.Append(value, 0);
  // Its first view fills in a cache, so that one must not be taken on several threads at once.
  const Vector held = expr.constant.view();
  const std::string key = held.is_null(0)                    ? "null"
                          : type.storage() == Storage::kText ? Concat("'", held.text(0))
                                                             : FormatInteger(held.integer(0));
  return Intern(key, std::move(expr));
}

const Expr* ExprBuilder::Null(const Type& type) { return Constant(type, AllNull(1, arena_)); }

const Expr* ExprBuilder::NullLike(const Expr* value, const Type& type) {
  if (value->scope == nullptr) return Null(type);
  Function null{type, [](const query::Call& call) { return AllNull(call.size, call.arena); }};
  null.strict = false;
  return Apply("null", std::move(null), {IsNull(value)});
}

const Expr* ExprBuilder::Integer(Int128 value, const Type& type) {
  return Constant(type, {.size = 1, .wides = &value});
}

const Expr* ExprBuilder::Real(double value) {
  return Integer(std::bit_cast<int64_t>(value), kDouble);
}

const Expr* ExprBuilder::Text(std::string_view value, const Type& type) {
  ValueStore text(Storage::kText);
  text.AppendText(value);
  return Constant(type, text.view());
}

const Expr* ExprBuilder::Default(const Type& type) {
  return type.storage() == Storage::kText ? Text("", type) : Integer(0, type);
}

const Expr* ExprBuilder::Read(const Field& field) {
  if (field.is_group()) Fail(field.path(), " is a group of fields, not a value; name one of them");
  return Intern(Concat(field.id),
                {.op = Op::kField, .type = field.type, .scope = field.scope, .field = &field});
}

Field& ExprBuilder::LookUp(Field& map, const Expr& key, const std::string& name) {
  // After UNNEST the map is repeated for each row, so it is cheaper to look before that.
  const Field* unnested = map.relation->unnested();
  Field* earlier = map.lookup != nullptr ? map.before_unnest : map.source;
  earlier = unnested != nullptr && key.scope == nullptr && earlier != nullptr
                ? &LookUp(*earlier, key, name)
                : nullptr;
  if (earlier != nullptr && earlier->Encloses(*unnested))
    return Counterpart(map.relation->root(), *earlier);
  const Expr* match = Call("=", {Read(*FindChild(map, "key")), &key});
  if (Field* known = map.relation->Find([&](const Field& field) { return field.match == match; }))
    return *known;
  Field& result = map.relation->AddMirror(*map.parent, name, *FindChild(map, "value"));
  result.key = &key;
  result.match = match;
  result.lookup = &result;
  result.before_unnest = earlier;
  Open(result);
  return result;
}

const Field* ExprBuilder::Align(Exprs& args, const Field* scope) {
  for (const Expr* arg : args) scope = DeeperScope(scope, arg->scope);
  for (const Expr*& arg : args) arg = Lift(arg, scope);
  return scope;
}

const Expr* ExprBuilder::Lift(const Expr* value, const Field* scope) {
  if (value->scope == nullptr || value->scope == scope) return value;
  if (value->op == Op::kLift) value = value->args[0];
  return Intern("", {.op = Op::kLift, .type = value->type, .scope = scope, .args = {value}});
}

const Expr* ExprBuilder::Apply(std::string_view key, Function function, Exprs args) {
  const Field* scope = Align(args);
  const Type type = function.type;
  if (function.strict && std::any_of(args.begin(), args.end(), IsNullConstant)) {
    if (scope == nullptr) return Null(type);
    function = {type, [](const query::Call& call) { return AllNull(call.size, call.arena); }};
  }
  if (std::all_of(args.begin(), args.end(),
                  [](const Expr* arg) { return arg->op == Op::kConstant; })) {
    arena_.Reset();
    std::vector<Vector> values;
    for (const Expr* arg : args) values.push_back(Repeat(arg->constant.view(), 1, arena_));
    // One that fails is left to fail when it runs, which a CASE may prevent.
    Vector folded;
    if (Catch("", [&] { folded = function.kernel({values, 1, arena_}); }).ok())
      return Constant(type, folded);
  }
  return Intern(key, {.op = Op::kCall,
                      .type = type,
                      .scope = scope,
                      .args = std::move(args),
                      .function = std::move(function),
                      .function_name = std::string(key)});
}

const Expr* ExprBuilder::Range(const Expr* value, OrdinalRange range) {
  return Apply(Concat(range.outside ? "outside " : "inside ", FormatInteger(range.low), " ",
                      FormatInteger(range.high)),
               RangeTest(value->type.storage(), range), {value});
}

const Expr* ExprBuilder::Call(std::string_view name, Exprs args) {
  if (const std::string_view mirrored = MirroredComparison(name);
      !mirrored.empty() && args.size() == 2 && args[0]->op == Op::kConstant &&
      args[1]->op != Op::kConstant) {
    return Call(mirrored, {args[1], args[0]});
  }
  RefuseHopelessIdSearch(name, args);
  GuardCharacters(*this, name, args);
  if (args.size() == 2 && (!MirroredComparison(name).empty() || name == "is distinct from"))
    return Compare(name, std::move(args));
  // These only compare, and the bytes of mixed values are in the order of the values.
  if (IsAmong(name, "greatest,least")) {
    KeepOwnTypes(*this, args);
    return PlainCall(name, std::move(args));
  }
  const bool has_mixed = std::ranges::any_of(args, IsMixed);
  try {
    return has_mixed ? CallOnMixed(*this, name, args, IsMixed) : PlainCall(name, args);
  } catch (const Failure&) {
    // A value of JSON gives what it would give if other records had made its column mixed.
    if (std::ranges::none_of(args, ConvertsAsMixed)) throw;
    return CallOnMixed(*this, name, args,
                       [](const Expr* arg) { return IsMixed(arg) || ConvertsAsMixed(arg); });
  }
}

const Expr* ExprBuilder::Compare(std::string_view name, Exprs args) {
  using Test = Comparison::Test;
  const Expr* a = args[0];
  const Expr* b = args[1];
  const Expr* result = CompareIfMixed(*this, name, a, b);
  if (result == nullptr) result = CompareIfIds(*this, name, a, b);
  if (result == nullptr) result = PlainCall(name, std::move(args));
  if (a->scope == nullptr || b->scope == nullptr || name == "<>") return result;
  if (name == "=") return Noted(result, {Test::kEqual, a, b});
  if (name == "is distinct from") return Noted(result, {Test::kDistinct, a, b});
  if (name.starts_with('>')) std::swap(a, b);
  return Noted(result, {Test::kAscending, a, b});
}

const Expr* ExprBuilder::Noted(const Expr* result, Comparison comparison) {
  exprs_[result->id].comparison = comparison;
  return result;
}

const Expr* ExprBuilder::PlainCall(std::string_view name, Exprs args) {
  BoundArguments arguments(*this, name, args);
  Function function = BindFunction(arguments, AggregateNames());
  if (function.range) return Range(args[0], *function.range);
  if (!args.empty()) return Apply(name, std::move(function), std::move(args));
  // NOW() is one instant throughout a query.
  const Expr* value = Apply(name, std::move(function), {});
  return by_key_.emplace(name, value).first->second;
}

const Expr* ExprBuilder::Opaque(Function function, Exprs args) {
  const Field* scope = Align(args);
  const Type type = function.type;
  const std::string key = Concat("opaque ", exprs_.size());
  return Intern(key, {.op = Op::kCall,
                      .type = type,
                      .scope = scope,
                      .args = std::move(args),
                      .function = std::move(function),
                      .function_name = key});
}

const Expr* ExprBuilder::Mixed(const MixedParts& parts, const Expr* whole) {
  if (whole == nullptr) {
    uint8_t kinds = 0;
    for (const MixedKind kind : kMixedKinds) kinds |= parts[kind] != nullptr ? BitOf(kind) : 0;
    Exprs encoded;
    for (const MixedKind kind : kMixedKinds) {
      if (parts[kind] == nullptr) continue;
      encoded.push_back(Apply(
          Concat("mixed ", BitOf(kind)),
          ToMixed(parts[kind]->type, Type::Mixed(kinds), kind == MixedKind::kJson), {parts[kind]}));
    }
    whole = Coalesce(encoded);
  }
  parts_[whole] = parts;
  return whole;
}

MixedParts ExprBuilder::PartsOf(const Expr* value) {
  if (const auto known = parts_.find(value); known != parts_.end()) return known->second;
  MixedParts parts;
  for (const MixedKind kind : kMixedKinds) {
    if ((MixedKindsOf(value->type) & BitOf(kind)) == 0) continue;
    parts[kind] =
        IsMixed(value) ? Apply(Concat("part ", BitOf(kind)), PartOfMixed(kind), {value}) : value;
  }
  return parts;
}

const Expr* ExprBuilder::Key(const Expr* value) {
  if (!IsMixed(value)) return value;
  if (const Expr* doubles = PartsOf(value).as_double)
    return Apply("key", Retyped(kMixedNumber), {doubles});
  // Only a double can equal a value whose bytes differ.
  if ((value->type.mixed_kinds & BitOf(MixedKind::kReal)) == 0) return value;
  return Apply("key", MixedKey(value->type, {}), {value});
}

Exprs ExprBuilder::Comparable(Exprs values) {
  if (CompareAsMixed(values[0], values[1])) return MixedKeys(*this, values[0], values[1]);
  if (AreBytesAndString(values[0], values[1]))
    return {IdKey(*this, values[0]), IdKey(*this, values[1])};
  const Type a = values[0]->type;
  const Type b = values[1]->type;
  const bool are_alike = (a.kind == Kind::kInteger && b.kind == Kind::kInteger) ||
                         (a.is_text() && b.is_text()) || (a.is_instant() && b.is_instant());
  if (!are_alike) RequireComparable(BoundArguments(*this, "=", values).Unify());
  return values;
}

const Expr* ExprBuilder::Cast(const Expr* value, const CastTarget& to, bool or_null) {
  if (value->type == to.type && to.max == to.type.max()) return value;
  if (IsNullConstant(value) || value->type.kind == Kind::kNull) return NullLike(value, to.type);
  if (to.type.kind == Kind::kMixed) {
    // A string constant stands for the time that it spells, as it does among times alone.
    if (value->op == Op::kConstant && value->type == kString &&
        (to.type.mixed_kinds & BitOf(MixedKind::kTime)) != 0) {
      if (const std::optional<Int128> time = SpelledTime(value->constant.text(0)))
        value = Integer(*time, kTimestamp);
    }
    return Apply("mixed", ToMixed(value->type, to.type), {value});
  }
  if (IsMixed(value)) return CastMixed(*this, value, to, or_null);
  if (to.type == kString) value = WithUnchangedText(*this, value);
  return Apply(Concat(or_null ? "try " : "cast ", FormatInteger(to.max)),
               CastFunction(value->type, to, or_null), {value});
}

const Expr* ExprBuilder::Condition(const Expr* value) {
  if (!value->type.is_number() && value->type.kind > Kind::kBool && !IsMixed(value)) {
    FailAt(value->place, "expected a condition, but this is ", value->type.name());
  }
  return Cast(value, CastTarget::Of(kBool));
}

Exprs ExprBuilder::Flattened(Op op, const Exprs& conditions) {
  Exprs flat;
  for (const Expr* condition : conditions) {
    if (condition->op == op) {
      flat.insert(flat.end(), condition->args.begin(), condition->args.end());
    } else {
      flat.push_back(Condition(condition));
    }
  }
  return flat;
}

const Expr* ExprBuilder::Connect(Op op, Exprs conditions) {
  if (conditions.size() == 1) return conditions[0];
  const Field* scope = Align(conditions);
  return Intern("", {.op = op, .type = kBool, .scope = scope, .args = std::move(conditions)});
}

// Ranges of one value become one range.
const Expr* ExprBuilder::And(const Exprs& conditions) {
  Exprs terms;
  absl::flat_hash_map<const Expr*, size_t> ranged;
  for (const Expr* term : Flattened(Op::kAnd, conditions)) {
    const OrdinalRange* range = InsideRange(term);
    const size_t at =
        range != nullptr ? ranged.emplace(term->args[0], terms.size()).first->second : terms.size();
    if (at == terms.size()) {
      terms.push_back(term);
    } else {
      const OrdinalRange& earlier = *InsideRange(terms[at]);
      terms[at] = Range(term->args[0],
                        {std::max(earlier.low, range->low), std::min(earlier.high, range->high)});
    }
  }
  return Connect(Op::kAnd, std::move(terms));
}

Exprs ExprBuilder::Terms(const Exprs& conditions) {
  std::vector<Exprs> by_scope;
  for (const Expr* term : conditions) {
    const auto same = std::find_if(by_scope.begin(), by_scope.end(), [&](const Exprs& terms) {
      return terms[0]->scope == term->scope;
    });
    (same != by_scope.end() ? *same : by_scope.emplace_back()).push_back(term);
  }
  Exprs terms;
  for (const Exprs& of_scope : by_scope) {
    const Expr* joined = And(of_scope);
    const Exprs parts = joined->op == Expr::Op::kAnd ? joined->args : Exprs{joined};
    terms.insert(terms.end(), parts.begin(), parts.end());
  }
  return terms;
}

// Equalities of one value with constants become a test against a set.
const Expr* ExprBuilder::Or(const Exprs& conditions) {
  std::vector<Exprs> sets;
  absl::flat_hash_map<const Expr*, size_t> equated;
  for (const Expr* term : Flattened(Op::kOr, conditions)) {
    const OrdinalRange* range = InsideRange(term);
    const bool equality =
        term->function.equal_text || (range != nullptr && range->low == range->high);
    const size_t at =
        equality ? equated.emplace(term->args[0], sets.size()).first->second : sets.size();
    if (at == sets.size()) sets.emplace_back();
    sets[at].push_back(term);
  }
  Exprs terms;
  for (const Exprs& set : sets) {
    if (set.size() == 1) {
      terms.push_back(set[0]);
      continue;
    }
    std::vector<std::string> texts;
    std::vector<Int128> ordinals;
    for (const Expr* term : set) {
      term->function.range ? ordinals.push_back(term->function.range->low)
                           : texts.push_back(*term->function.equal_text);
    }
    const Expr* value = set[0]->args[0];
    terms.push_back(Apply("in" + KeyOf(set),
                          texts.empty() ? OrdinalSetTest(value->type.storage(), std::move(ordinals))
                                        : TextSetTest(std::move(texts)),
                          {value}));
  }
  return Connect(Op::kOr, std::move(terms));
}

const Expr* ExprBuilder::Not(const Expr* condition) {
  condition = Condition(condition);
  if (condition->op == Op::kNot) return condition->args[0];
  if (const std::optional<OrdinalRange>& range = condition->function.range) {
    return Range(condition->args[0], {range->low, range->high, !range->outside});
  }
  const Expr* result =
      Intern("", {.op = Op::kNot, .type = kBool, .scope = condition->scope, .args = {condition}});
  const std::optional<Comparison>& negated = condition->comparison;
  if (!negated || negated->test != Comparison::Test::kDistinct) return result;
  return Noted(result, {Comparison::Test::kNotDistinct, negated->left, negated->right});
}

const Expr* ExprBuilder::IsNull(const Expr* value) {
  return Intern("", {.op = Op::kIsNull, .type = kBool, .scope = value->scope, .args = {value}});
}

const Expr* ExprBuilder::IsTrue(const Expr* condition) {
  return Coalesce({Condition(condition), Integer(0, kBool)});
}

const Expr* ExprBuilder::Case(Exprs args) {
  const auto is_value = [&](size_t i) { return i % 2 == 1 || i + 1 == args.size(); };
  Exprs values;
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_value(i)) values.push_back(args[i]);
  }
  KeepOwnTypes(*this, values);
  const Type type = BoundArguments(*this, "case", values).Unify();
  for (size_t i = 0; i < args.size(); ++i)
    args[i] = is_value(i) ? values[i / 2] : Condition(args[i]);
  const Field* scope = Align(args);
  return Intern("", {.op = Op::kCase, .type = type, .scope = scope, .args = std::move(args)});
}

const Expr* ExprBuilder::Coalesce(Exprs values) {
  KeepOwnTypes(*this, values);
  BoundArguments arguments(*this, "coalesce", values);
  CheckArgumentCount(arguments, 1, kAnyNumber);
  const Type type = arguments.Unify();
  const Field* scope = Align(values);
  return Intern("", {.op = Op::kCoalesce, .type = type, .scope = scope, .args = std::move(values)});
}

const Expr* ExprBuilder::Some(const Expr* condition, const Field& scope) {
  condition = Lift(Condition(condition), DeeperScope(condition->scope, &scope));
  return Intern("", {.op = Op::kSome, .type = kBool, .scope = &scope, .args = {condition}});
}

const Expr* ExprBuilder::Within(AggregateCall call, const Field& scope) {
  call.scope = Align(call.args, DeeperScope(call.scope, &scope));
  const std::string key = call.key;
  const Type type = call.function.type;
  return Unpacked(
      *this,
      Intern(key,
             {.op = Op::kWithin, .type = type, .scope = &scope, .aggregate = std::move(call)}));
}

AggregateCall ExprBuilder::Aggregate(std::string_view name, Exprs args,
                                     const AggregateModifiers& modifiers, const Exprs& order_by,
                                     Exprs filter) {
  const auto bind = [&](bool (*is_mixed)(const Expr*)) {
    Exprs taken = args;
    for (size_t i = 0; i < taken.size(); ++i) {
      if (!is_mixed(taken[i])) continue;
      taken[i] = MixedForAggregate(*this, name, i, taken[i]);
      if (modifiers.distinct) taken[i] = Key(taken[i]);
    }
    return PlainAggregate(name, std::move(taken), modifiers, order_by, filter);
  };
  try {
    return bind(IsMixed);
  } catch (const Failure&) {
    if (std::ranges::none_of(args, ConvertsAsMixed)) throw;
    return bind(ConvertsAsMixed);
  }
}

AggregateCall ExprBuilder::PlainAggregate(std::string_view name, Exprs args,
                                          const AggregateModifiers& modifiers,
                                          const Exprs& order_by, Exprs filter) {
  AggregateCall call{.filter = std::move(filter), .place = place_};
  for (const Expr* arg : args) call.scope = DeeperScope(call.scope, arg->scope);
  BoundArguments arguments(*this, name, args);
  call.function = BindAggregate(arguments, modifiers);
  call.key = Concat(name, modifiers.distinct ? " distinct" : "", KeyOf(args), " where",
                    KeyOf(call.filter), " order", KeyOf(order_by));
  for (const auto& [storage, order] : modifiers.order_by) {
    absl::StrAppend(&call.key, order.descending ? "d" : "a", order.nulls_first ? "f" : "l");
  }
  args.resize(call.function.required_arguments);
  args.insert(args.end(), order_by.begin(), order_by.end());
  call.scope = Align(args, call.scope);
  call.args = std::move(args);
  return call;
}

}  // namespace pinstripe::query
