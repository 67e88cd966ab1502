#include "query/exec/stream/concatenation.h"

#include <algorithm>

#include "query/exec/core/evaluator.h"

namespace pinstripe::query {
namespace {

// Has the occurrences of a batch of one input, under the fields of the result.
class RenamedBatch final : public Batch {
 public:
  using Batch::Batch;

  void Reset(Batch& batch, const ConcatenatedInput& input) {
    Forget();
    batch_ = &batch;
    input_ = &input;
  }

 private:
  uint32_t DoCount(const Field& scope) override {
    return batch_->Count(*input_->fields.at(&scope));
  }
  const uint32_t* DoOffsets(const Field& scope) override {
    return batch_->Offsets(*input_->fields.at(&scope));
  }

  Vector DoRead(const Field& field, Rows rows) override {
    if (!field.packed.empty() && !input_->fields.contains(&field))
      return AllNull(rows.size, arena());
    if (const auto value = input_->values.find(&field); value != input_->values.end())
      return batch_->evaluator().Evaluate(*value->second, rows);
    if (const auto source = input_->fields.find(&field); source != input_->fields.end())
      return batch_->Read(*source->second, rows);
    // A spelling that this input lacks, or the presence of a message that is always there.
    Vector values = AllNull(rows.size, arena());
    if (field.spelling_of == nullptr) values.valid = nullptr;
    return values;
  }

  Summary DoSummarize(const Field& field) override {
    if (const auto value = input_->values.find(&field); value != input_->values.end())
      return batch_->evaluator().Summarize(*value->second);
    const auto source = input_->fields.find(&field);
    return source != input_->fields.end() ? batch_->Summarize(*source->second) : Summary();
  }

  Batch* batch_ = nullptr;
  const ConcatenatedInput* input_ = nullptr;
};

class Concatenation final : public Operator {
 public:
  Concatenation(std::vector<std::unique_ptr<Operator>> inputs,
                std::span<const ConcatenatedInput> sources, Relation& result)
      : Operator(result, nullptr), sources_(sources) {
    for (std::unique_ptr<Operator>& input : inputs) AddInput(std::move(input));
  }

  size_t Start(const Settings& settings) override {
    first_parts_ = {0};
    for (const auto& input : inputs())
      first_parts_.push_back(first_parts_.back() + input->Start(settings));
    return first_parts_.back();
  }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<ConcatenationCursor>(*this, workspace);
  }

 private:
  class ConcatenationCursor final : public Cursor {
   public:
    ConcatenationCursor(Concatenation& owner, Workspace& workspace)
        : owner_(owner), batch_(workspace) {}

    void Seek(size_t part) override {
      const std::vector<size_t>& firsts = owner_.first_parts_;
      const size_t input =
          std::upper_bound(firsts.begin(), firsts.end(), part) - firsts.begin() - 1;
      if (cursor_ == nullptr || input != input_)
        cursor_ = owner_.input(input)->NewCursor(batch_.workspace());
      input_ = input;
      cursor_->Seek(part - firsts[input]);
    }

    Batch* Next() override {
      Batch* batch = cursor_->Next();
      if (batch == nullptr) return nullptr;
      batch_.Reset(*batch, owner_.sources_[input_]);
      if (batch_.workspace().settings.analyze)
        owner_.profile().rows += batch_.Count(owner_.relation().root());
      return &batch_;
    }

   private:
    Concatenation& owner_;
    size_t input_ = 0;
    std::unique_ptr<Cursor> cursor_;
    RenamedBatch batch_;
  };

  std::span<const ConcatenatedInput> sources_;
  std::vector<size_t> first_parts_;
};

}  // namespace

std::unique_ptr<Operator> MakeConcatenation(std::vector<std::unique_ptr<Operator>> inputs,
                                            std::span<const ConcatenatedInput> sources,
                                            Relation& result) {
  return std::make_unique<Concatenation>(std::move(inputs), sources, result);
}

}  // namespace pinstripe::query
