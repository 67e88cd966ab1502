// The logical plan: a tree that says what a query computes.
//
// The binder (bind/) makes it as the query is written. The passes (passes/) then rewrite it, and
// note in its nodes which methods to use. A run turns it into operators (build_operators.h).
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pinstripe/split_query.h"
#include "query/exec/core/operators.h"
#include "query/exec/join/join.h"
#include "query/exec/join/subquery_values.h"
#include "query/exec/scan/scan_source.h"
#include "query/exec/stream/concatenation.h"
#include "query/exec/window/window.h"
#include "query/sql/syntax.h"

namespace pinstripe::query {

// One of the terms that AND joins in WHERE, ON, HAVING or QUALIFY.
struct Condition {
  const Expr* test;  // In the relation of the node that holds it.
  Place place;
  std::string_view text;  // For EXPLAIN.
  // Whether it may prune the lists of one side of a join by the other side. Those of ON may not.
  bool may_prune = true;
};
using Conditions = std::vector<Condition>;

Exprs TestsOf(const Conditions& conditions);

// What each kind of node does. operators.h has the meanings, and a `text` is for EXPLAIN.

struct ScanStep {
  std::unique_ptr<ScanSource> source;
  std::string glob;
  TableShare shard;
  // How many pages the statistics leave, once a filter directly above it has been estimated.
  uint64_t planned_pages = 0;
};

struct ConstantStep {
  std::vector<std::string> texts;
};

struct FilterStep {
  Conditions conditions;
  Exprs terms;  // The same, in the form that runs.
  bool keeps_records_whole = false;
};

struct ProjectStep {
  std::string text;  // Without one, EXPLAIN leaves the node out.
};

// Its list is Relation::unnested.
struct UnnestStep {
  bool keeps_empty = false;
};

struct RepeatStep {
  const Field* times;
};

struct AggregateStep {
  AggregatePlan plan;
  std::string text;
  // Of DISTINCT *: for each field above that is a copy of a key, that key in the input.
  absl::flat_hash_map<const Field*, Field*> sources_of_keys;
};

struct SortStep {
  SortPlan plan;
  std::string text;  // The keys as written, which stays when a pass finds them needless.
};

struct WindowStep {
  WindowPlan plan;
  std::string text;
  // Set by a pass, if it needs no sort.
  std::optional<PartitionLookupPlan> lookup;
};

// Its relation has a mirror of each input's record. `plan.kind` takes the first input for the
// probe side, and ChooseJoinMethods swaps the inputs if the second is better for that.
struct JoinStep {
  // Until that pass has run, only its kind, mark and place are set.
  JoinPlan plan;
  Conditions conditions;  // What is true of partners.
  // Of kMark: the equality of an IN, which makes the mark NULL where it is.
  std::optional<Condition> test;
  bool merges = false;
};

// UNION ALL.
struct UnionStep {
  std::vector<ConcatenatedInput> inputs;
  Place place;
};

// Gives the records of its first input. The others run before that, and fill in `values`.
struct SubqueriesStep {
  // Expressions point into it, so it does not move with the step.
  std::unique_ptr<std::deque<SubqueryValues>> values;
};

struct PlanNode;
using PlanPtr = std::unique_ptr<PlanNode>;

struct PlanNode {
  using Step =
      std::variant<ScanStep, ConstantStep, FilterStep, ProjectStep, UnnestStep, RepeatStep,
                   AggregateStep, SortStep, WindowStep, JoinStep, UnionStep, SubqueriesStep>;

  // Null if it is of another kind.
  template <typename Kind>
  Kind* As() {
    return std::get_if<Kind>(&step);
  }
  PlanNode& input(size_t i = 0) const { return *inputs[i]; }

  Step step;
  // The fields of its records. A node that only drops or reorders records shares its input's.
  Relation* relation = nullptr;
  std::vector<PlanPtr> inputs;
  // Set if it is a table of FROM or a subquery: its name there, which may be empty.
  std::optional<std::string> table_name;
  std::optional<double> estimated_rows;  // Kept by EstimateRows.
};

// A selected expression.
struct ResultColumn {
  std::string name;
  Field* field = nullptr;
};

// A query, and all that its nodes refer to.
struct Plan {
  Statement statement;
  ExprBuilder expressions;
  std::deque<Relation> relations;
  PlanPtr top;
  std::vector<ResultColumn> columns;
  std::vector<std::string> files;
  int bindings = 0;  // How many names of tables and fields have been given ids.
};

// For std::visit: the lambdas as one overloaded function.
template <typename... Lambdas>
struct Overloads : Lambdas... {
  using Lambdas::operator()...;
};
template <typename... Lambdas>
Overloads(Lambdas...) -> Overloads<Lambdas...>;

// Visits each node after its inputs. `visit` may replace it.
void ForEachNode(PlanPtr& top, absl::FunctionRef<void(PlanPtr&)> visit);

// `input` may be null.
PlanPtr NewNode(PlanNode::Step step, Relation& relation, PlanPtr input = nullptr);
// A node that has the relation of its input.
PlanPtr NewNode(PlanNode::Step step, PlanPtr input);
// The records of a path, a folder or a glob. It opens the files.
PlanPtr NewScan(Plan& plan, const std::string& glob, const QueryOptions& options);
// Just `input`, if there are no conditions.
PlanPtr NewFilter(Plan& plan, PlanPtr input, Conditions conditions);
// A join without conditions.
PlanPtr NewJoin(Plan& plan, PlanPtr first, PlanPtr second, JoinKind kind, Place place);
// The field of a join that stands for the record of one input.
Field& RecordOfInput(const PlanNode& join, size_t input);

// A relation whose fields mirror those of `input` as they are named.
Relation& NewView(Plan& plan, Relation& input);
// The field of `view` that has `value`, an expression of its input's records.
Field& FieldOfView(Relation& view, const Expr& value);

}  // namespace pinstripe::query
