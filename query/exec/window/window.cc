// The records are sorted and then read twice. The first time, only the keys and the arguments go
// by, and the results are computed in order. The second time, each piece of
// the records is handed on with its results.
#include "query/exec/window/window.h"

#include <algorithm>

#include "query/exec/sort/sorter.h"
#include "query/exec/window/window_computer.h"
#include "query/runtime/memory_grant.h"

namespace pinstripe::query {
namespace {

// Has the records of its input, and the results that belong to them.
class WindowBatch final : public Batch {
 public:
  WindowBatch(Workspace& workspace, const WindowPlan& plan, const Field& input_root)
      : Batch(workspace), plan_(plan), input_root_(input_root) {}

  // Returns where the results of the next batch begin.
  uint32_t Reset(Batch& input, std::span<const Vector> results, uint32_t first) {
    Forget();
    input_ = &input;
    results_ = results;
    first_ = first;
    return first + input.Count(input_root_);
  }

 private:
  uint32_t DoCount(const Field& scope) override {
    return input_->Count(scope.is_root() ? input_root_ : *scope.source);
  }
  const uint32_t* DoOffsets(const Field& scope) override { return input_->Offsets(*scope.source); }
  Vector DoRead(const Field& field, Rows rows) override {
    if (field.source != nullptr) return input_->Read(*field.source, rows);
    const auto call = std::ranges::find(plan_.calls, &field, &WindowCall::result);
    const Vector& all = results_[call - plan_.calls.begin()];
    return Gather(Slice(all, first_, input_->Count(input_root_)), rows, arena());
  }

  const WindowPlan& plan_;
  const Field& input_root_;
  Batch* input_ = nullptr;
  std::span<const Vector> results_;
  uint32_t first_ = 0;
};

class WindowCursor final : public Cursor {
 public:
  WindowCursor(Workspace& workspace, const WindowPlan& plan, const Field& input_root,
               const Sorter& sorter, const WindowResults& results, OperatorProfile& profile)
      : all_results_(results),
        records_(sorter, workspace, &profile),
        batch_(workspace, plan, input_root) {}

  void Seek(size_t piece) override {
    records_.Seek(piece);
    arena_.Reset();
    results_ = all_results_.Read(piece, bytes_, arena_);
    next_ = 0;
  }

  Batch* Next() override {
    Batch* records = records_.Next();
    if (records == nullptr) return nullptr;
    next_ = batch_.Reset(*records, results_, next_);
    return &batch_;
  }

 private:
  const WindowResults& all_results_;
  Sorter::Reader records_;
  Buffer<char> bytes_;
  Arena arena_;
  std::vector<Vector> results_;
  uint32_t next_ = 0;
  WindowBatch batch_;
};

class Window final : public Operator {
 public:
  Window(std::unique_ptr<Operator> input, Relation& result, WindowPlan plan)
      : Operator(result, std::move(input)),
        plan_(std::move(plan)),
        layout_{this->input()->relation()} {
    for (const Field* key : plan_.partition_by) layout_.keys.push_back({key, {}});
    layout_.keys.insert(layout_.keys.end(), plan_.order_by.begin(), plan_.order_by.end());
  }

  size_t Start(const Settings& settings) override {
    results_.reset();
    sorter_.reset();
    grant_.reset();
    SortInput(settings);
    Workspace workspace(settings);
    const Charge charge(workspace, profile());
    sorter_->Finish();
    results_.emplace(plan_, sorter_->spilled() ? std::make_unique<SpillFile>(spilled_) : nullptr);
    Compute(settings);
    grant_->Keep(sorter_->held_bytes() + results_->held_bytes());
    profile().rows = sorter_->records();
    return sorter_->pieces();
  }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<WindowCursor>(workspace, plan_, layout_.relation.root(), *sorter_,
                                          *results_, profile());
  }

  std::vector<std::string> RunDetails() override { return spilled_.Details(); }

 private:
  // Jobs are cut in order, and the worker that has cut one runs it once its turn is over.
  void Compute(const Settings& settings) {
    WindowComputer computer(plan_, layout_, settings, *results_);
    struct Worker {
      WindowComputer::Input input;
      std::vector<WindowComputer::Job> jobs;
      Arena arena;
    };
    std::vector<Worker> workers(settings.threads);
    const auto run_jobs = [&](Worker& worker) {
      for (const auto& job : std::exchange(worker.jobs, {})) computer.Run(job, worker.arena);
    };
    sorter_->ForEachPiece(
        [&](int i, Batch& batch) {
          run_jobs(workers[i]);
          workers[i].input = computer.Prepare(batch);
        },
        [&](int i) {
          Worker& worker = workers[i];
          worker.jobs = computer.Add(worker.input);
          // Large jobs run one at a time, and leave no memory behind.
          constexpr size_t kMostRowsAtOnce = 1 << 16;
          if (sorter_->spilled() || std::ranges::any_of(worker.jobs, [](const auto& job) {
                return job.breaks.size() > kMostRowsAtOnce;
              })) {
            run_jobs(worker);
            worker.arena = Arena();
          }
        });
    for (Worker& worker : workers) run_jobs(worker);
    workers[0].jobs = computer.Finish();
    run_jobs(workers[0]);
  }

  void SortInput(const Settings& settings) {
    PartRunner runner(*input(), settings);
    grant_.emplace(settings);
    sorter_.emplace(layout_, settings, runner.workers(), grant_->bytes(), spilled_);
    runner.Run([&](int worker, size_t part) {
      const Charge charge(runner.workspace(worker), profile());
      uint64_t position = PositionOfPart(part);
      for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();)
        sorter_->Add(worker, *batch, position);
    });
  }

  WindowPlan plan_;
  SortLayout layout_;
  SpillCounts spilled_;
  std::optional<MemoryGrant> grant_;
  std::optional<Sorter> sorter_;
  std::optional<WindowResults> results_;
};

}  // namespace

std::unique_ptr<Operator> MakeWindow(std::unique_ptr<Operator> input, Relation& result,
                                     WindowPlan plan) {
  return std::make_unique<Window>(std::move(input), result, std::move(plan));
}

}  // namespace pinstripe::query
