#include "query/sql/expression_parser.h"

namespace pinstripe::query {
namespace {

using Bound = WindowSyntax::Bound;
using Unit = WindowSyntax::Unit;

Bound ParseBound(SqlTokens& tokens, ExpressionParser& expressions) {
  if (tokens.Accept("UNBOUNDED PRECEDING")) return {Bound::Kind::kFirst};
  if (tokens.Accept("UNBOUNDED FOLLOWING")) return {Bound::Kind::kLast};
  if (tokens.Accept("CURRENT ROW")) return {Bound::Kind::kCurrent};
  const Node* offset = expressions.Expression();
  if (tokens.Accept("PRECEDING")) return {Bound::Kind::kPreceding, offset};
  if (!tokens.Accept("FOLLOWING")) tokens.FailExpecting("PRECEDING or FOLLOWING");
  return {Bound::Kind::kFollowing, offset};
}

WindowSyntax::FrameRows ParseFrame(SqlTokens& tokens, ExpressionParser& expressions) {
  const Token& unit = tokens.Take();
  WindowSyntax::FrameRows frame{unit.Is("ROWS")    ? Unit::kRows
                                : unit.Is("RANGE") ? Unit::kRange
                                                   : Unit::kGroups};
  const bool has_end = tokens.Accept("BETWEEN");
  frame.start = ParseBound(tokens, expressions);
  if (has_end) {
    tokens.Expect("AND");
    frame.end = ParseBound(tokens, expressions);
  }
  if (frame.start.kind > frame.end.kind || frame.start.kind == Bound::Kind::kLast ||
      frame.end.kind == Bound::Kind::kFirst) {
    FailAt(tokens.Since(unit.place), "the frame ends before it starts");
  }
  return frame;
}

}  // namespace

const WindowSyntax* ParseWindow(Statement& statement, SqlTokens& tokens,
                                ExpressionParser& expressions) {
  WindowSyntax& window = statement.windows.emplace_back();
  const Place begin = tokens.Peek().place;
  const bool in_parentheses = tokens.Accept("(");
  if (tokens.Peek().IsFreeName() &&
      !(in_parentheses && tokens.Peek().IsAnyOf("PARTITION ROWS RANGE GROUPS")))
    window.base = tokens.Take().text;
  if (in_parentheses) {
    if (tokens.Accept("PARTITION BY")) window.partition_by = expressions.List();
    if (tokens.Accept("ORDER BY")) window.order_by = expressions.OrderItems();
    if (tokens.Peek().IsAnyOf("ROWS RANGE GROUPS")) window.frame = ParseFrame(tokens, expressions);
    tokens.Expect(")");
  } else if (window.base.empty()) {
    tokens.FailExpecting("a window in parentheses");
  }
  window.place = tokens.Since(begin);
  return &window;
}

}  // namespace pinstripe::query
