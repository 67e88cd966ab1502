#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace pinstripe::query {

// Moves the values for which `holds` to the front, and returns where they end.
template <typename T, typename Holds>
T* PartitionWithoutBranches(T* begin, T* end, Holds holds) {
  T* middle = begin;
#pragma GCC unroll 4
  for (T* at = begin; at != end; ++at) {
    const T value = *at;
    *at = *middle;
    *middle = value;
    middle += holds(value);
  }
  return middle;
}

// std::nth_element, which would mispredict a branch for every other comparison.
template <typename T>
void SelectNth(T* begin, T* nth, T* end) {
  constexpr ptrdiff_t kFewValues = 8;
  // Pivots that keep failing leave the rest to the library, which has a bound on its time.
  for (size_t tries = 2 * std::bit_width<size_t>(end - begin);
       end - begin > kFewValues && tries > 0; --tries) {
    const ptrdiff_t quarter = (end - begin) / 4;
    const auto [low, high] = std::minmax(begin[quarter], begin[3 * quarter]);
    const T pivot = std::clamp(begin[2 * quarter], low, high);
    T* middle = PartitionWithoutBranches(begin, end, [=](T value) { return value < pivot; });
    if (middle == begin) {
      middle = PartitionWithoutBranches(begin, end, [=](T value) { return !(pivot < value); });
      if (nth < middle) return;
    }
    (nth < middle ? end : begin) = middle;
  }
  std::nth_element(begin, nth, end);
}

}  // namespace pinstripe::query
