// Sorts rows by 64 bits, most significant digit first. A digit starts at the highest bit in which
// its entries differ, so narrow and skewed keys take no more passes than random ones.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace pinstripe::query {

struct [[gnu::packed, gnu::aligned(4)]] SortEntry {
  uint64_t lead;
  uint32_t row;
};

// Puts the entries of `from` at `to`, in a stable order of their leads. It spoils `from`.
void SortInto(std::span<SortEntry> from, SortEntry* to);

// Only the first digit of that, on several threads. Returns where each bucket starts at `to`, and
// then the end. If all leads are equal, there is one bucket.
std::vector<uint32_t> SplitInto(std::span<const SortEntry> from, SortEntry* to, int threads);

}  // namespace pinstripe::query
