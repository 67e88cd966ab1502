// JSON text as a sequence of tokens.
//
// simdjson's first stage finds where each token starts, and checks the UTF-8 and the quotes. That
// is the part of simdjson whose kernel is chosen at run time; its On-Demand layer is fixed at
// compile time, and its DOM rounds or refuses long numbers. So the readers follow the tokens
// themselves.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "text/json/scan/numbers.h"

namespace pinstripe::json {

// Thrown at whatever is wrong with a record, so that the readers' loops check no status.
struct Fault {
  const char* at;  // A token.
  std::string message;
};

// The most arrays and objects that a record may have around one value.
inline constexpr int kMaxTextDepth = 1024;

inline bool IsSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

// A token is a pointer to its first character, in padded memory. After the last comes kEnd.
class Tokens {
 public:
  using Position = const uint32_t*;
  // No other token starts with white space, and no rule accepts it.
  static constexpr char kEnd = '\n';

  // Half a surrogate pair is a fault, or is kept as the three bytes that UTF-8 would give it.
  explicit Tokens(bool keep_lone_surrogates);
  ~Tokens();

  // Starts on a copy of `text`. Returns null, or why it cannot be JSON.
  const char* Index(std::string_view text);

  // More than the wire bytes of any record in the text.
  size_t max_wire_bytes() const { return 3 * copy_.size() + 32 * count_ + 256; }
  PaddedView text() const { return copy_.view(); }
  size_t OffsetOf(const char* token) const { return token - text_; }
  Position position() const { return next_; }
  void Rewind(Position position) {
    next_ = position;
    backslash_ = text_;
  }

  const char* Peek() const { return text_ + *next_; }
  const char* Take() { return text_ + *next_++; }

  // For `for (bool more = Enter('}'); more; more = Next('}'))`, after the opening bracket.
  bool Enter(char close) {
    if (*Peek() != close) return true;
    ++next_;
    return false;
  }
  bool Next(char close) {
    const char* token = Take();
    if (*token == ',') return true;
    if (*token != close) [[unlikely]]
      Expected(token, close == '}' ? "',' or '}'" : "',' or ']'");
    return false;
  }
  void TakeColon() {
    if (const char* token = Take(); *token != ':') [[unlikely]]
      Expected(token, "':'");
  }
  // Takes a key and its colon. The result lasts as that of String does.
  PaddedView TakeKey() {
    const char* token = Take();
    if (*token != '"') [[unlikely]]
      Expected(token, "a key in double quotes");
    const PaddedView key = String(token);
    TakeColon();
    return key;
  }

  // The rest are for the token that was just taken.

  // The result lasts until the next call.
  PaddedView String(const char* token) {
    const char* end = Peek() - 1;
    while (*end != '"') [[unlikely]]-- end;
    if (end > backslash_) [[unlikely]]
      return Unescape(token, end);
    return text().Between(token + 1, end);
  }
  [[gnu::always_inline]] static Number NumberAt(const char* token) {
    Number number;
    if (!ParseNumber(token, number) || !EndsToken(token[number.text.size()])) [[unlikely]]
      Expected(token, "a value");
    return number;
  }
  static bool BoolAt(const char* token) {
    const bool value = *token == 't';
    value ? ExpectWord(token, "true") : ExpectWord(token, "false");
    return value;
  }
  static void ExpectNull(const char* token) { ExpectWord(token, "null"); }
  // Checks a whole value, and goes past it.
  void Skip(const char* token, int depth = 0);
  // The same, and writes its text without white space. Returns the end of that.
  char* Copy(const char* token, char* out);

  // The keys on the way from the well-formed value at `start` to `token`, joined by dots.
  std::string PathTo(Position start, const char* token);

  // The start of a value, for messages.
  static std::string Describe(const char* token);
  [[noreturn]] static void Expected(const char* token, const char* what);

 private:
  static bool EndsToken(char c) {
    static constexpr auto kEnds = [] {
      std::array<bool, 256> ends{};
      for (const uint8_t end : std::string_view(" \n\r\t,:[]{}")) ends[end] = true;
      return ends;
    }();
    return kEnds[static_cast<uint8_t>(c)];
  }
  static void ExpectWord(const char* token, std::string_view word) {
    if (std::memcmp(token, word.data(), word.size()) != 0 || !EndsToken(token[word.size()]))
        [[unlikely]]
      Expected(token, "a value");
  }
  PaddedView Unescape(const char* token, const char* end);
  const char* UnescapeCodePoint(const char* token, const char* digits);

  const char* text_ = nullptr;
  Position next_ = nullptr;
  // There is no backslash between the last string that was read and here.
  const char* backslash_ = nullptr;
  size_t count_ = 0;
  bool keep_lone_surrogates_;
  Buffer<char> copy_;
  Buffer<char> unescaped_;
  struct Indexer;
  std::unique_ptr<Indexer> indexer_;
};

}  // namespace pinstripe::json
