#include "query/plan/build_operators.h"

#include "query/exec/scan/scan.h"

namespace pinstripe::query {
namespace {

using OperatorPtr = std::unique_ptr<Operator>;

OperatorPtr BuildOperator(PlanNode& node, OperatorTree& tree) {
  std::vector<OperatorPtr> inputs;
  for (const PlanPtr& input : node.inputs) inputs.push_back(BuildOperator(*input, tree));
  const auto input = [&](size_t i = 0) { return std::move(inputs[i]); };
  Relation& relation = *node.relation;
  OperatorPtr built = std::visit(
      Overloads{
          [&](ScanStep& scan) -> OperatorPtr {
            return std::make_unique<Scan>(*scan.source, scan.shard);
          },
          [&](ConstantStep& constant) { return MakeConstant(relation, constant.texts); },
          [&](FilterStep& filter) {
            return (filter.keeps_records_whole ? MakeWholeRecordFilter : MakeFilter)(input(),
                                                                                     filter.terms);
          },
          [&](ProjectStep&) { return MakeProject(input(), relation); },
          [&](UnnestStep& unnest) {
            return MakeUnnest(input(), relation, *relation.unnested(), unnest.keeps_empty);
          },
          [&](RepeatStep& repeat) { return MakeRepeat(input(), *repeat.times); },
          [&](AggregateStep& groups) { return MakeAggregate(input(), relation, groups.plan); },
          [&](SortStep& sort) { return MakeSort(input(), sort.plan); },
          [&](WindowStep& window) {
            return window.lookup ? MakePartitionLookup(input(), relation, *window.lookup)
                                 : MakeWindow(input(), relation, window.plan);
          },
          [&](JoinStep& join) {
            return (join.merges ? MakeMergeJoin : MakeHashJoin)(input(0), input(1), relation,
                                                                join.plan);
          },
          [&](UnionStep& all) {
            return MakeConcatenation(std::move(inputs), all.inputs, relation);
          },
          [&](SubqueriesStep& subqueries) {
            return MakeAfterSubqueries(std::move(inputs), *subqueries.values);
          },
      },
      node.step);
  tree.by_node[&node] = built.get();
  return built;
}

}  // namespace

OperatorTree BuildOperators(PlanNode& top) {
  OperatorTree tree;
  tree.top = BuildOperator(top, tree);
  return tree;
}

}  // namespace pinstripe::query
