#include <algorithm>

#include "query/sql/expression_parser.h"
#include "query/sql/syntax.h"
#include "query/sql/tokens.h"

namespace pinstripe::query {
namespace {

class QueryParser {
 public:
  explicit QueryParser(Statement& statement)
      : statement_(statement),
        tokens_(statement.sql),
        expressions_(statement, tokens_, [this] { return Subquery(); }) {}

  const Select& WholeQuery() {
    if (tokens_.Accept("EXPLAIN")) {
      statement_.mode =
          tokens_.Accept("ANALYZE") ? Statement::Mode::kExplainAnalyze : Statement::Mode::kExplain;
    }
    const Select& select = *Query();
    ExpectEnd();
    return select;
  }

  const Node& WholeCondition() {
    const Node& condition = *expressions_.Expression();
    ExpectEnd();
    return condition;
  }

 private:
  void ExpectEnd() {
    while (tokens_.Accept(";")) {
    }
    if (tokens_.Peek().form != Token::Form::kEnd) tokens_.FailExpecting("the end of the query");
  }

  Select& NewSelect(Place place) { return statement_.selects.emplace_back(Select{place}); }

  // A query with the rows of `query`, that can be given clauses of its own.
  Select& Around(const Select* query) {
    Select& select = NewSelect(query->place);
    select.operands = {query};
    return select;
  }

  const Select* Query() {
    const ExpressionParser::Nesting nesting(expressions_);
    if (tokens_.Peek().IsAnyOf("DESCRIBE DESC")) return Description();
    std::vector<NamedQuery> with = tokens_.Accept("WITH") ? With() : std::vector<NamedQuery>();
    Select& select = *SetOperations("UNION EXCEPT");
    select.with = std::move(with);
    if (tokens_.Accept("ORDER BY")) select.order_by = expressions_.OrderItems();
    if (tokens_.Accept("OFFSET")) select.offset = expressions_.Expression();
    if (tokens_.Accept("LIMIT") && !tokens_.Accept("ALL")) select.limit = expressions_.Expression();
    if (select.offset == nullptr && tokens_.Accept("OFFSET"))
      select.offset = expressions_.Expression();
    return &select;
  }

  Select& AllOf(FromItem table) {
    Select& select = NewSelect(table.place);
    select.items.push_back({&statement_.nodes.emplace_back(Node{Node::Form::kStar, table.place})});
    select.from.push_back(std::move(table));
    return select;
  }

  const Select* Description() {
    const Place place = tokens_.Take().place;
    const bool is_query = tokens_.Peek().IsAnyOf("SELECT WITH VALUES (");
    return &AllOf({.form = FromItem::Form::kDescription,
                   .place = place,
                   .subquery = is_query ? Query() : &AllOf(Source())});
  }

  // Operands with any of `words` between them. INTERSECT binds tighter than the others.
  Select* SetOperations(std::string_view words) {
    const auto operand = [&] {
      return words == "INTERSECT" ? Operand() : SetOperations("INTERSECT");
    };
    Select* left = operand();
    for (bool after_union = false; tokens_.Peek().IsAnyOf(words);) {
      const Token& word = tokens_.Take();
      const bool all = tokens_.Accept("ALL");
      if (!all) tokens_.Accept("DISTINCT");
      // A chain of unions is one operation, however long it is.
      if (!after_union || !word.Is("UNION") || (all && !left->keeps_duplicates))
        left = &Around(left);
      left->place = word.place;
      left->set_operator = word.Is("UNION")    ? SetOperator::kUnion
                           : word.Is("EXCEPT") ? SetOperator::kExcept
                                               : SetOperator::kIntersect;
      left->keeps_duplicates = all;
      left->operands.push_back(operand());
      after_union = word.Is("UNION");
    }
    return left;
  }

  Select* Operand() {
    if (tokens_.Peek().Is("(")) return &Around(Subquery());
    Select& select = NewSelect(tokens_.Peek().place);
    tokens_.Accept("VALUES") ? Values(select) : Clauses(select);
    return &select;
  }

  // VALUES is a union of SELECTs without FROM.
  void Values(Select& select) {
    do {
      Select& row = NewSelect(tokens_.Peek().place);
      tokens_.Expect("(");
      for (const Node* value : expressions_.List())
        row.items.push_back({value, Concat("col", row.items.size())});
      tokens_.Expect(")");
      select.operands.push_back(&row);
    } while (tokens_.Accept(","));
  }

  void Clauses(Select& select) {
    tokens_.Expect("SELECT");
    select.distinct = !tokens_.Accept("ALL") && tokens_.Accept("DISTINCT");
    do {
      select.items.push_back({expressions_.Expression(), Alias()});
    } while (tokens_.Accept(",") && !tokens_.Peek().Is("FROM"));
    if (tokens_.Accept("FROM")) select.from = From();
    if (tokens_.Accept("WHERE")) select.where = expressions_.Expression();
    if (tokens_.Accept("GROUP BY")) {
      select.group_by_all = tokens_.Accept("ALL");
      if (!select.group_by_all) select.group_by = expressions_.List();
    }
    if (tokens_.Accept("HAVING")) select.having = expressions_.Expression();
    for (bool more = tokens_.Accept("WINDOW"); more; more = tokens_.Accept(",")) {
      std::string name = Name("a name for the window");
      tokens_.Expect("AS");
      select.windows.push_back({std::move(name), ParseWindow(statement_, tokens_, expressions_)});
    }
    if (tokens_.Accept("QUALIFY")) select.qualify = expressions_.Expression();
  }

  const Select* Subquery() {
    tokens_.Expect("(");
    const Select* query = Query();
    tokens_.Expect(")");
    return query;
  }

  std::vector<NamedQuery> With() {
    if (tokens_.Peek().Is("RECURSIVE") && tokens_.Peek(1).IsFreeName())
      FailAt(tokens_.Peek().place, "recursive queries are not supported");
    std::vector<NamedQuery> queries;
    do {
      std::string name = Name("a name for the query");
      const std::vector<Step> columns = ColumnNames();
      tokens_.Expect("AS");
      // A hint: the query runs once for each use either way.
      if (!tokens_.Accept("MATERIALIZED")) tokens_.Accept("NOT MATERIALIZED");
      queries.push_back({std::move(name), Renamed(Subquery(), columns)});
    } while (tokens_.Accept(","));
    return queries;
  }

  // The names in parentheses, if any come next.
  std::vector<Step> ColumnNames() {
    std::vector<Step> names;
    if (!tokens_.Accept("(")) return names;
    do {
      const Place place = tokens_.Peek().place;
      names.push_back({Name("the name of a column"), nullptr, place});
    } while (tokens_.Accept(","));
    tokens_.Expect(")");
    return names;
  }

  const Select* Renamed(const Select* query, const std::vector<Step>& columns) {
    if (columns.empty()) return query;
    Select& renamed = Around(query);
    renamed.place = columns.back().place;
    for (const Step& column : columns) renamed.column_names.push_back(column.name);
    return &renamed;
  }

  std::vector<FromItem> From() {
    const ExpressionParser::Nesting nesting(expressions_);
    std::vector<FromItem> items;
    do {
      std::vector<FromItem> chain = {Source()};
      while (std::optional<FromItem> item = Join()) chain.push_back(*std::move(item));
      // JOIN binds tighter than a comma, which shows only in these joins.
      const bool stands_apart = std::any_of(chain.begin(), chain.end(), [](const FromItem& item) {
        return item.keeps.right || item.natural || !item.using_names.empty();
      });
      if (stands_apart && !items.empty() && chain[0].form != FromItem::Form::kUnnest) {
        items.push_back(
            {.form = FromItem::Form::kJoined, .place = chain[0].place, .joined = chain});
      } else {
        items.insert(items.end(), chain.begin(), chain.end());
      }
    } while (tokens_.Accept(","));
    return items;
  }

  bool AtOtherJoin() const {
    return tokens_.Peek().IsAnyOf("SEMI ANTI ASOF POSITIONAL") &&
           tokens_.Peek(1).IsAnyOf("JOIN LEFT");
  }

  std::optional<FromItem> Join() {
    if (AtOtherJoin())
      FailAt(tokens_.Peek().place,
             "this kind of join is not supported; use EXISTS, NOT EXISTS or a window function");
    if (tokens_.Accept("CROSS JOIN")) return Source();
    if (!tokens_.Peek().IsAnyOf("JOIN INNER LEFT RIGHT FULL NATURAL")) return std::nullopt;
    const bool natural = tokens_.Accept("NATURAL");
    const Unmatched keeps{tokens_.Peek().IsAnyOf("LEFT FULL"),
                          tokens_.Peek().IsAnyOf("RIGHT FULL")};
    if (keeps.left || keeps.right) tokens_.Take();
    tokens_.Accept(keeps.left || keeps.right ? "OUTER" : "INNER");
    tokens_.Expect("JOIN");
    FromItem item = Source();
    item.keeps = keeps;
    item.natural = natural;
    if (item.form == FromItem::Form::kUnnest) {
      if (natural || keeps.right)
        FailAt(item.place, "UNNEST can follow only a comma, JOIN, CROSS JOIN or LEFT JOIN");
      if (!tokens_.Accept("ON TRUE") && tokens_.Accept("ON")) {
        if (keeps.left) tokens_.FailExpecting("TRUE (conditions belong in WHERE)");
        item.on = expressions_.Expression();
      }
    } else if (!natural && tokens_.Accept("ON")) {
      item.on = expressions_.Expression();
    } else if (!natural) {
      if (tokens_.Accept("USING")) item.using_names = ColumnNames();
      if (item.using_names.empty())
        tokens_.FailExpecting("ON and a condition, or USING and names in parentheses");
    }
    return item;
  }

  FromItem Source() {
    if (tokens_.Peek(1).Is("UNNEST")) tokens_.Accept("LATERAL");
    FromItem item{.place = tokens_.Peek().place};
    if (tokens_.Peek().form == Token::Form::kString) {
      item.form = FromItem::Form::kFiles;
      item.name = tokens_.Take().text;
    } else if (expressions_.AtSubquery() ||
               (tokens_.Peek().Is("(") && tokens_.Peek(1).Is("DESCRIBE"))) {
      item.form = FromItem::Form::kSubquery;
      item.subquery = Subquery();
    } else if (tokens_.Accept("(")) {
      item.form = FromItem::Form::kJoined;
      item.joined = From();
      tokens_.Expect(")");
      return item;
    } else if (tokens_.Accept("UNNEST (")) {
      item.form = FromItem::Form::kUnnest;
      item.list = expressions_.Expression();
      tokens_.Expect(")");
    } else if (tokens_.Accept("LATERAL (")) {
      FailAt(item.place, "only UNNEST can be LATERAL");
    } else {
      item.name = Name("a table, a quoted path or a subquery");
      if (tokens_.Peek().IsAnyOf(". / - *"))
        FailAt(item.place, "put the path of a file in single quotes, as in FROM 'logs.pin'");
    }
    item.place = tokens_.Since(item.place);
    item.alias = Alias().value_or("");
    if (item.subquery != nullptr) item.subquery = Renamed(item.subquery, ColumnNames());
    return item;
  }

  std::optional<std::string> Alias() {
    if (tokens_.Accept("AS")) {
      const Token& alias = tokens_.Peek();
      if (!alias.is_name() && alias.form != Token::Form::kString) tokens_.FailExpecting("an alias");
    } else if (!tokens_.Peek().IsFreeName() || AtOtherJoin() ||
               tokens_.Peek().IsAnyOf("USING NATURAL WINDOW QUALIFY")) {
      return std::nullopt;
    }
    return tokens_.Take().text;
  }

  std::string Name(std::string_view what) {
    if (!tokens_.Peek().IsFreeName()) tokens_.FailExpecting(what);
    return tokens_.Take().text;
  }

  Statement& statement_;
  SqlTokens tokens_;
  ExpressionParser expressions_;
};

}  // namespace

const Select& ParseQuery(Statement& statement) { return QueryParser(statement).WholeQuery(); }

const Node& ParseCondition(Statement& statement) { return QueryParser(statement).WholeCondition(); }

}  // namespace pinstripe::query
