// Operators, and how their work is spread over threads. They only run: query/plan decides which
// there are, and makes them anew for each run.
//
// An operator's records come in numbered parts, such as row groups. Whoever consumes them gives
// each thread a Cursor, hands out the parts, and pulls batches. The order of the records is that
// of the parts, whatever the threads do. Parts may be read in any order, and again.
#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "query/exec/core/batch.h"

namespace pinstripe::query {

class Cursor {
 public:
  virtual ~Cursor() = default;
  virtual void Seek(size_t part) = 0;
  // The next batch of the part, which may be empty, or null after the last.
  virtual Batch* Next() = 0;
};

// A field of the record that an operator's records are sorted by.
struct SortedBy {
  const Field* field;
  SortOrder order;
};

class Operator {
 public:
  virtual ~Operator() = default;

  // Does all that has to precede the first batch, and returns the number of parts.
  virtual size_t Start(const Settings& settings) { return input()->Start(settings); }
  virtual std::unique_ptr<Cursor> NewCursor(Workspace& workspace) = 0;

  // What a run did beyond its OperatorProfile, as lines for EXPLAIN ANALYZE.
  virtual std::vector<std::string> RunDetails() { return {}; }

  Relation& relation() const { return relation_; }
  const std::vector<std::unique_ptr<Operator>>& inputs() const { return inputs_; }
  // Null if it has no such input.
  Operator* input(size_t i = 0) const { return i < inputs_.size() ? inputs_[i].get() : nullptr; }
  OperatorProfile& profile() { return profile_; }

 protected:
  Operator(Relation& relation, std::unique_ptr<Operator> input) : relation_(relation) {
    if (input != nullptr) AddInput(std::move(input));
  }

  void AddInput(std::unique_ptr<Operator> input) { inputs_.push_back(std::move(input)); }

 private:
  Relation& relation_;
  std::vector<std::unique_ptr<Operator>> inputs_;
  OperatorProfile profile_;
};

// The cursor of an operator that makes each batch from one of its input. `Made` is a Batch whose
// `bool Reset(Batch& input)` says whether it is worth handing on.
template <typename Made>
class StreamingCursor final : public Cursor {
 public:
  template <typename... Parameters>
  StreamingCursor(Operator& input, Workspace& workspace, Parameters&&... parameters)
      : input_(input.NewCursor(workspace)),
        batch_(workspace, std::forward<Parameters>(parameters)...) {}

  void Seek(size_t part) override { input_->Seek(part); }
  Batch* Next() override {
    while (Batch* input = input_->Next()) {
      if (batch_.Reset(*input)) return &batch_;
    }
    return nullptr;
  }

 private:
  std::unique_ptr<Cursor> input_;
  Made batch_;
};

// Hands on the batches of an operator, and counts their records for EXPLAIN ANALYZE.
class CountingCursor final : public Cursor {
 public:
  CountingCursor(Operator& input, Workspace& workspace, OperatorProfile& profile)
      : input_(input.NewCursor(workspace)), root_(input.relation().root()), profile_(profile) {}

  void Seek(size_t part) override { input_->Seek(part); }
  Batch* Next() override {
    Batch* batch = input_->Next();
    if (batch != nullptr && batch->workspace().settings.analyze)
      profile_.rows += batch->Count(root_);
    return batch;
  }

 private:
  std::unique_ptr<Cursor> input_;
  const Field& root_;
  OperatorProfile& profile_;
};

// One run through all parts of an operator.
class PartRunner {
 public:
  // Starts `source`.
  PartRunner(Operator& source, const Settings& settings)
      : PartRunner(source, settings, source.Start(settings)) {}
  // For a `source` that has been started, and has this many parts.
  PartRunner(Operator& source, const Settings& settings, size_t parts);

  size_t parts() const { return parts_; }
  int workers() const { return static_cast<int>(workspaces_.size()); }
  Workspace& workspace(int worker) { return workspaces_[worker]; }

  // Calls `consume` for each part, on all workers at once. Parts are begun in order.
  void Run(absl::FunctionRef<void(int worker, size_t part)> consume);
  // The cursor of `worker`, turned to `part`.
  Cursor& Open(int worker, size_t part);

 private:
  Operator& source_;
  size_t parts_;
  std::deque<Workspace> workspaces_;
  std::vector<std::unique_ptr<Cursor>> cursors_;
};

// Where the first row of a part is in the order of all rows.
inline uint64_t PositionOfPart(size_t part) { return uint64_t{part} << 38; }

}  // namespace pinstripe::query
