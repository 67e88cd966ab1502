#include "format/pages/statistics.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "format/encodings/kernels.h"

namespace pinstripe {
namespace {

// Orders two bounds of a column of numbers.
bool Less(ValueKind kind, uint64_t a, uint64_t b) {
  if (kind == ValueKind::kSigned) return static_cast<int64_t>(a) < static_cast<int64_t>(b);
  if (kind == ValueKind::kUnsigned) return a < b;
  return std::bit_cast<double>(a) < std::bit_cast<double>(b);
}

void DescribeIntegers(ValueKind kind, PaddedSpan<const uint64_t> values, Statistics& statistics) {
  const auto widen = [kind](uint64_t value) {
    return kind == ValueKind::kSigned ? static_cast<__int128>(static_cast<int64_t>(value)) : value;
  };
  const IntegerSummary<uint64_t> summary = Summarize(values);
  statistics.has_bounds = true;
  statistics.min = summary.min;
  statistics.max = summary.max;
  if (kind == ValueKind::kUnsigned && static_cast<int64_t>(summary.min) < 0) {
    const auto [min, max] = std::ranges::minmax(values);
    statistics.min = min;
    statistics.max = max;
  }
  if (uint64_t most_excess = 0;
      __builtin_mul_overflow(statistics.max - statistics.min, values.size(), &most_excess)) {
    for (const uint64_t value : values) statistics.sum += widen(value);
  } else {
    statistics.sum = widen(statistics.min) * values.size() +
                     (summary.wrapped_sum - statistics.min * values.size());
  }
}

void DescribeFloats(ValueKind kind, PaddedSpan<const uint64_t> values, Statistics& statistics) {
  const FloatSummary summary = SummarizeFloats(values, kind == ValueKind::kFloat);
  statistics.has_nan = summary.has_nan;
  statistics.has_bounds = summary.min <= summary.max;
  if (!statistics.has_bounds) return;
  statistics.min = std::bit_cast<uint64_t>(summary.min);
  statistics.max = std::bit_cast<uint64_t>(summary.max);
}

}  // namespace

Statistics Statistics::OfNumbers(ValueKind kind, PaddedSpan<const uint64_t> values) {
  Statistics statistics;
  statistics.count = values.size();
  if (values.empty()) return statistics;
  const bool integers = kind == ValueKind::kSigned || kind == ValueKind::kUnsigned;
  (integers ? DescribeIntegers : DescribeFloats)(kind, values, statistics);
  return statistics;
}

Statistics Statistics::OfStrings(uint64_t count, std::string_view min, std::string_view max) {
  return {.count = count,
          .has_bounds = true,
          .min_bytes = std::string(min.substr(0, kMaxBoundBytes)),
          .max_bytes = std::string(max.substr(0, kMaxBoundBytes)),
          .min_is_cut = min.size() > kMaxBoundBytes,
          .max_is_cut = max.size() > kMaxBoundBytes};
}

void Statistics::Merge(ValueKind kind, const Statistics& other) {
  count += other.count;
  has_nan |= other.has_nan;
  sum = static_cast<__int128>(static_cast<unsigned __int128>(sum) + other.sum);
  if (!other.has_bounds) return;
  if (kind == ValueKind::kBytes) {
    // Of two equal prefixes, the one that was cut stands for the greater string.
    if (!has_bounds ||
        std::tie(other.min_bytes, other.min_is_cut) < std::tie(min_bytes, min_is_cut)) {
      std::tie(min_bytes, min_is_cut) = std::tie(other.min_bytes, other.min_is_cut);
    }
    if (!has_bounds ||
        std::tie(other.max_bytes, other.max_is_cut) > std::tie(max_bytes, max_is_cut)) {
      std::tie(max_bytes, max_is_cut) = std::tie(other.max_bytes, other.max_is_cut);
    }
  } else {
    if (!has_bounds || Less(kind, other.min, min)) min = other.min;
    if (!has_bounds || Less(kind, max, other.max)) max = other.max;
  }
  has_bounds = true;
}

}  // namespace pinstripe
