// Chooses the order of inner joins, wherever three or more inputs meet.
#include <algorithm>
#include <set>

#include "query/expr/expr_mover.h"
#include "query/plan/estimates.h"
#include "query/plan/join_conditions.h"
#include "query/plan/passes/passes.h"

namespace pinstripe::query {
namespace {

bool IsInnerJoin(PlanNode& node) {
  const auto* join = node.As<JoinStep>();
  return join != nullptr && join->plan.kind == JoinKind::kInner;
}

// Inner joins that lie directly on each other, taken apart: their inputs can join in any order.
class JoinGraph {
 public:
  // Some of the inputs, each known by its relation.
  using InputSet = std::set<const Relation*>;

  // A plan that joins some of the inputs.
  struct Tree {
    InputSet inputs;
    PlanPtr top;
    ExprMover::Bases records;  // For each of those inputs, its record in `top`.
    Place place;
  };

  struct Edge {
    Condition condition;  // In the relation of the join that had it.
    InputSet inputs;
  };

  JoinGraph(Plan& plan, PlanPtr top) : plan_(plan) {
    TakeApart(std::move(top), {});
    for (Edge& edge : edges) edge.inputs = InputsOf(*edge.condition.test);
  }

  InputSet InputsOf(const Expr& expr) const {
    InputSet found;
    ForEachInput(expr, [&](const Field& input) {
      const Field* field = &input;
      while (!inputs_.contains(field->relation)) field = field->source;
      found.insert(field->relation);
    });
    return found;
  }

  // The join takes every condition that now has all its inputs.
  Tree Join(Tree first, Tree second) {
    Tree both{.top = NewJoin(plan_, std::move(first.top), std::move(second.top), JoinKind::kInner,
                             second.place)};
    for (const Tree* side : {&first, &second}) {
      Field& mirror = RecordOfInput(*both.top, side == &first ? 0 : 1);
      for (const Relation* input : side->inputs) {
        both.inputs.insert(input);
        both.records[input] = &Counterpart(mirror, *side->records.at(input));
      }
    }
    ExprMover mover = MoverTo(both);
    Conditions& conditions = both.top->As<JoinStep>()->conditions;
    std::erase_if(edges, [&](const Edge& edge) {
      if (!std::ranges::includes(both.inputs, edge.inputs)) return false;
      conditions.emplace_back(edge.condition).test = mover.Move(edge.condition.test);
      return true;
    });
    return both;
  }

  ExprMover MoverTo(const Tree& tree) const {
    return {plan_.expressions, *tree.top->relation, tree.records};
  }

  std::vector<Tree> trees;  // At first, one for each input.
  std::vector<Edge> edges;  // Those that no join has taken yet.

 private:
  void TakeApart(PlanPtr node, Place place) {
    if (!IsInnerJoin(*node)) {
      Relation* input = node->relation;
      inputs_.insert(input);
      trees.push_back({{input}, std::move(node), {{input, &input->root()}}, place});
      return;
    }
    const JoinStep& join = *node->As<JoinStep>();
    for (PlanPtr& input : node->inputs) TakeApart(std::move(input), join.plan.place);
    for (const Condition& condition : join.conditions) edges.push_back({condition});
  }

  Plan& plan_;
  InputSet inputs_;
};

using Tree = JoinGraph::Tree;

// Whether `next` lacks a key to `joined`, and then how many partners it has for a record.
std::pair<bool, double> CostOfJoining(const JoinGraph& graph, const Tree& joined, Tree& next) {
  double keys = 0;
  for (const JoinGraph::Edge& edge : graph.edges) {
    const Expr& test = *edge.condition.test;
    if (!IsEquality(test) || !edge.inputs.contains(*next.inputs.begin())) continue;
    const auto [kind, left, right] = *test.comparison;
    for (const auto& [own, other] : {std::pair(left, right), std::pair(right, left)}) {
      if (Repeats(own) || graph.InputsOf(*own) != next.inputs ||
          !std::ranges::includes(joined.inputs, graph.InputsOf(*other)))
        continue;
      keys = std::max({keys, 1.0, EstimateDistinct(*next.top, *graph.MoverTo(next).Move(own))});
    }
  }
  return {keys == 0, EstimateRows(*next.top) / std::max(keys, 1.0)};
}

// The largest input is never built on its own. The others join it, the most selective first.
Tree JoinGreedily(JoinGraph& graph) {
  const auto take_least = [&](auto cost) {
    const auto best = std::ranges::min_element(graph.trees, {}, cost);
    Tree tree = std::move(*best);
    graph.trees.erase(best);
    return tree;
  };
  Tree all = take_least([](Tree& tree) { return -EstimateRows(*tree.top); });
  while (!graph.trees.empty()) {
    Tree next = take_least([&](Tree& tree) { return CostOfJoining(graph, all, tree); });
    all = graph.Join(std::move(all), std::move(next));
  }
  return all;
}

void OrderJoinsIn(Plan& plan, PlanPtr& node) {
  if (!IsInnerJoin(*node) || (!IsInnerJoin(node->input(0)) && !IsInnerJoin(node->input(1)))) {
    for (PlanPtr& input : node->inputs) OrderJoinsIn(plan, input);
    return;
  }
  Relation& as_written = *node->relation;
  JoinGraph graph(plan, std::move(node));
  for (Tree& tree : graph.trees) OrderJoinsIn(plan, tree.top);
  Tree all = JoinGreedily(graph);
  // The nodes above go on using the fields that they know.
  graph.MoverTo(all).RedirectSources(as_written);
  as_written.root().source = &all.top->relation->root();
  node = NewNode(ProjectStep{}, as_written, std::move(all.top));
}

}  // namespace

void OrderJoins(Plan& plan) { OrderJoinsIn(plan, plan.top); }

}  // namespace pinstripe::query
