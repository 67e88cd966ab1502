// The operators that need no header of their own.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

// Records of strings: `texts` has each field of `relation` in the first record, then in the second.
// If `relation` has no fields there is one record, as a SELECT without FROM needs.
std::unique_ptr<Operator> MakeConstant(Relation& relation, const std::vector<std::string>& texts);

// Prunes the records by `terms`; see FilteredBatch.
std::unique_ptr<Operator> MakeFilter(std::unique_ptr<Operator> input, Exprs terms);
// The records of which that would leave anything, unpruned.
std::unique_ptr<Operator> MakeWholeRecordFilter(std::unique_ptr<Operator> input, Exprs terms);

// Each field of `result` has a `source` in the input, or an `expr` of it.
std::unique_ptr<Operator> MakeProject(std::unique_ptr<Operator> input, Relation& result);

// A record for each occurrence of `list`, and with `keeps_empty` one for each empty list on the
// way.
std::unique_ptr<Operator> MakeUnnest(std::unique_ptr<Operator> input, Relation& rows,
                                     const Field& list, bool keeps_empty);

// Each record as many times as its field `times` says. The records have no repeated fields.
std::unique_ptr<Operator> MakeRepeat(std::unique_ptr<Operator> input, const Field& times);

struct AggregatePlan {
  Exprs keys;  // All of `key_scope`, or constant.
  const Field* key_scope = nullptr;
  // Their arguments are of their own scope or of `key_scope`, whichever is deeper.
  std::vector<AggregateCall> aggregates;
};

// The members of `groups` are the keys and then the aggregates.
std::unique_ptr<Operator> MakeAggregate(std::unique_ptr<Operator> input, Relation& groups,
                                        AggregatePlan plan);

struct SortPlan {
  bool passes_all() const { return keys.empty() && !limit && offset == 0; }

  std::vector<SortedBy> keys;  // Records that they leave equal keep their order.
  std::optional<uint64_t> limit;
  uint64_t offset = 0;
  // Whether to find the first records as top_search.h does.
  bool searches_top = false;
};

std::unique_ptr<Operator> MakeSort(std::unique_ptr<Operator> input, SortPlan plan);

}  // namespace pinstripe::query
