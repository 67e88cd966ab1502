#pragma once

#include <re2/re2.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "query/values/greedy_path.h"

namespace pinstripe::query {

inline re2::StringPiece Piece(std::string_view text) { return {text.data(), text.size()}; }

// An RE2 that is told where to start. By itself it finds a match's end going forwards, its start
// going backwards and its groups in a third pass; at a given start, one pass does.
// It serves one thread.
class Regex {
 public:
  Regex(const std::string& pattern, const RE2::Options& options) : engine_(pattern, options) {}

  const RE2& engine() const { return engine_; }

  // The first match at or after `from`, and then as many of its groups as there is room for.
  bool Find(PaddedView text, size_t from, std::span<re2::StringPiece> groups);
  // Appends `text` with its first match, or `every` one, replaced as RE2 does. `rewrite` is valid.
  void AppendReplaced(PaddedView text, PaddedView rewrite, bool every, Buffer<char>& out);

 private:
  void CountUse();
  void LearnStarts();
  size_t NextPossibleStart(PaddedView text, size_t from) const;

  RE2 engine_;
  uint64_t uses_ = 0;
  std::optional<GreedyPath> greedy_path_;
  // If it is set, no match is empty, and the eight bytes where one starts, as a big-endian number,
  // lie in this range.
  bool knows_starts_ = false;
  uint64_t least_start_ = 0;
  uint64_t greatest_start_ = ~uint64_t{0};
};

}  // namespace pinstripe::query
