#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <unordered_map>

#include "query/exec/core/batch.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

class FilteredBatch;
class KeyFilter;

// Computes expressions on one Batch object, a vector at a time. `rows` are occurrences of the
// expression's scope, and nothing is evaluated at any other row that could make it fail.
class Evaluator {
 public:
  explicit Evaluator(Batch& batch);
  ~Evaluator();

  Vector Evaluate(const Expr& expr, Rows rows);
  // Those of `rows` at which `condition` is true.
  Rows Select(const Expr& condition, Rows rows) {
    return Compose(rows, Pick(condition, rows), arena_);
  }
  // What the statistics of the batch tell of its values.
  Summary Summarize(const Expr& expr);
  // The same, after equalities have consulted dictionaries and Bloom filters, which are read for
  // it.
  Summary SummarizeWithIndexes(const Expr& expr);

  // The batch has turned to other records.
  void Forget() { at_all_rows_.clear(); }

 private:
  // What an expression keeps from batch to batch.
  struct State {
    // A function's values for the entries of a dictionary.
    uint64_t argument_dictionary = 0;
    uint64_t rows_seen = 0;
    uint64_t dictionary = 0;
    bool fails_on_dictionary = false;
    ValueStore entries;

    std::unique_ptr<Accumulator> accumulator;
    std::unique_ptr<FilteredBatch> filtered;
    std::unique_ptr<KeyFilter> keys;
  };

  // Like Select, but as positions in `rows`.
  Rows Pick(const Expr& condition, Rows rows);
  Rows PickByRow(const Expr& condition, Rows rows);
  Rows PickAny(const Expr& condition, Rows rows);
  Rows PickSome(const Expr& condition, Rows rows);
  const uint8_t* Validity(const Expr& expr, Rows rows);
  Rows PickTrue(const Vector& values);

  std::optional<Runs> RunsOfInput(const Expr& expr, Rows rows);
  std::optional<Vector> ComputeByRun(const Expr& expr, Rows rows);
  Vector Compute(const Expr& expr, Rows rows);
  std::vector<Vector> EvaluateArguments(const Expr& call, Rows rows);
  Vector Apply(const Expr& call, std::span<const Vector> args, uint32_t size);
  Vector Run(const Expr& call, std::span<const Vector> args, uint32_t size);
  std::optional<Vector> RunOnDictionary(const Expr& call, std::span<const Vector> args);
  Vector Connect(const Expr& expr, Rows rows);
  Vector Choose(const Expr& expr, Rows rows);
  Vector Lift(const Expr& expr, Rows rows);
  Vector Within(const Expr& expr, Rows rows);

  Summary SummarizeCall(const Expr& call);
  bool MayEqual(const Expr& test, const Summary& values);
  Summary SummarizeMonotonic(const Expr& call, std::span<const Summary> args);

  Batch& batch_;
  Arena& arena_;
  absl::flat_hash_map<const Expr*, Vector> at_all_rows_;
  // Making a State can run out of memory, which would leave one of Abseil's tables broken.
  std::unordered_map<const Expr*, State> states_;
  bool consults_indexes_ = false;
};

// Whether Summarize looks at a column of a table.
bool ReadsColumns(const Expr& expr);
// Whether SummarizeWithIndexes can tell more of `expr` than Summarize.
bool HasEquality(const Expr& expr);

// Where rows go when they are added to an aggregate.
struct Destination {
  // The group of each row or, if there are `offsets`, of each run of rows.
  const uint32_t* groups = nullptr;
  const uint32_t* offsets = nullptr;
  uint32_t runs = 0;
  uint64_t first_position = 0;
};

// The arguments of an aggregate at some rows, without the rows that have a required NULL.
class AggregateInput {
 public:
  AggregateInput(const AggregateCall& call, Batch& batch, Rows rows, Destination to);

  void AddTo(Accumulator& accumulator) const;
  // Accumulator::ReduceRuns, if there are runs.
  std::optional<Vector> ReduceWith(const Accumulator& accumulator) const;

 private:
  Place place_;
  Arena& arena_;
  std::vector<Vector> args_;
  uint32_t size_;
  Destination to_;
};

}  // namespace pinstripe::query
