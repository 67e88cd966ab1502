// Aggregates over whole partitions need no order. The input is read twice: it is grouped, and then
// each record looks up its group. The grouping and the join spill as they do anywhere.
#include <algorithm>

#include "query/exec/core/operators.h"
#include "query/exec/join/join.h"
#include "query/exec/window/window.h"

namespace pinstripe::query {
namespace {

// Owns the input, which has been started by the time that it is.
class SecondReading final : public Operator {
 public:
  SecondReading(Relation& relation, std::unique_ptr<Operator> input)
      : Operator(relation, std::move(input)) {}

  size_t StartInput(const Settings& settings) { return parts_ = input()->Start(settings); }
  size_t Start(const Settings& /*settings*/) override { return parts_; }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<CountingCursor>(*input(), workspace, profile());
  }
  std::string Describe() const override { return "Window, which reads its input twice"; }
  double EstimateDistinct(const Field& field) override { return input()->EstimateDistinct(field); }
  bool Streams() const override { return false; }

 private:
  size_t parts_ = 0;
};

class FirstReading final : public Operator {
 public:
  explicit FirstReading(SecondReading& owner)
      : Operator(owner.relation(), nullptr), owner_(owner) {}

  size_t Start(const Settings& settings) override { return owner_.StartInput(settings); }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return owner_.input()->NewCursor(workspace);
  }
  std::string Describe() const override { return ""; }
  double EstimateRows() override { return owner_.EstimateRows(); }
  double EstimateDistinct(const Field& field) override { return owner_.EstimateDistinct(field); }
  bool Streams() const override { return false; }

 private:
  SecondReading& owner_;
};

}  // namespace

bool TakesWholePartitions(const WindowPlan& plan) {
  return plan.order_by.empty() && std::ranges::all_of(plan.calls, [](const WindowCall& call) {
           // Without ORDER BY, all rows of a partition are peers.
           const auto reaches_end = [&](const WindowFrame::Bound& bound) {
             return bound.kind == WindowFrame::Bound::Kind::kUnbounded ||
                    (bound.kind == WindowFrame::Bound::Kind::kCurrentRow &&
                     call.frame.unit != WindowFrame::Unit::kRows);
           };
           return call.function == WindowCall::Function::kAggregate &&
                  reaches_end(call.frame.start) && reaches_end(call.frame.end);
         });
}

std::unique_ptr<Operator> MakePartitionLookup(std::unique_ptr<Operator> input, Relation& result,
                                              Relation& groups, Exprs keys, WindowPlan plan) {
  Relation& records = input->relation();
  JoinPlan join{.kind = JoinKind::kLeft,
                .probe_keys = plan.partition_by,
                .builds_groups = true,
                .build_text = "the partitions"};
  for (const Field* key : plan.partition_by) {
    Field& member = groups.AddMember(groups.root(), "", key->type);
    MarkRead(member);
    join.build_keys.push_back(&member);
  }
  AggregatePlan grouping{.keys = std::move(keys), .key_scope = &records.root(), .text = plan.text};
  for (WindowCall& call : plan.calls) {
    Field& member = groups.AddMember(groups.root(), "", call.result->type);
    member.whole = true;
    call.result->source = &member;
    grouping.aggregates.push_back(std::move(call.aggregate));
  }
  auto second = std::make_unique<SecondReading>(records, std::move(input));
  auto grouped =
      MakeAggregate(std::make_unique<FirstReading>(*second), groups, std::move(grouping));
  return MakeHashJoin(std::move(second), std::move(grouped), result, std::move(join));
}

}  // namespace pinstripe::query
