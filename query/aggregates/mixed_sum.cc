// SUM of mixed numbers: exact while they are all integers, and a double once one is not.
#include <cmath>

#include "query/aggregates/accumulator.h"
#include "query/values/mixed.h"

namespace pinstripe::query {
namespace {

struct MixedSumState {
  void AddInteger(Int128 value) {
    if (__builtin_add_overflow(integers, value, &integers))
      FailOutOfRange("overflow: the sum is out of range for HUGEINT; CAST to DOUBLE first");
    kinds |= BitOf(MixedKind::kInteger);
  }
  void AddReal(double value) {
    reals += value;
    kinds |= BitOf(MixedKind::kReal);
  }
  void Merge(const MixedSumState& other) {
    if (other.integers != 0) AddInteger(other.integers);
    reals += other.reals;
    kinds |= other.kinds;
  }

  Int128 integers = 0;
  double reals = 0;
  uint64_t kinds = 0;
};

class MixedSum final : public StateArray<MixedSumState> {
 public:
  explicit MixedSum(const Type& argument) : argument_(argument) {}

  void Add(const GroupedRows& rows) override {
    if (argument_ == kMixedNumber) return AddDoubles(rows);
    for (uint32_t i = 0; i < rows.size; ++i) {
      const MixedValue number = MixedValue::At(argument_, rows.args[0], i);
      MixedSumState& state = states_[rows.groups[i]];
      number.kind == MixedKind::kReal ? state.AddReal(number.real)
                                      : state.AddInteger(number.integer);
    }
  }

 private:
  // Integers and decimals alternate at random, so this has no branch on which one a value is.
  void AddDoubles(const GroupedRows& rows) {
    const int64_t* words = Flatten(rows.args[0], rows.arena).words;
    ForEachState(states_, rows.groups, rows.size, [&](size_t i) {
      const auto real = std::bit_cast<double>(words[i]);
      const auto whole = static_cast<int64_t>(std::abs(real) <= kMaxExactInteger ? real : 0);
      const int64_t is_whole = static_cast<double>(whole) == real;
      MixedSumState& state = states_[rows.groups[i]];
      state.integers += whole & -is_whole;
      state.reals += std::bit_cast<double>(words[i] & (is_whole - 1));
      state.kinds |= BitOf(is_whole != 0 ? MixedKind::kInteger : MixedKind::kReal);
    });
  }

  void Append(std::span<const MixedSumState> states, ValueStore& out) const override {
    for (const auto& [integers, reals, kinds] : states) {
      if (kinds == 0) {
        out.AppendNull();
      } else if (kinds == BitOf(MixedKind::kInteger)) {
        AppendMixed({MixedKind::kInteger, integers}, out);
      } else {
        AppendMixed({.kind = MixedKind::kReal, .real = reals + static_cast<double>(integers)}, out);
      }
    }
  }

  Type argument_;
};

}  // namespace

AggregateFunction SumOfMixed(const Type& numbers) {
  return {Type::Mixed(kNumberKinds), Creating<MixedSum>(numbers)};
}

}  // namespace pinstripe::query
