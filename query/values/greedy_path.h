#pragma once

#include <re2/re2.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace pinstripe::query {

// The first way through a regular expression without choices, such as `id=(\d+)`: each repetition
// takes all that it can. RE2 prefers that way too, so where it leads to the end, it gives RE2's
// match, at a fraction of RE2's cost for each call. Where it does not, it tells nothing.
//
// It is kept beside RE2 for queries on logs. On Windows event logs, extracting `Image: ([^\r]+)` or
// `^(\w+)\\(\w+)` takes 1.4 or 2.1 times as long without it, and replacing `\s+` 4.7 times. On
// URLs, replacing `[0-9]+`, as a benchmark does, takes 1.7 times as long.
class GreedyPath {
 public:
  // Unless the pattern has alternatives, repeated groups or rarer syntax.
  static std::optional<GreedyPath> Of(const RE2& regex);

  // From exactly `start`. Sets the match, and then as many groups as there is room for.
  bool Follow(PaddedView text, size_t start, std::span<re2::StringPiece> groups) const;

  // Appends `text` with every match replaced, if the pattern is one class, such as `\s+` or `[,;]`,
  // and `replacement` is short. Such matches lie close together, so this takes no branch for each.
  bool AppendWithRunsReplaced(PaddedView text, PaddedView replacement, Buffer<char>& out) const;

 private:
  // kUnsure is for the bytes beyond ASCII, if a character of them may be taken.
  enum class Verdict : uint8_t { kStops, kTakes, kUnsure };
  using Verdicts = std::array<Verdict, 256>;

  struct Step {
    enum class Kind : uint8_t { kRun, kOpen, kClose, kAtStart, kAtEnd } kind;
    size_t group = 0;
    size_t least = 1;
    size_t most = 1;
    Verdicts verdicts{};
  };

  static std::optional<Verdicts> TakeAtom(std::string_view& pattern, const std::string& flags,
                                          const RE2::Options& options);
  static void TakeRepetition(std::string_view& pattern, Step& step);

  std::vector<Step> steps_;
};

}  // namespace pinstripe::query
