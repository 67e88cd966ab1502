// A page's statistics as its metadata message holds them.
#pragma once

#include "format/pages/statistics.h"
#include "proto/metadata.pb.h"

namespace pinstripe {

inline __int128 SumOfMinimums(ValueKind kind, const Statistics& statistics) {
  const __int128 min = kind == ValueKind::kSigned
                           ? static_cast<__int128>(static_cast<int64_t>(statistics.min))
                           : statistics.min;
  return min * statistics.count;
}

inline void StoreStatistics(ValueKind kind, const Statistics& statistics, metadata::Page& page) {
  page.set_count(statistics.count);
  if (kind == ValueKind::kBytes) {
    page.set_min_bytes(statistics.min_bytes);
    page.set_max_bytes(statistics.max_bytes);
    page.set_min_is_cut(statistics.min_is_cut);
    page.set_max_is_cut(statistics.max_is_cut);
    return;
  }
  page.set_min(static_cast<int64_t>(statistics.min));
  page.set_range(statistics.max - statistics.min);
  page.set_has_nan(statistics.has_nan);
  page.set_only_nan(statistics.has_nan && !statistics.has_bounds);
  if (kind == ValueKind::kSigned || kind == ValueKind::kUnsigned) {
    const __int128 excess = statistics.sum - SumOfMinimums(kind, statistics);
    page.set_excess_low(static_cast<uint64_t>(excess));
    page.set_excess_high(static_cast<uint64_t>(excess >> 64));
  }
}

// The page's count must fit 32 bits.
inline Statistics LoadStatistics(ValueKind kind, const metadata::Page& page) {
  Statistics statistics = {
      .count = page.count(),
      .has_bounds = kind != ValueKind::kNone && page.count() > 0 && !page.only_nan(),
      .has_nan = page.has_nan(),
      .min = static_cast<uint64_t>(page.min()),
      .max = static_cast<uint64_t>(page.min()) + page.range(),
      .min_bytes = page.min_bytes(),
      .max_bytes = page.max_bytes(),
      .min_is_cut = page.min_is_cut(),
      .max_is_cut = page.max_is_cut()};
  if (kind == ValueKind::kSigned || kind == ValueKind::kUnsigned) {
    const auto excess =
        static_cast<unsigned __int128>(page.excess_high()) << 64 | page.excess_low();
    statistics.sum = static_cast<__int128>(excess + SumOfMinimums(kind, statistics));
  }
  return statistics;
}

}  // namespace pinstripe
