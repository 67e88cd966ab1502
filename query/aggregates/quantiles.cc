#include <algorithm>
#include <cmath>

#include "query/aggregates/collector.h"
#include "query/aggregates/rank_sketch.h"
#include "query/aggregates/selection.h"
#include "query/aggregates/sketch_array.h"
#include "query/index/row_order.h"

namespace pinstripe::query {
namespace {

struct Quantile {
  // The rank, from 0, of the least value with `fraction` of `count` at or below it.
  uint64_t Rank(uint64_t count) const {
    // 0.07 * 100 is a little over 7 in binary.
    const double rank = std::ceil(fraction * static_cast<double>(count) * (1 - 0x1p-51));
    return std::max<uint64_t>(static_cast<uint64_t>(rank), 1) - 1;
  }

  Type argument;
  Type result;
  double fraction;
  bool interpolates;
};

// A set of numbers below some bound, as a Fenwick tree.
class RankSet {
 public:
  explicit RankSet(size_t bound) : counts_(bound + 1) {}

  void Change(size_t number, int by) {
    for (size_t at = number + 1; at < counts_.size(); at += at & -at) counts_[at] += by;
  }
  // The member that has `smaller` members below it.
  size_t Find(size_t smaller) const {
    size_t at = 0;
    for (size_t step = std::bit_floor(counts_.size()); step > 0; step /= 2) {
      if (at + step < counts_.size() && counts_[at + step] <= smaller)
        smaller -= counts_[at += step];
    }
    return at;
  }

 private:
  std::vector<uint32_t> counts_;
};

class ExactQuantile final : public Collector {
 public:
  explicit ExactQuantile(Quantile quantile)
      : Collector({{quantile.argument.storage()}, {{0, {}}}}), quantile_(quantile) {}

  bool ReduceFrames(const Vector& values, std::span<const FrameRows> frames,
                    ValueStore& out) const override {
    const Storage storage = quantile_.argument.storage();
    RowOrder order({{values, storage, {}}}, nullptr, values.size);
    order.Sort();
    const Buffer<uint32_t> sorted = order.Rows();
    std::vector<uint32_t> ranks(values.size);
    for (uint32_t rank = 0; rank < values.size; ++rank) ranks[sorted[rank]] = rank;
    RankSet in(values.size);
    const auto nth = [&](double place) { return sorted[in.Find(static_cast<size_t>(place))]; };
    ForEachFrame(
        frames, [&](uint32_t row) { in.Change(ranks[row], 1); },
        [&](uint32_t row) { in.Change(ranks[row], -1); },
        [&](FrameRows frame) {
          if (frame.empty()) return out.AppendNull();
          const double place = Place(frame.end - frame.begin);
          if (storage == Storage::kText) return out.Append(values, nth(place));
          AppendBetween(values.ordinal(nth(place), storage),
                        values.ordinal(nth(std::ceil(place)), storage), place - std::floor(place),
                        out);
        });
    return true;
  }

  void FinishSorted(const SortedItems& items, ValueStore& out) override {
    std::vector<uint64_t> counts(items.counts.begin(), items.counts.end());
    counts.resize(group_count());
    if (items.counts.empty()) {
      items.for_each([&](const GroupedRows& rows) {
        for (uint32_t i = 0; i < rows.size; ++i) ++counts[rows.groups[i]];
      });
    }
    const uint32_t first = out.size();
    uint64_t passed = 0;  // Of the current group.
    Int128 low = 0;
    items.for_each([&](const GroupedRows& rows) {
      for (uint32_t i = 0, end = 0; i < rows.size; i = end) {
        const uint32_t group = rows.groups[i];
        end = i + static_cast<uint32_t>(std::min<uint64_t>(rows.size - i, counts[group] - passed));
        while (out.size() < first + group) out.AppendNull();
        const double place = Place(counts[group]);
        // The rows of the values on either side of it, which may be in other batches.
        const uint64_t below = static_cast<uint64_t>(place) - passed;
        const uint64_t above = below + (place > std::floor(place) ? 1 : 0);
        const Storage storage = quantile_.argument.storage();
        if (storage == Storage::kText) {
          if (below < end - i) out.AppendText(rows.args[0].text(i + below));
        } else {
          if (below < end - i) low = rows.args[0].ordinal(i + below, storage);
          if (above < end - i)
            AppendBetween(low, rows.args[0].ordinal(i + above, storage), place - std::floor(place),
                          out);
        }
        passed = (passed + end - i) % counts[group];
      }
    });
    while (out.size() < first + group_count()) out.AppendNull();
  }

 private:
  void Append(ValueStore& out, int threads) override {
    std::vector<Stretch> rows;
    for (const Piece& piece : pieces_) rows.push_back(RowsOf(piece));
    if (quantile_.argument.storage() == Storage::kText) {
      Pick(rows, out, threads, [](const Vector& values, size_t i) { return values.texts[i]; });
    } else if (std::ranges::any_of(rows, [](const Stretch& some) { return some.values.wides; })) {
      Pick(rows, out, threads, [](const Vector& values, size_t i) { return values.integer(i); });
    } else {
      Pick(rows, out, threads,
           [real = quantile_.argument.is_real()](const Vector& values, size_t i) {
             return real ? OrdinalOfBits(values.words[i]) : values.words[i];
           });
    }
  }

  // Where the quantile of `count` values lies, as a rank that may have a fraction.
  double Place(size_t count) const {
    return quantile_.interpolates ? quantile_.fraction * static_cast<double>(count - 1)
                                  : static_cast<double>(quantile_.Rank(count));
  }

  template <typename Get>
  void Pick(std::span<const Stretch> rows, ValueStore& out, int threads, Get get) const {
    using Value = decltype(get(Vector(), 0));
    const size_t groups = group_count();
    Grouping grouping(rows, groups, threads, 0, [=](const Stretch& some, uint64_t* room) {
      if (groups == 1) return void(room[0] += some.values.size);
      for (const uint32_t group : std::span(some.groups, some.values.size)) ++room[group];
    });
    const std::span<const uint64_t> offsets = grouping.offsets();
    Buffer<Value> grouped(offsets.back());
    grouping.Place([=, to = grouped.data()](const Stretch some, uint64_t* __restrict places) {
      for (size_t i = 0; i < some.values.size; ++i)
        to[places[some.groups[i]]++] = get(some.values, i);
    });
    const size_t tasks = std::min<size_t>(groups, 1 + grouped.size() / 4096);
    RunTasks(threads, tasks, [&](int, size_t task) {
      for (size_t group = groups * task / tasks; group < groups * (task + 1) / tasks; ++group) {
        auto* begin = grouped.data() + offsets[group];
        auto* end = grouped.data() + offsets[group + 1];
        if (begin == end) continue;
        auto* nth = begin + static_cast<size_t>(Place(end - begin));
        SelectNth(begin, nth, end);
        if (quantile_.interpolates && nth + 1 < end)
          std::iter_swap(nth + 1, std::min_element(nth + 1, end));
      }
    });
    for (size_t group = 0; group < groups; ++group) {
      if (offsets[group] == offsets[group + 1]) {
        out.AppendNull();
        continue;
      }
      const double place = Place(offsets[group + 1] - offsets[group]);
      const auto* nth = grouped.data() + offsets[group] + static_cast<size_t>(place);
      if constexpr (std::is_same_v<Value, PaddedView>) {
        out.AppendText(*nth);
      } else {
        const double weight = place - std::floor(place);
        AppendBetween(nth[0], nth[weight > 0 ? 1 : 0], weight, out);
      }
    }
  }

  void AppendBetween(Int128 low, Int128 high, double weight, ValueStore& out) const {
    if (!quantile_.interpolates) return out.AppendOrdinal(low);
    if (quantile_.result.is_time()) {
      return out.AppendInteger(
          low + static_cast<Int128>(std::round(static_cast<long double>(high - low) * weight)));
    }
    const auto real = [&](Int128 ordinal) {
      return quantile_.argument.is_real() ? RealOfOrdinal(static_cast<int64_t>(ordinal))
                                          : static_cast<double>(ordinal);
    };
    const double distance = real(high) - real(low);
    out.AppendReal(low == high               ? real(low)
                   : std::isfinite(distance) ? real(low) + distance * weight
                                             : real(low) * (1 - weight) + real(high) * weight);
  }

  Quantile quantile_;
};

template <typename Ordinal>
class ApproximateQuantile final : public SketchArray<RankSketch<Ordinal>> {
 public:
  explicit ApproximateQuantile(Quantile quantile) : quantile_(quantile) {}

  void Add(const GroupedRows& rows) override {
    const Vector values = Ordinals(rows.args[0], quantile_.argument.storage(), rows.arena);
    this->AddEach(rows, [=](size_t i) { return static_cast<Ordinal>(values.integer(i)); });
  }

 private:
  std::optional<Int128> OrdinalOf(RankSketch<Ordinal>& sketch) const override {
    return sketch.Find([&](uint64_t rows) { return quantile_.Rank(rows); });
  }

  Quantile quantile_;
};

AggregateFunction BindQuantile(Arguments& args) {
  const std::string_view name = args.function_name();
  const double fraction = args.size() > 1 ? args.ExpectConstant(1, kDouble).real(0) : 0.5;
  if (!(fraction >= 0 && fraction <= 1)) Fail("a quantile must be from 0 to 1");
  const bool approximate = name == "approx_quantile";
  // These have an order, but no values between two others.
  const bool discrete =
      (args.type(0).is_text() || args.type(0).kind == Kind::kMixed || args.type(0) == kBool) &&
      !approximate && !name.ends_with("_cont");
  if (!discrete && !args.type(0).is_time()) args.ExpectNumber(0);
  Quantile quantile{args.type(0), args.type(0), fraction,
                    !discrete && (name == "median" || name.ends_with("_cont"))};
  if (quantile.interpolates && quantile.argument.kind != Kind::kDuration) {
    quantile.result = quantile.argument.is_instant() ? kTimestamp : kDouble;
  }
  if (!approximate) return {quantile.result, Creating<ExactQuantile>(quantile)};
  if (const Type& type = quantile.argument;
      type.is_real() || (FitsWord(type.min()) && FitsWord(type.max())))
    return {quantile.result, Creating<ApproximateQuantile<int64_t>>(quantile)};
  return {quantile.result, Creating<ApproximateQuantile<Int128>>(quantile)};
}

}  // namespace

AggregateFamily QuantileAggregates() {
  static constexpr Definition<AggregateFunction> kFamily[] = {
      {"median", 1, 1, BindQuantile},
      {"quantile,quantile_disc,quantile_cont,percentile_disc,percentile_cont,approx_quantile", 2, 2,
       BindQuantile},
  };
  return kFamily;
}

}  // namespace pinstripe::query
