#include "query/exec/core/evaluator.h"
#include "query/exec/core/operators.h"

namespace pinstripe::query {
namespace {

// Has the occurrences of its input, under the names and with the values of the result.
class ProjectedBatch final : public Batch {
 public:
  ProjectedBatch(Workspace& workspace, const Field& root, OperatorProfile& profile)
      : Batch(workspace), root_(root), profile_(profile) {}

  bool Reset(Batch& input) {
    Forget();
    input_ = &input;
    counted_ = false;
    return true;
  }

 private:
  static const Field& SourceScope(const Field& scope) {
    return scope.expr != nullptr ? *scope.expr->scope : *scope.source;
  }

  uint32_t DoCount(const Field& scope) override {
    if (workspace().settings.analyze && !std::exchange(counted_, true))
      profile_.rows += input_->Count(*root_.source);
    return input_->Count(SourceScope(scope));
  }
  const uint32_t* DoOffsets(const Field& scope) override {
    return input_->Offsets(SourceScope(scope));
  }

  Vector DoRead(const Field& field, Rows rows) override {
    if (field.expr == nullptr) return input_->Read(*field.source, rows);
    const Charge charge(workspace(), profile_);
    return input_->evaluator().Evaluate(*field.expr, rows);
  }

  Summary DoSummarize(const Field& field) override {
    return field.expr != nullptr ? input_->evaluator().Summarize(*field.expr)
                                 : input_->Summarize(*field.source);
  }

  const Field& root_;
  OperatorProfile& profile_;
  Batch* input_ = nullptr;
  bool counted_ = false;
};

class Project final : public Operator {
 public:
  Project(std::unique_ptr<Operator> input, Relation& result) : Operator(result, std::move(input)) {}

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<StreamingCursor<ProjectedBatch>>(*input(), workspace, relation().root(),
                                                             profile());
  }
};

}  // namespace

std::unique_ptr<Operator> MakeProject(std::unique_ptr<Operator> input, Relation& result) {
  return std::make_unique<Project>(std::move(input), result);
}

}  // namespace pinstripe::query
