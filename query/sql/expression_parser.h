#pragma once

#include <functional>
#include <string>
#include <vector>

#include "query/sql/syntax.h"
#include "query/sql/tokens.h"

namespace pinstripe::query {

// Parses expressions by precedence climbing, into the nodes of a statement.
class ExpressionParser {
 public:
  // `subquery` parses a query in parentheses.
  ExpressionParser(Statement& statement, SqlTokens& tokens, std::function<const Select*()> subquery)
      : statement_(statement), tokens_(tokens), subquery_(std::move(subquery)) {}

  const Node* Expression() { return Binary(0); }
  // What follows ORDER BY.
  std::vector<OrderItem> OrderItems();
  std::vector<const Node*> List();
  // Whether a query in parentheses comes next.
  bool AtSubquery() const;

  // Counts one level of nesting for as long as it lives, and refuses one too many.
  class Nesting {
   public:
    explicit Nesting(ExpressionParser& parser);
    ~Nesting() { --parser_.depth_; }

   private:
    ExpressionParser& parser_;
  };

 private:
  using Form = Node::Form;

  Node* Make(Form form, Place begin, std::string text = {}, std::vector<const Node*> args = {});
  const Node* Binary(int precedence);
  const Node* Connective(Form form, std::string_view word, int precedence, const Node* first);
  const Node* Quantified(const Node* left, std::string_view comparison);
  const Node* Is(const Node* left);
  const Node* Match(const Node* left);
  const Node* Unary();
  const Node* Primary();
  const Node* Keyword();
  const Node* Case();
  const Node* IntervalLiteral();
  const Node* Call();
  void SpecialArguments(Node& call);
  void CallSuffixes(Node& call);
  Node* Path();
  Step Name();
  std::string TypeName();
  const Node* Parameter();
  const Node* WithSubquery(Form form, Place begin, std::vector<const Node*> args = {});

  Statement& statement_;
  SqlTokens& tokens_;
  std::function<const Select*()> subquery_;
  int depth_ = 0;
  int question_marks_ = 0;
};

// What follows OVER, or AS in the WINDOW clause.
const WindowSyntax* ParseWindow(Statement& statement, SqlTokens& tokens,
                                ExpressionParser& expressions);

}  // namespace pinstripe::query
