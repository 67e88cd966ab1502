// ORDER BY, LIMIT and OFFSET.
#include <algorithm>
#include <map>
#include <mutex>

#include "query/exec/core/operators.h"
#include "query/exec/core/splittable.h"
#include "query/exec/sort/candidates.h"
#include "query/exec/sort/sorter.h"
#include "query/exec/sort/top_search.h"
#include "query/exec/spill/saved_batches.h"
#include "query/runtime/memory_grant.h"

namespace pinstripe::query {
namespace {

// Without keys, tells when the parts before one have given all the records that are wanted.
class LimitProgress {
 public:
  void Add(size_t part, uint64_t records) {
    const std::lock_guard lock(mutex_);
    if (records > 0) records_by_part_[part] += records;
  }

  // How many more records `part` could give.
  uint64_t Room(size_t part, uint64_t wanted) {
    const std::lock_guard lock(mutex_);
    for (const auto& [earlier, records] : records_by_part_) {
      if (earlier > part || wanted == 0) break;
      wanted -= std::min(wanted, records);
    }
    return wanted;
  }

 private:
  std::mutex mutex_;
  std::map<size_t, uint64_t> records_by_part_;
};

class Sort final : public Operator, public Splittable {
 public:
  Sort(Relation& relation, std::unique_ptr<Operator> input, SortPlan plan)
      : Operator(relation, std::move(input)), plan_(std::move(plan)) {}

  size_t Start(const Settings& settings) override {
    if (plan_.passes_all()) return input()->Start(settings);
    if (!partials_) return Run(*input(), settings, plan_.offset);
    const std::vector<std::string_view> partials(partials_->begin(), partials_->end());
    return Run(*MakeSavedBatches(relation(), partials), settings, plan_.offset);
  }

  void SavePartial(const Settings& settings, Buffer<char>& out) override {
    Save(*input(), settings, out);
  }
  void MergePartials(const Settings& settings, std::span<const std::string_view> partials,
                     Buffer<char>& out) override {
    Save(*MakeSavedBatches(relation(), partials), settings, out);
  }
  void UsePartials(std::vector<std::string> partials) override { partials_ = std::move(partials); }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    if (plan_.passes_all()) return std::make_unique<CountingCursor>(*input(), workspace, profile());
    return std::make_unique<Sorter::Reader>(*sorter_, workspace, &profile());
  }

  std::vector<std::string> RunDetails() override { return spilled_.Details(); }

 private:
  size_t Run(Operator& source, const Settings& settings, uint64_t offset) {
    constexpr uint64_t kAll = kMaxWord;
    const uint64_t end = plan_.limit ? *plan_.limit + plan_.offset : kAll;
    const uint64_t wanted = settings.optimizations.top_n ? end : kAll;
    sorter_.reset();
    grant_.reset();
    PartRunner runner(source, settings);
    grant_.emplace(settings);
    sorter_.emplace(SortLayout{relation(), plan_.keys}, settings, runner.workers(), grant_->bytes(),
                    spilled_);
    if (plan_.searches_top && wanted != kAll && &source == input()) {
      SearchTop(source, runner, {relation(), plan_.keys}, wanted, profile(), *sorter_);
    } else {
      Collect(runner, wanted, wanted != kAll);
    }

    const Charge charge(runner.workspace(0), profile());
    sorter_->Finish(offset, end);
    grant_->Keep(sorter_->held_bytes());
    profile().rows = sorter_->records();
    return sorter_->pieces();
  }

  // A partial is the records of its shard that may be wanted, in order.
  void Save(Operator& source, const Settings& settings, Buffer<char>& out) {
    const size_t pieces = Run(source, settings, 0);
    Workspace workspace(settings);
    Sorter::Reader reader(*sorter_, workspace);
    for (size_t piece = 0; piece < pieces; ++piece) {
      for (reader.Seek(piece); Batch* batch = reader.Next();) SaveBatch(*batch, relation(), out);
    }
  }

  void Collect(PartRunner& runner, uint64_t wanted, bool limited) {
    const bool stops_early = limited && plan_.keys.empty();
    // Logs tend to ascend, so the greatest values are found first from the end.
    const bool backwards = limited && !plan_.keys.empty() && plan_.keys[0].order.descending;
    std::deque<Candidates> candidates;
    for (int worker = 0; worker < runner.workers(); ++worker)
      candidates.emplace_back(sorter_->buffer(worker), wanted, runner.workspace(worker));
    LimitProgress progress;
    runner.Run([&](int worker, size_t turn) {
      const Charge charge(runner.workspace(worker), profile());
      const size_t part = backwards ? runner.parts() - 1 - turn : turn;
      const auto room = [&] { return stops_early ? progress.Room(part, wanted) : wanted; };
      if (room() == 0) return;
      uint64_t position = PositionOfPart(part);
      for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();) {
        const uint32_t taken = candidates[worker].Add(*batch, position, room());
        if (taken > 0) sorter_->SpillIfFull(worker);
        if (stops_early) progress.Add(part, taken);
        if (room() == 0) break;
      }
    });
  }

  SortPlan plan_;
  std::optional<std::vector<std::string>> partials_;
  SpillCounts spilled_;
  std::optional<MemoryGrant> grant_;
  std::optional<Sorter> sorter_;
};

}  // namespace

std::unique_ptr<Operator> MakeSort(std::unique_ptr<Operator> input, SortPlan plan) {
  Relation& relation = input->relation();
  return std::make_unique<Sort>(relation, std::move(input), std::move(plan));
}

}  // namespace pinstripe::query
