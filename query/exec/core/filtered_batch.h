#pragma once

#include <deque>
#include <vector>

#include "query/exec/core/batch.h"
#include "query/expr/expression.h"

namespace pinstripe::query {

// What is left of a batch after WHERE. Each term removes the occurrences of its scope for which it
// is not true, and an enclosing occurrence stays only if something is left in each filtered scope.
class FilteredBatch final : public MappedBatch {
 public:
  // `profile` may be null.
  FilteredBatch(Workspace& workspace, const Field& root, const Exprs& terms,
                OperatorProfile* profile = nullptr);

  // Consults only the statistics; the terms run when something is asked for. Returns false if it
  // is already certain that nothing is left.
  bool Reset(Batch& input);

  // The occurrences of the input that are left.
  Rows Survivors(const Field& scope) { return MapOf(scope).rows(); }

 private:
  struct Term {
    const Expr* condition;
    bool reads_columns;
    bool has_equality;
    bool always_true = false;  // In this batch.
    double rows_in = 0;
    double rows_out = 0;
    double seconds = 0;
  };
  // A scope that has terms, or that encloses one that has.
  struct Node {
    const Field* scope;
    std::vector<Term> terms;
    std::vector<Node*> children;
    // What passed here and below; the parents that hold any of it; and how much each holds.
    Rows passed;
    Rows parents;
    const uint32_t* offsets = nullptr;
  };

  Node& NodeFor(const Field& scope);
  const Node* FindNode(const Field& scope) const;
  Rows Run(Node& node, Rows rows);
  Rows RunTerms(Node& node, Rows rows);
  Rows FindParents(Node& node);

  RowMap RecordMap(const Field& source_scope) override;
  RowMap InnerMap(const Field& scope) override;
  Vector DoRead(const Field& field, Rows rows) override;
  Vector DoReadToTheSecond(const Field& field, Rows rows) override;
  std::optional<Runs> DoRunsOf(const Field& field) override;
  Summary DoSummarize(const Field& field) override;
  bool PassesOn(const Field& lookup) override;

  OperatorProfile unreported_;
  OperatorProfile& profile_;
  std::deque<Node> nodes_;
  bool ruled_out_ = false;
  std::optional<Rows> records_;
};

}  // namespace pinstripe::query
