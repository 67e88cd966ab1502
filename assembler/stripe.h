#pragma once

#include <cstdint>
#include <vector>

#include "format/encodings/values.h"
#include "schema/column.h"

namespace pinstripe {

// One page of a column, decoded, with the stripes of the columns below it. It owns no data, so it
// can stand for a file's page or for the result of a query.
struct Stripe {
  const Column* column = nullptr;
  uint32_t count = 0;
  // For each occurrence, the occurrence of the parent stripe that holds it: never descending, and
  // followed by kNoParent. Null means exactly one in every parent. Unused in the topmost stripe.
  const uint32_t* parents = nullptr;
  Values values;
  // By field number, with unknown fields last.
  std::vector<Stripe> children;
};

}  // namespace pinstripe
