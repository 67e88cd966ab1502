// Functions of strings and bytes. Positions start at 1, and count characters in a string.
#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <array>

#include "base/text/utf8.h"
#include "query/functions/text_results.h"
#include "query/values/padded_text.h"
#include "query/values/text.h"

namespace pinstripe::query {
namespace {

constexpr int64_t kMaxTextBytes = int64_t{1} << 30;
constexpr size_t kMaxShortWidth = 48;

// Whether each position in `texts` is a byte, as far as one look at them all can tell.
bool CountsBytes(const Vector& texts, const Type& type) {
  return type.kind == Kind::kBytes || (UsesManyEntries(texts) && IsAsciiPadded(AllEntries(texts)));
}

// RowArguments::count of each row, or `otherwise` if the argument is not given.
const int64_t* CountsOf(const Call& call, size_t arg, int64_t otherwise = 0) {
  if (arg >= call.args.size()) return call.arena.Filled(call.size, otherwise);
  if (call.args[arg].constant)
    return call.arena.Filled(call.size, RowArguments{call.args, 0}.count(arg));
  return ComputeWords(call, [&](size_t i) { return RowArguments{call.args, i}.count(arg); }).words;
}

// A text that is measured in characters or in bytes.
class Units {
 public:
  Units(PaddedView text, bool in_bytes) : text_(text), in_bytes_(in_bytes) {}

  int64_t size() const {
    return static_cast<int64_t>(in_bytes_ ? text_.size() : CountCharactersPadded(text_));
  }
  // Counted from 0, and cut to what there is.
  PaddedView Slice(int64_t begin, int64_t end) const {
    begin = std::max<int64_t>(begin, 0);
    PaddedView rest = text_;
    rest.remove_prefix(Bytes(rest, begin));
    return {rest.start(), Bytes(rest, std::max<int64_t>(end - begin, 0))};
  }
  // The last `count`, which is not negative.
  PaddedView Last(int64_t count) const {
    const size_t bytes = std::min<size_t>(count, text_.size());
    const PaddedView end = text_.Part(text_.end() - bytes, bytes);
    return in_bytes_ || IsAsciiPadded(end) ? end : Slice(size() - count, kNoRow);
  }

 private:
  size_t Bytes(PaddedView text, size_t units) const {
    if (in_bytes_ || units >= text.size()) return std::min(units, text.size());
    return BytesOfCharactersPadded(text, units);
  }

  PaddedView text_;
  bool in_bytes_;
};

// Expects a text for each 't' of `kinds` and an integer for each 'i'. Gives the first one's type.
Type ExpectKinds(Arguments& args, std::string_view kinds) {
  for (size_t i = 0; i < args.size(); ++i) {
    if (kinds[i] == 't') {
      args.ExpectText(i);
    } else {
      args.Expect(i, kInteger);
    }
  }
  return args.type(0);
}

// `||` gives NULL for a NULL; CONCAT and CONCAT_WS leave it out.
Function BindConcat(Arguments& args) {
  const bool separated = args.function_name() == "concat_ws";
  bool all_bytes = true;
  for (size_t i = 0; i < args.size(); ++i) all_bytes &= args.type(i).kind == Kind::kBytes;
  const Type type = all_bytes ? kBytes : kString;
  for (size_t i = 0; i < args.size(); ++i) args.Cast(i, type);
  const auto join = [separated](const Call& call) {
    const std::span<const Vector> parts = call.args.subspan(separated ? 1 : 0);
    const Vector& separators = call.args[0];
    uint64_t max_bytes = separated ? TotalBytes(separators) * parts.size() : 0;
    for (const Vector& part : parts) max_bytes += TotalBytes(part);
    Vector joined = WriteTexts(call, max_bytes, [=](size_t i, char* to) {
      bool first = true;
      for (const Vector& part : parts) {
        if (part.is_null(i)) continue;
        if (!std::exchange(first, false) && separated) to = Copy(separators.text(i), to);
        to = Copy(part.text(i), to);
      }
      return to;
    });
    if (separated) joined.valid = separators.valid;
    return joined;
  };
  Function function{type, join};
  function.strict = args.function_name() == "||";
  return function;
}

Function BindLength(Arguments& args) {
  const Type given = args.ExpectText(0);
  const Type type = IsAmong(args.function_name(), "strlen,octet_length") ? kBytes : given;
  return {kInteger, [type](const Call& call) {
            const Vector& texts = call.args[0];
            const bool in_bytes = CountsBytes(texts, type);
            if (texts.codes == nullptr && in_bytes) {
              const auto size = [at = texts.texts.offsets](size_t i) { return at[i + 1] - at[i]; };
              return Bounded(ComputeWords(call, size), 0, kNoRow);
            }
            const auto size = [=](size_t i) { return Units(texts.text(i), in_bytes).size(); };
            return Bounded(ComputeWords(call, size), 0, kNoRow);
          }};
}

Function BindCase(Arguments& args) {
  args.Expect(0, kString);
  const bool upper = args.function_name().starts_with('u');
  return {kString, [upper](const Call& call) { return InCase(call.args[0], upper, call.arena); }};
}

// A negative start counts from the end, and a negative length reaches backwards.
Function BindSubstring(Arguments& args) {
  const Type type = ExpectKinds(args, "tii");
  return {type, [type](const Call& call) {
            return CutTexts(
                call,
                [in_bytes = CountsBytes(call.args[0], type), starts = CountsOf(call, 1),
                 lengths = CountsOf(call, 2, 2 * int64_t{kNoRow})](PaddedView whole, size_t i) {
                  const Units text(whole, in_bytes);
                  const int64_t start = starts[i] < 0 ? text.size() + starts[i] : starts[i] - 1;
                  const int64_t stop = start + lengths[i];
                  return text.Slice(std::min(start, stop), std::max(start, stop));
                });
          }};
}

// A negative count leaves that many out at the other end.
Function BindEnd(Arguments& args) {
  const Type type = ExpectKinds(args, "ti");
  const bool left = args.function_name() == "left";
  return {type, [=](const Call& call) {
            return CutTexts(call, [left, in_bytes = CountsBytes(call.args[0], type),
                                   counts = CountsOf(call, 1)](PaddedView whole, size_t i) {
              const Units text(whole, in_bytes);
              const int64_t count = counts[i];
              if (left) return text.Slice(0, count < 0 ? text.size() + count : count);
              return count < 0 ? text.Slice(-count, kNoRow) : text.Last(count);
            });
          }};
}

// Takes characters off the ends for as long as `is_unwanted(bytes of the character)`.
template <typename IsUnwanted>
PaddedView TrimCharacters(PaddedView text, bool left, bool right, IsUnwanted is_unwanted) {
  while (left && !text.empty()) {
    const std::string_view first = text.substr(0, BytesOfCharacters(text, 1));
    if (!is_unwanted(first)) break;
    text.remove_prefix(first.size());
  }
  while (right && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && IsContinuationByte(text[last])) --last;
    if (!is_unwanted(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

// Unicode's spaces include the no-break space, but neither tabs nor line ends.
bool IsSpace(std::string_view character) {
  const int32_t code = TakeCharacter(character);
  return code > 0 && character.empty() && utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

// `unwanted` is ASCII. With kAnySpace it is a space, and stands for all of Unicode's.
template <bool kAnySpace>
Vector TrimBytes(const Call& call, std::string_view unwanted, bool left, bool right) {
  std::array<uint8_t, 256> is_unwanted{};
  for (const char byte : unwanted) is_unwanted[static_cast<uint8_t>(byte)] = 1;
  return CutTexts(call, [&is_unwanted, left, right](PaddedView text, size_t) {
    const auto goes = [&](size_t at) { return is_unwanted[static_cast<uint8_t>(text[at])]; };
    size_t begin = 0;
    size_t end = text.size();
    // The first two at each end go without a branch, which would often be mispredicted.
    for (int i = 0; i < 2 && text.size() > 4; ++i) {
      begin += goes(begin) & static_cast<uint8_t>(left);
      end -= goes(end - 1) & static_cast<uint8_t>(right);
    }
    while (left && begin < end && goes(begin) != 0) ++begin;
    while (right && begin < end && goes(end - 1) != 0) --end;
    const PaddedView rest = text.Part(text.data() + begin, end - begin);
    if (kAnySpace && !rest.empty() && !absl::ascii_isascii(rest.front() | rest.back())) [[unlikely]]
      return TrimCharacters(rest, left, right, IsSpace);
    return rest;
  });
}

Function BindTrim(Arguments& args) {
  const Type type = ExpectKinds(args, "tt");
  const bool left = args.function_name() != "rtrim";
  const bool right = args.function_name() != "ltrim";
  return {type, [=](const Call& call) {
            if (call.args.size() == 1) return TrimBytes<true>(call, " ", left, right);
            const Vector& unwanted = call.args[1];
            if (unwanted.constant && IsAsciiPadded(unwanted.texts[0]))
              return TrimBytes<false>(call, unwanted.texts[0], left, right);
            return CutTexts(call, [&](PaddedView text, size_t i) {
              return TrimCharacters(text, left, right, [&](std::string_view character) {
                return unwanted.text(i).find(character) != std::string_view::npos;
              });
            });
          }};
}

Function BindReplace(Arguments& args) {
  return RowWise(ExpectKinds(args, "ttt"), [](const RowArguments& row, ValueStore& out) {
    PaddedView rest = row.text(0);
    const std::string_view old = row.text(1);
    const PaddedView replacement = row.text(2);
    for (size_t at = 0; !old.empty() && (at = FindPadded(rest, old)) != std::string_view::npos;) {
      AppendPadded(rest.substr(0, at), out.text());
      AppendPadded(replacement, out.text());
      rest.remove_prefix(at + old.size());
    }
    AppendPadded(rest, out.text());
    out.EndText();
  });
}

// Counted from 1, or backwards from -1.
PaddedView NthPart(PaddedView text, std::string_view separator, int64_t index) {
  const auto skip_part = [separator](PaddedView& rest) {
    const size_t at = FindPadded(rest, separator);
    rest.remove_prefix(at == std::string_view::npos ? rest.size() : at + separator.size());
    return at != std::string_view::npos;
  };
  if (index < 0) {
    index += 2;
    for (PaddedView rest = text; skip_part(rest);) ++index;
  }
  if (index <= 0) return text.substr(0, 0);
  while (--index > 0 && skip_part(text)) {
  }
  return text.substr(0, FindPadded(text, separator));
}

// An empty separator splits into characters.
Function BindSplitPart(Arguments& args) {
  const Type type = ExpectKinds(args, "tti");
  return {type, [type](const Call& call) {
            return CutTexts(call, [type, separators = call.args[1], indexes = CountsOf(call, 2)](
                                      PaddedView whole, size_t i) {
              if (!separators.text(i).empty())
                return NthPart(whole, separators.text(i), indexes[i]);
              const Units text(whole, type.kind == Kind::kBytes);
              const int64_t index = indexes[i] < 0 ? indexes[i] + text.size() + 1 : indexes[i];
              return text.Slice(index - 1, index);
            });
          }};
}

Function BindPosition(Arguments& args) {
  const Type type = ExpectKinds(args, "tt");
  return {
      kInteger, [type](const Call& call) {
        const auto position = [texts = call.args[0], needles = call.args[1],
                               in_bytes = CountsBytes(call.args[0], type)](size_t i) -> int64_t {
          const size_t at = FindPadded(texts.text(i), needles.text(i));
          if (at == std::string_view::npos) return 0;
          return 1 + Units({texts.text(i).start(), at}, in_bytes).size();
        };
        return Bounded(ComputeWords(call, position), 0, kNoRow);
      }};
}

// Takes what a reader sees as one character, such as a letter with its accents, or a flag.
std::string_view TakeGrapheme(std::string_view& text) {
  // Below the combining accents, only CR and LF join.
  constexpr int32_t kFirstJoining = 0x300;
  const std::string_view whole = text;
  int32_t state = 0;
  for (int32_t last = TakeCharacter(text); !text.empty();) {
    std::string_view rest = text;
    const int32_t next = TakeCharacter(rest);
    if (std::min(last, next) < 0 || (std::max(last, next) < kFirstJoining && last != '\r') ||
        utf8proc_grapheme_break_stateful(last, next, &state))
      break;
    last = next;
    text = rest;
  }
  return whole.substr(0, whole.size() - text.size());
}

// As in DuckDB, ASCII text is reversed by bytes, and any other by graphemes.
char* WriteReversed(PaddedView text, char* to) {
  char* const end = to + text.size();
  to = end;
  const bool is_ascii = IsAsciiPadded(text);
  while (!text.empty()) {
    if (is_ascii && text.size() >= 8) {
      Store(__builtin_bswap64(Load<uint64_t>(text.data())), to -= 8);
      text.remove_prefix(8);
    } else if (is_ascii ||
               (text.size() > 1 && text[0] != '\r' && absl::ascii_isascii(text[0] | text[1]))) {
      *--to = text[0];
      text.remove_prefix(1);
    } else {
      const std::string_view grapheme = TakeGrapheme(text);
      std::ranges::copy(grapheme, to -= grapheme.size());
    }
  }
  return end;
}

Function BindReverse(Arguments& args) {
  args.Expect(0, kString);
  return {kString, [](const Call& call) {
            const Vector& texts = call.args[0];
            return WriteTexts(call, TotalBytes(texts), [texts](size_t i, char* to) {
              return WriteReversed(texts.text(i), to);
            });
          }};
}

void AppendCopies(PaddedView text, int64_t copies, Buffer<char>& out) {
  if (text.empty()) return;
  if (Int128{copies} * text.size() > kMaxTextBytes) FailOutOfRange("the text would exceed 1 GiB");
  for (; copies > 0; --copies) Append(out, text);
}

Function BindRepeat(Arguments& args) {
  return Fallible(RowWise(ExpectKinds(args, "ti"), [](const RowArguments& row, ValueStore& out) {
    AppendCopies(row.text(0), row.count(1), out.text());
    out.EndText();
  }));
}

// Where the texts are measured in bytes, and filled up to one short width with one byte.
Vector PadWithByte(const Call& call, size_t width, char filler, bool left) {
  return WriteTexts(call, width * call.size, [=, texts = call.args[0]](size_t i, char* to) {
    const PaddedView text = texts.text(i).substr(0, width);
    if (left) std::memset(to, filler, kMaxShortWidth);
    char* const end = Copy(text, to + (left ? width - text.size() : 0));
    if (!left) std::memset(end, filler, kMaxShortWidth);
    return to + width;
  });
}

Function BindPad(Arguments& args) {
  const Type type = ExpectKinds(args, "tit");
  const bool left = args.function_name() == "lpad";
  Function function = Fallible(RowWise(type, [=](const RowArguments& row, ValueStore& out) {
    const Units text(row.text(0), type.kind == Kind::kBytes);
    const int64_t missing = row.count(1) - text.size();
    if (missing <= 0) return out.AppendText(text.Slice(0, row.count(1)));
    static constexpr char kSpaceAndPadding[1 + kPaddingBytes] = " ";
    const PaddedView filler =
        row.size() > 2 ? row.text(2) : AssumePadded(kSpaceAndPadding, 1).view(1);
    const Units fill(filler, type.kind == Kind::kBytes);
    if (fill.size() == 0) Fail("cannot pad with an empty text");
    if (!left) Append(out.text(), row.text(0));
    AppendCopies(filler, missing / fill.size(), out.text());
    Append(out.text(), fill.Slice(0, missing % fill.size()));
    out.AppendText(left ? row.text(0) : PaddedView());
  }));
  function.kernel = [=, general = function.kernel](const Call& call) {
    if (call.size == 0 || !std::ranges::all_of(call.args.subspan(1), &Vector::constant))
      return general(call);
    const RowArguments first{call.args, 0};
    const std::string_view filler = first.size() > 2 ? first.text(2) : std::string_view(" ");
    const auto width = static_cast<size_t>(first.count(1));
    return width <= kMaxShortWidth && filler.size() == 1 && CountsBytes(call.args[0], type)
               ? PadWithByte(call, width, filler[0], left)
               : general(call);
  };
  return function;
}

Function BindCodePoint(Arguments& args) {
  args.Expect(0, kString);
  return RowWise(kInteger, [](const RowArguments& row, ValueStore& out) {
    PaddedView text = row.text(0);
    out.AppendInteger(text.empty() ? 0 : std::abs(TakeCharacter(text)));
  });
}

Function BindCharacter(Arguments& args) {
  args.Expect(0, kInteger);
  return Fallible(RowWise(kString, [](const RowArguments& row, ValueStore& out) {
    const int64_t code = row.count(0);
    if (code < 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
      Fail(FormatInteger(row.integer(0)), " is not a Unicode character");
    }
    AppendCharacter(static_cast<int32_t>(code), out.text());
    out.EndText();
  }));
}

}  // namespace

FunctionFamily StringFunctions() {
  static constexpr Definition<Function> kFamily[] = {
      {"||,concat,concat_ws", 1, kAnyNumber, BindConcat},
      {"length,len,char_length,strlen,octet_length", 1, 1, BindLength},
      {"lower,upper,lcase,ucase", 1, 1, BindCase},
      {"substr,substring", 2, 3, BindSubstring},
      {"left,right", 2, 2, BindEnd},
      {"trim,ltrim,rtrim", 1, 2, BindTrim},
      {"replace", 3, 3, BindReplace},
      {"split_part", 3, 3, BindSplitPart},
      {"strpos,instr,position", 2, 2, BindPosition},
      {"reverse", 1, 1, BindReverse},
      {"repeat", 2, 2, BindRepeat},
      {"lpad,rpad", 2, 3, BindPad},
      {"ascii", 1, 1, BindCodePoint},
      {"chr", 1, 1, BindCharacter},
  };
  return kFamily;
}

}  // namespace pinstripe::query
