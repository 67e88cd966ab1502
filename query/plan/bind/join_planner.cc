#include "query/plan/bind/join_planner.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "query/exec/core/operators.h"
#include "query/expr/id_comparisons.h"
#include "query/expr/mixed_comparisons.h"

namespace pinstripe::query {
namespace {

// One input, under a view that has its keys and only those of its fields that are named later.
struct Side {
  Side(const Context& context, Source of_input)
      : source(std::move(of_input)), view(context.NewView(*source.names.relation)) {}

  std::string Describe() const {
    std::vector<std::string> names;
    for (const Binding& binding : source.names.bindings) {
      if (binding.is_table && !binding.name.empty()) names.push_back(binding.name);
    }
    return names.empty() ? "the second input" : absl::StrJoin(names, ", ");
  }

  // Puts its fields in `joined`, in a group of their own.
  void Enter(Relation& joined) {
    source.top = MakeProject(std::move(source.top), view, "");
    source.MoveNamesTo(view.root());
    Field& table = joined.AddMirror(joined.root(), "", view.root());
    Open(table);
    source.MoveNamesTo(table);
  }

  Source source;
  Relation& view;
  std::vector<const Field*> keys;
  std::vector<const Field*> band;
};

bool IsAbout(const Node& node, const Names& right, bool of_right) {
  const std::set<int> ids = BindingsIn(node);
  return !ids.empty() && std::ranges::all_of(ids, [&](int id) {
    return (right.WithId(id) != nullptr) == of_right;
  });
}

// Where a term is true, `lesser` is not above `greater`.
struct Inequality {
  const Node* lesser;
  const Node* greater;
};

std::vector<Inequality> InequalitiesOf(const Node& term) {
  if (term.form == Node::Form::kBetween)
    return {{term.args[1], term.args[0]}, {term.args[0], term.args[2]}};
  if (IsCall(term, "<") || IsCall(term, "<=")) return {{term.args[0], term.args[1]}};
  if (IsCall(term, ">") || IsCall(term, ">=")) return {{term.args[1], term.args[0]}};
  return {};
}

class JoinPlanner {
 public:
  JoinPlanner(const Context& context, Source left, Source right, const JoinRequest& request)
      : context_(context),
        builder_(context.plan.expressions),
        request_(request),
        left_(context, std::move(left)),
        right_(context, std::move(right)),
        plan_{.kind = request.kind, .place = request.place} {}

  Joined Run() {
    Nodes conditions;
    for (const Node* term : request_.on) {
      if (!AddKey(*term, true)) conditions.push_back(term);
    }
    Nodes others;
    for (const Node* term : request_.where) {
      if (!AddKey(*term, false)) others.push_back(term);
    }
    // An equality that would prune is the key after all, if there is no other.
    for (const Node* term : others) {
      if (left_.keys.empty()) AddKey(*term, true);
    }
    plan_.null_aware =
        request_.test != nullptr && request_.on.empty() && AddKey(*request_.test, true);
    if (left_.keys.empty()) FindBands();

    Relation& relation = context_.plan.relations.emplace_back();
    left_.Enter(relation);
    right_.Enter(relation);
    Joined joined{{.names = left_.source.names}};
    Source& source = joined.source;
    source.names.Add(right_.source.names);
    for (const Node* term : others)
      (std::ranges::any_of(source.BindTerms(context_, {term}), Repeats) ? joined.pruning
                                                                        : conditions)
          .push_back(term);
    plan_.conditions = source.BindTerms(context_, conditions);
    for (const Expr* condition : plan_.conditions)
      RefuseRepeated(*condition, condition->place, "cannot join on");
    if (request_.test != nullptr && !plan_.null_aware) {
      plan_.test = source.Bind(context_, *request_.test);
      RefuseRepeated(*plan_.test, request_.test->place, "cannot join on");
      conditions.push_back(request_.test);
    }
    shown_.insert(shown_.end(), conditions.begin(), conditions.end());
    plan_.text = context_.TextOf(shown_);

    if (!plan_.gives_pairs()) source.names = left_.source.names;
    if (plan_.kind == JoinKind::kMark) {
      Field& mark = relation.Add(relation.root(), "", kBool);
      plan_.mark = &mark;
      joined.mark = source.Hide(context_, mark, request_.place);
    }
    source.top = MakeOperator(relation);
    return joined;
  }

 private:
  // Returns false if `term` is no key, or is one that repeats and `insists` is not set.
  bool AddKey(const Node& term, bool insists) {
    const std::optional<Equality> key = AsKey(term, right_.source.names);
    if (!key) return false;
    Exprs values = {left_.source.Bind(context_, *key->left),
                    right_.source.Bind(context_, *key->right)};
    if (!insists && std::ranges::any_of(values, Repeats)) return false;
    RefuseRepeated(*values[0], key->left->place, "cannot join on");
    RefuseRepeated(*values[1], key->right->place, "cannot join on");
    builder_.set_place(term.place);
    values = Blaming(term.place, [&] { return builder_.Comparable(values); });
    for (Side* side : {&left_, &right_}) {
      const Expr* value = values[side == &right_];
      if (key->nulls_are_equal) {
        side->keys.push_back(&FieldOfView(side->view, *builder_.IsNull(value)));
        value = builder_.Coalesce({value, builder_.Default(value->type)});
      }
      side->keys.push_back(&FieldOfView(side->view, *value));
    }
    shown_.push_back(&term);
    return true;
  }

  // The first inequality by which a value of `lower` is not above one of `upper`, as those values.
  Exprs FindBound(Side& lower, Side& upper) {
    for (const Nodes* terms : {&request_.on, &request_.where}) {
      for (const Node* term : *terms) {
        for (const auto [lesser, greater] : InequalitiesOf(*term)) {
          if (!IsAbout(*lesser, right_.source.names, &lower == &right_) ||
              !IsAbout(*greater, right_.source.names, &upper == &right_))
            continue;
          const Exprs values = {lower.source.Bind(context_, *lesser),
                                upper.source.Bind(context_, *greater)};
          // The keys of mixed values and of ids serve only for equality.
          if (std::ranges::any_of(values, Repeats) || CompareAsMixed(values[0], values[1]) ||
              AreBytesAndString(values[0], values[1]))
            continue;
          builder_.set_place(term->place);
          return Blaming(term->place, [&] { return builder_.Comparable(values); });
        }
      }
    }
    return {};
  }

  void FindBands() {
    const Exprs left_low = FindBound(left_, right_);
    const Exprs right_low = left_low.empty() ? Exprs() : FindBound(right_, left_);
    if (right_low.empty()) return;
    left_.band = {&FieldOfView(left_.view, *left_low[0]), &FieldOfView(left_.view, *right_low[1])};
    right_.band = {&FieldOfView(right_.view, *right_low[0]),
                   &FieldOfView(right_.view, *left_low[1])};
  }

  bool BuildsLeft() const {
    if (!plan_.gives_pairs() || plan_.kind == JoinKind::kSingle) return false;
    // A build side whose records are all kept costs a second pass over the other.
    const double bias = plan_.kind == JoinKind::kLeft    ? 2
                        : plan_.kind == JoinKind::kRight ? 0.5
                                                         : 1;
    return bias * left_.source.top->EstimateRows() < right_.source.top->EstimateRows();
  }

  std::unique_ptr<Operator> MakeOperator(Relation& relation) {
    const bool swaps = BuildsLeft();
    Side& probe = swaps ? right_ : left_;
    Side& build = swaps ? left_ : right_;
    if (swaps && plan_.keeps_probe() != plan_.keeps_build())
      plan_.kind = plan_.keeps_probe() ? JoinKind::kRight : JoinKind::kLeft;
    plan_.probe_keys = probe.keys;
    plan_.build_keys = build.keys;
    plan_.probe_band = probe.band;
    plan_.build_band = build.band;
    plan_.build_text = build.Describe();
    const auto make =
        CanMerge(*probe.source.top, *build.source.top, plan_) ? MakeMergeJoin : MakeHashJoin;
    return make(std::move(probe.source.top), std::move(build.source.top), relation,
                std::move(plan_));
  }

  const Context& context_;
  ExprBuilder& builder_;
  const JoinRequest& request_;
  Side left_;
  Side right_;
  JoinPlan plan_;
  Nodes shown_;
};

}  // namespace

std::set<int> BindingsIn(const Node& node) {
  std::set<int> ids;
  ForEachNode(node, [&](const Node& part) {
    if (part.form == Node::Form::kPath && (part.binding != 0 || !part.path.empty()))
      ids.insert(part.binding);
  });
  return ids;
}

std::optional<Equality> AsEquality(const Node& term) {
  if (IsCall(term, "=")) return Equality{term.args[0], term.args[1], false};
  if (term.form != Node::Form::kNot || !IsCall(*term.args[0], "is distinct from"))
    return std::nullopt;
  return Equality{term.args[0]->args[0], term.args[0]->args[1], true};
}

std::optional<Equality> AsKey(const Node& term, const Names& right) {
  std::optional<Equality> key = AsEquality(term);
  if (key && IsAbout(*key->left, right, true)) std::swap(key->left, key->right);
  return key && IsAbout(*key->left, right, false) && IsAbout(*key->right, right, true)
             ? key
             : std::nullopt;
}

Joined PlanJoin(const Context& context, Source left, Source right, const JoinRequest& request) {
  return JoinPlanner(context, std::move(left), std::move(right), request).Run();
}

}  // namespace pinstripe::query
