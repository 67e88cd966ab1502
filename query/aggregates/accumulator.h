// Aggregates. Each keeps a partial state for every group, and any two such states can be merged.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/scratch.h"
#include "query/aggregates/slide.h"
#include "query/functions/function.h"
#include "query/index/prefetch.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {

// Rows to add. None has a NULL in one of the aggregate's required arguments.
struct GroupedRows {
  std::span<const Vector> args;
  const uint32_t* groups;
  uint32_t size;
  // Row i is at `first_position + i` in the order of the input, whichever thread adds it.
  uint64_t first_position;
  Arena& arena;
};

// Rows to add, in runs that each belong to one group. A run may be empty.
struct GroupedRuns {
  std::span<const Vector> args;
  const uint32_t* offsets;  // One more than there are runs.
  const uint32_t* groups;
  uint32_t runs;
  Arena& arena;
};

using ItemVisitor = absl::FunctionRef<void(const GroupedRows&)>;

// Rows that may be too many for memory, in the order of their groups and then of an ItemLayout.
struct SortedItems {
  // Shows them all, some at a time. It may be called again.
  absl::FunctionRef<void(ItemVisitor)> for_each;
  // How many each group has, up to the last that has any. Empty if that is not known.
  std::span<const uint64_t> counts;
};

class ItemAccumulator;

// The states of one aggregate. Use it from one thread at a time.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Adds empty states, up to this number.
  virtual void Grow(uint32_t groups) = 0;
  virtual void Add(const GroupedRows& rows) = 0;
  // Shortcuts. Each gives false or nothing, having done nothing, if it does not apply.
  virtual bool AddRuns(const GroupedRuns& /*runs*/) { return false; }
  virtual bool AddSummary(const Summary& /*of_argument*/, uint32_t /*group*/) { return false; }

  // The value of each run by itself, without touching any state. It ignores the groups.
  virtual std::optional<Vector> ReduceRuns(const GroupedRuns& /*runs*/) const {
    return std::nullopt;
  }

  // Takes over state i of `other`, which is of the same aggregate, into state groups[i].
  virtual void Merge(Accumulator& other, const uint32_t* groups) = 0;
  // The same, where nothing but Finish will follow.
  virtual void MergeLast(Accumulator& other, const uint32_t* groups, int /*threads*/) {
    Merge(other, groups);
  }
  // Appends the value of each group, and leaves no states.
  virtual void Finish(ValueStore& out, int threads) = 0;
  // Adds `items` to states that are empty, and finishes them.
  virtual void FinishSorted(const SortedItems& items, ValueStore& out);

  // For windows: replaces the states with one for each frame, which is the merge of those in it.
  // It returns false, whatever the frames, if a state is too large to be copied that often.
  virtual bool Slide(std::span<const FrameRows> /*frames*/) { return false; }

  // About how much memory the states take. It is cheap enough to ask after each batch.
  virtual size_t SizeBytes() = 0;
  // Appends the states of some groups as bytes, which any process can load.
  virtual void Save(std::span<const uint32_t> groups, Buffer<char>& out) const = 0;
  // Takes saved state i into state groups[i].
  virtual void Load(ByteSource& saved, std::span<const uint32_t> groups) = 0;
  // Null unless it is one.
  virtual ItemAccumulator* items() { return nullptr; }
};

struct ItemLayout {
  struct Key {
    size_t column;
    SortOrder order;
  };

  std::vector<Storage> columns;
  std::vector<Key> order;
};

// An accumulator whose state for a group is a bag of items, with no bound on their number. So it
// is not saved as a whole, but hands over its items.
class ItemAccumulator : public Accumulator {
 public:
  virtual ItemLayout Layout() const = 0;
  // Shows all its items, in any order. Nothing may be asked of it afterwards.
  virtual void TakeItems(ItemVisitor visit) = 0;
  virtual void AddItems(const GroupedRows& items) = 0;
  // It has to hold no more than its results, however many the items are.
  void FinishSorted(const SortedItems& items, ValueStore& out) override = 0;
  // For windows: appends the value of each frame of `values`, without touching any state. It
  // returns false, having done nothing, if it has no better way than to add each frame anew.
  virtual bool ReduceFrames(const Vector& /*values*/, std::span<const FrameRows> /*frames*/,
                            ValueStore& /*out*/) const {
    return false;
  }

  void Save(std::span<const uint32_t> /*groups*/, Buffer<char>& /*out*/) const final {}
  void Load(ByteSource& /*saved*/, std::span<const uint32_t> /*groups*/) final {}
  ItemAccumulator* items() final { return this; }
};

struct AggregateFunction {
  Type type;
  std::function<std::unique_ptr<Accumulator>()> create;
  // It is shown this many arguments, and only rows in which none of them is NULL. The rest are
  // constants that it has taken note of. The keys of ORDER BY, if it has any, are shown after them.
  size_t required_arguments = 1;
  // Whether it uses the summary of a batch, if given one.
  bool takes_summaries = false;
  // Whether only the number of rows matters.
  bool only_counts = false;
};

// An argument of ORDER BY within an aggregate.
struct OrderKey {
  Storage storage;
  SortOrder order;
};

struct AggregateModifiers {
  bool distinct = false;
  std::vector<OrderKey> order_by;
};

// The names of all aggregates, separated by commas.
const std::string& AggregateNames();
AggregateFunction BindAggregate(Arguments& arguments, const AggregateModifiers& modifiers);

// The families.
using AggregateFamily = std::span<const Definition<AggregateFunction>>;
AggregateFamily SumAggregates();
AggregateFamily ExtremeAggregates();
AggregateFamily QuantileAggregates();
AggregateFamily CardinalityAggregates();
AggregateFunction BindStringAgg(Arguments& arguments, const AggregateModifiers& modifiers);
// Of kMixedNumber, or of mixed values that are all numbers.
AggregateFunction SumOfMixed(const Type& numbers);

// Shows `inner` each value once in each group.
AggregateFunction OnDistinctValues(const AggregateFunction& inner, const Type& argument);

template <typename State>
void GrowTo(Buffer<State>& states, size_t size, State empty) {
  const size_t added = size - states.size();
  std::fill_n(states.Extend(added), added, empty);
}

// Calls `update(i)`, which uses states[groups[i]], for each i below `size`.
template <typename State, typename Update>
void ForEachState(const Buffer<State>& states, const uint32_t* groups, size_t size, Update update) {
  ForEachPrefetched(
      states, size, [groups](size_t i) { return groups[i]; }, update);
}

// Appends the bytes of states[group] for each of `groups`.
template <typename State>
void SaveStates(const Buffer<State>& states, std::span<const uint32_t> groups, Buffer<char>& out) {
  static_assert(sizeof(State) % sizeof(int64_t) == 0);
  Scratch<State> chosen(groups.size());
  ForEachState(states, groups.data(), groups.size(),
               [&](size_t i) { chosen[i] = states[groups[i]]; });
  EncodeWords(chosen.data(), groups.size(), sizeof(State) / sizeof(int64_t), out);
}

// Undoes that: calls `merge(group, state)` for each of `groups`.
template <typename State, typename Merge>
void LoadStates(ByteSource& saved, const Buffer<State>& states, std::span<const uint32_t> groups,
                Merge merge) {
  Scratch<State> loaded(groups.size());
  DecodeWords(saved, groups.size(), sizeof(State) / sizeof(int64_t), loaded.data());
  ForEachState(states, groups.data(), groups.size(),
               [&](size_t i) { merge(groups[i], loaded[i]); });
}

// An accumulator whose state is one plain struct with a Merge method.
template <typename State>
class StateArray : public Accumulator {
 public:
  void Grow(uint32_t groups) override { GrowTo(states_, groups, State()); }
  void Merge(Accumulator& other, const uint32_t* groups) override {
    const Buffer<State>& others = static_cast<StateArray&>(other).states_;
    ForEachState(states_, groups, others.size(),
                 [&](size_t i) { states_[groups[i]].Merge(others[i]); });
  }
  void Finish(ValueStore& out, int /*threads*/) override {
    Append(states_.span(), out);
    states_.clear();
  }
  bool Slide(std::span<const FrameRows> frames) override {
    Buffer<State> framed(frames.size());
    SlideOver(states_.data(), frames, State(), framed.data(),
              [](State& state, const State& other) { state.Merge(other); });
    states_ = std::move(framed);
    return true;
  }
  size_t SizeBytes() override { return states_.span().size_bytes(); }
  void Save(std::span<const uint32_t> groups, Buffer<char>& out) const override {
    SaveStates(states_, groups, out);
  }
  void Load(ByteSource& saved, std::span<const uint32_t> groups) override {
    LoadStates(saved, states_, groups,
               [&](uint32_t group, const State& state) { states_[group].Merge(state); });
  }

 protected:
  virtual void Append(std::span<const State> states, ValueStore& out) const = 0;

  Buffer<State> states_;
};

// A value for AggregateFunction::create.
template <typename Kind, typename... Parameters>
auto Creating(const Parameters&... parameters) {
  return [=]() -> std::unique_ptr<Accumulator> { return std::make_unique<Kind>(parameters...); };
}

}  // namespace pinstripe::query
