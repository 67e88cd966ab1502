// Moves conditions down a FromTree, and chooses the order of its inner joins.
#include <algorithm>

#include "query/exec/core/operators.h"
#include "query/expr/inferred_fields.h"
#include "query/plan/bind/from_tree.h"
#include "query/plan/bind/join_planner.h"

namespace pinstripe::query {
namespace {

using Form = Node::Form;
using Terms = std::vector<Term>;

// Removes and returns those for which `holds`.
Terms Take(Terms& terms, absl::FunctionRef<bool(const Term&)> holds) {
  const auto rest = std::stable_partition(terms.begin(), terms.end(), holds);
  Terms taken(terms.begin(), rest);
  terms.erase(terms.begin(), rest);
  return taken;
}

Terms TakeWithin(Terms& terms, const std::set<int>& bindings) {
  return Take(terms, [&](const Term& term) { return term.IsWithin(bindings); });
}

// Whether `term` is certainly not true where all fields of `side` are NULL.
bool RejectsNulls(const Node& term, const std::set<int>& side) {
  const auto is_of_side = [&](const Node* node) {
    return node->form == Form::kPath && side.contains(node->binding);
  };
  if (term.form == Form::kIn || term.form == Form::kBetween) return is_of_side(term.args[0]);
  if (term.form == Form::kNot)
    return IsCall(*term.args[0], "is null") && is_of_side(term.args[0]->args[0]);
  return term.form == Form::kCall && IsAmong(term.text, "=,<>,<,<=,>,>=,like,ilike") &&
         std::ranges::any_of(term.args, is_of_side);
}

// Whether its value could depend on what other terms prune.
bool SeesWholeLists(const Node& term) {
  return AnyNode(term, [](const Node& part) {
    return part.within != nullptr || IsCall(part, "some") || IsCall(part, "every") ||
           std::ranges::any_of(part.path, [](const Step& step) { return step.key != nullptr; });
  });
}

bool SeesWholeLists(const InnerJoin& join) {
  const auto any_of = [](const Terms& terms) {
    return std::ranges::any_of(terms, [](const Term& term) { return SeesWholeLists(*term.node); });
  };
  return any_of(join.terms) || std::ranges::any_of(join.units, [&](const JoinUnit& unit) {
           return any_of(unit.on) || std::ranges::any_of(unit.inputs, [](const InnerJoin& input) {
                    return SeesWholeLists(input);
                  });
         });
}

class JoinOrderer {
 public:
  JoinOrderer(const Context& context, FromTree& tree, Nodes& where)
      : context_(context), tree_(tree), where_(where) {}

  Source Run(const std::vector<SelectItem>& items) {
    if (tree_.names().Tables().size() > 1) {
      Names with_aliases = tree_.names();
      with_aliases.items = items;

      for (const Node* term : WithImpliedKeys(context_, std::exchange(where_, {}))) {
        if (HasSubquery(*term) || UsesAlias(*term, with_aliases)) {
          where_.push_back(term);
          // Either may look at any list.
          prunes_early_ = false;
        } else {
          tree_.root().terms.emplace_back(tree_.Qualify(*term)).is_of_where = true;
        }
      }
    }
    prunes_early_ &= !SeesWholeLists(tree_.root());
    Source source = Plan(tree_.root());
    // As they were written, whatever the order of the joins.
    std::vector<Binding> bindings;
    for (const Binding& binding : tree_.names().bindings)
      bindings.push_back(*source.names.WithId(binding.id));
    source.names.bindings = std::move(bindings);
    source.names.shared = tree_.names().shared;
    return source;
  }

 private:
  struct Piece {
    Source source;
    std::set<int> bindings;
    Place place;
  };

  // The largest piece is never built on its own. The others join it, the most selective first.
  Source Plan(InnerJoin& join) {
    NarrowOuterJoins(join);
    std::vector<Piece> pieces;
    for (JoinUnit& unit : join.units)
      pieces.push_back(
          {Plan(unit, TakeWithin(join.terms, unit.bindings)), unit.bindings, unit.place});
    const auto take = [&](auto rank) {
      const auto best = std::ranges::min_element(pieces, {}, rank);
      Piece piece = std::move(*best);
      pieces.erase(best);
      return piece;
    };
    Piece all = take([](Piece& piece) { return -piece.source.top->EstimateRows(); });
    while (!pieces.empty()) {
      Piece next = take([&](Piece& piece) { return Cost(piece, all.bindings, join.terms); });
      all.bindings.merge(next.bindings);
      JoinRequest request{.place = next.place};
      for (const Term& term : TakeWithin(join.terms, all.bindings))
        (term.is_of_where ? request.where : request.on).push_back(term.node);
      Joined joined = PlanJoin(context_, std::move(all.source), std::move(next.source), request);
      all.source = std::move(joined.source);
      Terms pruning;
      for (const Node* term : joined.pruning)
        pruning.push_back({.node = term, .is_of_where = true});
      Filter(all.source, pruning);
    }
    Filter(all.source, join.terms);
    return std::move(all.source);
  }

  // Whether `piece` lacks a key, and then how many partners it has for a record.
  std::pair<bool, double> Cost(Piece& piece, std::set<int> joined, const Terms& terms) const {
    joined.insert(piece.bindings.begin(), piece.bindings.end());
    Operator& top = *piece.source.top;
    double keys = 0;
    for (const Term& term : terms) {
      const std::optional<Equality> key = AsKey(*term.node, piece.source.names);
      if (!key || !term.IsWithin(joined)) continue;
      const Expr& value = *piece.source.Bind(context_, *key->right);
      if (Repeats(&value)) continue;
      keys = std::max(
          {keys, 1.0,
           value.op == Expr::Op::kField ? top.EstimateDistinct(*value.field) : top.EstimateRows()});
    }
    return {keys == 0, top.EstimateRows() / std::max(keys, 1.0)};
  }

  // An outer join need not keep records that a term above it removes.
  static void NarrowOuterJoins(InnerJoin& join) {
    for (size_t i = 0; i < join.units.size(); ++i) {
      JoinUnit& unit = join.units[i];
      if (unit.form != JoinUnit::Form::kOuterJoin) continue;
      for (const Term& term : join.terms) {
        unit.keeps.left &= !RejectsNulls(*term.node, unit.inputs[1].Bindings());
        unit.keeps.right &= !RejectsNulls(*term.node, unit.inputs[0].Bindings());
      }
      if (unit.keeps.left || unit.keeps.right) continue;
      JoinUnit inner = std::move(unit);
      join.units.erase(join.units.begin() + static_cast<ptrdiff_t>(i));
      for (InnerJoin& input : inner.inputs) join.Add(std::move(input));
      join.Add({.terms = std::move(inner.on)});
      return NarrowOuterJoins(join);
    }
  }

  Source Plan(JoinUnit& unit, Terms terms) {
    Source source = unit.form == JoinUnit::Form::kTable    ? std::move(unit.table)
                    : unit.form == JoinUnit::Form::kUnnest ? PlanUnnest(unit, terms)
                                                           : PlanOuterJoin(unit, terms);
    Filter(source, terms);
    return source;
  }

  Source PlanUnnest(JoinUnit& unit, Terms& terms) {
    unit.inputs[0].Add(
        {.terms = Take(terms, [&](const Term& term) { return !tree_.IsChangedBy(term, unit); })});
    Source source = Plan(unit.inputs[0]);
    Field& named = *RecordBinder(context_.plan.statement, context_.plan.expressions, source.names)
                        .Resolve(*unit.list)
                        .field;
    Field& list = ListIn(named) != nullptr ? *ListIn(named) : named;
    if (list.scope->is_root()) {
      if (!IsInferredValue(list)) FailAt(unit.place, "UNNEST takes the path of a repeated field");
      // A key of JSON that holds one value here may hold lists elsewhere, and is then a list of
      // one.
      ExprBuilder& builder = context_.plan.expressions;
      if (!unit.keeps.left) {
        source.top = MakeFilter(std::move(source.top),
                                {builder.Not(builder.IsNull(ReadPresence(builder, list)))},
                                context_.TextAt(unit.place));
      }
      source.names.bindings.push_back({unit.alias.name, &list, unit.alias.id});
      return source;
    }
    Relation& rows = context_.plan.relations.emplace_back(*list.scope);
    source.top = MakeUnnest(std::move(source.top), rows, *list.scope, unit.keeps.left);
    source.names.bindings.push_back({unit.alias.name, &list, unit.alias.id});
    source.MoveNamesTo(rows.root());
    return source;
  }

  Source PlanOuterJoin(JoinUnit& unit, Terms& terms) {
    const auto [keeps_left, keeps_right] = unit.keeps;
    if (keeps_left != keeps_right) {
      InnerJoin& kept = unit.inputs[keeps_right];
      InnerJoin& other = unit.inputs[keeps_left];
      kept.Add({.terms = TakeWithin(terms, kept.Bindings())});
      other.Add({.terms = TakeWithin(unit.on, other.Bindings())});
    }
    JoinRequest request{.kind = !keeps_right  ? JoinKind::kLeft
                                : !keeps_left ? JoinKind::kRight
                                              : JoinKind::kFull,
                        .place = unit.place};
    for (const Term& term : unit.on) request.on.push_back(term.node);
    Source left = Plan(unit.inputs[0]);
    return PlanJoin(context_, std::move(left), Plan(unit.inputs[1]), request).source;
  }

  // Every term of WHERE has to see the unpruned record, so pruning may have to wait.
  void Filter(Source& source, const Terms& terms) {
    Nodes now;
    for (const Term& term : terms) {
      const bool waits = term.is_of_where && !prunes_early_ &&
                         std::ranges::any_of(source.BindTerms(context_, {term.node}), Repeats);
      (waits ? where_ : now).push_back(term.node);
    }
    source.Filter(context_, now);
  }

  const Context& context_;
  FromTree& tree_;
  Nodes& where_;
  bool prunes_early_ = true;
};

}  // namespace

Source PlanJoins(const Context& context, FromTree& tree, Nodes& where,
                 const std::vector<SelectItem>& items) {
  return JoinOrderer(context, tree, where).Run(items);
}

}  // namespace pinstripe::query
