#include "query/scan_plan.h"

#include "query/exec/core/filtered_batch.h"
#include "query/exec/core/operators.h"
#include "query/plan/bind/binder.h"

namespace pinstripe::query {
namespace {

// The records in which a filter leaves anything, whole.
class PickedBatch final : public MappedBatch {
 public:
  PickedBatch(Workspace& workspace, const Field& root, const Exprs& terms)
      : MappedBatch(workspace), root_(root), filtered_(workspace, root, terms) {}

  bool Reset(Batch& input) {
    if (!filtered_.Reset(input)) return false;
    MappedBatch::Reset(input, RowMap::Of(filtered_.Survivors(root_)));
    return true;
  }

 private:
  const Field& root_;
  FilteredBatch filtered_;
};

class Pick final : public Operator {
 public:
  Pick(Relation& relation, std::unique_ptr<Operator> input, Exprs terms)
      : Operator(relation, std::move(input)), terms_(std::move(terms)) {}

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<StreamingCursor<PickedBatch>>(*input(), workspace, relation().root(),
                                                          terms_);
  }
  std::string Describe() const override { return "Pick"; }
  bool Streams() const override { return false; }
  Operator* DistributesOver() override { return input(); }

 private:
  Exprs terms_;
};

}  // namespace

void PlanScan(const std::string& pattern, const ReadOptions& options, Plan& plan) {
  QueryOptions scan_options;
  scan_options.resources = options.resources;
  scan_options.file_system = options.file_system;
  plan.top = MakeScan(pattern, scan_options, plan.relations, plan.files);
  Relation& records = plan.top->relation();
  if (!options.where.empty()) {
    plan.statement.sql = options.where;
    const Names names{&records};
    RecordBinder binder(plan.statement, plan.expressions, names);
    Exprs terms = binder.BindTerms(ParseCondition(plan.statement));
    plan.top = std::make_unique<Pick>(records, std::move(plan.top), std::move(terms));
  }
  if (options.limit) plan.top = MakeSort(std::move(plan.top), {.limit = options.limit});
}

}  // namespace pinstripe::query
