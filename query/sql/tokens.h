#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/runtime/failure.h"

namespace pinstripe::query {

struct Token {
  enum class Form { kWord, kQuotedName, kNumber, kString, kSymbol, kEnd, kUnclosed };

  bool is_name() const { return form == Form::kWord || form == Form::kQuotedName; }
  // Whether this is the given symbol, or the given keyword in any letter case.
  bool Is(std::string_view spelling) const;
  // The same for any of several, which are separated by spaces.
  bool IsAnyOf(std::string_view spellings) const;
  // Whether this can be a name where a keyword might also stand.
  bool IsFreeName() const;

  Form form = Form::kEnd;
  std::string text;  // Without quotes.
  Place place;
};

// The tokens of text that may still be being typed, without a kEnd. A quote or comment that is
// still open comes last, as a kUnclosed with all the rest of the text.
std::vector<Token> TokensSoFar(std::string_view sql);
// The same without holding them, for text of any size.
void ForEachTokenSoFar(std::string_view sql, absl::FunctionRef<void(const Token&)> consume);

// The tokens of a query, with a position among them.
class SqlTokens {
 public:
  explicit SqlTokens(std::string_view sql);

  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();
  // Takes the given keywords or symbols, which are separated by spaces, if they all come next.
  bool Accept(std::string_view spellings);
  void Expect(std::string_view spellings);
  [[noreturn]] void FailExpecting(std::string_view what) const;

  // From `begin` to the end of the last token taken.
  Place Since(Place begin) const { return {begin.begin, tokens_[next_ - 1].place.end}; }

 private:
  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace pinstripe::query
