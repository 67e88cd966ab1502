#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/pages/statistics.h"

namespace pinstripe {

// Measures how badly the ranges of a column's pages separate them.
class PageOverlap {
 public:
  void Add(ValueKind kind, const Statistics& page);

  // The percentage of all pairs of pages whose ranges meet. Nothing without two pages.
  std::optional<uint64_t> Percent() &&;

 private:
  // As strings that sort as the values do.
  std::vector<std::string> lows_;
  std::vector<std::string> highs_;
};

}  // namespace pinstripe
