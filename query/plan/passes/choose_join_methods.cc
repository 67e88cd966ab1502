// Chooses for each join its build side, its keys, and whether it hashes, merges or tries bands.
#include <algorithm>
#include <array>

#include "query/expr/expr_mover.h"
#include "query/expr/id_comparisons.h"
#include "query/expr/mixed_comparisons.h"
#include "query/plan/estimates.h"
#include "query/plan/join_conditions.h"
#include "query/plan/passes/passes.h"
#include "query/plan/properties.h"

namespace pinstripe::query {
namespace {

bool AscendsBy(PlanNode& input, const Field& key) {
  const std::vector<SortedBy> order = KnownOrder(input);
  return !order.empty() && !order[0].order.descending && HaveSameValues(*order[0].field, key);
}

class JoinMethodChooser {
 public:
  JoinMethodChooser(Plan& plan, PlanNode& node)
      : plan_(plan), builder_(plan.expressions), node_(node), join_(*node.As<JoinStep>()) {}

  // Returns the conditions that prune, which have to run above the join.
  Conditions Run() {
    if (BuildsFirstInput(node_)) {
      std::swap(node_.inputs[0], node_.inputs[1]);
      method_.kind = JoinKindThatKeeps(method_.keeps_build(), method_.keeps_probe());
    }
    for (const size_t side : {0, 1}) views_[side] = &NewView(plan_, *node_.input(side).relation);
    const Conditions pruning = ChooseKeys();
    if (method_.probe_keys.empty()) ChooseBands();
    InsertViews();
    if (method_.probe_keys.empty() || method_.keeps_build() || method_.null_aware) return pruning;
    PlanNode& probe = node_.input(0);
    PlanNode& build = node_.input(1);
    join_.merges = method_.probe_keys.size() == 1 && AscendsBy(build, *method_.build_keys[0]) &&
                   AscendsBy(probe, *method_.probe_keys[0]);
    // Going through the statistics of the probe side pays only for a large build side.
    constexpr double kLeastBuildRows = 1 << 14;
    constexpr double kMostProbeRowsForEach = 16;
    method_.bounds_build_side =
        !join_.merges && StreamsPages(probe) &&
        EstimateRows(build) >=
            std::max(kLeastBuildRows, EstimateRows(probe) / kMostProbeRowsForEach);
    return pruning;
  }

 private:
  // Sorts the conditions into keys, others, and those that prune, which it returns.
  Conditions ChooseKeys() {
    Conditions others;
    Conditions pruning;
    for (const Condition& condition : std::exchange(join_.conditions, {})) {
      if (condition.may_prune && Repeats(condition.test)) {
        pruning.push_back(condition);
        continue;
      }
      RefuseRepeated(*condition.test, condition.place, "cannot join on");
      (AddKey(condition) ? join_.conditions : others).push_back(condition);
    }
    // An equality that prunes would be the only key, and trying all pairs would take too long.
    for (const Condition& condition : pruning) {
      if (method_.probe_keys.empty() && AsJoinKey(*condition.test, node_))
        RefuseRepeated(*condition.test, condition.place, "cannot join on");
    }
    if (join_.test) {
      RefuseRepeated(*join_.test->test, join_.test->place, "cannot join on");
      method_.null_aware = join_.conditions.empty() && others.empty() && AddKey(*join_.test);
      if (!method_.null_aware) method_.test = join_.test->test;
    }
    method_.conditions = builder_.Terms(TestsOf(others));
    join_.conditions.insert(join_.conditions.end(), others.begin(), others.end());
    return pruning;
  }

  // A value of each input, restated in that input and converted so that the two compare.
  Exprs ComparableInInputs(const Expr* of_probe, const Expr* of_build, Place place) {
    const Exprs values = {ExprMover(builder_, *node_.input(0).relation).Move(of_probe),
                          ExprMover(builder_, *node_.input(1).relation).Move(of_build)};
    builder_.set_place(place);
    return Blaming(place, [&] { return builder_.Comparable(values); });
  }

  bool AddKey(const Condition& condition) {
    const std::optional<JoinKey> key = AsJoinKey(*condition.test, node_);
    if (!key) return false;
    const Exprs values = ComparableInInputs(key->values[0], key->values[1], condition.place);
    for (const size_t side : {0, 1}) {
      std::vector<const Field*>& keys = side == 0 ? method_.probe_keys : method_.build_keys;
      const Expr* value = values[side];
      if (key->nulls_are_equal) {
        keys.push_back(&FieldOfView(*views_[side], *builder_.IsNull(value)));
        value = builder_.Coalesce({value, builder_.Default(value->type)});
      }
      keys.push_back(&FieldOfView(*views_[side], *value));
    }
    return true;
  }

  // The first condition by which a value of the side `lower` is not above one of the other side, as
  // the values of the probe side and the build side. Empty if there is none.
  Exprs FindBound(JoinSides lower) {
    const JoinSides upper = lower == JoinSides::kFirst ? JoinSides::kSecond : JoinSides::kFirst;
    for (const Expr* test : method_.conditions) {
      if (!test->comparison || test->comparison->test != Comparison::Test::kAscending) continue;
      const auto [kind, low, high] = *test->comparison;
      // The keys of mixed values and of ids serve only for equality.
      if (SidesOf(*low, node_) != lower || SidesOf(*high, node_) != upper ||
          CompareAsMixed(low, high) || AreBytesAndString(low, high))
        continue;
      return lower == JoinSides::kFirst ? ComparableInInputs(low, high, test->place)
                                        : ComparableInInputs(high, low, test->place);
    }
    return {};
  }

  void ChooseBands() {
    const Exprs probe_low = FindBound(JoinSides::kFirst);
    const Exprs build_low = probe_low.empty() ? Exprs() : FindBound(JoinSides::kSecond);
    if (build_low.empty()) return;
    method_.probe_band = {&FieldOfView(*views_[0], *probe_low[0]),
                          &FieldOfView(*views_[0], *build_low[0])};
    method_.build_band = {&FieldOfView(*views_[1], *build_low[1]),
                          &FieldOfView(*views_[1], *probe_low[1])};
  }

  // A join stores what is required of its inputs. Under a view, that is only its keys and what is
  // used later, and not also what a filter below has read.
  void InsertViews() {
    ExprMover::Bases bases;
    for (const size_t side : {0, 1}) {
      bases[node_.input(side).relation] = &views_[side]->root();
      node_.inputs[side] = NewNode(ProjectStep{}, *views_[side], std::move(node_.inputs[side]));
    }
    ExprMover(builder_, *node_.relation, bases).RedirectSources(*node_.relation);
  }

  Plan& plan_;
  ExprBuilder& builder_;
  PlanNode& node_;
  JoinStep& join_;
  JoinPlan& method_ = join_.plan;
  std::array<Relation*, 2> views_{};
};

}  // namespace

void ChooseJoinMethods(Plan& plan) {
  ForEachNode(plan.top, [&](PlanPtr& node) {
    if (!node->As<JoinStep>()) return;
    Conditions pruning = JoinMethodChooser(plan, *node).Run();
    node = NewFilter(plan, std::move(node), std::move(pruning));
  });
}

}  // namespace pinstripe::query
