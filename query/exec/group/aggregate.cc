// GROUP BY and DISTINCT. Each thread aggregates its own parts, and their states merge in a tree.
// Once a thread has more than its share of memory, all states go to disk instead.
#include <algorithm>
#include <mutex>

#include "query/exec/core/evaluator.h"
#include "query/exec/core/filtered_batch.h"
#include "query/exec/core/splittable.h"
#include "query/exec/group/spilled_groups.h"
#include "query/runtime/memory_grant.h"

namespace pinstripe::query {
namespace {

// Adds the batches of one thread to its groups.
class PartialAggregate {
 public:
  PartialAggregate(const AggregatePlan& plan, const Field& root, Workspace& workspace,
                   GroupStates& states, uint64_t share_bytes)
      : plan_(plan),
        root_(root),
        key_scope_(plan.key_scope != nullptr ? *plan.key_scope : root),
        workspace_(workspace),
        states_(states),
        share_bytes_(share_bytes),
        room_bytes_(share_bytes) {
    for (const AggregateCall& call : plan.aggregates) {
      filters_.push_back(call.filter.empty()
                             ? nullptr
                             : std::make_unique<FilteredBatch>(workspace, root, call.filter));
    }
    positions_.resize(plan.aggregates.size());
  }

  void EmptyIfFull(absl::FunctionRef<void(GroupStates&)> overflow) {
    if (states_.size_bytes() <= room_bytes_) return;
    // Where hardly any rows share a group, a table that fits the cache does as well, and is faster.
    constexpr uint64_t kCachedBytes = 12 << 20;
    const bool reduces = states_.size() < std::exchange(rows_, 0) * 7 / 8;
    room_bytes_ = reduces ? share_bytes_ : std::min(share_bytes_, kCachedBytes);
    overflow(states_);
  }

  // It is likely to get no more than `parts` in all.
  void BeginPart(size_t part, size_t parts) {
    std::fill(positions_.begin(), positions_.end(), PositionOfPart(part));
    // While nearly each row is a new group, growing the table in one step spares several doublings.
    constexpr uint64_t kLeastGroups = 1 << 15;
    constexpr uint64_t kMaxGrowthFactor = 12;
    constexpr uint64_t kRoomPerGroupBytes = 64;
    const uint64_t groups = states_.size();
    const size_t parts_done = parts_begun_++;
    if (groups < std::max(kLeastGroups, rows_ * 7 / 8)) return;
    states_.Expect(std::min({groups * parts / parts_done, kMaxGrowthFactor * groups,
                             room_bytes_ / kRoomPerGroupBytes, uint64_t{1} << 30}));
  }

  void Add(Batch& batch) {
    if (batch.Count(key_scope_) == 0) return;
    rows_ += batch.Count(key_scope_);
    workspace_.answered_from_statistics = true;
    const uint32_t* groups = plan_.keys.empty() ? nullptr : FindGroups(batch);
    for (size_t i = 0; i < filters_.size(); ++i) {
      FilteredBatch* filtered = filters_[i].get();
      if (filtered != nullptr && !filtered->Reset(batch)) continue;
      Batch& seen = filtered != nullptr ? *filtered : batch;
      if (plan_.keys.empty()) {
        AddUngrouped(i, seen);
      } else if (filtered == nullptr) {
        AddGrouped(i, seen, groups);
      } else {
        const Rows left = filtered->Survivors(key_scope_);
        AddGrouped(i, seen, GatherArray(groups, left.positions, left.size, workspace_.arena));
      }
    }
  }

 private:
  const uint32_t* FindGroups(Batch& batch) {
    std::vector<Vector> keys;
    for (const Expr* key : plan_.keys)
      keys.push_back(batch.evaluator().Evaluate(*key, batch.All(key_scope_)));
    return states_.FindGroups(keys, workspace_.arena);
  }

  void Accumulate(size_t i, Batch& batch, Rows rows, Destination to) {
    to.first_position = std::exchange(positions_[i], positions_[i] + rows.size);
    AggregateInput(plan_.aggregates[i], batch, rows, to).AddTo(states_.accumulator(i));
  }

  void AddUngrouped(size_t i, Batch& batch) {
    const AggregateCall& call = plan_.aggregates[i];
    if (call.function.takes_summaries && !call.args.empty() &&
        workspace_.settings.optimizations.answer_from_statistics &&
        states_.accumulator(i).AddSummary(batch.evaluator().Summarize(*call.args[0]), 0)) {
      return;
    }
    const Rows rows = batch.All(call.scope != nullptr ? *call.scope : root_);
    const uint32_t offsets[] = {0, rows.size};
    Accumulate(i, batch, rows, {workspace_.arena.Zeros(1), offsets, 1});
  }

  // `groups` has the group of each occurrence of the keys' scope.
  void AddGrouped(size_t i, Batch& batch, const uint32_t* groups) {
    const Field* scope = plan_.aggregates[i].scope;
    const Rows all = batch.All(key_scope_);
    if (all.size == 0) return;
    if (scope == nullptr || scope == &key_scope_) return Accumulate(i, batch, all, {groups});
    if (key_scope_.Encloses(*scope)) {
      return Accumulate(i, batch, batch.All(*scope),
                        {groups, batch.OffsetsBetween(key_scope_, *scope), all.size});
    }
    // An outer value counts once in each group that it reaches.
    const uint32_t* holders = batch.Ancestors(*scope, key_scope_, all);
    last_holder_.resize(states_.size());
    const Rows first_in_group =
        RowsWhere(all.size, workspace_.arena, [&, base = holders_seen_ + 1](size_t row) {
          return std::exchange(last_holder_[groups[row]], base + holders[row]) !=
                 base + holders[row];
        });
    holders_seen_ += batch.Count(*scope);
    Accumulate(
        i, batch, first_in_group,
        {GatherArray(groups, first_in_group.positions, first_in_group.size, workspace_.arena)});
  }

  const AggregatePlan& plan_;
  const Field& root_;
  const Field& key_scope_;
  Workspace& workspace_;
  GroupStates& states_;
  uint64_t share_bytes_;
  uint64_t room_bytes_;
  size_t parts_begun_ = 0;
  uint64_t rows_ = 0;  // Since the states were empty.
  std::vector<std::unique_ptr<FilteredBatch>> filters_;
  std::vector<uint64_t> positions_;
  std::vector<uint64_t> last_holder_;
  uint64_t holders_seen_ = 0;
};

class Aggregate final : public Operator, public Splittable {
 public:
  Aggregate(std::unique_ptr<Operator> input, Relation& groups, AggregatePlan plan)
      : Operator(groups, std::move(input)), plan_(std::move(plan)) {}

  size_t Start(const Settings& settings) override {
    const auto spill = [&](GroupStates& states) {
      {
        const std::lock_guard lock(mutex_);
        const uint32_t partitions = PartitionCount(grant_->bytes() / settings.threads);
        if (!spilled_) spilled_.emplace(plan_, plan_.keys.empty() ? 1 : partitions, 0, counts_);
      }
      spilled_->Take(states);
    };
    std::deque<GroupStates> states =
        partials_ ? LoadPartials(
                        settings,
                        std::vector<std::string_view>(partials_->begin(), partials_->end()), spill)
                  : RunInput(settings, spill);
    Workspace workspace(settings);
    const Charge charge(workspace, profile());
    if (spilled_) {
      RunTasks(settings.threads, states.size(), [&](int, size_t i) { spill(states[i]); });
      return spilled_->parts();
    }
    finished_ = states[0].FinishWith(MergeToTwo(states, settings.threads));
    grant_->Keep(finished_.size_bytes());
    profile().rows = finished_.size();
    return finished_.parts();
  }

  // A partial is a series of the blocks of GroupStates.
  void SavePartial(const Settings& settings, Buffer<char>& out) override {
    const auto save = [&](GroupStates& states) { Save(states, out); };
    std::deque<GroupStates> states = RunInput(settings, save);
    if (GroupStates* other = MergeToTwo(states, settings.threads)) states[0].Merge(*other);
    save(states[0]);
  }
  void MergePartials(const Settings& settings, std::span<const std::string_view> partials,
                     Buffer<char>& out) override {
    const auto save = [&](GroupStates& states) { Save(states, out); };
    save(LoadPartials(settings, partials, save)[0]);
  }
  void UsePartials(std::vector<std::string> partials) override { partials_ = std::move(partials); }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return spilled_ ? spilled_->NewCursor(workspace, relation(), grant_->bytes(), profile())
                    : finished_.NewCursor(workspace, relation());
  }

  std::vector<std::string> RunDetails() override { return counts_.Details(); }

 private:
  // Takes states that have outgrown their memory, and leaves them empty.
  using Overflow = absl::FunctionRef<void(GroupStates&)>;

  void Forget() {
    finished_ = {};
    spilled_.reset();
    grant_.reset();
  }

  // Returns the states of each thread.
  std::deque<GroupStates> RunInput(const Settings& settings, Overflow overflow) {
    Forget();
    PartRunner runner(*input(), settings);
    grant_.emplace(settings);
    std::deque<GroupStates> states;
    std::deque<PartialAggregate> partials;
    for (int worker = 0; worker < runner.workers(); ++worker) {
      partials.emplace_back(plan_, input()->relation().root(), runner.workspace(worker),
                            states.emplace_back(plan_, settings),
                            grant_->bytes() / runner.workers());
    }
    runner.Run([&](int worker, size_t part) {
      const Charge charge(runner.workspace(worker), profile());
      partials[worker].BeginPart(part, runner.parts() / runner.workers() + 1);
      for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();) {
        partials[worker].Add(*batch);
        partials[worker].EmptyIfFull(overflow);
      }
    });
    return states;
  }

  std::deque<GroupStates> LoadPartials(const Settings& settings,
                                       std::span<const std::string_view> partials,
                                       Overflow overflow) {
    Forget();
    grant_.emplace(settings);
    std::deque<GroupStates> states;
    states.emplace_back(plan_, settings);
    Buffer<char> bytes;
    for (const std::string_view partial : partials) {
      for (std::string_view blocks = partial; !blocks.empty();)
        states[0].LoadWithin(grant_->bytes(), TakeBlock(blocks, bytes), overflow);
    }
    return states;
  }

  void Save(GroupStates& states, Buffer<char>& out) {
    const std::lock_guard lock(mutex_);
    states.Save(1, 0, [&](size_t, std::string_view block) { AppendBlock(out, block); });
  }

  // Leaves everything in the first states and in those that it returns, if any.
  static GroupStates* MergeToTwo(std::deque<GroupStates>& states, int threads) {
    size_t step = 1;
    for (; 2 * step < states.size(); step *= 2) {
      RunTasks(threads, (states.size() + step - 1) / (2 * step), [&](int, size_t pair) {
        states[2 * step * pair].Merge(states[2 * step * pair + step]);
      });
    }
    return step < states.size() ? &states[step] : nullptr;
  }

  AggregatePlan plan_;
  std::optional<std::vector<std::string>> partials_;
  SpillCounts counts_;
  std::optional<MemoryGrant> grant_;
  std::mutex mutex_;
  // One of these has the result.
  FinishedGroups finished_;
  std::optional<SpilledGroups> spilled_;
};

}  // namespace

std::unique_ptr<Operator> MakeAggregate(std::unique_ptr<Operator> input, Relation& groups,
                                        AggregatePlan plan) {
  return std::make_unique<Aggregate>(std::move(input), groups, std::move(plan));
}

}  // namespace pinstripe::query
