// Finds the fields that can follow a path by planning `SELECT path FROM ...` with the statement's
// own FROM, so that aliases, UNNEST, lookups and subqueries mean what they mean in a query.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "pinstripe/printable.h"
#include "pinstripe/sql_text.h"
#include "query/plan/bind/description.h"
#include "query/plan/bind/select_binder.h"
#include "query/plan/bind/window_functions.h"
#include "query/sql/tokens.h"

namespace pinstripe {
namespace query {
namespace {

constexpr char kFirstWords[] = "DESCRIBE,EXPLAIN,SELECT,VALUES,WITH";
constexpr char kKeywords[] =
    "ALL,ANALYZE,AND,AS,ASC,BETWEEN,BIGINT,BLOB,BOOLEAN,BY,CASE,CAST(,CROSS,CURRENT,DATE,DESC,"
    "DISTINCT,DOUBLE,ELSE,END,EXCEPT,EXCLUDE,EXISTS,FALSE,FILTER,FIRST,FLOAT,FOLLOWING,FROM,FULL,"
    "GROUP "
    "BY,HAVING,HUGEINT,IGNORE,ILIKE,IN,INNER,INTEGER,INTERSECT,INTERVAL,IS,JOIN,LAST,LEFT,"
    "LIKE,"
    "LIMIT,NATURAL,NOT,NULL,NULLS,OFFSET,ON,OR,ORDER BY,OVER,PARTITION BY,PRECEDING,QUALIFY,RANGE,"
    "RECORD,RIGHT,ROW,ROWS,SELECT,THEN,TIMESTAMP,TRUE,TRY_CAST(,UBIGINT,UNBOUNDED,UNION,UNNEST(,"
    "USING,"
    "VALUES,VARCHAR,WHEN,WHERE,WINDOW,WITH,WITHIN";
constexpr char kAfterFrom[] =
    "WHERE GROUP HAVING WINDOW QUALIFY ORDER LIMIT OFFSET UNION INTERSECT EXCEPT ;";

class Completer {
 public:
  Completer(std::string_view text, size_t cursor, const QueryOptions& options)
      : text_(text), options_(options), tokens_(TokensSoFar(text)), begin_(cursor) {
    int depth = 0;
    for (const Token& token : tokens_) {
      depth = token.Is(";") ? 0 : depth - (token.Is(")") || token.Is("]"));
      depths_.push_back(depth);
      depth += token.Is("(") || token.Is("[");
      const bool is_punctuation = token.form == Token::Form::kSymbol;
      word_ += token.place.end < cursor || (token.place.end == cursor && is_punctuation);
    }
    if (word_ < tokens_.size()) begin_ = std::min(cursor, tokens_[word_].place.begin);
    typed_ = text.substr(begin_, cursor - begin_);
  }

  Completions Run() {
    const bool wants_table = Before(1).IsAnyOf("FROM JOIN DESCRIBE");
    if (typed_.starts_with('\'')) {
      const bool is_open = std::ranges::count(typed_, '\'') == 1;
      return {.begin = begin_ + 1, .is_path = is_open && (wants_table || Before(1).Is(","))};
    }
    if (word_ == 0 || Before(1).Is(";")) {
      OfferKeywords(kFirstWords, "");
    } else if (wants_table) {
      for (const auto& [name, glob] : options_.tables) OfferName(name);
      OfferAliases();
      if (words_.empty()) OfferKeywords("SELECT,UNNEST(", "");
    } else if (Before(1).Is(".")) {
      OfferFields(TextOf(PathStart(word_ - 1), word_ - 1));
    } else {
      OfferFields("");
      OfferAliases();
      if (!typed_.empty()) OfferKeywords(kKeywords, "");
      if (!typed_.empty() && !FollowsValue())
        OfferKeywords(Concat(FunctionNames(), ",", AggregateNames(), ",", WindowFunctionNames()),
                      "(");
    }
    return {begin_, {words_.begin(), words_.end()}};
  }

 private:
  const Token& Before(size_t distance) const {
    static const Token kNone;
    return distance <= word_ ? tokens_[word_ - distance] : kNone;
  }

  // Then an operator or a clause comes next, not another value.
  bool FollowsValue() const {
    const Token& last = Before(1);
    if (last.form == Token::Form::kSymbol)
      return last.IsAnyOf(") ]") || (last.Is("*") && Before(2).IsAnyOf("SELECT . ,"));
    return last.form != Token::Form::kWord ||
           (last.IsFreeName() && !last.IsAnyOf("BY QUALIFY ALL"));
  }

  std::string TextOf(size_t first, size_t end) const {
    if (first >= end) return "";
    const size_t begin = tokens_[first].place.begin;
    return std::string(text_.substr(begin, tokens_[end - 1].place.end - begin));
  }

  // The first token of the path that ends before token `end`.
  size_t PathStart(size_t end) const {
    while (end > 0) {
      size_t first = end - 1;
      if (tokens_[first].IsAnyOf(") ]")) {
        while (first > 0 && depths_[--first] > depths_[end - 1]) {
        }
      }
      if (first == 0 || (!tokens_[first].Is("[") && !tokens_[first - 1].Is("."))) return first;
      end = tokens_[first].Is("[") ? first : first - 1;
    }
    return 0;
  }

  void Offer(std::string_view name, const std::string& word) {
    const bool matches = absl::StartsWithIgnoreCase(Absl(name), Absl(typed_)) ||
                         absl::StartsWithIgnoreCase(word, Absl(typed_));
    if (matches && Printable(word) == word) words_.insert(word);
  }

  void OfferName(const std::string& name) { Offer(name, SpellName(name)); }

  // In the letter case that is being typed.
  void OfferKeywords(const std::string& keywords, const char* suffix) {
    const bool lower = std::ranges::any_of(typed_, absl::ascii_islower);
    for (const absl::string_view keyword : absl::StrSplit(keywords, ',')) {
      const std::string word =
          lower ? absl::AsciiStrToLower(keyword) : absl::AsciiStrToUpper(keyword);
      if (absl::ascii_isalpha(word[0])) Offer(word, word + suffix);
    }
  }

  size_t StatementStart(size_t token) const {
    while (token > 0 && !tokens_[token - 1].Is(";")) --token;
    return token;
  }

  // The names in `x AS name`, `(...) name` and `name AS (...)`.
  void OfferAliases() {
    const bool wants_table = Before(1).IsAnyOf("FROM JOIN DESCRIBE");
    if (!wants_table && FollowsValue()) return;
    for (size_t i = StatementStart(word_) + 1; i < tokens_.size() && !tokens_[i].Is(";"); ++i) {
      const bool names_query =
          i + 2 < tokens_.size() && tokens_[i + 1].Is("AS") && tokens_[i + 2].Is("(");
      const bool is_wanted = wants_table ? names_query : tokens_[i - 1].Is("AS");
      if (is_wanted && i != word_ && tokens_[i].IsFreeName()) OfferName(tokens_[i].text);
    }
  }

  // The SELECT that token `inside` belongs to.
  std::optional<size_t> SelectAround(size_t inside) const {
    int depth = INT_MAX;
    for (size_t i = inside; i-- > 0 && !tokens_[i].Is(";");) {
      depth = std::min(depth, depths_[i]);
      if (depths_[i] == depth && tokens_[i].Is("SELECT")) return i;
    }
    return std::nullopt;
  }

  // Whether the SELECT has a FROM, some front part of which can be planned.
  bool OfferFieldsOfSelect(size_t select, const std::string& parent) {
    const int depth = depths_[select];
    size_t from = 0;
    std::vector<size_t> ends;
    size_t i = select + 1;
    for (; i < tokens_.size() && depths_[i] >= depth; ++i) {
      if (depths_[i] > depth || (i == word_ && !typed_.empty())) continue;
      if (tokens_[i].IsAnyOf(kAfterFrom) && !tokens_[i - 1].Is(".")) break;
      if (from == 0 && tokens_[i].Is("FROM") && !tokens_[i - 1].Is("DISTINCT")) from = i;
      if (from != 0 && tokens_[i].IsAnyOf(", JOIN INNER LEFT RIGHT FULL CROSS NATURAL ON"))
        ends.push_back(i);
    }
    if (from == 0) return false;
    ends.push_back(i);
    if (word_ > from) std::erase_if(ends, [&](size_t end) { return end > word_; });
    const std::string with = WithBefore(select);
    return std::any_of(ends.rbegin(), ends.rend(), [&](size_t end) {
      const bool before_on = end < tokens_.size() && tokens_[end].Is("ON");
      return OfferFieldsFrom(with, parent, TextOf(from + 1, end) + (before_on ? " ON TRUE" : ""));
    });
  }

  // The statement's WITH, as far as it is finished before token `select`.
  std::string WithBefore(size_t select) const {
    size_t first = StatementStart(select);
    while (tokens_[first].IsAnyOf("EXPLAIN ANALYZE DESCRIBE")) ++first;
    if (!tokens_[first].Is("WITH")) return "";
    size_t end = first;
    for (size_t i = first; i < select && (depths_[i] > 0 || !tokens_[i].Is("SELECT")); ++i) {
      if (depths_[i] == 0 && tokens_[i].Is(")") && !tokens_[i + 1].Is("AS")) end = i + 1;
    }
    return TextOf(first, end);
  }

  bool OfferFieldsFrom(const std::string& with, const std::string& parent,
                       const std::string& from) {
    const auto plans = [&](const std::string& items, bool lists_columns) {
      Plan plan;
      plan.statement.sql = Concat(with, " SELECT ", items, " FROM ", from);
      const auto offer = [&] {
        BindQuery(options_, plan);
        if (!lists_columns) {
          for (const Field* step : NextSteps(*plan.columns[0].field)) OfferName(step->name);
        }
        for (const ResultColumn& column : plan.columns) {
          if (lists_columns) OfferName(column.field->name);
        }
      };
      return Catch("", offer).ok();
    };
    // The name of a table is no value, but it can stand before a star.
    return parent.empty() ? plans("*", true) : plans(parent, false) || plans(parent + ".*", true);
  }

  void OfferFields(const std::string& parent) {
    if (parent.empty() && FollowsValue()) return;
    const std::optional<size_t> select = SelectAround(word_);
    if (select && OfferFieldsOfSelect(*select, parent)) return;
    const size_t start = StatementStart(word_);
    if (const auto earlier = start > 0 ? SelectAround(start - 1) : std::nullopt)
      OfferFieldsOfSelect(*earlier, parent);
    for (const auto& [name, glob] : options_.tables) OfferFieldsFrom("", parent, SpellName(name));
  }

  std::string_view text_;
  const QueryOptions& options_;
  std::vector<Token> tokens_;
  std::vector<int> depths_;  // Of each token: the brackets around it.
  size_t word_ = 0;          // The token that is being typed, or else the next one.
  size_t begin_;
  std::string_view typed_;
  std::set<std::string> words_;
};

}  // namespace
}  // namespace query

Completions CompleteSql(std::string_view text, size_t cursor, const QueryOptions& options) {
  return query::Completer(text, std::min(cursor, text.size()), options).Run();
}

}  // namespace pinstripe
