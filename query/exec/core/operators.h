// The operators. Each `text` is what EXPLAIN shows.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

// The records of a path, a folder or a glob. Adds to `relations` and to `files`.
std::unique_ptr<Operator> MakeScan(const std::string& glob, const QueryOptions& options,
                                   std::deque<Relation>& relations,
                                   std::vector<std::string>& files);

// One record without fields, for a SELECT without FROM.
std::unique_ptr<Operator> MakeSingleRecord(Relation& relation);

// Records of strings: `texts` has each field of `relation` in the first record, then in the second.
std::unique_ptr<Operator> MakeTexts(Relation& relation, const std::vector<std::string>& texts);

std::unique_ptr<Operator> MakeFilter(std::unique_ptr<Operator> input, Exprs terms,
                                     std::string text);

// Each field of `result` has a `source` in the input, or an `expr` of it. Without a `text`, EXPLAIN
// leaves it out.
std::unique_ptr<Operator> MakeProject(std::unique_ptr<Operator> input, Relation& result,
                                      std::string text);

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
  std::string text;
};

// The members of `groups` are the keys and then the aggregates.
std::unique_ptr<Operator> MakeAggregate(std::unique_ptr<Operator> input, Relation& groups,
                                        AggregatePlan plan);

struct SortPlan {
  struct Key {
    const Field* field;
    SortOrder order;
  };

  std::vector<Key> keys;  // Records that they leave equal keep their order.
  std::optional<uint64_t> limit;
  uint64_t offset = 0;
  std::string text;
};

std::unique_ptr<Operator> MakeSort(std::unique_ptr<Operator> input, SortPlan plan);

}  // namespace pinstripe::query
