#include "query/exec/core/filtered_batch.h"
#include "query/exec/core/operators.h"

namespace pinstripe::query {
namespace {

// The records in which a filter leaves anything, whole.
class WholeRecordBatch final : public MappedBatch {
 public:
  WholeRecordBatch(Workspace& workspace, const Field& root, const Exprs& terms,
                   OperatorProfile* profile)
      : MappedBatch(workspace), root_(root), filtered_(workspace, root, terms, profile) {}

  bool Reset(Batch& input) {
    if (!filtered_.Reset(input)) return false;
    MappedBatch::Reset(input, RowMap::Of(filtered_.Survivors(root_)));
    return true;
  }

 private:
  const Field& root_;
  FilteredBatch filtered_;
};

template <typename Filtered>
class Filter final : public Operator {
 public:
  Filter(Relation& relation, std::unique_ptr<Operator> input, Exprs terms)
      : Operator(relation, std::move(input)), terms_(std::move(terms)) {}

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<StreamingCursor<Filtered>>(*input(), workspace, relation().root(),
                                                       terms_, &profile());
  }

 private:
  Exprs terms_;
};

}  // namespace

std::unique_ptr<Operator> MakeFilter(std::unique_ptr<Operator> input, Exprs terms) {
  Relation& relation = input->relation();
  return std::make_unique<Filter<FilteredBatch>>(relation, std::move(input), std::move(terms));
}

std::unique_ptr<Operator> MakeWholeRecordFilter(std::unique_ptr<Operator> input, Exprs terms) {
  Relation& relation = input->relation();
  return std::make_unique<Filter<WholeRecordBatch>>(relation, std::move(input), std::move(terms));
}

}  // namespace pinstripe::query
