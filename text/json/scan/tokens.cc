#include "text/json/scan/tokens.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>

#include <charconv>
#include <vector>

#include "base/status.h"

#include "base/text/characters.h"

namespace pinstripe::json {
namespace {

const char* FindBackslash(const char* from, const char* end) {
  const void* found = std::memchr(from, '\\', end - from);
  return found != nullptr ? static_cast<const char*>(found) : end;
}

uint32_t CodeUnitAt(const char* token, const char* digits) {
  uint32_t unit = 0;
  if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4)
    throw Fault{token, "a string has \\u without four hex digits"};
  return unit;
}

}  // namespace

const char* Tokens::UnescapeCodePoint(const char* token, const char* digits) {
  uint32_t code = CodeUnitAt(token, digits);
  const char* end = digits + 4;
  if (code >> 10 == 0x36 && end[0] == '\\' && end[1] == 'u') {
    if (const uint32_t low = CodeUnitAt(token, end + 2); low >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
      end += 6;
    }
  }
  if (code >> 11 == 0x1b && !keep_lone_surrogates_)
    throw Fault{token, "a string has half of a surrogate pair, which UTF-8 cannot hold"};
  AppendCharacter(static_cast<int32_t>(code), unescaped_);
  return end;
}

PaddedView Tokens::Unescape(const char* token, const char* end) {
  static constexpr auto kMeanings = [] {
    std::array<char, 256> meanings{};
    for (int i = 0; i < 8; ++i) meanings["\"\\/bfnrt"[i]] = "\"\\/\b\f\n\r\t"[i];
    return meanings;
  }();
  // Looking further ahead would be wasted on a rewind.
  constexpr ptrdiff_t kAheadBytes = 4096;
  const char* const limit = end + std::min(kAheadBytes, copy_.end() - end);
  const char* at = token + 1;
  if (backslash_ < at || *backslash_ != '\\') backslash_ = FindBackslash(at, limit);
  if (backslash_ >= end) return text().Between(at, end);
  for (unescaped_.clear(); backslash_ < end; backslash_ = FindBackslash(at, limit)) {
    AppendPadded(text().Between(at, backslash_), unescaped_);
    at = backslash_ + 2;
    if (const char meaning = kMeanings[static_cast<uint8_t>(backslash_[1])]; meaning != 0) {
      unescaped_.push_back(meaning);
    } else if (backslash_[1] == 'u') {
      at = UnescapeCodePoint(token, at);
    } else {
      throw Fault{token, "a string has an unknown escape; write a backslash as \\\\"};
    }
  }
  AppendPadded(text().Between(at, end), unescaped_);
  return unescaped_.view();
}

void Tokens::Skip(const char* token, int depth) {
  switch (*token) {
    case '"':
      String(token);
      return;
    case 't':
    case 'f':
      BoolAt(token);
      return;
    case 'n':
      return ExpectNull(token);
    case '{':
    case '[': {
      if (depth == kMaxTextDepth)
        throw Fault{token, absl::StrCat("it nests more than ", kMaxTextDepth, " deep")};
      const char close = *token == '{' ? '}' : ']';
      for (bool more = Enter(close); more; more = Next(close)) {
        if (close == '}') TakeKey();
        Skip(Take(), depth + 1);
      }
      return;
    }
    default:
      NumberAt(token);
  }
}

char* Tokens::Copy(const char* token, char* out) {
  Position part = next_ - 1;
  for (Skip(token); part != next_; ++part) {
    const char* end = text_ + part[1];
    while (IsSpace(end[-1])) --end;
    out = std::copy(text_ + part[0], end, out);
  }
  return out;
}

std::string Tokens::PathTo(Position start, const char* token) {
  std::vector<std::string> keys;
  for (Rewind(start); Peek() < token;) {
    const char* next = Take();
    if (*next == '{' || *next == '[') keys.emplace_back();
    if (*next == '}' || *next == ']') keys.pop_back();
    if (*next == ',') keys.back().clear();
    if (*Peek() == ':') keys.back() = absl::Utf8SafeCHexEscape(Absl(String(next).substr(0, 100)));
  }
  std::erase(keys, "");
  return absl::StrJoin(keys, ".");
}

std::string Tokens::Describe(const char* token) {
  constexpr size_t kMaxBytes = 40;
  if (*token == '{') return "an object";
  if (*token == '[') return "an array";
  const bool quoted = *token == '"';
  size_t size = 1;
  while (size < kMaxBytes && (quoted ? token[size] != '"' || token[size - 1] == '\\'
                                     : !EndsToken(token[size]) && !EndsToken(*token)))
    ++size;
  const char* more = size == kMaxBytes ? "..." : "";
  while ((token[size] & 0xc0) == 0x80) --size;
  if (quoted) return absl::StrCat(absl::string_view(token, size), more, "\"");
  return absl::Utf8SafeCHexEscape({token, size}) + more;
}

void Tokens::Expected(const char* token, const char* what) {
  const std::string found = *token == kEnd                   ? "the end"
                            : *token == '{' || *token == '[' ? std::string{'\'', *token, '\''}
                            : *token == '"'                  ? Describe(token)
                                            : absl::StrCat("'", Describe(token), "'");
  const bool is_real = found == "'NaN'" || found == "'Infinity'" || found == "'-Infinity'";
  throw Fault{token, absl::StrCat("expected ", what, " but found ", found,
                                  is_real ? "; put it in double quotes" : "")};
}

}  // namespace pinstripe::json
