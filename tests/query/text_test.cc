// The quick ways with text, each against the plain one.
#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include <charconv>
#include <cmath>

#include "base/text/number_text.h"
#include "query/values/padded_text.h"
#include "query/values/regex.h"
#include "query/values/text.h"
#include "tests/support/random.h"
#include "text/value_text.h"

namespace pinstripe::query {
namespace {

using test::Random;

std::string_view OneOf(Random& random, std::initializer_list<std::string_view> choices) {
  return choices.begin()[random.Below(choices.size())];
}

// Not always UTF-8.
std::string RandomText(Random& random, size_t max_pieces) {
  std::string text;
  for (size_t i = random.Below(max_pieces + 1); i > 0; --i) {
    text += random.OneIn(8) ? OneOf(random, {"é", "É", "ı", "\u212a", "\xc3", "\xa9", "\n", "]"})
                            : OneOf(random, {"a", "a", "b", "ab", "B", "k", "0", "17", "/", " "});
  }
  return text;
}

// What follows it is text too, and must not count.
Buffer<char> Padded(std::string_view text) {
  Buffer<char> padded(0);
  Append(padded, text);
  for (size_t i = 0; i < kPaddingBytes; ++i) padded.end()[i] = "a/\xa9"[i % 3];
  return padded;
}

template <typename Number, typename... Format>
void ExpectAsToChars(char* (*write)(Number, char*), Number number, Format... format) {
  char ours[kNumberTextBytes];
  char theirs[kNumberTextBytes];
  const char* end = std::to_chars(theirs, std::end(theirs), number, format...).ptr;
  ASSERT_EQ(std::string_view(ours, write(number, ours)), std::string_view(theirs, end));
}

TEST(Texts, NumbersAreWrittenAsToCharsWritesThem) {
  constexpr auto kFixed = std::chars_format::fixed;
  Random random(1);
  for (uint64_t i = 0; i < test::SeedCount(50'000); ++i) {
    const auto power = static_cast<uint64_t>(std::pow(10, i % 20));
    const uint64_t number = i < 60 ? power + i / 20 - 1 : random.Number();
    ExpectAsToChars(WriteUnsigned, number);
    ExpectAsToChars(WriteSigned, static_cast<int64_t>(number));
    const double real = static_cast<double>(static_cast<int64_t>(number)) /
                        (random.OneIn(2) ? static_cast<double>(power) : random.Real());
    if (real != 0 && !(std::abs(real) >= 1e-4)) continue;
    if (std::abs(real) < 1e16) ExpectAsToChars<double>(WriteFixed, real, kFixed);
    if (std::abs(real) < 1e6) ExpectAsToChars<float>(WriteFixed, static_cast<float>(real), kFixed);
  }
}

TEST(Texts, PaddedOnesAreMeasuredAsPlainOnes) {
  Random random(2);
  for (uint64_t i = 0; i < test::SeedCount(20'000); ++i) {
    const std::string text = RandomText(random, 50);
    std::string other = text.substr(0, random.OneIn(4) ? random.Below(60) : text.size());
    if (!other.empty() && random.OneIn(2)) other[random.Below(other.size())] = '!';
    const Buffer<char> padded = Padded(text);
    const size_t count = random.Below(60);
    const std::string_view needle = OneOf(random, {"/", "]", "\xa9", "ab", ""});
    ASSERT_EQ(CountCharactersPadded(padded.view()), CountCharacters(text));
    ASSERT_EQ(BytesOfCharactersPadded(padded.view(), count), BytesOfCharacters(text, count));
    ASSERT_EQ(FindPadded(padded.view(), needle), text.find(needle));
    ASSERT_EQ(AreEqualPadded(padded.view(), Padded(other).view()), text == other);
    Buffer<char> digits(0);
    AppendBase64(text, digits);
    ASSERT_EQ(digits.view(), absl::Base64Escape(text));
  }
}

TEST(Texts, ManyChangeCaseAsEachDoesAlone) {
  Random random(3);
  for (uint64_t i = 0; i < test::SeedCount(3000); ++i) {
    Arena arena;
    ValueStore texts(Storage::kText);
    for (int row = 0; row < 4; ++row) texts.AppendText(RandomText(random, 5));
    const bool upper = random.OneIn(2);
    const Vector changed = InCase(texts.view(), upper, arena);
    for (uint32_t row = 0; row < texts.size(); ++row) {
      Buffer<char> alone(0);
      AppendInCase(texts.text(row), upper, alone);
      ASSERT_EQ(changed.text(row), alone.view());
    }
  }
}

std::string RandomPattern(Random& random, int depth = 0) {
  std::string pattern;
  for (size_t i = 1 + random.Below(3); i > 0; --i) {
    if (random.OneIn(14)) {
      pattern +=
          OneOf(random, {"^", "$", "$", "|", "\\b", "\\B", "é", "(?m)", "(?:a|b)", "{", "}"});
    } else if (depth < 2 && random.OneIn(4)) {
      pattern += "(" + RandomPattern(random, depth + 1) + (random.OneIn(9) ? ")*" : ")");
    } else {
      pattern += OneOf(random, {"a", "a", "b", "k", "/", "\\/", "]", ".", "\\d", "\\w", "\\S",
                                "[^/]", "[a-k]", "[]a]", "[[:upper:]0]", "[aé]", "[^\\]]"});
      if (random.OneIn(2))
        pattern +=
            OneOf(random, {"+", "+", "*", "?", "{2}", "{0,2}", "{1,}", "+?", "{01}", "{1,0}"});
    }
  }
  return pattern;
}

TEST(Texts, RegexFindsAndReplacesAsRe2Does) {
  size_t greedy_matches = 0;
  for (uint64_t seed = 0; seed < test::SeedCount(1000); ++seed) {
    Random random(seed);
    const std::string pattern =
        std::string(OneOf(random, {"", "", "", "^", "(?i)", "(?s)"})) + RandomPattern(random);
    RE2::Options options(random.OneIn(5) ? RE2::Latin1 : RE2::Quiet);
    options.set_log_errors(false);
    const RE2 plain(pattern, options);
    if (!plain.ok()) continue;
    Regex regex(pattern, options);
    const std::optional<GreedyPath> path = GreedyPath::Of(plain);
    const Buffer<char> replacement = Padded(plain.NumberOfCapturingGroups() > 0
                                                ? "<\\1>"
                                                : OneOf(random, {"", "-", "<>", "a longer one"}));
    const re2::StringPiece rewrite = Piece(replacement.view());
    for (int i = 0; i < 80; ++i) {
      const Buffer<char> padded = Padded(RandomText(random, 12));
      const PaddedView text = padded.view();
      SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << pattern << " in " << text);
      re2::StringPiece ours[3];
      re2::StringPiece theirs[3];
      const bool found = plain.Match(Piece(text), 0, text.size(), RE2::UNANCHORED, theirs, 3);
      ASSERT_EQ(regex.Find(text, 0, {}), found);
      ASSERT_EQ(regex.Find(text, 0, ours), found);
      for (size_t group = 0; found && group < 3; ++group) ASSERT_EQ(ours[group], theirs[group]);
      greedy_matches += path && path->Follow(text, 0, {});

      const bool every = random.OneIn(2);
      std::string expected(text);
      every ? RE2::GlobalReplace(&expected, plain, rewrite)
            : RE2::Replace(&expected, plain, rewrite);
      Buffer<char> replaced(0);
      regex.AppendReplaced(text, replacement.view(), every, replaced);
      ASSERT_EQ(replaced.view(), expected);
    }
  }
  EXPECT_GT(greedy_matches, 1000U);
}

}  // namespace
}  // namespace pinstripe::query
