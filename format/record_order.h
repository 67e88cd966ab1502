#pragma once

#include <vector>

#include "schema/column.h"

namespace pinstripe {

// How the records of a file are arranged. No columns mean as they came.
struct RecordOrder {
  std::vector<const Column*> columns;
  // On a space-filling curve, which promises nothing. Otherwise as ORDER BY would sort them.
  bool clustered = false;
};

}  // namespace pinstripe
