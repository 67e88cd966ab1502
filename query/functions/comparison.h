// The tests that comparisons with constants are reduced to.
#pragma once

#include <string>
#include <vector>

#include "query/functions/function.h"

namespace pinstripe::query {

// The outcomes for which a comparison holds.
struct Outcomes {
  explicit Outcomes(std::string_view name)
      : less(name.starts_with('<')),
        equal(name.ends_with('=')),
        greater(name.find('>') != std::string_view::npos) {}
  bool is_equality() const { return less == greater; }
  bool Holds(int order) const { return order < 0 ? less : order == 0 ? equal : greater; }

  bool less;
  bool equal;
  bool greater;
};

// Each is a function of one argument.
Function RangeTest(Storage storage, OrdinalRange range);
Function OrdinalSetTest(Storage storage, std::vector<Int128> ordinals);
Function TextSetTest(std::vector<std::string> texts);

// The positions of the numbers that are in `range`. A NULL may or may not be among them.
Rows SelectInRange(const Vector& numbers, Storage storage, OrdinalRange range, Arena& arena);

// The comparison that gives the same with its arguments swapped, or "" if `name` is none.
std::string_view MirroredComparison(std::string_view name);

}  // namespace pinstripe::query
