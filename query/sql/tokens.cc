#include "query/sql/tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "query/values/text.h"

namespace pinstripe::query {
namespace {

// The length of the space or invisible character that `text` starts with, or 0.
size_t BlankLength(std::string_view text) {
  // The first and last of each range. UTF-8 sorts as the characters do.
  static constexpr std::pair<std::string_view, std::string_view> kBlanks[] = {
      {"\t", "\r"},         {" ", " "},           {"\xc2\x85", "\xc2\x85"}, {"\u00a0", "\u00a0"},
      {"\u00ad", "\u00ad"}, {"\u1680", "\u1680"}, {"\u2000", "\u200f"},     {"\u2028", "\u2029"},
      {"\u202f", "\u202f"}, {"\u205f", "\u2064"}, {"\u3000", "\u3000"},     {"\ufeff", "\ufeff"}};
  for (const auto& [first, last] : kBlanks) {
    const std::string_view character = text.substr(0, first.size());
    if (character >= first && character <= last) return character.size();
  }
  return 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : sql_(sql) {
    if (sql.starts_with("\xff\xfe") || sql.starts_with("\xfe\xff")) {
      Fail("the query is in UTF-16; save it as UTF-8");
    }
  }

  Token Next() {
    SkipBlanks();
    Token token{.place = {at_, at_}};
    if (at_ == sql_.size()) return token;
    const char first = sql_[at_];
    if (first == '\'' || first == '"' || first == '`') {
      token.form = first == '\'' ? Token::Form::kString : Token::Form::kQuotedName;
      token.text = Quoted(first);
    } else {
      token.form = Unquoted();
      token.text = sql_.substr(token.place.begin, at_ - token.place.begin);
    }
    token.place.end = at_;
    return token;
  }

 private:
  char Byte(size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }

  bool InWord() const {
    if ((Byte() & 0x80) != 0) return BlankLength(sql_.substr(at_)) == 0;
    return absl::ascii_isalnum(Byte()) || Byte() == '_';
  }

  bool Skip(std::string_view text) {
    if (!sql_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  void SkipBlanks() {
    while (true) {
      if (const size_t length = BlankLength(sql_.substr(at_)); length > 0) {
        at_ += length;
      } else if (Skip("--")) {
        at_ = std::min(sql_.find_first_of("\r\n", at_), sql_.size());
      } else if (Skip("/*")) {
        const size_t end = sql_.find("*/", at_);
        if (end == std::string_view::npos) FailAt({at_ - 2, at_}, "this comment never ends");
        at_ = end + 2;
      } else {
        return;
      }
    }
  }

  std::string Quoted(char quote) {
    const size_t begin = at_;
    std::string text;
    while (true) {
      const size_t end = sql_.find(quote, ++at_);
      if (end == std::string_view::npos) FailAt({begin, begin + 1}, "this quote is never closed");
      text += sql_.substr(at_, end - at_);
      at_ = end + 1;
      if (Byte() != quote) return text;
      text += quote;
    }
  }

  Token::Form Unquoted() {
    if (absl::ascii_isdigit(Byte()) || (Byte() == '.' && absl::ascii_isdigit(Byte(1)))) {
      const bool hex = Skip("0x") || Skip("0X");
      while (InWord() || Byte() == '.') {
        const bool exponent = !hex && (Byte() == 'e' || Byte() == 'E');
        at_ += exponent && (Byte(1) == '-' || Byte(1) == '+') ? 2 : 1;
      }
      return Token::Form::kNumber;
    }
    if (InWord()) {
      while (InWord()) ++at_;
      return Token::Form::kWord;
    }
    for (const char* pair : {"<=", ">=", "<>", "!=", "==", "||", "::", "//", "<<", ">>", "**"}) {
      if (Skip(pair)) return Token::Form::kSymbol;
    }
    ++at_;
    return Token::Form::kSymbol;
  }

  std::string_view sql_;
  size_t at_ = 0;
};

}  // namespace

bool Token::Is(std::string_view spelling) const {
  return (form == Form::kWord || form == Form::kSymbol) &&
         absl::EqualsIgnoreCase(text, Absl(spelling));
}

bool Token::IsAnyOf(std::string_view spellings) const {
  for (const absl::string_view spelling : absl::StrSplit(Absl(spellings), ' ')) {
    if (Is({spelling.data(), spelling.size()})) return true;
  }
  return false;
}

bool Token::IsFreeName() const {
  return is_name() && !IsAnyOf(
                          "AND AS BETWEEN CASE CROSS DISTINCT ELSE END EXCEPT FROM FULL GROUP "
                          "HAVING ILIKE IN INNER INTERSECT IS JOIN LEFT LIKE LIMIT NOT OFFSET ON "
                          "OR ORDER RIGHT SELECT THEN UNION WHEN WHERE WITH WITHIN");
}

void ForEachTokenSoFar(std::string_view sql, absl::FunctionRef<void(const Token&)> consume) {
  try {
    Lexer lexer(sql);
    for (Token token; (token = lexer.Next()).form != Token::Form::kEnd;) consume(token);
  } catch (const Failure& failure) {
    const size_t begin = failure.place.value_or(Place()).begin;
    consume({Token::Form::kUnclosed, std::string(sql.substr(begin)), {begin, sql.size()}});
  }
}

std::vector<Token> TokensSoFar(std::string_view sql) {
  std::vector<Token> tokens;
  ForEachTokenSoFar(sql, [&](const Token& token) { tokens.push_back(token); });
  return tokens;
}

SqlTokens::SqlTokens(std::string_view sql) {
  constexpr size_t kMaxTokens = 1'000'000;
  Lexer lexer(sql);
  do {
    if (tokens_.size() > kMaxTokens) {
      FailAt(tokens_.back().place, "the query has more than ", kMaxTokens,
             " words and symbols; put long lists of values into a file, and join that");
    }
    tokens_.push_back(lexer.Next());
  } while (tokens_.back().form != Token::Form::kEnd);
  // An error at the end points just past the last token, rather than at blank lines after it.
  const size_t end = tokens_.size() > 1 ? tokens_[tokens_.size() - 2].place.end : 0;
  tokens_.back().place = {end, end};
}

const Token& SqlTokens::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& SqlTokens::Take() {
  const Token& token = Peek();
  if (token.form != Token::Form::kEnd) ++next_;
  return token;
}

bool SqlTokens::Accept(std::string_view spellings) {
  size_t count = 0;
  for (size_t begin = 0; begin < spellings.size(); ++count) {
    const size_t end = std::min(spellings.find(' ', begin), spellings.size());
    if (!Peek(count).Is(spellings.substr(begin, end - begin))) return false;
    begin = end + 1;
  }
  next_ += count;
  return true;
}

void SqlTokens::Expect(std::string_view spellings) {
  if (!Accept(spellings)) FailExpecting(Concat("'", spellings, "'"));
}

void SqlTokens::FailExpecting(std::string_view what) const {
  const Token& found = Peek();
  FailAt(found.place, "syntax error: expected ", what, " but found ",
         found.form == Token::Form::kEnd ? "the end of the query" : Excerpt(found.text));
}

}  // namespace pinstripe::query
