// LIKE, regular expressions and searches for plain text.
#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/bytes.h"
#include "base/per_thread.h"
#include "query/functions/function.h"
#include "query/values/kernels.h"
#include "query/values/padded_text.h"
#include "query/values/regex.h"
#include "query/values/text.h"

namespace pinstripe::query {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

// A pattern that is plain text with gaps of any length: "a%b%" has the parts "a", "b" and "".
class GappedText {
 public:
  explicit GappedText(std::vector<std::string> parts) : parts_(std::move(parts)) {}

  bool Matches(std::string_view text) const {
    if (parts_.size() == 1) return text == parts_[0];
    if (!text.starts_with(parts_.front())) return false;
    text.remove_prefix(parts_.front().size());
    for (size_t i = 1; i + 1 < parts_.size(); ++i) {
      const size_t at = text.find(parts_[i]);
      if (at == kNotFound) return false;
      text.remove_prefix(at + parts_[i].size());
    }
    return text.ends_with(parts_.back());
  }

  Vector Match(const Call& call) const {
    const Vector texts = call.args[0];
    const auto longest =
        std::max_element(parts_.begin(), parts_.end(),
                         [](const auto& a, const auto& b) { return a.size() < b.size(); });
    if (parts_.size() == 2 && (parts_[0].empty() || parts_[1].empty()))
      return MatchEnd(call, *longest, /*at_start=*/parts_[1].empty());
    if (parts_.size() < 3 || longest->empty() || !UsesManyEntries(texts)) {
      return ComputeWords(call, [&](size_t i) { return Matches(texts.text(i)); });
    }
    int64_t* found = Search(texts.Entries(), *longest, call.arena);
    if (parts_.size() > 3 || !parts_.front().empty() || !parts_.back().empty()) {
      for (uint32_t i = 0; i < texts.entries; ++i)
        found[i] = found[i] != 0 && Matches(texts.texts[i]);
    }
    return Vector::OfWords(GatherArray(found, texts.codes, call.size, call.arena), call.size);
  }

  Summary Bound(const Summary& texts) const {
    const std::string& prefix = parts_.front();
    const bool all_below = texts.high_text && *texts.high_text < prefix;
    const bool all_above = texts.low_text.substr(0, prefix.size()) > prefix;
    return Summary::OfCondition(!all_below && !all_above, true);
  }

 private:
  static Vector MatchEnd(const Call& call, std::string_view end, bool at_start) {
    return ComputeWords(call, [=, texts = call.args[0], end = call.arena.Copy(end)](size_t i) {
      const PaddedView text = texts.text(i);
      const size_t shared = std::min(end.size(), text.size());
      return AreEqualPadded(text.Part(at_start ? text.data() : text.end() - shared, shared), end);
    });
  }

  // Which texts have `needle` in them. They lie end to end, so one pass marks where it may start.
  static int64_t* Search(const Vector& texts, std::string_view needle, Arena& arena) {
    constexpr int kBitsPerLoad = 56;
    const uint32_t* offsets = texts.texts.offsets;
    const PaddedView all = AllEntries(texts);
    char* marks = arena.Allocate<char>(all.size() / 8);
    MarkCandidates(all, needle, marks);
    auto* __restrict found = arena.Allocate<int64_t>(texts.size);
    const int64_t last = static_cast<int64_t>(needle.size()) - 1;
    // The distance from `start` to the next mark, or kBitsPerLoad if that is less.
    const auto to_mark = [marks](int64_t start) {
      return std::countr_zero(Load<uint64_t>(marks + (start >> 3)) >> (start & 7) |
                              uint64_t{1} << kBitsPerLoad);
    };
    // The marks are exact for a needle of up to three bytes, so only a long text needs a closer
    // look.
    const bool exact = last <= 2;
    const int64_t origin = offsets[0];
    for (size_t row = 0, size = texts.size; row < size; ++row) {
      int64_t start = offsets[row] - origin;
      const int64_t end = offsets[row + 1] - origin - last;
      int step = to_mark(start);
      if (exact ? end - start > kBitsPerLoad : start + step < end) {
        while (start + step < end &&
               (step == kBitsPerLoad || !all.substr(start + step).starts_with(needle))) {
          start += step + (step != kBitsPerLoad);
          step = to_mark(start);
        }
      }
      found[row] = start + step < end;
    }
    return found;
  }

  std::vector<std::string> parts_;
};

Function GappedTextTest(std::vector<std::string> parts) {
  const GappedText pattern(std::move(parts));
  Function function{kBool, [pattern](const Call& call) { return pattern.Match(call); }};
  function.bound = [pattern](std::span<const Summary> of) { return pattern.Bound(of[0]); };
  return function;
}

// A LIKE pattern in two forms.
struct LikePattern {
  LikePattern(std::string_view pattern, std::string_view escape) {
    for (size_t i = 0; i < pattern.size(); ++i) {
      const bool escaped = !escape.empty() && pattern[i] == escape[0];
      if (escaped && ++i == pattern.size())
        Fail("a LIKE pattern cannot end in its escape character");
      if (!escaped && pattern[i] == '%') {
        parts.emplace_back();
        regex += "\\C*";  // Any bytes, as for GappedText, even if they are not UTF-8.
      } else if (!escaped && pattern[i] == '_') {
        has_single_wildcard = true;
        parts.emplace_back();
        regex += '.';
      } else {
        parts.back() += pattern[i];
        regex += RE2::QuoteMeta(Piece(pattern.substr(i, 1)));
      }
    }
  }

  // What lies between wildcards of either kind.
  std::vector<std::string> parts = {""};
  bool has_single_wildcard = false;
  std::string regex = "(?s)";
};

using RegexKernel = std::function<void(Regex&, const RowArguments&, ValueStore&)>;
using RegexSpelling = std::function<std::string(std::string_view pattern)>;

// A function whose second argument is a pattern, which `spell` turns into RE2's syntax.
Function WithRegex(Arguments& args, const Type& result, RegexSpelling spell, RegexKernel append) {
  const bool bytes = args.ExpectText(0).kind == Kind::kBytes;
  args.ExpectText(1);
  const auto compile = [bytes, spell = std::move(spell)](std::string_view pattern) {
    RE2::Options options(bytes ? RE2::Latin1 : RE2::Quiet);
    options.set_log_errors(false);
    auto regex = std::make_unique<Regex>(spell(pattern), options);
    if (!regex->engine().ok())
      Fail("bad regular expression ", Excerpt(pattern), ": ", regex->engine().error());
    return regex;
  };
  if (args.constant(1)) compile(args.constant(1)->text(0));
  Function function{result};
  function.fallible = !args.constant(1);
  function.kernel = [=, id = NewDictionaryId(), append = std::move(append)](const Call& call) {
    // Threads that share an RE2 contend for its lock, so each keeps the few that it used last.
    struct Compiled {
      uint64_t function = 0;
      std::string pattern;
      std::unique_ptr<Regex> regex;
    };
    auto& cache = PerThread<std::array<Compiled, 16>>::Get();
    const bool is_constant = call.args[1].constant;
    Compiled& compiled = cache[id % std::size(cache)];
    ValueStore& out = call.arena.NewStore(result.storage());
    for (RowArguments row{call.args, 0}; row.row < call.size; ++row.row) {
      if ((row.row == 0 || !is_constant) &&
          (compiled.function != id || compiled.pattern != row.text(1))) {
        compiled = {id, std::string(row.text(1)), compile(row.text(1))};
      }
      append(*compiled.regex, row, out);
    }
    return out.view();
  };
  return function;
}

void AppendFullMatch(Regex& regex, const RowArguments& row, ValueStore& out) {
  out.AppendInteger(RE2::FullMatch(Piece(row.text(0)), regex.engine()));
}

void AppendPartialMatch(Regex& regex, const RowArguments& row, ValueStore& out) {
  out.AppendInteger(regex.Find(row.text(0), 0, {}));
}

std::string InLowerCase(std::string_view text) {
  Buffer<char> padded(0);
  Buffer<char> lowered(0);
  padded.Append(text);
  AppendInCase(padded.view(), /*upper=*/false, lowered);
  return std::string(lowered.view());
}

// Tests the lower case of its first argument.
Function OnLowerCase(const Function& test) {
  Function function{
      kBool, [kernel = test.kernel](const Call& call) {
        const Vector args[] = {InCase(call.args[0], /*upper=*/false, call.arena), call.args[1]};
        return kernel({args, call.size, call.arena});
      }};
  function.fallible = test.fallible;
  return function;
}

// Runs `exact` only on the rows that pass `quick`, as all that it takes do.
Function Screened(const Function& quick, const Function& exact) {
  Function function = quick;
  function.kernel = [quick = quick.kernel, exact = exact.kernel](const Call& call) {
    const int64_t* passes = quick(call).words;
    const Rows rows = RowsWhere(call.size, call.arena, [=](size_t i) { return passes[i] != 0; });
    std::vector<Vector> args;
    for (const Vector& arg : call.args) args.push_back(Gather(arg, rows, call.arena));
    const int64_t* matches = exact({args, rows.size, call.arena}).words;
    const Rows taken = RowsWhere(rows.size, call.arena, [=](size_t i) { return matches[i] != 0; });
    return TrueAt(Compose(rows, taken, call.arena), call.size, call.arena);
  };
  return function;
}

// `read` turns the second argument into a pattern.
Function LikeTest(Arguments& args, const std::function<LikePattern(std::string_view)>& read) {
  const auto by_regex = [&] {
    return WithRegex(
        args, kBool, [read](std::string_view text) { return read(text).regex; }, AppendFullMatch);
  };
  if (!args.constant(1)) return by_regex();
  LikePattern pattern = read(args.constant(1)->text(0));
  const Function by_parts = GappedTextTest(std::move(pattern.parts));
  return pattern.has_single_wildcard ? Screened(by_parts, by_regex()) : by_parts;
}

// ILIKE is LIKE on the lower case of both sides. RE2's own folding of case is not quite the same.
Function BindLike(Arguments& args) {
  const std::string escape(args.size() > 2 ? args.ExpectConstant(2, kString).text(0)
                                           : PaddedView());
  if (escape.size() > 1) Fail("ESCAPE takes one ASCII character");
  args.ExpectText(0);
  args.ExpectText(1);
  if (args.function_name() == "like")
    return LikeTest(args, [escape](std::string_view text) { return LikePattern(text, escape); });
  if (!escape.empty() && absl::ascii_isalpha(escape[0]))
    Fail("ILIKE cannot take a letter as its ESCAPE; use a sign such as '!'");
  return OnLowerCase(LikeTest(
      args, [escape](std::string_view text) { return LikePattern(InLowerCase(text), escape); }));
}

Function BindSearch(Arguments& args) {
  args.ExpectText(0);
  args.ExpectText(1);
  const bool gap_before = !IsAmong(args.function_name(), "starts_with,prefix");
  const bool gap_after = !IsAmong(args.function_name(), "ends_with,suffix");
  const auto parts = [=](std::string_view needle) {
    std::vector<std::string> texts(1 + gap_before + gap_after);
    texts[gap_before] = needle;
    return texts;
  };
  if (args.constant(1)) return GappedTextTest(parts(args.constant(1)->text(0)));
  return RowWise(kBool, [parts](const RowArguments& row, ValueStore& out) {
    out.AppendInteger(GappedText(parts(row.text(1))).Matches(row.text(0)));
  });
}

// The letters that may follow a pattern, in argument `index`.
struct RegexFlags {
  RegexFlags(Arguments& args, size_t index) {
    if (index >= args.size()) return;
    for (const char flag : args.ExpectConstant(index, kString).text(0)) {
      if (flag == 'i' || flag == 'c') {
        ignores_case = flag == 'i';
      } else if (flag == 's' || flag == 'm' || flag == 'n' || flag == 'p') {
        dot_takes_newline = flag == 's';
      } else if (flag == 'l') {
        literal = true;
      } else if (flag == 'g' && args.function_name() == "regexp_replace") {
        global = true;
      } else {
        Fail(
            "the options of a regular expression are c, i, l, m, n, p and s, and in REGEXP_REPLACE "
            "g");
      }
    }
  }
  std::string operator()(std::string_view pattern) const {
    return Concat(ignores_case ? "(?i)" : "", dot_takes_newline ? "(?s)" : "",
                  literal ? RE2::QuoteMeta(Piece(pattern)) : std::string(pattern));
  }

  bool ignores_case = false;
  bool dot_takes_newline = false;
  bool literal = false;
  bool global = false;
};

Function BindRegexTest(Arguments& args) {
  const bool full = args.function_name() == "regexp_full_match";
  return WithRegex(args, kBool, RegexFlags(args, 2), full ? AppendFullMatch : AppendPartialMatch);
}

Function BindRegexExtract(Arguments& args) {
  constexpr int kMaxGroup = 9;
  const bool has_group = args.size() > 2 && args.type(2).kind != Kind::kString;
  const Int128 asked = has_group ? args.ExpectConstant(2, kInteger).integer(0) : 0;
  if (asked < 0 || asked > kMaxGroup) Fail("the group must be from 0 to ", kMaxGroup);
  const auto group = static_cast<int>(asked);
  return WithRegex(args, args.ExpectText(0), RegexFlags(args, has_group ? 3 : 2),
                   [group](Regex& regex, const RowArguments& row, ValueStore& out) {
                     re2::StringPiece groups[kMaxGroup + 1];
                     const bool found = regex.Find(row.text(0), 0, std::span(groups, group + 1));
                     out.AppendText({groups[group].data(), found ? groups[group].size() : 0});
                   });
}

Function BindRegexReplace(Arguments& args) {
  args.ExpectText(2);
  const RegexFlags flags(args, 3);
  return Fallible(
      WithRegex(args, args.ExpectText(0), flags,
                [global = flags.global](Regex& regex, const RowArguments& row, ValueStore& out) {
                  const PaddedView rewrite = row.text(2);
                  if (std::string error; (row.row == 0 || !row.args[2].constant) &&
                                         !regex.engine().CheckRewriteString(Piece(rewrite), &error))
                    Fail(error);
                  regex.AppendReplaced(row.text(0), rewrite, global, out.text());
                  out.EndText();
                }));
}

}  // namespace

FunctionFamily PatternFunctions() {
  static constexpr Definition<Function> kFamily[] = {
      {"like,ilike", 2, 3, BindLike},
      {"contains,starts_with,prefix,ends_with,suffix", 2, 2, BindSearch},
      {"regexp,regexp_matches,regexp_contains,regexp_full_match", 2, 3, BindRegexTest},
      {"regexp_extract", 2, 4, BindRegexExtract},
      {"regexp_replace", 3, 4, BindRegexReplace},
  };
  return kFamily;
}

}  // namespace pinstripe::query
