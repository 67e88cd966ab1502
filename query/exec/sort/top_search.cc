#include "query/exec/sort/top_search.h"

#include <algorithm>
#include <numeric>

#include "query/exec/sort/candidates.h"
#include "query/expr/expression.h"

namespace pinstripe::query {
namespace {

// The records of another batch, where all but the keys is NULL or empty.
class KeysOnly final : public Batch {
 public:
  KeysOnly(Workspace& workspace, const SortLayout& layout) : Batch(workspace), layout_(layout) {}

  Batch& Of(Batch& input) {
    Forget();
    input_ = &input;
    return *this;
  }

 private:
  uint32_t DoCount(const Field& scope) override {
    return scope.is_root() ? input_->Count(scope) : 0;
  }
  const uint32_t* DoOffsets(const Field& scope) override {
    return arena().Zeros(Count(scope.outer_scope()) + size_t{1});
  }
  Vector DoRead(const Field& field, Rows rows) override {
    return layout_.HasKey(field) ? input_->Read(field, rows) : AllNull(rows.size, arena());
  }
  Summary DoSummarize(const Field& field) override { return input_->Summarize(field); }

  const SortLayout& layout_;
  Batch* input_ = nullptr;
};

// Some records of another batch, whose keys are taken from a store that has them already.
class WithKnownKeys final : public MappedBatch {
 public:
  WithKnownKeys(Workspace& workspace, const SortBuffer& known)
      : MappedBatch(workspace), known_(known) {}

  // They are those of the store from `first` on.
  Batch& Of(Batch& input, Rows rows, uint32_t first) {
    MappedBatch::Reset(input, RowMap::Of(rows));
    first_ = first;
    size_ = rows.size;
    return *this;
  }

 private:
  Vector DoRead(const Field& field, Rows rows) override {
    for (const SortedBy& key : known_.layout.keys) {
      if (key.field == &field || HaveSameValues(*key.field, field))
        return Gather(Slice(known_.store.values(*key.field), first_, size_), rows, arena());
    }
    return MappedBatch::DoRead(field, rows);
  }

  const SortBuffer& known_;
  uint32_t first_ = 0;
  uint32_t size_ = 0;
};

class TopSearch {
 public:
  TopSearch(PartRunner& runner, const SortLayout& layout, uint64_t wanted, OperatorProfile& profile)
      : runner_(runner),
        layout_(layout),
        wanted_(wanted),
        profile_(profile),
        pages_(runner.parts()) {
    for (int worker = 0; worker < runner.workers(); ++worker)
      candidates_.emplace_back(buffers_.emplace_back(layout), wanted, runner.workspace(worker));
  }

  void Run(Operator& source, Sorter& sorter) {
    Survey(source);
    MarkPromising();
    ReadKeys(/*promising=*/true);
    for (size_t worker = 1; worker < candidates_.size(); ++worker)
      candidates_[worker].AdoptCutoff(candidates_[0]);
    ReadKeys(/*promising=*/false);
    OrderWinnersByPosition();
    Fetch(sorter);
  }

 private:
  // What is known of a batch without reading it.
  struct Page {
    uint64_t position;
    uint32_t size;
    Summary first_key;
    bool is_promising = true;
  };

  // Shows `visit` the batches whose pages it `wants`, and opens no part that has none.
  void Revisit(absl::FunctionRef<bool(int worker, const Page&)> wants,
               absl::FunctionRef<void(int worker, const Page&, Batch&)> visit) {
    std::vector<size_t> parts;
    for (size_t part = 0; part < pages_.size(); ++part) {
      if (std::ranges::any_of(pages_[part], [&](const Page& page) { return wants(0, page); }))
        parts.push_back(part);
    }
    // Logs tend to ascend, so the greatest values are found first from the end.
    if (layout_.keys[0].order.descending) std::ranges::reverse(parts);
    RunTasks(runner_.workers(), parts.size(), [&](int worker, size_t turn) {
      const Charge charge(runner_.workspace(worker), profile_);
      const size_t part = parts[turn];
      Cursor* cursor = nullptr;
      for (size_t i = 0, passed = 0; i < pages_[part].size(); ++i) {
        if (!wants(worker, pages_[part][i])) continue;
        if (cursor == nullptr) cursor = &runner_.Open(worker, part);
        for (; passed < i; ++passed) cursor->Next();
        ++passed;
        visit(worker, pages_[part][i], *cursor->Next());
      }
    });
  }

  void Survey(Operator& source) {
    Settings settings = runner_.workspace(0).settings;
    settings.analyze = false;
    PartRunner survey(source, settings, runner_.parts());
    survey.Run([&](int worker, size_t part) {
      uint64_t position = PositionOfPart(part);
      for (Cursor& cursor = survey.Open(worker, part); Batch* batch = cursor.Next();) {
        const uint32_t size = batch->Count(layout_.relation.root());
        pages_[part].push_back({position, size, batch->Summarize(*layout_.keys[0].field)});
        position += size;
      }
    });
  }

  // If the bounds are tight, the `wanted_` pages with the best ones hold all winners.
  void MarkPromising() {
    const auto [field, order] = layout_.keys[0];
    const auto promises_more = [is_text = field->type.storage() == Storage::kText,
                                descending = order.descending](const Page* a, const Page* b) {
      const Summary& x = a->first_key;
      const Summary& y = b->first_key;
      if (x.may_have_value != y.may_have_value) return x.may_have_value;
      if (!is_text) return descending ? x.high > y.high : x.low < y.low;
      if (!descending) return x.low_text < y.low_text;
      return y.high_text && (!x.high_text || *x.high_text > *y.high_text);
    };
    std::vector<Page*> all;
    for (std::vector<Page>& of_part : pages_) {
      for (Page& page : of_part) all.push_back(&page);
    }
    if (all.size() <= wanted_) return;
    const auto last = all.begin() + static_cast<ptrdiff_t>(wanted_ - 1);
    std::ranges::nth_element(all, last, promises_more);
    for (Page* page : all) page->is_promising = !promises_more(*last, page);
  }

  // Leaves the best records so far in the first buffer.
  void ReadKeys(bool promising) {
    Revisit(
        [&](int worker, const Page& page) {
          return page.is_promising == promising && !candidates_[worker].RulesOut(page.first_key);
        },
        [&](int worker, const Page& page, Batch& batch) {
          KeysOnly keys(batch.workspace(), layout_);
          uint64_t position = page.position;
          candidates_[worker].Add(keys.Of(batch), position, wanted_);
        });
    for (size_t worker = 1; worker < buffers_.size(); ++worker)
      buffers_[0].Take(buffers_[worker], 1);
    if (buffers_[0].store.size() >= wanted_) candidates_[0].Compact();
  }

  void OrderWinnersByPosition() {
    SortBuffer& winners = buffers_[0];
    Buffer<uint32_t> order(winners.store.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t row) { return winners.positions[row]; });
    winners.store.Reorder(order.span(), runner_.workspace(0).settings);
    std::ranges::sort(winners.positions);
  }

  void Fetch(Sorter& sorter) {
    const std::span<const uint64_t> all = buffers_[0].positions.span();
    const auto winners_in = [&](const Page& page) {
      return std::span(std::ranges::lower_bound(all, page.position),
                       std::ranges::lower_bound(all, page.position + page.size));
    };
    Revisit([&](int, const Page& page) { return !winners_in(page).empty(); },
            [&](int worker, const Page& page, Batch& batch) {
              const std::span<const uint64_t> positions = winners_in(page);
              const auto size = static_cast<uint32_t>(positions.size());
              auto* rows = batch.arena().Allocate<uint32_t>(size);
              for (uint32_t i = 0; i < size; ++i) rows[i] = positions[i] - page.position;
              WithKnownKeys winners(batch.workspace(), buffers_[0]);
              SortBuffer& buffer = sorter.buffer(worker);
              buffer.store.Append(winners.Of(batch, {rows, size}, positions.data() - all.data()));
              buffer.positions.Append(positions);
              sorter.SpillIfFull(worker);
            });
  }

  PartRunner& runner_;
  const SortLayout& layout_;
  uint64_t wanted_;
  OperatorProfile& profile_;
  std::vector<std::vector<Page>> pages_;  // By part.
  // For each worker. The records have only their keys.
  std::deque<SortBuffer> buffers_;
  std::deque<Candidates> candidates_;
};

}  // namespace

void SearchTop(Operator& source, PartRunner& runner, const SortLayout& layout, uint64_t wanted,
               OperatorProfile& profile, Sorter& sorter) {
  TopSearch(runner, layout, wanted, profile).Run(source, sorter);
}

}  // namespace pinstripe::query
