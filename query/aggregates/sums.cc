// COUNT, SUM, AVG and the measures of spread.
#include <cmath>

#include "query/aggregates/accumulator.h"

namespace pinstripe::query {
namespace {

// Gives each run `value(begin, end)`, or NULL if it is empty.
template <typename Compute>
Vector OfEachRun(const GroupedRuns& runs, Compute value) {
  const uint32_t* offsets = runs.offsets;
  Vector values = ComputeWords({{}, runs.runs, runs.arena},
                               [&](size_t i) { return value(offsets[i], offsets[i + 1]); });
  auto* __restrict valid = runs.arena.Allocate<uint8_t>(runs.runs);
  for (size_t i = 0, size = runs.runs; i < size; ++i) valid[i] = offsets[i] != offsets[i + 1];
  values.valid = valid;
  return values;
}

// Adds up `value(i)` in the group of each row i. Four rows in a row go to different totals, so that
// those of a common group do not wait for each other.
template <typename T, typename Get>
const T* TotalsByGroup(const GroupedRows& rows, size_t group_count, Get value) {
  constexpr size_t kLanes = 4;
  T* __restrict totals = rows.arena.Filled(kLanes * group_count, T{});
  const uint32_t* groups = rows.groups;
  const size_t size = rows.size;
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane)
      (totals + lane * group_count)[groups[i + lane]] += value(i + lane);
  }
  for (; i < size; ++i) totals[groups[i]] += value(i);
  for (size_t lane = 1; lane < kLanes; ++lane) {
    for (size_t group = 0; group < group_count; ++group)
      totals[group] += totals[lane * group_count + group];
  }
  return totals;
}

// Whether that is worth its set-up.
bool HasFewGroups(const GroupedRows& rows, size_t group_count) {
  return group_count <= rows.size / 32;
}

struct CountState {
  void Merge(const CountState& other) { count += other.count; }
  uint64_t count = 0;
};

class Count final : public StateArray<CountState> {
 public:
  void Add(const GroupedRows& rows) override {
    CountState* states = states_.data();
    if (HasFewGroups(rows, states_.size())) {
      const auto* counts = TotalsByGroup<uint32_t>(rows, states_.size(), [](size_t) { return 1; });
      for (size_t i = 0; i < states_.size(); ++i) states[i].count += counts[i];
      return;
    }
    const uint32_t* groups = rows.groups;
    ForEachState(states_, groups, rows.size, [=](size_t i) { ++states[groups[i]].count; });
  }
  bool AddRuns(const GroupedRuns& runs) override {
    for (uint32_t i = 0; i < runs.runs; ++i) {
      states_[runs.groups[i]].count += runs.offsets[i + 1] - runs.offsets[i];
    }
    return true;
  }
  std::optional<Vector> ReduceRuns(const GroupedRuns& runs) const override {
    return ComputeWords({{}, runs.runs, runs.arena},
                        [offsets = runs.offsets](size_t i) { return offsets[i + 1] - offsets[i]; });
  }
  bool AddSummary(const Summary& summary, uint32_t group) override {
    states_[group].count += summary.count.value_or(0);
    return summary.count.has_value();
  }

 private:
  void Append(std::span<const CountState> states, ValueStore& out) const override {
    out.AppendWords(states.size(), [states](size_t i) { return states[i].count; });
  }
};

// The state of a group is kept small, so that many fit the cache: a sum goes on in 64 bits, and
// what overflows is moved aside.
class IntegerSum final : public Accumulator {
 public:
  IntegerSum(Type result, bool averages) : result_(result), averages_(averages) {}

  void Grow(uint32_t groups) override { GrowTo(states_, groups, State()); }

  void Add(const GroupedRows& rows) override {
    const Vector values = Flatten(rows.args[0], rows.arena);
    const uint32_t* groups = rows.groups;
    if (values.wides != nullptr) {
      for (uint32_t i = 0; i < rows.size; ++i) AddWide(groups[i], values.wides[i], 1);
      return;
    }
    State* states = states_.data();
    const int64_t* words = values.words;
    ForEachState(states_, groups, rows.size,
                 [=, this](size_t i) { AddWord(states, groups[i], words[i], 1); });
  }

  bool AddRuns(const GroupedRuns& runs) override {
    if (runs.args[0].wides != nullptr) return false;
    const Vector values = Flatten(runs.args[0], runs.arena);
    if (runs.runs == 1) {
      AddWide(runs.groups[0],
              SumsFit(values) ? static_cast<int64_t>(Total<uint64_t>(values.words, values.size))
                              : Total<Int128>(values.words, values.size),
              values.size);
      return true;
    }
    if (!SumsFit(values)) return false;
    const uint64_t* totals = RunningTotals(values, runs.arena);
    State* states = states_.data();
    const uint32_t* offsets = runs.offsets;
    for (size_t i = 0, count = runs.runs; i < count; ++i) {
      AddWord(states, runs.groups[i],
              static_cast<int64_t>(totals[offsets[i + 1]] - totals[offsets[i]]),
              offsets[i + 1] - offsets[i]);
    }
    return true;
  }

  bool AddSummary(const Summary& summary, uint32_t group) override {
    if (!summary.sum || !summary.count) return false;
    AddWide(group, *summary.sum, *summary.count);
    return true;
  }

  std::optional<Vector> ReduceRuns(const GroupedRuns& runs) const override {
    if (averages_ || !SumsFit(runs.args[0])) return std::nullopt;
    const uint64_t* totals = RunningTotals(Flatten(runs.args[0], runs.arena), runs.arena);
    return OfEachRun(runs, [totals](size_t begin, size_t end) {
      return static_cast<int64_t>(totals[end] - totals[begin]);
    });
  }

  void Merge(Accumulator& other, const uint32_t* groups) override {
    const auto& from = static_cast<IntegerSum&>(other);
    ForEachState(states_, groups, from.states_.size(), [&](size_t i) {
      AddWord(states_.data(), groups[i], from.states_[i].sum, from.states_[i].count);
    });
    for (size_t i = 0; i < from.overflow_.size(); ++i) AddWide(groups[i], from.overflow_[i], 0);
  }

  void Finish(ValueStore& out, int /*threads*/) override {
    uint32_t group = 0;
    if (overflow_.empty() && !averages_ && !result_.is_time()) {
      while (group < states_.size() && states_[group].count != 0) ++group;
      out.AppendWords(group, [states = states_.data()](size_t i) { return states[i].sum; });
    }
    for (; group < states_.size(); ++group) {
      const auto [word, count] = states_[group];
      if (group < overflow_.size()) AddWide(group, word, 0);
      const Int128 sum = group < overflow_.size() ? overflow_[group] : word;
      if (count == 0) {
        out.AppendNull();
      } else if (result_.is_time()) {
        out.AppendInteger(Checked(averages_ ? sum / count : sum, result_));
      } else if (averages_) {
        out.AppendReal(static_cast<double>(static_cast<long double>(sum) / count));
      } else {
        out.AppendInteger(sum);
      }
    }
    states_.clear();
    overflow_.clear();
  }

  bool Slide(std::span<const FrameRows> frames) override {
    if (overflow_.empty() && SlideInWords(frames)) return true;
    // They may wrap, since only their differences matter.
    Buffer<unsigned __int128> totals(states_.size() + 1);
    Buffer<uint64_t> counts(states_.size() + 1);
    totals[0] = counts[0] = 0;
    for (size_t i = 0; i < states_.size(); ++i) {
      totals[i + 1] = totals[i] + states_[i].sum + (i < overflow_.size() ? overflow_[i] : 0);
      counts[i + 1] = counts[i] + states_[i].count;
    }
    states_.Assign(frames.size(), State());
    overflow_.clear();
    for (uint32_t i = 0; i < frames.size(); ++i) {
      if (frames[i].empty()) continue;
      const auto [begin, end] = frames[i];
      const auto sum = static_cast<Int128>(totals[end] - totals[begin]);
      if (FitsWord(sum)) {
        states_[i] = {static_cast<int64_t>(sum), counts[end] - counts[begin]};
      } else {
        AddWide(i, sum, counts[end] - counts[begin]);
      }
    }
    return true;
  }

  size_t SizeBytes() override {
    return states_.span().size_bytes() + overflow_.span().size_bytes();
  }

  void Save(std::span<const uint32_t> groups, Buffer<char>& out) const override {
    SaveStates(states_, groups, out);
    AppendFixed<uint8_t>(out, !overflow_.empty());
    if (overflow_.empty()) return;
    for (const uint32_t group : groups)
      AppendFixed<Int128>(out, group < overflow_.size() ? overflow_[group] : 0);
  }

  void Load(ByteSource& saved, std::span<const uint32_t> groups) override {
    LoadStates(saved, states_, groups, [&](uint32_t group, State state) {
      AddWord(states_.data(), group, state.sum, state.count);
    });
    if (saved.Take<uint8_t>() == 0) return;
    for (const uint32_t group : groups) AddWide(group, saved.Take<Int128>(), 0);
  }

 private:
  struct State {
    int64_t sum = 0;
    uint64_t count = 0;
  };

  void AddWord(State* states, uint32_t group, int64_t sum, uint64_t count) {
    State& state = states[group];
    int64_t total = 0;
    if (__builtin_add_overflow(state.sum, sum, &total)) [[unlikely]] {
      AddWide(group, Int128{state.sum} + sum, 0);
      total = 0;
    }
    state = {total, state.count + count};
  }

  [[gnu::noinline]] void AddWide(uint32_t group, Int128 sum, uint64_t count) {
    if (group >= overflow_.size()) GrowTo(overflow_, states_.size(), Int128{0});
    if (__builtin_add_overflow(overflow_[group], sum, &overflow_[group]))
      FailOutOfRange("overflow: the sum needs more than 128 bits");
    states_[group].count += count;
  }

  // Returns false, having done nothing, if a sum might not fit.
  bool SlideInWords(std::span<const FrameRows> frames) {
    const size_t size = states_.size();
    Buffer<State> totals(size + 1);
    State total = totals[0] = State();
    uint64_t magnitudes = 0;
    for (size_t i = 0; i < size; ++i) {
      const State state = states_[i];
      const auto word = static_cast<uint64_t>(state.sum);
      magnitudes += state.sum < 0 ? -word : word;
      if (magnitudes > kMaxWord) return false;
      totals[i + 1] = total = {total.sum + state.sum, total.count + state.count};
    }
    State* __restrict out = states_.Reset(frames.size());
    for (const auto [begin, end] : frames) {
      *out++ = begin >= end ? State()
                            : State{totals[end].sum - totals[begin].sum,
                                    totals[end].count - totals[begin].count};
    }
    return true;
  }

  static bool SumsFit(const Vector& values) {
    return values.wides == nullptr && FitsWord(Int128{values.low} * values.size) &&
           FitsWord(Int128{values.high} * values.size);
  }

  // Their differences give the sums of runs, with no branch on a run's length.
  static const uint64_t* RunningTotals(const Vector& values, Arena& arena) {
    auto* __restrict totals = arena.Allocate<uint64_t>(values.size + size_t{1});
    const int64_t* words = values.words;
    uint64_t total = totals[0] = 0;
#pragma GCC unroll 8
    for (size_t i = 0, size = values.size; i < size; ++i) totals[i + 1] = total += words[i];
    return totals;
  }

  template <typename Sum>
  static Int128 Total(const int64_t* words, uint32_t size) {
    return Vectorized([=] {
      Sum total = 0;
#pragma GCC unroll 4
      for (size_t i = 0; i < size; ++i) total += words[i];
      return total;
    });
  }

  Type result_;
  bool averages_;
  Buffer<State> states_;
  Buffer<Int128> overflow_;
};

// Keeps what each addition rounds away. Batches are summed plainly where that is faster.
struct RealSumState {
  void Merge(const RealSumState& other) {
    const double total = sum + other.sum;
    const double taken = total - sum;
    lost += (sum - (total - taken)) + (other.sum - taken) + other.lost;
    sum = total;
    count += other.count;
  }
  double sum = 0;
  uint64_t count = 0;
  double lost = 0;
};

class RealSum final : public StateArray<RealSumState> {
 public:
  explicit RealSum(bool averages) : averages_(averages) {}

  void Add(const GroupedRows& rows) override {
    const int64_t* words = Flatten(rows.args[0], rows.arena).words;
    if (!HasFewGroups(rows, states_.size())) {
      ForEachState(states_, rows.groups, rows.size, [&](size_t i) {
        states_[rows.groups[i]].Merge({std::bit_cast<double>(words[i]), 1});
      });
      return;
    }
    // A sum and its count, which one instruction adds to.
    using Pair = double __attribute__((vector_size(16)));
    const Pair* partial = TotalsByGroup<Pair>(rows, states_.size(), [words](size_t i) {
      return Pair{std::bit_cast<double>(words[i]), 1};
    });
    for (size_t i = 0; i < states_.size(); ++i)
      states_[i].Merge({partial[i][0], static_cast<uint64_t>(partial[i][1])});
  }

  bool AddRuns(const GroupedRuns& runs) override {
    if (!AreLong(runs)) return false;
    const int64_t* words = Flatten(runs.args[0], runs.arena).words;
    for (uint32_t i = 0; i < runs.runs; ++i) {
      const uint32_t size = runs.offsets[i + 1] - runs.offsets[i];
      states_[runs.groups[i]].Merge({Total(words + runs.offsets[i], size), size});
    }
    return true;
  }

  std::optional<Vector> ReduceRuns(const GroupedRuns& runs) const override {
    const int64_t* words = Flatten(runs.args[0], runs.arena).words;
    return OfEachRun(runs, [&](size_t begin, size_t end) {
      const double total = Total(words + begin, end - begin);
      return averages_ ? total / static_cast<double>(end - begin) : total;
    });
  }

 private:
  static bool AreLong(const GroupedRuns& runs) {
    return runs.runs == 1 || runs.args[0].size / 4 > runs.runs;
  }

  // A short run is added from left to right, and a long one in eight lanes.
  static double Total(const int64_t* words, size_t size) {
    constexpr size_t kLanes = 8;
    double total = 0;
    size_t i = 0;
    if (size >= 4 * kLanes) {
      double lanes[kLanes] = {};
      for (; i + kLanes <= size; i += kLanes) {
        for (size_t lane = 0; lane < kLanes; ++lane)
          lanes[lane] += std::bit_cast<double>(words[i + lane]);
      }
      for (const double lane : lanes) total += lane;
    }
    for (; i < size; ++i) total += std::bit_cast<double>(words[i]);
    return total;
  }

  void Append(std::span<const RealSumState> states, ValueStore& out) const override {
    for (const auto& [sum, count, lost] : states) {
      const double total = std::isfinite(lost) ? sum + lost : sum;
      count == 0 ? out.AppendNull()
                 : out.AppendReal(averages_ ? total / static_cast<double>(count) : total);
    }
  }

  bool averages_;
};

// Welford's running mean and squared distance from it.
struct SpreadState {
  void Merge(const SpreadState& other) {
    if (other.count == 0) return;
    const double distance = other.mean - mean;
    const double shift = distance * (other.count / (count + other.count));
    squares += other.squares + distance * count * shift;
    mean += shift;
    count += other.count;
  }
  double count = 0;
  double mean = 0;
  double squares = 0;
};

class Spread final : public StateArray<SpreadState> {
 public:
  Spread(bool of_sample, bool root) : lost_freedom_(of_sample ? 1 : 0), root_(root) {}

  void Add(const GroupedRows& rows) override {
    for (uint32_t i = 0; i < rows.size; ++i)
      states_[rows.groups[i]].Merge({1, rows.args[0].real(i), 0});
  }

 private:
  void Append(std::span<const SpreadState> states, ValueStore& out) const override {
    for (const SpreadState& state : states) {
      // After an infinite value, which of NaN and infinity the squares hold depends on the order.
      const double variance =
          (std::isfinite(state.mean) ? state.squares : NAN) / (state.count - lost_freedom_);
      state.count <= lost_freedom_ ? out.AppendNull()
                                   : out.AppendReal(root_ ? std::sqrt(variance) : variance);
    }
  }

  double lost_freedom_;
  bool root_;
};

AggregateFunction BindCount(Arguments& args) {
  return {kInteger, Creating<Count>(), args.size(), true, true};
}

AggregateFunction BindSum(Arguments& args) {
  const bool averages = IsAmong(args.function_name(), "avg,mean");
  if (args.function_name().starts_with("count")) args.Expect(0, kBool);
  Type type = args.type(0);
  if (type.kind == Kind::kMixed || type == kMixedNumber) return SumOfMixed(type);
  if (type.kind != Kind::kDuration && !(averages && type.kind == Kind::kTimestamp)) {
    if (args.ExpectNumber(0).is_real()) return {kDouble, Creating<RealSum>(averages)};
    type = averages ? kDouble : kHugeInteger;
  }
  return {type, Creating<IntegerSum>(type, averages), 1, true};
}

AggregateFunction BindSpread(Arguments& args) {
  args.Expect(0, kDouble);
  const std::string_view name = args.function_name();
  return {kDouble, Creating<Spread>(!name.ends_with("_pop"), name.starts_with("stddev"))};
}

}  // namespace

AggregateFamily SumAggregates() {
  static constexpr Definition<AggregateFunction> kFamily[] = {
      {"count", 0, 1, BindCount},
      {"sum,avg,mean,count_if,countif", 1, 1, BindSum},
      {"stddev,stddev_samp,stddev_pop,variance,var_samp,var_pop", 1, 1, BindSpread},
  };
  return kFamily;
}

}  // namespace pinstripe::query
