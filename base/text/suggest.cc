#include "base/text/suggest.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>

namespace pinstripe {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      const size_t best = std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j - 1] + 1});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

const std::string* FindNearest(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, name.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (name.size() > candidate.size() + least) continue;
    // A missing suffix, as in "latency" for "latency_ms", counts as two slips.
    const size_t distance = std::min(EditDistance(name, candidate),
                                     name.size() > 2 && candidate.starts_with(name) ? 2 : least);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest;
}

std::string SuggestNearest(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string* nearest = FindNearest(name, candidates);
  return nearest == nullptr ? "" : Suggest(*nearest);
}

}  // namespace pinstripe
