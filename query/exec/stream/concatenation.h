// UNION ALL.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

// One input, and what the fields of the result are in it. What lies in a message that is in
// `fields` is found by name.
struct ConcatenatedInput {
  std::unique_ptr<Operator> source;
  absl::flat_hash_map<const Field*, Field*> fields;  // Scopes, messages and what `values` read.
  absl::flat_hash_map<const Field*, const Expr*> values;
};

// Whether both come from columns in which the same bytes mean the same values.
bool AreStoredAlike(const Field& a, const Field& b);

// The records of each input in turn.
std::unique_ptr<Operator> MakeConcatenation(std::vector<ConcatenatedInput> inputs, Relation& result,
                                            Place place);

bool IsConcatenation(const Operator& source);
// For each input, the field that `field` of the result comes from, perhaps by a cast, or else null.
std::vector<Field*> SourcesInInputs(Operator& concatenation, const Field& field);
// Gives a packed record of the result its values from `source`, and NULL in the other inputs.
void TakeFromOneInput(Operator& concatenation, const Field& packed, Field& source);

}  // namespace pinstripe::query
