// Aggregates that pick one row: MIN, MAX, ARG_MIN, ARG_MAX and ANY_VALUE.
#include <numeric>

#include "base/hash.h"
#include "base/scratch.h"
#include "query/aggregates/accumulator.h"
#include "query/values/kernels.h"

namespace pinstripe::query {
namespace {

// The greatest ordinal so far. MIN keeps the complements, which are in the opposite order.
struct GreatestState {
  void Merge(const GreatestState& other) { ordinal = std::max(ordinal, other.ordinal); }
  Int128 ordinal = kMinWide;
};

class NumberExtreme final : public StateArray<GreatestState> {
 public:
  NumberExtreme(Storage storage, bool least) : storage_(storage), flip_(least ? -1 : 0) {}

  void Add(const GroupedRows& rows) override {
    const Vector values = Ordinals(rows.args[0], storage_, rows.arena);
    GreatestState* states = states_.data();
    const uint32_t* groups = rows.groups;
    if (values.wides != nullptr) {
      for (uint32_t i = 0; i < rows.size; ++i) states[groups[i]].Merge({values.wides[i] ^ flip_});
      return;
    }
    const int64_t flip = flip_;
    for (uint32_t i = 0, size = rows.size; i < size; ++i)
      states[groups[i]].Merge({values.words[i] ^ flip});
  }

  bool AddRuns(const GroupedRuns& runs) override {
    if (runs.runs != 1 || runs.args[0].wides != nullptr || runs.args[0].size == 0) return false;
    const Vector values = Ordinals(runs.args[0], storage_, runs.arena);
    const WordBounds bounds = BoundsOf(values.words, values.size);
    AddBounds(bounds.low, bounds.high, runs.groups[0]);
    return true;
  }

  bool AddSummary(const Summary& summary, uint32_t group) override {
    if (!summary.may_have_value) return true;
    if (summary.bounds_are_values) AddBounds(summary.low, summary.high, group);
    // Looser bounds still show when no value can improve on the state.
    return Best(summary.low, summary.high) <= states_[group].ordinal;
  }

 private:
  Int128 Best(Int128 low, Int128 high) const { return flip_ != 0 ? ~low : high; }

  void AddBounds(Int128 low, Int128 high, uint32_t group) {
    states_[group].Merge({Best(low, high)});
  }

  void Append(std::span<const GreatestState> states, ValueStore& out) const override {
    for (const auto& [ordinal] : states) {
      ordinal == kMinWide ? out.AppendNull() : out.AppendOrdinal(ordinal ^ flip_);
    }
  }

  Storage storage_;
  int64_t flip_;
};

// Keeps the first argument of the row whose `key` argument is best, and of equals the earliest.
class BestRow final : public Accumulator {
 public:
  struct Rule {
    Storage value;
    std::optional<Storage> key;  // The last argument. Without one, all rows are equal.
    bool least = true;
  };

  explicit BestRow(Rule rule) : rule_(rule) {}

  void Grow(uint32_t groups) override { states_.resize(groups); }

  void Add(const GroupedRows& rows) override {
    const Vector keys = rows.args.back();
    if (!rule_.key) return Add(rows, [](size_t) { return 0; });
    if (rule_.key == Storage::kText)
      return Add(rows, [=](size_t i) { return LeadOf(keys.text(i)); });
    const Vector ordinals = Ordinals(keys, *rule_.key, rows.arena);
    if (ordinals.wides != nullptr) return Add(rows, [=](size_t i) { return ordinals.wides[i]; });
    Add(rows, [=](size_t i) { return ordinals.words[i]; });
  }

  template <typename OrdinalAt>
  void Add(const GroupedRows& rows, OrdinalAt ordinal_at) {
    const Int128 flip = rule_.least ? -1 : 0;
    State* states = states_.data();
    for (uint32_t i = 0, size = rows.size; i < size; ++i) {
      State& state = states[rows.groups[i]];
      const Int128 ordinal = ordinal_at(i);
      if ((ordinal ^ flip) < (state.key.number ^ flip) && state.position != kNoPosition) continue;
      const std::string_view text =
          rule_.key == Storage::kText ? rows.args.back().text(i) : PaddedView();
      if (!Beats(ordinal, text, rows.first_position + i, state)) continue;
      text_bytes_ -= state.text_bytes();
      state.position = rows.first_position + i;
      state.key.number = ordinal;
      state.key.text = text;
      if (rule_.value == Storage::kText) {
        state.value.text = rows.args[0].text(i);
      } else {
        state.value.number = rows.args[0].integer(i);
      }
      text_bytes_ += state.text_bytes();
    }
  }

  bool AddSummary(const Summary& summary, uint32_t group) override {
    if (!summary.bounds_are_values || !summary.may_have_value) return summary.bounds_are_values;
    const std::string text = rule_.least ? summary.low_text : summary.high_text.value_or("");
    Offer({0, CellOf(text), {0, text}}, group);
    return true;
  }

  void Merge(Accumulator& other, const uint32_t* groups) override {
    for (State& state : static_cast<BestRow&>(other).states_) Offer(std::move(state), *groups++);
  }

  bool Slide(std::span<const FrameRows> frames) override {
    Buffer<uint32_t> rows(states_.size());
    std::iota(rows.begin(), rows.end(), 0);
    Buffer<uint32_t> best(frames.size());
    SlideOver(rows.data(), frames, kNoRow, best.data(), [&](uint32_t& row, uint32_t other) {
      if (other != kNoRow && (row == kNoRow || Beats(states_[other], states_[row]))) row = other;
    });
    std::vector<State> framed;
    framed.reserve(best.size());
    for (const uint32_t row : best) framed.push_back(row != kNoRow ? states_[row] : State());
    states_ = std::move(framed);
    return true;
  }

  size_t SizeBytes() override { return states_.size() * sizeof(State) + text_bytes_; }

  void Save(std::span<const uint32_t> groups, Buffer<char>& out) const override {
    const auto save = [&](const Cell& cell, Storage storage) {
      storage == Storage::kText ? AppendArray(out, cell.text) : AppendFixed(out, cell.number);
    };
    for (const uint32_t group : groups) {
      AppendFixed(out, states_[group].position);
      if (rule_.key) save(states_[group].key, *rule_.key);
      save(states_[group].value, rule_.value);
    }
  }

  void Load(ByteSource& saved, std::span<const uint32_t> groups) override {
    const auto load = [&](Storage storage) {
      return storage == Storage::kText ? CellOf(saved.TakeText()) : Cell{saved.Take<Int128>()};
    };
    for (const uint32_t group : groups)
      Offer({saved.Take<uint64_t>(), rule_.key ? load(*rule_.key) : Cell(), load(rule_.value)},
            group);
  }

  void Finish(ValueStore& out, int /*threads*/) override {
    for (const State& state : states_) {
      if (state.position == kNoPosition) {
        out.AppendNull();
      } else if (rule_.value == Storage::kText) {
        out.AppendText(state.value.text);
      } else {
        out.AppendInteger(state.value.number);
      }
    }
    states_.clear();
    text_bytes_ = 0;
  }

 private:
  static constexpr uint64_t kNoPosition = ~uint64_t{0};

  struct Cell {
    Int128 number = 0;  // For a text that is a key, its lead.
    std::string text;
  };
  struct State {
    size_t text_bytes() const { return key.text.size() + value.text.size(); }

    uint64_t position = kNoPosition;
    Cell key;
    Cell value;
  };

  // Texts whose leads differ are in the order of those.
  static int64_t LeadOf(PaddedView text) {
    return static_cast<int64_t>(__builtin_bswap64(Prefix(text).low)) ^ kMinWord;
  }

  static Cell CellOf(std::string_view text) {
    Scratch<char> lead;
    lead.Append(text.substr(0, sizeof(int64_t)));
    return {LeadOf(lead.view()), std::string(text)};
  }

  bool Beats(Int128 ordinal, std::string_view text, uint64_t position, const State& state) const {
    if (state.position == kNoPosition) return true;
    if (ordinal != state.key.number) return (ordinal < state.key.number) == rule_.least;
    const int order = text.compare(state.key.text);
    return order != 0 ? (order < 0) == rule_.least : position < state.position;
  }

  bool Beats(const State& state, const State& other) const {
    return state.position != kNoPosition &&
           Beats(state.key.number, state.key.text, state.position, other);
  }

  void Offer(State&& state, uint32_t group) {
    if (!Beats(state, states_[group])) return;
    text_bytes_ += state.text_bytes() - states_[group].text_bytes();
    states_[group] = std::move(state);
  }

  Rule rule_;
  std::vector<State> states_;
  size_t text_bytes_ = 0;
};

Storage ExpectOrdered(const Arguments& args, size_t i) {
  RequireComparable(args.type(i));
  return args.type(i).storage();
}

AggregateFunction BindExtreme(Arguments& args) {
  if (args.function_name().starts_with("bool")) args.Expect(0, kBool);
  const bool least = IsAmong(args.function_name(), "min,bool_and");
  const Storage storage = ExpectOrdered(args, 0);
  if (storage != Storage::kText)
    return {args.type(0), Creating<NumberExtreme>(storage, least), 1, true};
  return {args.type(0), Creating<BestRow>(BestRow::Rule{storage, storage, least}), 1, true};
}

AggregateFunction BindArgExtreme(Arguments& args) {
  const bool least = IsAmong(args.function_name(), "arg_min,argmin,min_by");
  const BestRow::Rule rule{args.type(0).storage(), ExpectOrdered(args, 1), least};
  return {args.type(0), Creating<BestRow>(rule), 2};
}

AggregateFunction BindAnyValue(Arguments& args) {
  return {args.type(0), Creating<BestRow>(BestRow::Rule{args.type(0).storage()})};
}

}  // namespace

AggregateFamily ExtremeAggregates() {
  static constexpr Definition<AggregateFunction> kFamily[] = {
      {"min,max,bool_and,bool_or", 1, 1, BindExtreme},
      {"arg_min,argmin,min_by,arg_max,argmax,max_by", 2, 2, BindArgExtreme},
      {"any_value", 1, 1, BindAnyValue},
  };
  return kFamily;
}

}  // namespace pinstripe::query
