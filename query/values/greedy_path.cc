#include "query/values/greedy_path.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "query/values/padded_text.h"

namespace pinstripe::query {
namespace {

constexpr size_t kAnyCount = ~size_t{0};

bool IsOneOf(char byte, std::string_view bytes) {
  return bytes.find(byte) != std::string_view::npos;
}

bool Take(std::string_view& pattern, std::string_view start) {
  if (!pattern.starts_with(start)) return false;
  pattern.remove_prefix(start.size());
  return true;
}

}  // namespace

// What stands for one character. RE2 says where a class ends, and what is in it.
std::optional<GreedyPath::Verdicts> GreedyPath::TakeAtom(std::string_view& pattern,
                                                         const std::string& flags,
                                                         const RE2::Options& options) {
  const char first = pattern[0];
  const bool escaped = first == '\\';
  if (!absl::ascii_isascii(first) || IsOneOf(first, "|*+?{") ||
      (escaped && !absl::ascii_ispunct(pattern[1]) && !IsOneOf(pattern[1], "dDsSwWtnr"))) {
    return std::nullopt;
  }
  Verdicts verdicts{};
  size_t size = escaped ? 2 : 1;
  if (flags.empty() && (escaped ? absl::ascii_ispunct(pattern[1]) : !IsOneOf(first, ".["))) {
    verdicts[static_cast<uint8_t>(pattern[size - 1])] = Verdict::kTakes;
    pattern.remove_prefix(size);
    return verdicts;
  }
  std::optional<RE2> atom;
  do {
    if (first == '[') size = pattern.find(']', size) + 1;
    atom.emplace(flags + std::string(pattern.substr(0, size)), options);
  } while (first == '[' && !atom->ok());
  pattern.remove_prefix(size);
  std::string least;
  std::string greatest;
  const bool is_ascii = atom->PossibleMatchRange(&least, &greatest, 1) && !greatest.empty() &&
                        absl::ascii_isascii(greatest[0]);
  verdicts.fill(is_ascii ? Verdict::kStops : Verdict::kUnsure);
  for (int code = 0; code < 0x80; ++code) {
    const auto byte = static_cast<char>(code);
    verdicts[code] =
        RE2::FullMatch(re2::StringPiece(&byte, 1), *atom) ? Verdict::kTakes : Verdict::kStops;
  }
  return verdicts;
}

void GreedyPath::TakeRepetition(std::string_view& pattern, Step& step) {
  static const LazyRE2 kCounts = {R"(\{(0|[1-9]\d{0,3})(,?)((?:[1-9]\d{0,3})?)\})"};
  re2::StringPiece rest(pattern.data(), pattern.size());
  std::string comma;
  std::string most;
  if (!pattern.empty() && IsOneOf(pattern[0], "*+?")) {
    step.least = pattern[0] == '+' ? 1 : 0;
    step.most = pattern[0] == '?' ? 1 : kAnyCount;
    pattern.remove_prefix(1);
  } else if (pattern.starts_with('{') &&
             RE2::Consume(&rest, *kCounts, &step.least, &comma, &most) &&
             (!comma.empty() || most.empty())) {
    step.most = comma.empty() ? step.least : most.empty() ? kAnyCount : std::stoul(most);
    pattern = {rest.data(), rest.size()};
  }
}

std::optional<GreedyPath> GreedyPath::Of(const RE2& regex) {
  constexpr size_t kMaxPatternBytes = 200;
  std::string_view pattern = regex.pattern();
  if (pattern.size() > kMaxPatternBytes) return std::nullopt;
  while (Take(pattern, "(?i)") || Take(pattern, "(?s)")) {
  }
  const std::string flags(regex.pattern().data(), pattern.data());
  GreedyPath path;
  std::vector<size_t> open;
  size_t groups = 0;
  while (!pattern.empty()) {
    if (Take(pattern, "(")) {
      path.steps_.push_back({Step::Kind::kOpen, open.emplace_back(++groups)});
    } else if (Take(pattern, ")")) {
      path.steps_.push_back({Step::Kind::kClose, open.back()});
      open.pop_back();
    } else if (Take(pattern, "^")) {
      path.steps_.push_back({Step::Kind::kAtStart});
    } else if (Take(pattern, "$")) {
      path.steps_.push_back({Step::Kind::kAtEnd});
    } else if (const std::optional<Verdicts> atom = TakeAtom(pattern, flags, regex.options())) {
      TakeRepetition(pattern, path.steps_.emplace_back(Step{.verdicts = *atom}));
    } else {
      return std::nullopt;
    }
  }
  return path;
}

bool GreedyPath::Follow(PaddedView text, size_t start, std::span<re2::StringPiece> groups) const {
  size_t at = start;
  for (size_t group = 1; group < groups.size(); ++group) groups[group] = {};
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::kRun) {
      const auto verdict = [&step, bytes = text.data()](size_t of) {
        return step.verdicts[static_cast<uint8_t>(bytes[of])];
      };
      const auto stops = [&](size_t of) { return verdict(of) != Verdict::kTakes; };
      const size_t first = at;
      const size_t end = at + std::min(step.most, text.size() - at);
      at = step.most > 1 ? FirstWhere(at, end, stops) : stops(at) ? at : end;
      if (at - first < step.least || (verdict(at) == Verdict::kUnsure && at < end)) return false;
    } else if (step.kind == Step::Kind::kAtStart || step.kind == Step::Kind::kAtEnd) {
      if (at != (step.kind == Step::Kind::kAtStart ? 0 : text.size())) return false;
    } else if (step.group < groups.size()) {
      const char* const here = text.data() + at;
      const char* const first = step.kind == Step::Kind::kOpen ? here : groups[step.group].data();
      groups[step.group] = re2::StringPiece(first, here - first);
    }
  }
  if (!groups.empty()) groups[0] = re2::StringPiece(text.data() + start, at - start);
  return true;
}

bool GreedyPath::AppendWithRunsReplaced(PaddedView text, PaddedView replacement,
                                        Buffer<char>& out) const {
  if (steps_.size() != 1 || replacement.size() > sizeof(uint64_t)) return false;
  const Step& step = steps_[0];
  if (step.kind != Step::Kind::kRun || step.least != 1 ||
      (step.most != 1 && step.most != kAnyCount))
    return false;
  const auto word = Load<uint64_t>(replacement.data());
  // How far the output moves on, by whether a byte is taken and whether the one before it was.
  const size_t advances[2][2] = {{1, 1},
                                 {replacement.size(), step.most == 1 ? replacement.size() : 0}};
  const size_t before = out.size();
  char* to = out.Extend(text.size() * std::max<size_t>(replacement.size(), 1));
  bool is_unsure = false;
  size_t took = 0;
  for (const char byte : text) {
    const Verdict verdict = step.verdicts[static_cast<uint8_t>(byte)];
    const size_t takes = verdict == Verdict::kTakes ? 1 : 0;
    is_unsure |= verdict == Verdict::kUnsure;
    Store(byte ^ ((byte ^ word) & -takes), to);
    to += advances[takes][std::exchange(took, takes)];
  }
  out.resize(is_unsure ? before : to - out.data());
  return !is_unsure;
}

}  // namespace pinstripe::query
