#include "query/exec/join/subquery_values.h"

#include <mutex>

#include "query/exec/join/join.h"
#include "query/index/key_table.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {
namespace {

class AfterSubqueries final : public Operator {
 public:
  AfterSubqueries(std::vector<std::unique_ptr<Operator>> inputs, std::deque<SubqueryValues>& values)
      : Operator(inputs[0]->relation(), nullptr), values_(values) {
    for (std::unique_ptr<Operator>& input : inputs) AddInput(std::move(input));
  }

  size_t Start(const Settings& settings) override {
    for (size_t i = 0; i < values_.size(); ++i) values_[i].Collect(*input(i + 1), settings);
    return input()->Start(settings);
  }
  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<CountingCursor>(*input(), workspace, profile());
  }

 private:
  std::deque<SubqueryValues>& values_;
};

}  // namespace

Function SubqueryValues::Value() const {
  Function function{column_.type, [this](const Call& call) {
                      return values_->size == 0 ? AllNull(call.size, call.arena)
                                                : Repeat(*values_, call.size, call.arena);
                    }};
  function.bound = [this](std::span<const Summary>) {
    if (!values_) return Summary();
    if (values_->size == 0 || values_->is_null(0)) return Summary{.may_have_value = false};
    Summary summary{.may_be_null = false};
    if (column_.type.storage() == Storage::kText) {
      summary.high_text = summary.low_text = values_->text(0);
    } else {
      summary.low = summary.high = values_->ordinal(0, column_.type.storage());
    }
    return summary;
  };
  return function;
}

Function SubqueryValues::HasRecords() const {
  return {kBool, [this](const Call& call) {
            return ComputeWords(call, [any = values_->size > 0](size_t) { return any; });
          }};
}

Function SubqueryValues::Contains() const {
  const auto kernel = [this](const Call& call) {
    auto* rows = call.arena.Allocate<uint32_t>(call.size);
    index_->Find(call.args, call.size, rows, call.arena);
    Vector found = ComputeWords(call, [=](size_t i) { return rows[i] != kNoRow; });
    // Nothing is in an empty set, not even NULL.
    if (values_->size > 0) found.valid = call.args[0].valid;
    if (store_.has_nulls()) {
      auto* known = call.arena.Allocate<uint8_t>(call.size);
      std::copy_n(found.words, call.size, known);
      found.valid = known;
    }
    return found;
  };
  return {.type = kBool, .kernel = kernel, .strict = false};
}

void SubqueryValues::Collect(Operator& subquery, const Settings& settings) {
  grant_.reset();
  const Storage storage = column_.type.storage();
  PartRunner runner(subquery, settings);
  std::optional<KeyTable> distinct;
  if (is_set_) {
    distinct.emplace(std::vector{storage}, false);
    grant_.emplace(settings);
  }
  const auto set_bytes = [&] {
    return SizeBytes(distinct->column(0)) + JoinIndex::kBytesPerRow * distinct->size();
  };
  store_.Reset(storage);
  std::mutex mutex;
  runner.Run([&](int worker, size_t part) {
    for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();) {
      const Vector values[] = {batch->Read(column_, batch->All(*column_.scope))};
      const std::lock_guard lock(mutex);
      if (!is_set_) {
        store_.Append(values[0]);
        if (store_.size() > 1) FailOnSecondRow(place_);
        continue;
      }
      distinct->Insert(values, batch->arena());
      constexpr uint64_t kNegligibleBytes = 1 << 20;
      if (set_bytes() > std::max(grant_->bytes(), kNegligibleBytes)) {
        Raise(absl::ResourceExhaustedError(
                  "the values of this subquery do not fit in the memory limit; raise that, or test "
                  "a value of the record in WHERE, where they can spill"),
              place_);
      }
    }
  });
  if (is_set_) {
    grant_->Keep(set_bytes());
    store_ = std::move(std::move(*distinct).TakeColumns()[0]);
    index_ = IndexKeys({store_.view()}, {storage}, /*finds_all=*/false, settings.threads);
  }
  values_ = store_.view();
}

std::unique_ptr<Operator> MakeAfterSubqueries(std::vector<std::unique_ptr<Operator>> inputs,
                                              std::deque<SubqueryValues>& values) {
  return std::make_unique<AfterSubqueries>(std::move(inputs), values);
}

}  // namespace pinstripe::query
