#pragma once

#include <cstddef>

#include "base/buffer.h"

namespace pinstripe::query {

// Calls `visit(i)`, which uses table[place(i)], for each i below `size`. The entries of a table
// that outgrows the cache are fetched ahead.
template <typename Entry, typename Place, typename Visit>
void ForEachPrefetched(const Buffer<Entry>& table, size_t size, Place place, Visit visit) {
  constexpr size_t kCachedBytes = 1 << 20;
  constexpr size_t kAhead = 48;
  size_t i = 0;
  if (table.size() * sizeof(Entry) > kCachedBytes) {
    for (const Entry* first = table.data(); i + kAhead < size; ++i) {
      __builtin_prefetch(first + place(i + kAhead));
      visit(i);
    }
  }
#pragma GCC unroll 4
  for (; i < size; ++i) visit(i);
}

}  // namespace pinstripe::query
