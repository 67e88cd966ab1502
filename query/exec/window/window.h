// Window functions.
#pragma once

#include <memory>
#include <vector>

#include "query/exec/core/operators.h"
#include "query/exec/join/join.h"

namespace pinstripe::query {

// The records around each one that a function looks at.
struct WindowFrame {
  enum class Unit { kRows, kRange, kGroups };
  struct Bound {
    enum class Kind { kUnbounded, kPreceding, kCurrentRow, kFollowing };

    Kind kind;
    // With kPreceding and kFollowing: a constant that is neither NULL nor negative. It is an
    // integer, except that RANGE, which then needs exactly one ORDER BY key, takes a double for a
    // key that is real and a duration for one that is a time.
    const Expr* distance = nullptr;
  };

  Unit unit = Unit::kRange;
  Bound start{Bound::Kind::kUnbounded};
  Bound end{Bound::Kind::kCurrentRow};
};

struct WindowCall {
  enum class Function {
    kRowNumber,  // An integer, as are the next two.
    kRank,
    kDenseRank,
    kPercentRank,  // A double, as is the next.
    kCumeDist,
    kNtile,  // (integer buckets)
    kLag,    // (value [, integer distance [, default of the value's type]])
    kLead,
    kFirstValue,  // (value)
    kLastValue,
    kNthValue,   // (value, integer n)
    kAggregate,  // `aggregate`
  };

  Function function;
  // Of the input, and of the record's scope or constant. So are those of `aggregate`, and the terms
  // of its filter.
  Exprs args;
  AggregateCall aggregate;
  WindowFrame frame;
  bool ignores_nulls = false;
  // A child of the result's root that has no source.
  Field* result = nullptr;
  Place place;
};

// All calls with one PARTITION BY and ORDER BY. The keys are fields of the input.
struct WindowPlan {
  std::vector<const Field*> partition_by;
  std::vector<SortedBy> order_by;
  std::vector<WindowCall> calls;
};

// Every field of `result` but those of the calls has a `source` in the input.
std::unique_ptr<Operator> MakeWindow(std::unique_ptr<Operator> input, Relation& result,
                                     WindowPlan plan);

// Aggregates over whole partitions need no order. The input is read twice: it is grouped, and then
// each record is joined with its group. The grouping and the join spill as they do anywhere.
struct PartitionLookupPlan {
  Relation* groups;
  AggregatePlan grouping;
  JoinPlan join;
};

// Its build side is the grouping.
std::unique_ptr<Operator> MakePartitionLookup(std::unique_ptr<Operator> input, Relation& result,
                                              const PartitionLookupPlan& plan);

}  // namespace pinstripe::query
