// UNION ALL.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

// What the fields of the result are in one input.
struct ConcatenatedInput {
  absl::flat_hash_map<const Field*, Field*> fields;  // Scopes, messages and what `values` read.
  absl::flat_hash_map<const Field*, const Expr*> values;
};

// The records of each input in turn. It borrows `sources`, which has an entry for each.
std::unique_ptr<Operator> MakeConcatenation(std::vector<std::unique_ptr<Operator>> inputs,
                                            std::span<const ConcatenatedInput> sources,
                                            Relation& result);

}  // namespace pinstripe::query
