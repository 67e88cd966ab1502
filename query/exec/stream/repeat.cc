// Gives each record a number of times, for INTERSECT ALL and EXCEPT ALL.

#include "query/exec/core/operators.h"
#include "query/exec/spill/record_store.h"

namespace pinstripe::query {
namespace {

class RepeatCursor final : public Cursor {
 public:
  RepeatCursor(Operator& repeat, Workspace& workspace, const Field& times)
      : input_(repeat.input()->NewCursor(workspace)),
        profile_(repeat.profile()),
        times_(times),
        records_(repeat.relation()),
        batch_(workspace, records_) {}

  void Seek(size_t part) override {
    input_->Seek(part);
    record_ = records_.size();
  }

  Batch* Next() override {
    if (record_ == records_.size()) {
      Batch* input = input_->Next();
      if (input == nullptr) return nullptr;
      records_.Clear();
      records_.Append(*input);
      record_ = 0;
      given_ = 0;
    }
    constexpr size_t kRecordsPerBatch = 8192;
    rows_.Reset(0);
    while (record_ < records_.size() && rows_.size() < kRecordsPerBatch) {
      if (given_++ < records_.values(times_).integer(record_)) {
        rows_.push_back(record_);
      } else {
        ++record_;
        given_ = 0;
      }
    }
    batch_.arena().Reset();
    batch_.Reset(rows_.span());
    if (batch_.workspace().settings.analyze) profile_.rows += rows_.size();
    return &batch_;
  }

 private:
  std::unique_ptr<Cursor> input_;
  OperatorProfile& profile_;
  const Field& times_;
  RecordStore records_;
  GatheredBatch batch_;
  Buffer<uint32_t> rows_;
  uint32_t record_ = 0;
  int64_t given_ = 0;
};

class RepeatRecords final : public Operator {
 public:
  RepeatRecords(Relation& relation, std::unique_ptr<Operator> input, const Field& times)
      : Operator(relation, std::move(input)), times_(times) {}

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<RepeatCursor>(*this, workspace, times_);
  }

 private:
  const Field& times_;
};

}  // namespace

std::unique_ptr<Operator> MakeRepeat(std::unique_ptr<Operator> input, const Field& times) {
  Relation& relation = input->relation();
  return std::make_unique<RepeatRecords>(relation, std::move(input), times);
}

}  // namespace pinstripe::query
