// Random expressions that the rules accept.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "tests/differential/expressions.h"
#include "tests/differential/random_table.h"

namespace pinstripe::test {

class ExpressionMaker {
 public:
  // Gives an input, such as a path or a group's key.
  using Inputs = std::function<ExpressionPtr()>;

  ExpressionMaker(Random& random, const Field& root) : random_(random), root_(root) {
    Collect(root);
  }

  // Null if no field passes `test`.
  const Field* AnyField(const std::function<bool(const Field&)>& test) {
    std::vector<const Field*> passing;
    for (const Field* field : fields_)
      if (test(*field)) passing.push_back(field);
    return passing.empty() ? nullptr : OneOf(random_, passing);
  }

  // The outer scopes come up most, so that the clauses of a query often meet.
  const Field& AnyScope() {
    const Field* scope = &root_;
    while (!random_.OneIn(3)) {
      const Field* inner = AnyField([&](const Field& field) {
        return field.repeated && field.parent->Scope() == scope &&
               (field.children.size() > 2 || random_.OneIn(3));
      });
      if (inner == nullptr) break;
      scope = inner;
    }
    return *scope;
  }

  // Its inputs are of `scope` or of those around it.
  ExpressionPtr Any(const Field& scope) {
    return Over([&] { return Input(scope); }, Depth());
  }

  ExpressionPtr Over(const Inputs& inputs, int depth) {
    if (depth == 0) return inputs();
    return random_.OneIn(5) ? Condition(inputs, depth - 1)
                            : Around(Over(inputs, depth - 1), inputs);
  }

  ExpressionPtr Condition(const Inputs& inputs, int depth) {
    if (depth == 0 || random_.OneIn(2)) return Test(Over(inputs, depth), inputs);
    const ExpressionPtr first = Condition(inputs, depth - 1);
    if (random_.OneIn(4)) return Not(first);
    return (random_.OneIn(2) ? And : Or)(first, Condition(inputs, depth - 1));
  }

  // For WHERE or FILTER: terms of any scopes, each with OR only between conditions of one scope.
  ExpressionPtr Filter() {
    ExpressionPtr term = Term(AnyScope(), Depth());
    if (!random_.OneIn(3)) return term;
    return random_.OneIn(4) ? Not(Or(Not(term), Not(Filter()))) : And(term, Filter());
  }

  // A test whose scope is exactly `scope`, or null if that has nothing to test.
  ExpressionPtr TestOf(const Field& scope) {
    for (int attempt = 0; attempt < 20; ++attempt) {
      ExpressionPtr test = Test(Any(scope), [&] { return Input(scope); });
      if (test->scope == &scope && !MayOfferOtherScopes(*test)) return test;
    }
    return nullptr;
  }

  // Over a group if `within` is null. `argument` may be null, for COUNT(*).
  ExpressionPtr AggregateOf(const ExpressionPtr& argument, const Field* within) {
    Expression call{Op::kCount, Type::kInteger, "COUNT", within};
    call.arguments = {argument ? argument : Literal(Integer(1))};
    if (argument && argument->type != Type::kMessage) {
      const bool is_number = IsNumber(argument->type);
      const Expression choices[] = {call,
                                    {Op::kMin, argument->type, "MIN"},
                                    {Op::kMax, argument->type, "MAX"},
                                    {Op::kSum, argument->type, "SUM"},
                                    {Op::kSum, argument->type, "SUM"},
                                    {Op::kAverage, Type::kDouble, "AVG"}};
      const Expression& choice = choices[random_.Below(is_number ? 6 : 3)];
      call = {choice.op, choice.type, choice.sql, within, call.arguments};
      call.distinct = random_.OneIn(call.op == Op::kCount ? 2 : 6);
    }
    absl::StrAppend(&call.sql, call.distinct ? "(DISTINCT " : "(", argument ? argument->sql : "*",
                    ")");
    if (nesting_ < 2 && random_.OneIn(5)) {
      ++nesting_;
      call.filter = Filter();
      --nesting_;
      absl::StrAppend(&call.sql, " FILTER (WHERE ", call.filter->sql, ")");
    }
    if (within != nullptr) call.sql = "(" + call.sql + Within(*within) + ")";
    return std::make_shared<Expression>(call);
  }

  // What to aggregate in `scope`: an expression, or a message to count.
  ExpressionPtr Argument(const Field& scope) {
    const Field* message = AnyField([&](const Field& field) {
      return field.type == Type::kMessage && field.Scope() == &scope;
    });
    return message != nullptr && random_.OneIn(6) ? PathTo(*message) : Any(scope);
  }

 private:
  static bool IsNumber(Type type) { return type == Type::kInteger || type == Type::kDouble; }

  // `a` for a test or a function that would take a bare repeated field for its whole list.
  static ExpressionPtr EachItem(const ExpressionPtr& a) {
    return a->op == Op::kPath && a->field->repeated
               ? Call(Op::kCoalesce, a->type, "COALESCE($0, $1)", {a, a})
               : a;
  }

  // Whether some part joins or chooses between conditions of different scopes. Depending on the
  // negations around it, a filter may refuse that.
  static bool MayOfferOtherScopes(const Expression& part) {
    if (part.op == Op::kSome || part.op == Op::kEvery || part.scope == nullptr) return false;
    const bool joins = part.op == Op::kAnd || part.op == Op::kOr ||
                       (part.op == Op::kCase && part.type == Type::kBool);
    return std::ranges::any_of(part.arguments, [&](const ExpressionPtr& argument) {
      return (joins && part.scope->repeated && argument->scope != part.scope) ||
             MayOfferOtherScopes(*argument);
    });
  }

  static std::string Within(const Field& scope) {
    return " WITHIN " + (scope.parent == nullptr ? "RECORD" : scope.Path());
  }

  void Collect(const Field& parent) {
    for (const Field& field : parent.children) {
      fields_.push_back(&field);
      Collect(field);
    }
  }

  int Depth() { return OneOf(random_, {0, 0, 0, 1, 1, 2}); }

  ExpressionPtr Constant(Type type) {
    if (type == Type::kEnum)
      return Literal(String(OneOf(random_, {"RED", "GREEN", "BLUE", "AMBER"})));
    const uint64_t n = random_.Below(OneOf(random_, {3, 6, 6, 30, 3000}));
    return Literal(NthValue(random_, type, n, random_.OneIn(3)));
  }

  ExpressionPtr Input(const Field& scope) {
    if (scope.parent != nullptr && random_.OneIn(4)) return Input(*scope.parent->Scope());
    ExpressionPtr input;
    if (random_.OneIn(10)) input = Lookup(scope);
    if (nesting_ < 2 && random_.OneIn(6)) input = Summary(scope);
    if (input) return input;
    const Field* leaf = AnyField([&](const Field& field) {
      return field.type != Type::kMessage && field.Scope() == &scope;
    });
    if (leaf != nullptr) return PathTo(*leaf);
    input = nesting_ < 4 ? Summary(scope) : nullptr;
    return input ? input : Constant(Type::kInteger);
  }

  ExpressionPtr Lookup(const Field& scope) {
    const Field* leaf = AnyField([&](const Field& field) {
      const Field& entries = *field.Scope();
      return field.type != Type::kMessage && entries.Find("key") && entries.Find("value") &&
             entries.Find("value")->Encloses(&field) && entries.repeated &&
             entries.parent->Scope() == &scope;
    });
    if (leaf == nullptr) return nullptr;
    const Field& entries = *leaf->Scope();
    const Value key = NthValue(random_, entries.Find("key")->type, random_.Below(4), false);
    const std::string sql = absl::StrCat(entries.Path(), "[", Print(key), "]",
                                         leaf->Path().substr(entries.Find("value")->Path().size()));
    return std::make_shared<Expression>(
        Expression{Op::kLookup, leaf->type, sql, &scope, {}, key, leaf});
  }

  // SOME, EVERY or an aggregate within `scope`, or null if that has no list.
  ExpressionPtr Summary(const Field& scope) {
    const Field* inner = AnyField(
        [&](const Field& field) { return field.repeated && scope.Encloses(field.parent); });
    if (inner == nullptr) return nullptr;
    const bool quantifies = random_.OneIn(2);
    ++nesting_;
    const ExpressionPtr argument =
        quantifies ? Condition([&] { return Input(*inner); }, Depth()) : Argument(*inner);
    --nesting_;
    if (argument->scope == &scope || !scope.Encloses(argument->scope)) return nullptr;
    if (!quantifies) return AggregateOf(argument, &scope);
    const bool some = random_.OneIn(2);
    const std::string within = scope.parent != nullptr || random_.OneIn(4) ? Within(scope) : "";
    const std::string sql =
        absl::StrCat(some ? "(SOME(" : "(EVERY(", argument->sql, ")", within, ")");
    return std::make_shared<Expression>(
        Expression{some ? Op::kSome : Op::kEvery, Type::kBool, sql, &scope, {argument}});
  }

  // An input of `type` if one turns up, or else a constant.
  ExpressionPtr Operand(Type type, const Inputs& inputs, int attempts) {
    for (; attempts > 0; --attempts)
      if (ExpressionPtr input = inputs(); input->type == type) return input;
    return Constant(type);
  }

  // A function of `a`.
  ExpressionPtr Around(const ExpressionPtr& a, const Inputs& inputs) {
    const Type type = a->type;
    const ExpressionPtr b = Operand(type, inputs, 3);
    if (random_.OneIn(3) || (!IsNumber(type) && type != Type::kString)) {
      if (b->type == type && random_.OneIn(2))
        return Call(Op::kCoalesce, type, "COALESCE($0, $1)", {a, b});
      const ExpressionPtr when = Condition(inputs, random_.Below(2));
      if (b->type != type || random_.OneIn(3))
        return Call(Op::kCase, type, "CASE WHEN $0 THEN $1 END", {when, a});
      return Call(Op::kCase, type, "CASE WHEN $0 THEN $1 ELSE $2 END", {when, a, b});
    }
    if (type == Type::kString) {
      return random_.OneIn(2) ? Call(Op::kLength, Type::kInteger, "LENGTH($0)", {EachItem(a)})
                              : Call(Op::kConcatenate, type, "($0 || $1)", {a, b});
    }
    // The divisor is an integer, since the sign of a zero that stands for a group is arbitrary.
    const ExpressionPtr integer = Operand(Type::kInteger, inputs, 2);
    const ExpressionPtr other = random_.OneIn(4) ? integer : b;
    switch (random_.Below(type == Type::kInteger ? 7 : 6)) {
      case 0:
      case 1:
        return Call(Op::kAdd, type, "($0 + $1)", {a, other});
      case 2:
        return Call(Op::kSubtract, type, "($0 - $1)", {other, a});
      case 3:
        return Call(Op::kMultiply, type, "($0 * $1)", {a, other});
      case 4:
        return Call(Op::kNegate, type, "(-$0)", {a});
      case 5:
        return Call(Op::kDivide, Type::kDouble, "($0 / $1)", {a, integer});
      default:
        return Call(Op::kRemainder, type, "($0 % $1)",
                    {a, random_.OneIn(4) ? integer : Literal(Integer(OneOf(random_, {2, 3, -7})))});
    }
  }

  // A condition on `a`.
  ExpressionPtr Test(const ExpressionPtr& a, const Inputs& inputs) {
    constexpr Type kBool = Type::kBool;
    if (a->type == kBool && !random_.OneIn(4)) return a;
    if (a->type == Type::kString && random_.OneIn(3)) {
      const char* pattern =
          OneOf(random_, {"a%", "%b", "_", "%a%", "ab", "%", "b%1", "k%0_", "_%_"});
      return Call(Op::kLike, kBool, "($0 LIKE $1)", {a, Literal(String(pattern))});
    }
    const Type type = IsNumber(a->type) && random_.OneIn(6)
                          ? OneOf(random_, {Type::kInteger, Type::kDouble})
                          : a->type;
    const std::vector<ExpressionPtr> list = {a, Constant(type), Constant(type),
                                             random_.OneIn(5) ? Literal({}) : Constant(type)};
    switch (random_.Below(12)) {
      case 0:
        return Call(Op::kIsNull, kBool, "($0 IS NULL)", {EachItem(a)});
      case 1:
        return Call(Op::kIsNotNull, kBool, "($0 IS NOT NULL)", {EachItem(a)});
      case 2:
        return Call(Op::kIn, kBool, "($0 IN ($1, $2, $3))", list);
      case 3:
        return Call(Op::kNotIn, kBool, "($0 NOT IN ($1, $2, $3))", list);
      case 4:
        return Call(Op::kBetween, kBool, "($0 BETWEEN $1 AND $2)", {a, list[1], list[3]});
      default:
        static constexpr std::pair<Op, const char*> kComparisons[] = {
            {Op::kEqual, "($0 = $1)"},   {Op::kUnequal, "($0 <> $1)"},
            {Op::kLess, "($0 < $1)"},    {Op::kAtMost, "($0 <= $1)"},
            {Op::kGreater, "($0 > $1)"}, {Op::kAtLeast, "($0 >= $1)"}};
        const auto [op, pattern] = OneOf(random_, kComparisons);
        const ExpressionPtr b = Operand(type, inputs, random_.OneIn(3) ? 4 : 0);
        return random_.OneIn(4) ? Call(op, kBool, pattern, {b, a})
                                : Call(op, kBool, pattern, {a, b});
    }
  }

  ExpressionPtr Term(const Field& scope, int depth) {
    ExpressionPtr test = TestOf(scope);
    if (test == nullptr) return Literal(Bool(true));
    if (depth == 0) return test;
    const ExpressionPtr rest = Term(scope, depth - 1);
    if (rest->scope != &scope) return test;
    const ExpressionPtr both = (random_.OneIn(4) ? And : Or)(test, rest);
    return random_.OneIn(4) ? Not(both) : both;
  }

  Random& random_;
  const Field& root_;
  std::vector<const Field*> fields_;
  // How many aggregates and filters enclose what is being made.
  int nesting_ = 0;
};

}  // namespace pinstripe::test
