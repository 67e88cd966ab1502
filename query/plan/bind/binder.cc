#include "query/plan/bind/binder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "query/plan/bind/disjunctions.h"
#include "query/plan/bind/list_conditions.h"
#include "query/plan/bind/window_functions.h"
#include "query/sql/rewriting.h"
#include "query/values/text.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

using Form = Node::Form;

// The length of an interval's unit, or of the whole of it if it is written as one string.
Interval LengthOf(const Node& interval) {
  return *(interval.text.empty() ? ParseInterval(interval.args[0]->text)
                                 : ParseUnit(interval.text));
}

bool IsMonths(const Node* node) {
  return node->form == Form::kInterval && LengthOf(*node).months != 0;
}

Type TypeOfInteger(Int128 value) {
  if (FitsWord(value)) return kInteger;
  return {Kind::kInteger, value > 0 && value <= kMaxUnsigned ? Range::kUnsigned : Range::kHuge};
}

bool IsWrapper(const Field& field) {
  return field.type.message_type != nullptr &&
         field.type.message_type->file()->name() == "google/protobuf/wrappers.proto";
}

}  // namespace

const Expr* Binder::Bind(const Node& node) {
  if (const auto known = bound_.find(&node); known != bound_.end()) return known->second;
  if (++depth_ > 2 * kMaxQueryDepth) FailAt(node.place, "the aliases of the query nest too deeply");
  const Expr* expr = Blaming(node.place, [&] {
    builder_.set_place(node.place);
    const Expr* special = BindSpecial(node);
    return special != nullptr ? special : BindForm(node);
  });
  --depth_;
  return bound_[&node] = expr;
}

bool Binder::IsAggregate(const Node& node) {
  return node.form == Form::kCall && node.over == nullptr && IsAmong(node.text, AggregateNames());
}

bool Binder::Has(const Node& node, Test test) {
  if (test(node) || IsAggregate(node)) return test(node);
  // Noting the answer early also ends a cycle of aliases.
  if (const auto [known, is_new] = has_.emplace(std::pair(&node, test), false); !is_new)
    return known->second;
  if (++depth_ > 2 * kMaxQueryDepth) FailAt(node.place, "the aliases of the query nest too deeply");
  const Node* aliased = AliasUnlessField(node);
  const Nodes parts = aliased != nullptr ? Nodes{aliased} : PartsOf(node);
  const bool has = std::ranges::any_of(parts, [&](const Node* part) { return Has(*part, test); });
  --depth_;
  return has_[{&node, test}] = has;
}

const Node* Binder::FindAlias(const Node& path) const {
  if (!IsOneName(path)) return nullptr;
  for (const auto& [value, alias] : names_.items) {
    if (alias && absl::EqualsIgnoreCase(*alias, path.path[0].name) && value != &path &&
        std::find(open_aliases_.begin(), open_aliases_.end(), value) == open_aliases_.end()) {
      return value;
    }
  }
  return nullptr;
}

const Node* Binder::AliasUnlessField(const Node& path) const {
  if (!IsOneName(path)) return nullptr;
  if (const SharedColumn* shared = names_.Shared(path.path[0].name)) return shared->value;
  const Node* aliased = FindAlias(path);
  return aliased != nullptr && !NamesField(names_, path) ? aliased : nullptr;
}

const Expr* Binder::BindAlias(const Node& aliased) {
  open_aliases_.push_back(&aliased);
  // An alias means the same wherever it is used.
  const bool was_in_quantifier = std::exchange(is_in_quantifier_, false);
  const Expr* expr = Bind(aliased);
  is_in_quantifier_ = was_in_quantifier;
  open_aliases_.pop_back();
  return expr;
}

const Expr* Binder::AsOperand(const Expr* value) {
  if (value->op != Expr::Op::kField || !IsWrapper(*value->field)) return value;
  Field* inner = FindChild(const_cast<Field&>(*value->field), "value");
  return inner != nullptr ? builder_.Read(*inner) : value;
}

Exprs Binder::BindOperands(const Node& node) {
  Exprs args;
  for (const Node* arg : node.args) args.push_back(BindOperand(*arg));
  builder_.set_place(node.place);
  return args;
}

const Expr* Binder::BindForm(const Node& node) {
  switch (node.form) {
    case Form::kNull:
      return builder_.Null();
    case Form::kBool:
      return builder_.Integer(node.text == "true", kBool);
    case Form::kNumber:
      return BindNumber(node);
    case Form::kString:
      return builder_.Text(node.text);
    case Form::kCall:
      return BindCall(node);
    case Form::kAnd: {
      const Exprs terms = BindOperands(node);
      if (std::ranges::any_of(terms, Repeats)) RefuseItemWithTwoValues(*this, TermsOf(&node));
      builder_.set_place(node.place);
      return builder_.And(terms);
    }
    case Form::kOr:
      return builder_.Or(BindOperands(node));
    case Form::kNot:
      return builder_.Not(BindOperands(node)[0]);
    case Form::kCase:
      return builder_.Case(BindOperands(node));
    case Form::kCast:
    case Form::kTryCast:
      return builder_.Cast(BindOperands(node)[0], CastTarget::Named(node.text),
                           node.form == Form::kTryCast);
    case Form::kIn: {
      const Exprs args = BindOperands(node);
      Exprs equalities;
      for (size_t i = 1; i < args.size(); ++i)
        equalities.push_back(builder_.Call("=", {args[0], args[i]}));
      return builder_.Or(equalities);
    }
    case Form::kBetween: {
      const Exprs args = BindOperands(node);
      return builder_.And(
          {builder_.Call(">=", {args[0], args[1]}), builder_.Call("<=", {args[0], args[2]})});
    }
    case Form::kInterval:
      return BindInterval(node);
    case Form::kParameter:
      return BindParameter(node);
    case Form::kScalarQuery:
    case Form::kExists:
    case Form::kInQuery:
      if (names_.subqueries == nullptr) Fail("a subquery cannot stand here");
      return names_.subqueries->Bind(node, BindOperands(node));
    default:
      Fail("* can stand only in the SELECT list or in COUNT(*)");
  }
}

const Expr* Binder::BindNumber(const Node& node) {
  const std::string digits = absl::StrReplaceAll(node.text, {{"_", ""}});
  if (const std::optional<Int128> value = ParseInteger(digits))
    return builder_.Integer(*value, TypeOfInteger(*value));
  double value = 0;
  if (!absl::SimpleAtod(digits, &value)) Fail(Excerpt(node.text), " is not a number");
  return builder_.Real(value);
}

const Expr* Binder::BindParameter(const Node& node) {
  const auto given = statement_.parameters.find(node.text);
  if (given == statement_.parameters.end())
    Fail("no value was given for the parameter $", node.text);
  const Value& value = given->second;
  const auto time = [&](const Type& type) {
    return builder_.Integer(Checked(value.integer, type), type);
  };
  switch (value.kind) {
    case Value::Kind::kNull:
      return builder_.Null();
    case Value::Kind::kBool:
      return builder_.Integer(value.integer != 0, kBool);
    case Value::Kind::kInteger:
      return builder_.Integer(value.integer, TypeOfInteger(value.integer));
    case Value::Kind::kDouble:
      return builder_.Real(value.real);
    case Value::Kind::kString:
    case Value::Kind::kEnum:
      return builder_.Text(value.text);
    case Value::Kind::kBytes:
      return builder_.Text(value.text, kBytes);
    case Value::Kind::kTimestamp:
      return time(kTimestamp);
    case Value::Kind::kDate:
      return builder_.Cast(time(kTimestamp), CastTarget::Of(kDate));
    case Value::Kind::kDuration:
      return time(kDuration);
    default:
      Fail("the parameter $", node.text, " is a list or a message; it must be a single value");
  }
}

const Expr* Binder::BindInterval(const Node& node) {
  if (IsMonths(&node)) {
    Fail(
        "months and years have no fixed length; they can only be added to a timestamp, subtracted "
        "from one, or given to TIME_BUCKET");
  }
  const Expr* length = builder_.Integer(LengthOf(node).nanoseconds, kDuration);
  if (node.text.empty()) return length;
  const Expr* amount = BindOperands(node)[0];
  const Int128 unit = LengthOf(node).nanoseconds;
  const bool has_fraction =
      amount->type.is_real() || (amount->op == Expr::Op::kConstant && amount->type == kString &&
                                 !ParseInteger(amount->constant.text(0)));
  // DuckDB drops the fraction of any other unit.
  if (has_fraction && unit != kSecond && unit != kMillisecond)
    Fail("this unit takes a whole number; write INTERVAL '1.5 hours' or 1.5 * INTERVAL 1 HOUR");
  return builder_.Call("*", {length, amount});
}

// The calls that take an interval of months.
const Expr* Binder::BindMonths(const Node& node) {
  if (node.args.size() != 2 || !IsAmong(node.text, "+,-,date_add,time_bucket")) return nullptr;
  const size_t at = IsMonths(node.args[1]) || node.text == "-" ? 1 : 0;
  const Node& interval = *node.args[at];
  if (!IsMonths(&interval)) return nullptr;
  const Interval length = LengthOf(interval);
  const Expr* time = Bind(*node.args[1 - at]);
  const Expr* months =
      builder_.Integer(node.text == "-" ? -length.months : length.months, kInteger);
  if (!interval.text.empty()) months = builder_.Call("*", {months, Bind(*interval.args[0])});
  if (node.text == "time_bucket") {
    const Expr* width = interval.text.empty()
                            ? Bind(*interval.args[0])
                            : builder_.Call("||", {months, builder_.Text(" months")});
    return builder_.Call("time_bucket", {width, time});
  }
  return builder_.Call(node.text, {builder_.Call("add_months", {time, months}),
                                   builder_.Integer(length.nanoseconds, kDuration)});
}

const Expr* Binder::BindCall(const Node& node) {
  const std::string& name = node.text;
  if (name == "top")
    Fail("TOP must be a selected expression of its own, in a query without GROUP BY");
  if (node.over != nullptr)
    Fail(
        "a window function can stand only in SELECT, QUALIFY or ORDER BY, and not in an aggregate "
        "or in another");
  if (IsWindowFunction(name) || node.ignores_nulls)
    Fail(absl::AsciiStrToUpper(name), " needs OVER and a window");
  if (node.distinct || node.filter != nullptr || node.within != nullptr || !node.order_by.empty()) {
    Fail(name, " is not an aggregate, so it takes no DISTINCT, ORDER BY, FILTER or WITHIN");
  }
  if (name == "is null") return builder_.IsNull(BindPresence(*node.args[0]));
  if (const Expr* with_months = BindMonths(node)) return with_months;
  const Exprs args = BindOperands(node);
  if (name == "is true") return builder_.IsTrue(args[0]);
  if (name == "coalesce" || name == "ifnull") return builder_.Coalesce(args);
  if (name == "if") {
    if (args.size() != 3) Fail("IF takes a condition and two values");
    return builder_.Case(args);
  }
  if (name == "nullif") {
    if (args.size() != 2) Fail("NULLIF takes two arguments");
    return builder_.Case({builder_.Call("=", args), builder_.Null(), args[0]});
  }
  return builder_.Call(name, args);
}

Exprs Binder::BindTerms(const Node& condition) {
  return builder_.Terms(TestsOf(BindConditions(TermsOf(&condition))));
}

Conditions Binder::BindConditions(const Nodes& terms, bool may_prune) {
  Conditions conditions;
  for (const Node* term : terms) {
    Exprs tests;
    AddTerms(*term, false, tests);
    for (const Expr* test : tests) {
      conditions.push_back({test, term->place, statement_.TextAt(term->place), may_prune});
      RefuseTestThatAbsencePasses(*test, term->place, conditions.back().text);
    }
  }
  const Exprs tests = TestsOf(conditions);
  if (std::ranges::any_of(tests, Repeats)) RefuseItemWithTwoValues(*this, terms);
  for (const Node* term : terms) {
    ForEachNode(*term, [&](const Node& part) {
      const Node* aliased = FindAlias(part);
      if (aliased != nullptr && aliased == AliasUnlessField(part) && bound_.contains(&part))
        RefusePrunedAlias(part, *bound_[&part], tests);
    });
  }
  return conditions;
}

void Binder::AddTerms(const Node& node, bool negated, Exprs& terms) {
  if (node.form == Form::kNot) return AddTerms(*node.args[0], !negated, terms);
  if (node.form == (negated ? Form::kOr : Form::kAnd)) {
    for (const Node* arg : node.args) AddTerms(*arg, negated, terms);
    return;
  }
  const Expr* term = builder_.Condition(BindOperand(node));
  terms.push_back(negated ? builder_.Not(term) : term);
  RefuseOrAcrossScopes(*terms.back());
}

}  // namespace pinstripe::query
