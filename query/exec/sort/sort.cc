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

bool IsSortedBy(Operator& input, const std::vector<SortedBy>& keys) {
  const std::vector<SortedBy> known = input.Order();
  return keys.size() <= known.size() &&
         std::equal(keys.begin(), keys.end(), known.begin(), [](SortedBy a, SortedBy b) {
           return a.field == b.field && a.order.descending == b.order.descending &&
                  a.order.nulls_first == b.order.nulls_first;
         });
}

class Sort final : public Operator, public Splittable {
 public:
  Sort(Relation& relation, std::unique_ptr<Operator> input, SortPlan plan)
      : Operator(relation, std::move(input)), plan_(std::move(plan)) {
    for (const auto& [field, order] : plan_.keys) keys_.push_back({field, order});
    if (IsSortedBy(*this->input(), keys_)) keys_.clear();
  }

  size_t Start(const Settings& settings) override {
    if (PassesAll()) return input()->Start(settings);
    if (!partials_) return Run(*input(), settings, plan_.offset);
    const std::vector<std::string_view> partials(partials_->begin(), partials_->end());
    return Run(*MakeSavedBatches(relation(), partials), settings, plan_.offset);
  }

  Operator* DistributesOver() override { return PassesAll() ? input() : nullptr; }
  bool CanSplit() const override { return !PassesAll(); }
  void SavePartial(const Settings& settings, Buffer<char>& out) override {
    Save(*input(), settings, out);
  }
  void MergePartials(const Settings& settings, std::span<const std::string_view> partials,
                     Buffer<char>& out) override {
    Save(*MakeSavedBatches(relation(), partials), settings, out);
  }
  void UsePartials(std::vector<std::string> partials) override { partials_ = std::move(partials); }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    if (PassesAll()) return std::make_unique<CountingCursor>(*input(), workspace, profile());
    return std::make_unique<Sorter::Reader>(*sorter_, workspace, &profile());
  }

  std::string Describe() const override {
    const std::string offset = plan_.offset > 0 ? Concat(" offset ", plan_.offset) : "";
    if (plan_.keys.empty())
      return Concat("Limit ", plan_.limit ? Concat(*plan_.limit) : "all", offset);
    return Concat(plan_.limit ? Concat("Top ", *plan_.limit) : "Sort", offset, " by ", plan_.text,
                  keys_.empty() ? ", already in order" : "");
  }

  double EstimateRows() override {
    const double rows = std::max(input()->EstimateRows() - static_cast<double>(plan_.offset), 0.0);
    return plan_.limit ? std::min(rows, static_cast<double>(*plan_.limit)) : rows;
  }

  bool Streams() const override { return PassesAll() && input()->Streams(); }
  std::vector<SortedBy> Order() override { return keys_.empty() ? input()->Order() : keys_; }
  std::vector<std::string> Details(bool analyzed) override { return spilled_.Details(analyzed); }
  void ResetProfile() override {
    Operator::ResetProfile();
    spilled_.Reset();
  }

 private:
  bool PassesAll() const { return keys_.empty() && !plan_.limit && plan_.offset == 0; }

  size_t Run(Operator& source, const Settings& settings, uint64_t offset) {
    constexpr uint64_t kAll = kMaxWord;
    const uint64_t end = plan_.limit ? *plan_.limit + plan_.offset : kAll;
    const uint64_t wanted = settings.optimizations.top_n ? end : kAll;
    sorter_.reset();
    grant_.reset();
    PartRunner runner(source, settings);
    grant_.emplace(settings);
    sorter_.emplace(SortLayout{relation(), keys_}, settings, runner.workers(), grant_->bytes(),
                    spilled_);
    if (!keys_.empty() && SuitsTopSearch(source, wanted)) {
      SearchTop(source, runner, {relation(), keys_}, wanted, profile(), *sorter_);
    } else {
      Collect(runner, wanted, wanted != kAll);
    }

    const Charge charge(runner.workspace(0), profile());
    sorter_->Finish(offset, end);
    grant_->Keep(sorter_->held_bytes());
    profile().rows = sorter_->records();
    return sorter_->pieces();
  }

  // A partial is the records of its share that may be wanted, in order.
  void Save(Operator& source, const Settings& settings, Buffer<char>& out) {
    const size_t pieces = Run(source, settings, 0);
    Workspace workspace(settings);
    Sorter::Reader reader(*sorter_, workspace);
    for (size_t piece = 0; piece < pieces; ++piece) {
      for (reader.Seek(piece); Batch* batch = reader.Next();) SaveBatch(*batch, relation(), out);
    }
  }

  void Collect(PartRunner& runner, uint64_t wanted, bool limited) {
    const bool stops_early = limited && keys_.empty();
    // Logs tend to ascend, so the greatest values are found first from the end.
    const bool backwards = limited && !keys_.empty() && keys_[0].order.descending;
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
  std::vector<SortedBy> keys_;  // None, if the input is in the order of the plan's.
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
