#include "query/exec/window/window.h"

namespace pinstripe::query {
namespace {

// Owns the input, which has been started by the time that it is.
class SecondReading final : public Operator {
 public:
  SecondReading(Relation& relation, std::unique_ptr<Operator> input)
      : Operator(relation, std::move(input)) {}

  size_t StartInput(const Settings& settings) { return parts_ = input()->Start(settings); }
  size_t Start(const Settings& /*settings*/) override { return parts_; }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<CountingCursor>(*input(), workspace, profile());
  }

 private:
  size_t parts_ = 0;
};

class FirstReading final : public Operator {
 public:
  explicit FirstReading(SecondReading& owner)
      : Operator(owner.relation(), nullptr), owner_(owner) {}

  size_t Start(const Settings& settings) override { return owner_.StartInput(settings); }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return owner_.input()->NewCursor(workspace);
  }

 private:
  SecondReading& owner_;
};

}  // namespace

std::unique_ptr<Operator> MakePartitionLookup(std::unique_ptr<Operator> input, Relation& result,
                                              const PartitionLookupPlan& plan) {
  Relation& records = input->relation();
  auto second = std::make_unique<SecondReading>(records, std::move(input));
  auto groups = MakeAggregate(std::make_unique<FirstReading>(*second), *plan.groups, plan.grouping);
  return MakeHashJoin(std::move(second), std::move(groups), result, plan.join);
}

}  // namespace pinstripe::query
