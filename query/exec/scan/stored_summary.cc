#include "query/exec/scan/stored_summary.h"

#include <algorithm>

namespace pinstripe::query {
namespace {

Int128 OrdinalOfBound(ValueKind kind, uint64_t bound) {
  if (kind == ValueKind::kUnsigned) return bound;
  return kind == ValueKind::kSigned ? static_cast<int64_t>(bound)
                                    : OrdinalOfBits(static_cast<int64_t>(bound));
}

// The least text that is above all with this prefix, if there is one.
std::optional<std::string> Successor(std::string prefix) {
  while (!prefix.empty() && prefix.back() == '\xff') prefix.pop_back();
  if (prefix.empty()) return std::nullopt;
  ++prefix.back();
  return prefix;
}

}  // namespace

Summary SummaryOfStored(ValueKind kind, const Statistics& stored, uint64_t count, uint64_t rows) {
  Summary summary{.may_be_null = count < rows,
                  .may_have_value = count != 0,
                  .bounds_are_values = true,
                  .count = count};
  if (kind == ValueKind::kSigned || kind == ValueKind::kUnsigned) summary.sum = stored.sum;
  if (count == 0) return summary;
  const bool has_default = stored.count < count;
  if (kind == ValueKind::kBytes) {
    if (!has_default) summary.low_text = stored.min_bytes;
    summary.high_text = stored.max_is_cut ? Successor(stored.max_bytes) : stored.max_bytes;
    summary.bounds_are_values = !stored.max_is_cut && (has_default || !stored.min_is_cut);
    return summary;
  }
  std::swap(summary.low, summary.high);
  const auto include = [&](Int128 ordinal) {
    summary.low = std::min(summary.low, ordinal);
    summary.high = std::max(summary.high, ordinal);
  };
  if (stored.has_bounds) {
    include(OrdinalOfBound(kind, stored.min));
    include(OrdinalOfBound(kind, stored.max));
  }
  if (stored.has_nan) include(kNanOrdinal);
  if (has_default) include(0);
  return summary;
}

}  // namespace pinstripe::query
