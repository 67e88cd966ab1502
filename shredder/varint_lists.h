#pragma once

#include <cstdint>

namespace pinstripe {

struct VarintList {
  uint64_t* end;   // Null if the list is malformed.
  bool all_small;  // If set, every number is below 2^31.
};

// Decodes a packed list in padded memory. It may write eight numbers past those of the list.
using VarintReader = VarintList(const char* at, const char* end, uint64_t* numbers);

// Most lists are short, so the choice of an instruction set is made once for many.
VarintReader* BestVarintReader();

}  // namespace pinstripe
