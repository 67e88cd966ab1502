// A join that holds its build side in memory, or else as much as fits with the rest in partitions.
//
// Its parts are those of the probe side, paired with the records in memory; then those of these
// records that found no partner; and then the pairs of partitions.
#include <atomic>
#include <mutex>
#include <numeric>

#include "query/exec/join/join_partitions.h"
#include "query/index/key_filter.h"
#include "query/runtime/memory_grant.h"

namespace pinstripe::query {
namespace {

// Makes the bounds of `all` hold for the values of `more` too.
void Widen(Summary& all, const Summary& more) {
  if (!more.may_have_value) return;
  const bool is_first = !std::exchange(all.may_have_value, true);
  if (is_first || more.low < all.low) all.low = more.low;
  if (is_first || more.high > all.high) all.high = more.high;
  if (is_first || more.low_text < all.low_text) all.low_text = more.low_text;
  if (is_first || !more.high_text || (all.high_text && *more.high_text > *all.high_text))
    all.high_text = more.high_text;
}

bool Overlap(const Summary& a, const Summary& b, Storage storage) {
  if (!a.may_have_value || !b.may_have_value) return false;
  if (storage != Storage::kText) return a.low <= b.high && b.low <= a.high;
  return (!b.high_text || a.low_text <= *b.high_text) &&
         (!a.high_text || b.low_text <= *a.high_text);
}

// What one run holds.
struct State {
  // Whether the run-time filters leave anything of a probe batch.
  bool MayMatch(Batch& probe, const JoinPlan& plan) const {
    for (size_t k = 0; k < filters.size(); ++k) {
      if (!filters[k].MayMatch(probe.Summarize(*plan.probe_keys[k]))) return false;
    }
    return true;
  }

  std::optional<MemoryGrant> grant;
  BuildKeys build_keys;
  std::optional<BuildBlock> resident;
  std::vector<KeyFilter> filters;
  std::optional<JoinPartitions> partitions;
  size_t probe_parts = 0;
  size_t unmatched_parts = 0;
};

class HashJoinCursor final : public Cursor {
 public:
  HashJoinCursor(Workspace& workspace, Join& join, State& state)
      : join_(join),
        state_(state),
        matcher_(workspace, join, state.build_keys),
        resident_probes_(workspace) {
    if (state.probe_parts > 0) probe_ = join.probe().NewCursor(workspace);
    if (state.partitions)
      joiner_.emplace(workspace, join, matcher_, state.partitions->share_bytes());
  }

  void Seek(size_t part) override {
    matcher_.Stop();
    if (part < state_.probe_parts) {
      stage_ = Stage::kProbing;
      probe_->Seek(part);
    } else if (part -= state_.probe_parts; part < state_.unmatched_parts) {
      stage_ = Stage::kUnmatched;
      first_unmatched_ = static_cast<uint32_t>(part * JoinMatcher::kUnmatchedPerBatch);
    } else {
      stage_ = Stage::kPartition;
      joiner_->Begin(state_.partitions->pairs()[part - state_.unmatched_parts]);
    }
  }

  Batch* Next() override {
    if (stage_ == Stage::kProbing) return Probe();
    if (stage_ == Stage::kPartition) return joiner_->Next();
    if (std::exchange(stage_, Stage::kDone) == Stage::kDone) return nullptr;
    return &matcher_.Unmatched(*state_.resident, first_unmatched_);
  }

 private:
  enum class Stage { kProbing, kUnmatched, kPartition, kDone };

  Batch* Probe() {
    while (true) {
      if (Batch* batch = matcher_.Next()) return batch;
      Batch* probe = probe_->Next();
      if (probe == nullptr) return nullptr;
      if (!state_.MayMatch(*probe, join_.plan())) continue;
      if (state_.partitions) {
        resident_probes_.Reset(*probe, RowMap::Of(state_.partitions->Resident(*probe)));
        probe = &resident_probes_;
      }
      matcher_.SetProbe(*probe);
      matcher_.Begin(*state_.resident);
    }
  }

  Join& join_;
  State& state_;
  JoinMatcher matcher_;
  std::unique_ptr<Cursor> probe_;
  MappedBatch resident_probes_;
  std::optional<PartitionJoiner> joiner_;
  Stage stage_ = Stage::kDone;
  uint32_t first_unmatched_ = 0;
};

class HashJoin final : public Join {
 public:
  HashJoin(std::unique_ptr<Operator> probe, std::unique_ptr<Operator> build, Relation& joined,
           JoinPlan plan)
      : Join(std::move(probe), std::move(build), joined, std::move(plan)) {}

  size_t Start(const Settings& settings) override {
    State& state = state_.emplace();
    ReadBuildSide(settings);
    if (!state.build_keys.any && !plan().keeps_probe()) return 0;
    if (!state.partitions || state.partitions->MakeResident(*state.resident)) {
      IndexResident(settings);
    } else {
      state.resident.reset();
    }
    const size_t probe_parts = probe().Start(settings);
    if (state.partitions) SpillProbeSide(settings, probe_parts);
    if (state.resident) state.probe_parts = probe_parts;
    if (state.resident && plan().keeps_build()) FindMatched(settings);
    return state.probe_parts + state.unmatched_parts +
           (state.partitions ? state.partitions->pairs().size() : 0);
  }

  std::unique_ptr<Cursor> NewCursor(Workspace& workspace) override {
    return std::make_unique<HashJoinCursor>(workspace, *this, *state_);
  }

  std::vector<std::string> RunDetails() override {
    std::vector<std::string> lines = spilled_.Details();
    if (state_ && state_->partitions) {
      lines.push_back(Concat("partitions on disk: ", state_->partitions->pairs().size(),
                             ", build rows kept in memory: ",
                             state_->resident ? state_->resident->records.size() : 0));
    }
    return lines;
  }

 private:
  // What the statistics of the probe side tell of its keys, or nothing if that is not worth asking.
  std::vector<Summary> BoundsOfProbeKeys(Settings settings) {
    if (!plan().bounds_build_side || !settings.optimizations.skip_by_statistics) return {};
    settings.analyze = false;
    std::vector<Summary> bounds(plan().probe_keys.size(), {.may_have_value = false});
    std::mutex mutex;
    PartRunner runner(probe(), settings);
    runner.Run([&](int worker, size_t part) {
      for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();) {
        for (size_t k = 0; k < bounds.size(); ++k) {
          const Summary summary = batch->Summarize(*plan().probe_keys[k]);
          const std::lock_guard lock(mutex);
          Widen(bounds[k], summary);
        }
      }
    });
    return bounds;
  }

  bool MayOverlap(Batch& built, std::span<const Summary> probed) const {
    for (size_t k = 0; k < probed.size(); ++k) {
      const Field& key = *plan().build_keys[k];
      if (!Overlap(built.Summarize(key), probed[k], key.type.storage())) return false;
    }
    return true;
  }

  // Each thread keeps what it reads until all together have too much, and from then on spills.
  void ReadBuildSide(const Settings& settings) {
    State& state = *state_;
    const std::vector<Summary> probed = BoundsOfProbeKeys(settings);
    PartRunner runner(build(), settings);
    const uint64_t room = state.grant.emplace(settings).bytes();
    std::vector<std::optional<BuildBlock>> held(runner.workers());
    for (auto& block : held) block.emplace(build().relation());
    std::vector<std::optional<JoinPartitions::Writer>> writers(held.size());
    std::atomic<uint64_t> held_bytes = 0;
    std::atomic<bool> any = false;
    std::atomic<bool> any_null = false;
    std::once_flag partitioned;
    const auto start_spilling = [&](size_t worker) {
      std::call_once(partitioned,
                     [&] { state.partitions.emplace(*this, settings, room, spilled_); });
      Spill(held[worker]->records,
            writers[worker].emplace(*state.partitions, JoinPartitions::kBuild), settings);
      held[worker].reset();
    };
    runner.Run([&](int worker, size_t part) {
      const Charge charge(runner.workspace(worker), profile());
      for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();) {
        if (!MayOverlap(*batch, probed) || batch->Count(build().relation().root()) == 0) continue;
        any = true;
        if (plan().null_aware && HasNull(JoinSide{.batch = batch}.Read(*plan().build_keys[0])))
          any_null = true;
        if (writers[worker]) {
          writers[worker]->Add(*batch);
          continue;
        }
        const uint64_t before = held[worker]->size_bytes();
        held[worker]->records.Append(*batch);
        if ((held_bytes += held[worker]->size_bytes() - before) > room) start_spilling(worker);
      }
    });
    state.build_keys = {any, any_null};

    const Charge charge(runner.workspace(0), profile());
    if (state.partitions) {
      RunTasks(settings.threads, held.size(), [&](int, size_t worker) {
        if (!writers[worker]) start_spilling(worker);
        writers[worker]->Flush();
      });
      state.resident.emplace(build().relation());
      return;
    }
    for (; held.size() > 1; held.pop_back())
      held[0]->records.Take(held.back()->records, settings.threads);
    state.resident = std::move(held[0]);
    state.grant->Keep(held_bytes);
  }

  static bool HasNull(const Vector& values) {
    return values.valid != nullptr && std::memchr(values.valid, 0, values.size) != nullptr;
  }

  static void Spill(const RecordStore& records, JoinPartitions::Writer& writer,
                    const Settings& settings) {
    constexpr uint32_t kStep = 8192;
    Workspace workspace(settings);
    GatheredBatch batch(workspace, records);
    for (uint32_t first = 0; first < records.size(); first += kStep) {
      workspace.arena.Reset();
      const std::span rows(workspace.arena.Allocate<uint32_t>(kStep),
                           std::min(kStep, records.size() - first));
      std::iota(rows.begin(), rows.end(), first);
      batch.Reset(rows);
      writer.Add(batch);
    }
  }

  void IndexResident(const Settings& settings) {
    Workspace workspace(settings);
    const Charge charge(workspace, profile());
    BuildBlock& block = *state_->resident;
    block.Index(plan(), settings.threads);
    if (plan().keeps_probe() || !settings.optimizations.skip_by_statistics) return;
    for (const Field* key : plan().build_keys)
      state_->filters.emplace_back(block.records.values(*key), key->type.storage());
  }

  void SpillProbeSide(const Settings& settings, size_t parts) {
    PartRunner runner(probe(), settings, parts);
    std::deque<JoinPartitions::Writer> writers;
    for (int i = 0; i < runner.workers(); ++i)
      writers.emplace_back(*state_->partitions, JoinPartitions::kProbe);
    runner.Run([&](int worker, size_t part) {
      const Charge charge(runner.workspace(worker), profile());
      for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();)
        writers[worker].Add(*batch);
    });
    RunTasks(settings.threads, writers.size(),
             [&](int, size_t worker) { writers[worker].Flush(); });
    writers.clear();
    state_->partitions->Finish();
  }

  // No part may wait for another, since a consumer can skip some. So which build records have a
  // partner is found out beforehand, in a pass that reads only keys and conditions.
  void FindMatched(Settings settings) {
    settings.analyze = false;
    PartRunner runner(*this, settings, state_->probe_parts);
    runner.Run([&](int worker, size_t part) {
      for (Cursor& cursor = runner.Open(worker, part); cursor.Next() != nullptr;) {
      }
    });
    constexpr size_t kPerPart = JoinMatcher::kUnmatchedPerBatch;
    state_->unmatched_parts = (state_->resident->records.size() + kPerPart - 1) / kPerPart;
  }

  SpillCounts spilled_;
  std::optional<State> state_;
};

}  // namespace

std::unique_ptr<Operator> MakeHashJoin(std::unique_ptr<Operator> probe,
                                       std::unique_ptr<Operator> build, Relation& joined,
                                       JoinPlan plan) {
  return std::make_unique<HashJoin>(std::move(probe), std::move(build), joined, std::move(plan));
}

}  // namespace pinstripe::query
