#include "query/exec/core/filtered_batch.h"

#include <algorithm>

#include "query/exec/core/evaluator.h"
#include "query/exec/core/message_pruner.h"

namespace pinstripe::query {

FilteredBatch::FilteredBatch(Workspace& workspace, const Field& root, const Exprs& terms,
                             OperatorProfile* profile)
    : MappedBatch(workspace), profile_(profile != nullptr ? *profile : unreported_) {
  nodes_.push_back({&root});
  for (const Expr* term : terms)
    NodeFor(term->scope != nullptr ? *term->scope : root)
        .terms.push_back({term, ReadsColumns(*term), HasEquality(*term)});
}

const FilteredBatch::Node* FilteredBatch::FindNode(const Field& scope) const {
  const auto node =
      std::find_if(nodes_.begin(), nodes_.end(), [&](const Node& n) { return n.scope == &scope; });
  return node != nodes_.end() ? &*node : nullptr;
}

FilteredBatch::Node& FilteredBatch::NodeFor(const Field& scope) {
  if (const Node* known = FindNode(scope)) return const_cast<Node&>(*known);
  Node& parent = NodeFor(scope.outer_scope());
  return *parent.children.emplace_back(&nodes_.emplace_back(Node{&scope}));
}

bool FilteredBatch::Reset(Batch& input) {
  MappedBatch::Reset(input);
  records_.reset();
  ruled_out_ = false;
  if (!workspace().settings.optimizations.skip_by_statistics) return true;
  const Charge charge(workspace(), profile_);
  Evaluator& evaluator = input.evaluator();
  // Folders' keys cost nothing to ask, bounds open the file, and indexes have to be read.
  enum Step { kFolders, kBounds, kIndexes };
  for (const Step step : {kFolders, kBounds, kIndexes}) {
    const bool with_indexes = step == kIndexes;
    for (Node& node : nodes_) {
      for (Term& term : node.terms) {
        if (with_indexes ? term.always_true || !term.has_equality
                         : term.reads_columns != (step == kBounds))
          continue;
        const Summary summary = with_indexes ? evaluator.SummarizeWithIndexes(*term.condition)
                                             : evaluator.Summarize(*term.condition);
        term.always_true = summary.always_true();
        ruled_out_ = !summary.may_be_true();
        if (ruled_out_) return false;
      }
    }
  }
  return true;
}

Rows FilteredBatch::RunTerms(Node& node, Rows rows) {
  const bool reorders =
      node.terms.size() > 1 && workspace().settings.optimizations.reorder_conditions;
  if (reorders) {
    // The time that a term takes to remove a row. One that can fail keeps its place behind all that
    // were written before it, which may be there to guard it.
    const auto cost = [](const Term& term) {
      return term.seconds / (term.rows_in - term.rows_out + 1);
    };
    for (size_t i = 1; i < node.terms.size(); ++i) {
      if (!node.terms[i].condition->fallible && cost(node.terms[i]) < cost(node.terms[i - 1])) {
        std::swap(node.terms[i], node.terms[i - 1]);
      }
    }
  }
  for (Term& term : node.terms) {
    if (term.always_true || rows.size == 0) continue;
    const auto start = std::chrono::steady_clock::now();
    term.rows_in += rows.size;
    rows = input().evaluator().Select(*term.condition, rows);
    term.rows_out += rows.size;
    if (reorders)
      term.seconds +=
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return rows;
}

Rows FilteredBatch::FindParents(Node& node) {
  const Field& outer = node.scope->outer_scope();
  const uint32_t size = node.passed.size;
  const uint32_t* holders = input().Ancestors(outer, *node.scope, node.passed);
  auto* __restrict parents = arena().Allocate<uint32_t>(size);
  auto* __restrict offsets = arena().Allocate<uint32_t>(size + size_t{1});
  uint32_t count = 0;
  for (uint32_t i = 0, last = kNoRow; i < size; last = holders[i++]) {
    parents[count] = holders[i];
    offsets[count] = i;
    count += holders[i] != last;
  }
  offsets[count] = size;
  node.offsets = offsets;
  return node.parents = {count == input().Count(outer) ? nullptr : parents, count};
}

Rows FilteredBatch::Run(Node& node, Rows rows) {
  rows = RunTerms(node, rows);
  for (Node* child : node.children) {
    if (rows.size == 0) break;
    const Field& inner = *child->scope;
    child->passed = Run(*child, rows.positions == nullptr
                                    ? input().All(inner)
                                    : input().Descend(*node.scope, RowMap::Of(rows), inner).rows());
    rows = FindParents(*child);
  }
  return rows;
}

RowMap FilteredBatch::RecordMap(const Field& /*source_scope*/) {
  if (!records_) {
    const Charge charge(workspace(), profile_);
    records_ =
        ruled_out_ ? Rows{arena().Zeros(0), 0} : Run(nodes_[0], input().All(*nodes_[0].scope));
    if (workspace().settings.analyze) profile_.rows += records_->size;
  }
  return RowMap::Of(*records_);
}

RowMap FilteredBatch::InnerMap(const Field& scope) {
  const Rows parents = MapOf(*scope.parent).rows();
  const Charge charge(workspace(), profile_);
  const Node* node = FindNode(scope);
  if (node == nullptr || parents.size == 0) return MappedBatch::InnerMap(scope);
  if (parents.size == node->parents.size) return RowMap::Of(node->passed, node->offsets);
  // A term in another branch has removed some of the parents since.
  auto* kept = arena().Allocate<uint32_t>(parents.size);
  for (uint32_t i = 0, at = 0; i < parents.size; ++i) {
    while (node->parents[at] != parents[i]) ++at;
    kept[i] = at;
  }
  const RowMap left = ExpandRuns(node->offsets, {kept, parents.size}, arena());
  return RowMap::Of(Compose(node->passed, left.rows(), arena()), left.offsets);
}

Vector FilteredBatch::DoRead(const Field& field, Rows rows) {
  const Rows source_rows = Compose(Survivors(*field.scope), rows, arena());
  const Vector values = input().Read(field, source_rows);
  if (field.type.kind != Kind::kMessage) return values;
  const bool is_packed = !field.packed.empty();
  MessagePruner pruner(is_packed ? *field.parent : field);
  for (const Node& node : nodes_) {
    const Field& scope = *node.scope;
    // A payload comes back as it was packed.
    const bool is_within = &scope != &field && field.Encloses(scope) &&
                           scope.lookup == field.lookup && scope.envelope() == field.envelope();
    const Column* column = is_packed   ? ColumnInPacked(field, scope)
                           : is_within ? scope.column
                                       : nullptr;
    if (column != nullptr) pruner.Keep(scope, *column, Survivors(scope), input());
  }
  return pruner.Prune(values, source_rows, arena());
}

Vector FilteredBatch::DoReadToTheSecond(const Field& field, Rows rows) {
  return input().ReadToTheSecond(field, Compose(Survivors(*field.scope), rows, arena()));
}

std::optional<Runs> FilteredBatch::DoRunsOf(const Field& field) {
  if (Count(*field.scope) != input().Count(*field.scope)) return std::nullopt;
  return input().RunsOf(field);
}

Summary FilteredBatch::DoSummarize(const Field& field) {
  Summary summary = input().Summarize(field);
  for (const Node& node : nodes_) {
    const bool keeps_all = node.scope->Encloses(field) &&
                           std::all_of(node.terms.begin(), node.terms.end(),
                                       [](const Term& term) { return term.always_true; });
    if (ruled_out_ || !keeps_all) return summary.Loosened();
  }
  return summary;
}

// A lookup in a map that is not pruned finds what it found in the input, where it may be known.
bool FilteredBatch::PassesOn(const Field& lookup) {
  const Field& entries = *lookup.source->parent;
  bool map_is_pruned = false;
  for (const Node& node : nodes_) {
    if (lookup.Encloses(*node.scope)) return true;
    map_is_pruned |= entries.Encloses(*node.scope);
  }
  return !map_is_pruned && (entries.lookup == nullptr || PassesOn(*entries.lookup)) &&
         lookup.match->args.back()->op != Expr::Op::kLift;
}

}  // namespace pinstripe::query
