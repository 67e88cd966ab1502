#include "text/json/scan/boundaries.h"

#include <algorithm>
#include <cstring>

#include "text/json/scan/tokens.h"

namespace pinstripe::json {
namespace {

bool IsAmong(char c, std::string_view set) { return set.find(c) != set.npos; }

// A square bracket differs from its curly one in one bit.
int DepthChange(char c) { return int{(c | 0x20) == '{'} - int{(c | 0x20) == '}'}; }

const char* EndOfLine(const char* at, const char* end) {
  const void* found = std::memchr(at, '\n', end - at);
  return found != nullptr ? static_cast<const char*>(found) : end;
}

bool IsLineBreak(char c) { return c == '\n' || c == '\r'; }

// For the rare paths: a lone CR ends a line too.
const char* NextLineBreak(const char* at, const char* end) {
  return std::find_if(at, end, IsLineBreak);
}

// How far `at` is indented, or 0 if anything else comes before it on its line.
ptrdiff_t IndentOf(const char* begin, const char* at) {
  const char* line = at;
  while (line > begin && (line[-1] == ' ' || line[-1] == '\t')) --line;
  return line == begin || IsLineBreak(line[-1]) ? at - line : 0;
}

// Whether what follows a value on its line, if anything, may be the start of a record.
bool EndsRecord(const char* value_end, const char* end) {
  const char* const next = SkipSpace(value_end, end);
  if (next == end || NextLineBreak(value_end, next) != next) return true;
  // Files that were joined with `cat` have a byte order mark each.
  return *next == '{' || *next == '[' || std::string_view(next, end).starts_with("\xef\xbb\xbf");
}

// No string holds a line break, and only at the top do two values have no punctuation between them.
bool IsTopLevelLine(const char* begin, const char* line) {
  if (IsSpace(*line) || IsAmong(*line, ",:]}")) return false;
  while (line > begin && IsSpace(line[-1])) --line;
  return line > begin && !IsAmong(line[-1], ",:[{");
}

// Or `begin`, if there is none.
const char* LastTopLevelLine(const char* begin, const char* end) {
  for (const char* at = end; at != begin;) {
    at = static_cast<const char*>(memrchr(begin, '\n', at - begin));
    if (at == nullptr) break;
    if (at + 1 != end && IsTopLevelLine(begin, at + 1)) return at + 1;
  }
  return begin;
}

// Returns the closing quote, or else the end of the line or of the text.
const char* EndOfString(const char* quote, const char* end) {
  const auto bytes_equal = [](uint64_t word, char c) {
    word ^= 0x0101010101010101 * c;
    return (word - 0x0101010101010101) & ~word & 0x8080808080808080;
  };
  for (const char* at = quote + 1; at < end;) {
    const auto word = Load<uint64_t>(at);
    const uint64_t stops = bytes_equal(word, '"') | bytes_equal(word, '\\') |
                           bytes_equal(word, '\n') | bytes_equal(word, '\r');
    at += std::countr_zero(stops) / 8;
    if (stops == 0) continue;
    if (*at != '\\') return std::min(at, end);
    at += IsLineBreak(at[1]) ? 1 : 2;
  }
  return end;
}

// Such a window ends within a record, which is then indexed twice, so it is longer.
constexpr ptrdiff_t kBlindWindowBytes = 256 << 10;

// A brace is seldom inside a string.
const char* EndOfBlindWindow(const char* begin, const char* end) {
  const char* const brace = std::find(begin + std::min(kBlindWindowBytes, end - begin), end, '}');
  return brace == end ? end : brace + 1;
}

class JsonCutter final : public TextCutter {
 public:
  explicit JsonCutter(RecordForm form) : form_(form) {}

  TextCut Cut(PaddedView text, bool is_last) override {
    if (is_last) return {text.size(), context_};
    const char* const begin = text.data();
    const char* const end = begin + text.size();
    if (context_ == kInArray) return CutByBrackets(begin, end);
    const char* cut = LastTopLevelLine(begin, end);
    // A pipe that has gone quiet ends with a whole record.
    if (text.ends_with('\n') && *cut == '{') {
      const char* record_end = EndOfValue(cut, end);
      if (record_end != end && SkipSpace(record_end, end) == end) cut = end;
    }
    if (cut == begin) return CutByBrackets(begin, end);
    return {static_cast<size_t>(cut - begin), kAtTop};
  }

 private:
  TextCut CutByBrackets(const char* begin, const char* end) {
    const int first_context = context_;
    RunContext context = context_;
    const char* cut = begin;
    bool after_object = false;
    const char* indexed = begin;
    for (const char* at = begin; (at = SkipSpace(at, end)) != end;) {
      if (context == kInArray && (*at == ',' || *at == ']')) {
        if (*at++ == ']') context = kAtTop;
      } else if (context == kAtTop && OpensArray(at, end, form_)) {
        context = kInArray;
        ++at;
      } else {
        if (context == kInArray && at >= indexed) {
          indexed = EndOfBlindWindow(at, end);
          at = LastObjectOfArray(at, indexed);
        }
        // The words of a line that is not JSON stay together, as one bad record.
        if (context == kInArray || (*at == '{' && after_object)) {
          cut = at;
          context_ = context;
        }
        after_object = *at == '{';
        at = EndOfValue(at, end);
      }
    }
    return {static_cast<size_t>(cut - begin), first_context};
  }

  // Goes from an element to the last object that starts in the window, many times faster than
  // EndOfValue would. It stays where it is if the window cannot be indexed.
  const char* LastObjectOfArray(const char* element, const char* end) {
    if (tokens_.Index({element, end}) != nullptr) return element;
    size_t last = 0;
    for (int depth = 0; depth >= 0 && *tokens_.Peek() != Tokens::kEnd;) {
      const char* const token = tokens_.Take();
      if (depth == 0 && *token == '{') last = tokens_.OffsetOf(token);
      depth += DepthChange(*token);
    }
    return element + last;
  }

  Tokens tokens_{/*keep_lone_surrogates=*/true};
  RecordForm form_;
  RunContext context_ = kAtTop;
};

}  // namespace

std::unique_ptr<TextCutter> NewCutter(RecordForm form) {
  return std::make_unique<JsonCutter>(form);
}

const char* SkipSpace(const char* at, const char* end) {
  while (at != end && IsSpace(*at)) ++at;
  return at;
}

bool OpensArray(const char* at, const char* end, RecordForm form) {
  if (*at != '[' || form == RecordForm::kMayBeArray) return false;
  const char* const first = SkipSpace(at + 1, end);
  if (first != end && *first != '{' && *first != ']') return false;
  // The tail of a torn line may start with a list: `[{"sku":7}],"total":3}`.
  const char* line_end = EndOfLine(at, end);
  while (IsSpace(line_end[-1])) --line_end;
  return line_end[-1] != '}' || EndsRecord(EndOfValue(at, line_end), line_end);
}

bool StandsAlone(const char* begin, const char* at, const char* value_end, const char* end) {
  while (IsSpace(value_end[-1])) --value_end;
  if (!EndsRecord(value_end, end)) return false;
  // In pretty-printed text, the bracket that encloses it follows, further to the left.
  const char* const next = SkipSpace(value_end, end);
  return next == end || !IsAmong(*next, "]}") || IndentOf(begin, next) >= IndentOf(begin, at);
}

const char* EndOfWindow(const char* begin, const char* end, RunContext context) {
  if (context == kInArray) return EndOfBlindWindow(begin, end);
  const char* const far = begin + std::min(kBlindWindowBytes, end - begin);
  const char* at = begin + std::min(kWindowBytes, end - begin);
  while ((at = EndOfLine(at, far)) != far && ++at != far) {
    if (IsTopLevelLine(begin, at)) return at;
  }
  return EndOfBlindWindow(begin, end);
}

const char* EndOfValue(const char* at, const char* end) {
  if (*at == '"') return std::min(EndOfString(at, end) + 1, end);
  if (*at != '{' && *at != '[')
    return std::find_if(at + 1, end, [](char c) { return IsSpace(c) || IsAmong(c, ",[]{}"); });
  const char* const begin = at;
  for (int depth = 0; at < end; ++at) {
    if (*at == '"') at = EndOfString(at, end);
    if (at == end) break;
    depth += DepthChange(*at);
    if (depth == 0 || depth > kMaxTextDepth) return at + 1;
    if (IsLineBreak(*at) && at + 1 != end && IsTopLevelLine(begin, at + 1)) return at;
  }
  return end;
}

const char* EndOfBadLines(const char* begin, const char* at, const char* end) {
  const char* line = at;
  while (line > begin && (line[-1] == ' ' || line[-1] == '\t')) --line;
  const ptrdiff_t indent = at - line;
  const char* last = NextLineBreak(at, end);
  while (*at == '{' && last != end) {
    const char* next = SkipSpace(last, end);
    for (line = next; !IsLineBreak(line[-1]);) --line;
    if (next == end || (next - line <= indent && !IsAmong(*next, "}]"))) break;
    last = NextLineBreak(next, end);
  }
  return last;
}

}  // namespace pinstripe::json
