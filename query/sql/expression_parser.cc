#include "query/sql/expression_parser.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "query/values/time.h"

namespace pinstripe::query {
namespace {

enum Precedence { kOr = 1, kAnd, kNot, kIs, kCompare, kMatch, kOther, kAdd, kMultiply, kPower };

struct Infix {
  std::string_view symbol;
  int precedence;
  std::string_view function;
};

constexpr Infix kInfixes[] = {
    {"=", kCompare, "="},   {"==", kCompare, "="},
    {"<>", kCompare, "<>"}, {"!=", kCompare, "<>"},
    {"<", kCompare, "<"},   {"<=", kCompare, "<="},
    {">", kCompare, ">"},   {">=", kCompare, ">="},
    {"||", kOther, "||"},   {"&", kOther, "&"},
    {"|", kOther, "|"},     {"<<", kOther, "<<"},
    {">>", kOther, ">>"},   {"+", kAdd, "+"},
    {"-", kAdd, "-"},       {"*", kMultiply, "*"},
    {"/", kMultiply, "/"},  {"//", kMultiply, "//"},
    {"%", kMultiply, "%"},  {"^", kPower, "pow"},
    {"**", kPower, "pow"},  {"~", kOther, "regexp_matches"},
};

bool StartsMatch(const Token& token) {
  return token.Is("IN") || token.Is("BETWEEN") || token.Is("LIKE") || token.Is("ILIKE") ||
         token.Is("REGEXP");
}

// Whether a name in parentheses comes next, and the path goes on after it.
bool StartsWithExtension(const SqlTokens& tokens) {
  if (!tokens.Peek().Is("(")) return false;
  size_t ahead = 1;
  while (tokens.Peek(ahead).is_name() && tokens.Peek(ahead + 1).Is(".")) ahead += 2;
  return tokens.Peek(ahead + 1).Is(")") &&
         (tokens.Peek(ahead + 2).Is(".") || tokens.Peek(ahead + 2).Is("["));
}

[[noreturn]] void FailTooDeep(Place place) {
  FailAt(place, "the query nests more than ", kMaxQueryDepth, " levels deep");
}

}  // namespace

ExpressionParser::Nesting::Nesting(ExpressionParser& parser) : parser_(parser) {
  if (++parser.depth_ > kMaxQueryDepth) FailTooDeep(parser.tokens_.Peek().place);
}

Node* ExpressionParser::Make(Form form, Place begin, std::string text,
                             std::vector<const Node*> args) {
  Node& node = statement_.nodes.emplace_back();
  node = {form, tokens_.Since(begin), std::move(text), std::move(args)};
  for (const Node* arg : node.args) node.depth = std::max(node.depth, arg->depth + 1);
  if (node.depth > kMaxQueryDepth) FailTooDeep(node.place);
  return &node;
}

const Node* ExpressionParser::Binary(int precedence) {
  const Nesting nesting(*this);
  const Place begin = tokens_.Peek().place;
  const Node* left = tokens_.Accept("NOT") ? Make(Form::kNot, begin, "", {Binary(kNot)}) : Unary();
  while (true) {
    const Token& next = tokens_.Peek();
    const auto* infix = std::find_if(std::begin(kInfixes), std::end(kInfixes),
                                     [&](const Infix& entry) { return next.Is(entry.symbol); });
    if (infix != std::end(kInfixes) && infix->precedence > precedence) {
      tokens_.Take();
      const bool quantified = tokens_.Peek().IsAnyOf("ANY ALL") && tokens_.Peek(1).Is("(");
      left = quantified ? Quantified(left, infix->function)
                        : Make(Form::kCall, begin, std::string(infix->function),
                               {left, Binary(infix->precedence)});
    } else if (precedence < kMatch && StartsMatch(next.Is("NOT") ? tokens_.Peek(1) : next)) {
      const bool negated = tokens_.Accept("NOT");
      left = Match(left);
      if (negated) left = Make(Form::kNot, begin, "", {left});
    } else if (precedence < kIs && tokens_.Accept("IS")) {
      left = Is(left);
    } else if (precedence < kIs && next.IsAnyOf("ISNULL NOTNULL")) {
      const bool negated = tokens_.Take().Is("NOTNULL");
      left = Make(Form::kCall, begin, "is null", {left});
      if (negated) left = Make(Form::kNot, begin, "", {left});
    } else if (precedence < kAnd && next.Is("AND")) {
      left = Connective(Form::kAnd, "AND", kAnd, left);
    } else if (precedence < kOr && next.Is("OR")) {
      left = Connective(Form::kOr, "OR", kOr, left);
    } else {
      return left;
    }
  }
}

const Node* ExpressionParser::Connective(Form form, std::string_view word, int precedence,
                                         const Node* first) {
  std::vector<const Node*> terms = {first};
  while (tokens_.Accept(word)) terms.push_back(Binary(precedence));
  return Make(form, first->place, "", std::move(terms));
}

const Node* ExpressionParser::Quantified(const Node* left, std::string_view comparison) {
  const Token& word = tokens_.Take();
  if (comparison != (word.Is("ANY") ? "=" : "<>"))
    FailAt(word.place,
           "only = ANY and <> ALL are supported; compare with the MIN or MAX of the subquery");
  const Node* in = AtSubquery() ? WithSubquery(Form::kInQuery, left->place, {left})
                                : Make(Form::kCall, left->place, "= any", {Primary(), left});
  return word.Is("ANY") ? in : Make(Form::kNot, left->place, "", {in});
}

const Node* ExpressionParser::Is(const Node* left) {
  const bool negated = tokens_.Accept("NOT");
  const Node* test = nullptr;
  if (tokens_.Accept("NULL")) {
    test = Make(Form::kCall, left->place, "is null", {left});
  } else if (tokens_.Accept("TRUE")) {
    test = Make(Form::kCall, left->place, "is true", {left});
  } else if (tokens_.Accept("FALSE")) {
    test = Make(Form::kCall, left->place, "is true", {Make(Form::kNot, left->place, "", {left})});
  } else if (tokens_.Accept("DISTINCT FROM")) {
    test = Make(Form::kCall, left->place, "is distinct from", {left, Binary(kIs)});
  } else {
    tokens_.FailExpecting("NULL, TRUE, FALSE or DISTINCT FROM");
  }
  return negated ? Make(Form::kNot, left->place, "", {test}) : test;
}

const Node* ExpressionParser::Match(const Node* left) {
  if (tokens_.Accept("IN")) {
    if (AtSubquery()) return WithSubquery(Form::kInQuery, left->place, {left});
    if (tokens_.Peek().IsFreeName() && !tokens_.Peek(1).Is("("))
      return Make(Form::kCall, left->place, "list_contains", {Path(), left});
    tokens_.Expect("(");
    std::vector<const Node*> args = List();
    tokens_.Expect(")");
    args.insert(args.begin(), left);
    return Make(Form::kIn, left->place, "", std::move(args));
  }
  if (tokens_.Accept("BETWEEN")) {
    const Node* low = Binary(kMatch);
    tokens_.Expect("AND");
    return Make(Form::kBetween, left->place, "", {left, low, Binary(kMatch)});
  }
  std::string function = absl::AsciiStrToLower(tokens_.Take().text);
  std::vector<const Node*> args = {left, Binary(kMatch)};
  if (tokens_.Accept("ESCAPE")) args.push_back(Binary(kMatch));
  return Make(Form::kCall, left->place, std::move(function), std::move(args));
}

const Node* ExpressionParser::Unary() {
  const Place begin = tokens_.Peek().place;
  while (tokens_.Accept("+")) {
  }
  const Node* value = nullptr;
  if (!tokens_.Accept("-")) {
    value = Primary();
  } else if (tokens_.Peek().form == Token::Form::kNumber) {
    value = Make(Form::kNumber, begin, "-" + tokens_.Take().text);
  } else {
    return Make(Form::kCall, begin, "negate", {Binary(kPower)});
  }
  while (tokens_.Accept("::")) value = Make(Form::kCast, begin, TypeName(), {value});
  return value;
}

const Node* ExpressionParser::Primary() {
  const Token& token = tokens_.Peek();
  if (token.form == Token::Form::kNumber)
    return Make(Form::kNumber, token.place, tokens_.Take().text);
  if (token.form == Token::Form::kString)
    return Make(Form::kString, token.place, tokens_.Take().text);
  if (token.Is("SELECT")) FailAt(token.place, "a subquery must be in parentheses");
  if (token.Is("?") || token.Is("$")) return Parameter();
  if (AtSubquery()) return WithSubquery(Form::kScalarQuery, token.place);
  if (token.Is("EXISTS") && tokens_.Peek(1).Is("("))
    return WithSubquery(Form::kExists, tokens_.Take().place);
  if (StartsWithExtension(tokens_)) return Path();
  if (tokens_.Accept("(")) {
    Node inner = *Expression();
    tokens_.Expect(")");
    inner.place = tokens_.Since(token.place);
    return &statement_.nodes.emplace_back(std::move(inner));
  }
  if (const Node* special = Keyword()) return special;
  const bool callable = token.IsFreeName() || token.Is("LEFT") || token.Is("RIGHT");
  if (callable && tokens_.Peek(1).Is("(")) return Call();
  if (token.IsFreeName() || token.Is("*") || (token.is_name() && tokens_.Peek(1).Is("."))) {
    return Path();
  }
  if (token.Is("@")) tokens_.FailExpecting("an expression (put a name with @ in double quotes)");
  tokens_.FailExpecting(token.is_name() ? "an expression (put a field that is named like a keyword "
                                          "in double quotes)"
                                        : "an expression");
}

bool ExpressionParser::AtSubquery() const {
  size_t open = 0;
  while (open <= kMaxQueryDepth && tokens_.Peek(open).Is("(")) ++open;
  const Token& first = tokens_.Peek(open);
  const bool starts_query = first.Is("SELECT") || first.Is("WITH") ||
                            (first.Is("VALUES") && tokens_.Peek(open + 1).Is("("));
  if (open == 0 || !starts_query) return false;
  // In `((SELECT 1) + 2)` only the inner parentheses hold a query.
  for (size_t ahead = open, depth = open; open > 1; ++ahead) {
    const Token& token = tokens_.Peek(ahead);
    if (token.form == Token::Form::kEnd) break;
    depth += token.Is("(");
    if (!token.Is(")") || --depth >= open) continue;
    open = depth;
    const Token& next = tokens_.Peek(ahead + 1);
    if (!next.IsAnyOf(") UNION INTERSECT EXCEPT ORDER LIMIT OFFSET")) return false;
  }
  return true;
}

const Node* ExpressionParser::WithSubquery(Form form, Place begin, std::vector<const Node*> args) {
  const Select* query = subquery_();
  Node* node = Make(form, begin, "", std::move(args));
  node->query = query;
  return node;
}

const Node* ExpressionParser::Parameter() {
  const Token& sign = tokens_.Take();
  if (sign.Is("?")) return Make(Form::kParameter, sign.place, Concat(++question_marks_));
  const Token& name = tokens_.Peek();
  if (name.place.begin != sign.place.end || (!name.is_name() && name.form != Token::Form::kNumber))
    tokens_.FailExpecting("the name or number of a parameter");
  return Make(Form::kParameter, sign.place, tokens_.Take().text);
}

const Node* ExpressionParser::Keyword() {
  const Token& token = tokens_.Peek();
  const Token& next = tokens_.Peek(1);
  if (tokens_.Accept("NULL")) return Make(Form::kNull, token.place);
  if (tokens_.Accept("TRUE")) return Make(Form::kBool, token.place, "true");
  if (tokens_.Accept("FALSE")) return Make(Form::kBool, token.place, "false");
  if (tokens_.Accept("CURRENT_TIMESTAMP")) return Make(Form::kCall, token.place, "now");
  if (tokens_.Accept("CURRENT_DATE")) {
    return Make(Form::kCast, token.place, "date", {Make(Form::kCall, token.place, "now")});
  }
  if (token.Is("CASE")) return Case();
  if (tokens_.Accept("CAST (") || tokens_.Accept("TRY_CAST (")) {
    const Node* value = Expression();
    tokens_.Expect("AS");
    std::string type = TypeName();
    tokens_.Expect(")");
    return Make(token.Is("CAST") ? Form::kCast : Form::kTryCast, token.place, type, {value});
  }
  const bool before_string = next.form == Token::Form::kString;
  if (token.Is("INTERVAL") &&
      (before_string || next.form == Token::Form::kNumber || next.IsAnyOf("( ? $"))) {
    return IntervalLiteral();
  }
  if (before_string && (token.Is("TIMESTAMP") || token.Is("TIMESTAMPTZ") || token.Is("DATE") ||
                        token.Is("BLOB") || token.Is("X"))) {
    tokens_.Take();
    const Node* text = Primary();
    return token.Is("X")
               ? Make(Form::kCall, token.place, "unhex", {text})
               : Make(Form::kCast, token.place, absl::AsciiStrToLower(token.text), {text});
  }
  return nullptr;
}

const Node* ExpressionParser::Case() {
  const Place begin = tokens_.Take().place;
  const Node* subject = tokens_.Peek().Is("WHEN") ? nullptr : Expression();
  std::vector<const Node*> args;
  tokens_.Expect("WHEN");
  do {
    const Node* test = Expression();
    args.push_back(subject == nullptr ? test
                                      : Make(Form::kCall, test->place, "=", {subject, test}));
    tokens_.Expect("THEN");
    args.push_back(Expression());
  } while (tokens_.Accept("WHEN"));
  args.push_back(tokens_.Accept("ELSE") ? Expression() : Make(Form::kNull, begin));
  tokens_.Expect("END");
  return Make(Form::kCase, begin, "", std::move(args));
}

const Node* ExpressionParser::IntervalLiteral() {
  const Place begin = tokens_.Take().place;
  const Node* amount = Primary();
  const Token& next = tokens_.Peek();
  // After a string that has its own unit, a word such as "d" is an alias.
  const bool complete = amount->form == Form::kString && ParseInterval(amount->text);
  if (complete) return Make(Form::kInterval, begin, "", {amount});
  if (next.form != Token::Form::kWord || !ParseUnit(next.text)) {
    FailAt(tokens_.Since(begin), "expected an interval such as INTERVAL 5 MINUTE or '90 seconds'");
  }
  return Make(Form::kInterval, begin, tokens_.Take().text, {amount});
}

const Node* ExpressionParser::Call() {
  const Token& name = tokens_.Take();
  Node call{.text = absl::AsciiStrToLower(name.text)};
  tokens_.Expect("(");
  call.distinct = tokens_.Accept("DISTINCT");
  SpecialArguments(call);
  if (call.args.empty() && !tokens_.Peek().Is(")")) call.args = List();
  if (call.text.starts_with("substr") && tokens_.Accept("FROM")) {
    call.args.push_back(Expression());
    if (tokens_.Accept("FOR")) call.args.push_back(Expression());
  }
  if (tokens_.Accept("ORDER BY")) call.order_by = OrderItems();
  call.ignores_nulls = !tokens_.Accept("RESPECT NULLS") && tokens_.Accept("IGNORE NULLS");
  tokens_.Expect(")");
  CallSuffixes(call);
  const Node* made = Make(Form::kCall, name.place, "", call.args);
  call.form = made->form;
  call.place = made->place;
  call.depth = made->depth;
  return &(statement_.nodes.back() = std::move(call));
}

// The arguments of functions that separate them with keywords.
void ExpressionParser::SpecialArguments(Node& call) {
  if (call.text == "extract" && tokens_.Peek(1).Is("FROM")) {
    const Token& part = tokens_.Take();
    call.args = {Make(Form::kString, part.place, part.text)};
    tokens_.Take();
    call.args.push_back(Expression());
  } else if (call.text == "position") {
    const Node* needle = Binary(kMatch);
    tokens_.Expect("IN");
    call.args = {Expression(), needle};
  }
}

void ExpressionParser::CallSuffixes(Node& call) {
  while (true) {
    if (call.filter == nullptr && tokens_.Accept("FILTER (")) {
      tokens_.Accept("WHERE");
      call.filter = Expression();
      tokens_.Expect(")");
    } else if (tokens_.Accept("WITHIN GROUP ( ORDER BY")) {
      // PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY x) names its value last.
      call.args.insert(call.args.begin(), Expression());
      tokens_.Accept("ASC");
      tokens_.Expect(")");
    } else if (call.within == nullptr && tokens_.Accept("WITHIN")) {
      const Place begin = tokens_.Peek().place;
      const bool record = !tokens_.Peek(1).Is(".") && tokens_.Accept("RECORD");
      call.within = record ? Make(Form::kPath, begin) : Path();
    } else if (tokens_.Peek().Is("OVER") &&
               (tokens_.Peek(1).Is("(") || tokens_.Peek(1).IsFreeName())) {
      tokens_.Take();
      call.over = ParseWindow(statement_, tokens_, *this);
      return;
    } else {
      return;
    }
  }
}

Node* ExpressionParser::Path() {
  const Place begin = tokens_.Peek().place;
  std::vector<Step> steps;
  bool star = false;
  do {
    star = tokens_.Accept("*");
    if (star) break;
    steps.push_back(Name());
    for (Place open = tokens_.Peek().place; tokens_.Accept("["); open = tokens_.Peek().place) {
      const Node* key = Expression();
      tokens_.Expect("]");
      steps.push_back({"", key, tokens_.Since(open)});
    }
    if (steps.size() > kMaxQueryDepth) FailTooDeep(steps.back().place);
  } while (tokens_.Accept("."));
  std::vector<const Node*> excluded;
  if (star && tokens_.Accept("EXCLUDE")) {
    const bool several = tokens_.Accept("(");
    excluded = several ? List() : std::vector{Expression()};
    if (several) tokens_.Expect(")");
  }
  Node* path = Make(star ? Form::kStar : Form::kPath, begin, "", std::move(excluded));
  path->path = std::move(steps);
  return path;
}

Step ExpressionParser::Name() {
  const Place begin = tokens_.Peek().place;
  const bool extension = tokens_.Accept("(");
  std::string name;
  do {
    if (!tokens_.Peek().is_name()) tokens_.FailExpecting("a field name");
    name += (name.empty() ? "" : ".") + tokens_.Take().text;
  } while (extension && tokens_.Accept("."));
  if (extension) tokens_.Expect(")");
  return {extension ? Concat("(", name, ")") : name, nullptr, tokens_.Since(begin)};
}

std::string ExpressionParser::TypeName() {
  if (!tokens_.Peek().is_name()) tokens_.FailExpecting("a type");
  std::string name = absl::AsciiStrToLower(tokens_.Take().text);
  if (name == "double") tokens_.Accept("PRECISION");
  if (name == "timestamp") tokens_.Accept("WITH TIME ZONE");
  if (const Place place = tokens_.Peek().place; tokens_.Accept("(")) {
    // The length of a string type means nothing in DuckDB either, but a precision would round.
    if (name.starts_with("timestamp") || name.starts_with("float") || name == "interval")
      FailAt(place, absl::AsciiStrToUpper(name),
             " takes no precision; round with DATE_TRUNC or ROUND");
    List();
    tokens_.Expect(")");
  }
  return name;
}

std::vector<const Node*> ExpressionParser::List() {
  std::vector<const Node*> nodes;
  do {
    nodes.push_back(Expression());
  } while (tokens_.Accept(","));
  return nodes;
}

std::vector<OrderItem> ExpressionParser::OrderItems() {
  std::vector<OrderItem> items;
  do {
    OrderItem item{tokens_.Accept("ALL") ? nullptr : Expression()};
    item.order.descending = !tokens_.Accept("ASC") && tokens_.Accept("DESC");
    item.order.nulls_first = !tokens_.Accept("NULLS LAST") && tokens_.Accept("NULLS FIRST");
    items.push_back(item);
  } while (tokens_.Accept(","));
  return items;
}

}  // namespace pinstripe::query
