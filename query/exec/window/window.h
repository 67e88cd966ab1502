// Window functions.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/exec/core/operator.h"
#include "query/expr/expression.h"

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

// All calls with one PARTITION BY and ORDER BY. The keys are fields of the input that are read.
struct WindowPlan {
  std::vector<const Field*> partition_by;
  std::vector<SortedBy> order_by;
  std::vector<WindowCall> calls;
  std::string text;
};

// Every field of `result` but those of the calls has a `source` in the input.
std::unique_ptr<Operator> MakeWindow(std::unique_ptr<Operator> input, Relation& result,
                                     WindowPlan plan);

// Whether every call is an aggregate of its whole partition, in no order.
bool TakesWholePartitions(const WindowPlan& plan);
// For such a plan, whose `keys` read its PARTITION BY. It fills `groups`, which is empty, and makes
// fields of that the sources of the results.
std::unique_ptr<Operator> MakePartitionLookup(std::unique_ptr<Operator> input, Relation& result,
                                              Relation& groups, Exprs keys, WindowPlan plan);

}  // namespace pinstripe::query
