#include "query/values/regex.h"

#include <algorithm>

#include "query/values/padded_text.h"

namespace pinstripe::query {
namespace {

constexpr size_t kHeadBytes = sizeof(uint64_t);

uint64_t HeadAt(const char* bytes) { return __builtin_bswap64(Load<uint64_t>(bytes)); }

}  // namespace

// Studying a pattern takes as long as some hundred matches, and it may change from row to row.
void Regex::CountUse() {
  constexpr uint64_t kUsesBeforeStudy = 64;
  if (++uses_ != kUsesBeforeStudy) return;
  LearnStarts();
  greedy_path_ = GreedyPath::Of(engine_);
}

void Regex::LearnStarts() {
  const std::string& pattern = engine_.pattern();
  std::string least;
  std::string greatest;
  // RE2 gives the range for the start of a text, where a word boundary is not as it is elsewhere.
  knows_starts_ = pattern.find("\\b") == std::string::npos &&
                  pattern.find("\\B") == std::string::npos &&
                  engine_.PossibleMatchRange(&least, &greatest, kHeadBytes) && !least.empty() &&
                  !greatest.empty();
  if (!knows_starts_ || pattern.starts_with('^')) return;
  // Anything may follow a match that `greatest` starts with.
  size_t size = 1;
  while (size < greatest.size() && !RE2::FullMatch(Piece({greatest.data(), size}), engine_)) ++size;
  greatest.resize(size);
  greatest.resize(kHeadBytes, '\xff');
  least.resize(kHeadBytes, '\0');
  least_start_ = HeadAt(least.data());
  greatest_start_ = HeadAt(greatest.data());
}

size_t Regex::NextPossibleStart(PaddedView text, size_t from) const {
  const auto may_start = [this, bytes = text.data()](size_t at) {
    return HeadAt(bytes + at) - least_start_ <= greatest_start_ - least_start_;
  };
  // With a few bytes to go on, most places that memchr stops at are right.
  if ((least_start_ ^ greatest_start_) >> 40 != 0) return FirstWhere(from, text.size(), may_start);
  const auto first = static_cast<char>(least_start_ >> 56);
  while ((from = text.find(first, from)) < text.size() && !may_start(from)) ++from;
  return std::min(from, text.size());
}

bool Regex::Find(PaddedView text, size_t from, std::span<re2::StringPiece> groups) {
  CountUse();
  const auto match = [&](RE2::Anchor anchor) {
    return engine_.Match(Piece(text), from, text.size(), anchor, groups.data(),
                         static_cast<int>(groups.size()));
  };
  if (knows_starts_ && (from = NextPossibleStart(text, from)) == text.size()) return false;
  // Only one start is tried, since trying each could take quadratic time.
  const bool starts_here = greedy_path_
                               ? greedy_path_->Follow(text, from, groups)
                               : knows_starts_ && !groups.empty() && match(RE2::ANCHOR_START);
  return starts_here || match(RE2::UNANCHORED);
}

void Regex::AppendReplaced(PaddedView text, PaddedView rewrite, bool every, Buffer<char>& out) {
  // Between empty matches RE2 has rules of its own.
  if (every && !knows_starts_) {
    CountUse();
    std::string replaced(text);
    RE2::GlobalReplace(&replaced, engine_, Piece(rewrite));
    return Append(out, replaced);
  }
  const bool is_plain = FindPadded(rewrite, "\\") == std::string_view::npos;
  if (every && is_plain && greedy_path_ && greedy_path_->AppendWithRunsReplaced(text, rewrite, out))
    return;
  constexpr size_t kMaxGroups = 10;
  re2::StringPiece groups[kMaxGroups];
  const int count = 1 + (is_plain ? 0 : RE2::MaxSubmatch(Piece(rewrite)));
  size_t done = 0;
  for (bool goes_on = true; goes_on && Find(text, done, std::span(groups, count));
       goes_on = every) {
    const size_t start = groups[0].data() - text.data();
    AppendPadded(text.substr(done, start - done), out);
    if (is_plain) {
      AppendPadded(rewrite, out);
    } else {
      std::string filled;
      engine_.Rewrite(&filled, Piece(rewrite), groups, count);
      Append(out, filled);
    }
    done = start + groups[0].size();
  }
  AppendPadded(text.substr(done), out);
}

}  // namespace pinstripe::query
