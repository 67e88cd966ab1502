// STRING_AGG.
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "query/aggregates/collector.h"
#include "query/index/key_table.h"
#include "query/index/row_order.h"

namespace pinstripe::query {
namespace {

// Its columns are the text, the keys of ORDER BY, and last the row's position.
class StringAgg final : public Collector {
 public:
  StringAgg(std::string separator, AggregateModifiers modifiers)
      : Collector(LayoutFor(modifiers)),
        separator_(std::move(separator)),
        modifiers_(std::move(modifiers)) {}

  void Add(const GroupedRows& rows) override {
    Collector::Add(rows);
    pieces_[0].columns.back().AppendWords(rows.size, [first = rows.first_position](size_t i) {
      return static_cast<int64_t>(first + i);
    });
  }

  void FinishSorted(const SortedItems& items, ValueStore& out) override {
    const uint32_t first = out.size();
    uint32_t open = kNoRow;  // The group whose text is being built.
    absl::flat_hash_set<std::string> seen;
    items.for_each([&](const GroupedRows& rows) {
      for (uint32_t i = 0; i < rows.size; ++i) {
        const bool begins = rows.groups[i] != open;
        if (begins) {
          if (std::exchange(open, rows.groups[i]) != kNoRow) out.EndText();
          while (out.size() < first + open) out.AppendNull();
          seen.clear();
        }
        const std::string_view text = rows.args[0].text(i);
        if (modifiers_.distinct && !seen.emplace(Absl(text)).second) continue;
        if (!begins) out.text().Append(separator_);
        out.text().Append(text);
      }
    });
    if (open != kNoRow) out.EndText();
    while (out.size() < first + group_count()) out.AppendNull();
  }

 private:
  static ItemLayout LayoutFor(const AggregateModifiers& modifiers) {
    ItemLayout layout{{Storage::kText}};
    const auto add = [&](const OrderKey& key) {
      layout.order.push_back({layout.columns.size(), key.order});
      layout.columns.push_back(key.storage);
    };
    for (const OrderKey& key : modifiers.order_by) add(key);
    add({Storage::kInteger, {}});
    return layout;
  }

  void Append(ValueStore& out, int threads) override {
    std::optional<std::vector<Stretch>> rows;
    if (modifiers_.order_by.empty() && !modifiers_.distinct) rows = ByPosition();
    if (!rows) {
      Sort(threads);
      rows.emplace();
      for (const Piece& piece : pieces_) rows->push_back(RowsOf(piece));
    }
    Join(*rows, out, threads);
  }

  // All rows in the order of the input, unless they are too scattered to say so in few words.
  std::optional<std::vector<Stretch>> ByPosition() const {
    constexpr size_t kLeastMeanRows = 64;
    std::vector<std::pair<int64_t, Stretch>> starts;
    size_t most = 0;
    for (const Piece& piece : pieces_) {
      const Stretch all = RowsOf(piece);
      const int64_t* positions = piece.columns.back().view().words;
      if (positions == nullptr) return std::nullopt;
      most += 1 + all.values.size / kLeastMeanRows;
      for (uint32_t begin = 0, end = 0; begin < all.values.size; begin = end) {
        while (++end < all.values.size && positions[end] == positions[end - 1] + 1) {
        }
        starts.emplace_back(positions[begin], all.Part(begin, end - begin));
        if (starts.size() > most) return std::nullopt;
      }
    }
    std::ranges::sort(starts, {}, &std::pair<int64_t, Stretch>::first);
    std::vector<Stretch> rows;
    for (const auto& [position, stretch] : starts) rows.push_back(stretch);
    return rows;
  }

  // Leaves only the texts that are wanted, in order from the first piece to the last.
  void Sort(int threads) {
    Piece all = std::move(pieces_[0]);
    for (; pieces_.size() > 1; pieces_.pop_back()) {
      for (size_t i = 0; i < all.columns.size(); ++i)
        all.columns[i].Append(std::exchange(pieces_.back().columns[i], {}).view());
      all.groups.Append(pieces_.back().groups.span());
    }
    Buffer<uint32_t> order = OrderOf(all, threads);
    all.columns.resize(1);
    const Vector texts = all.columns[0].view();
    if (modifiers_.distinct) KeepFirstOfEach(texts, all.groups.data(), order);
    constexpr size_t kRowsPerPiece = 1 << 14;
    pieces_.resize((order.size() + kRowsPerPiece - 1) / kRowsPerPiece);
    RunTasks(threads, pieces_.size(), [&](int, size_t i) {
      const uint32_t* rows = order.data() + i * kRowsPerPiece;
      const uint32_t size = std::min(kRowsPerPiece, order.size() - i * kRowsPerPiece);
      Arena arena;
      pieces_[i] = {};
      pieces_[i].columns.emplace_back(Storage::kText).Append(Gather(texts, rows, size, arena));
      pieces_[i].groups.Append({GatherArray(all.groups.data(), rows, size, arena), size});
    });
  }

  Buffer<uint32_t> OrderOf(const Piece& piece, int threads) const {
    std::vector<RowOrder::Key> keys;
    for (const auto& [storage, order] : modifiers_.order_by)
      keys.push_back({piece.columns[1 + keys.size()].view(), storage, order});
    const Vector positions = piece.columns.back().view();
    if (positions.words == nullptr) ByteSource::FailAsDamaged();
    RowOrder order(std::move(keys), reinterpret_cast<const uint64_t*>(positions.words),
                   positions.size, threads);
    order.Sort();
    return order.Rows();
  }

  static void KeepFirstOfEach(const Vector& texts, const uint32_t* groups, Buffer<uint32_t>& rows) {
    constexpr size_t kStep = 8192;
    KeyTable table({Storage::kText, Storage::kInteger}, false);
    std::vector<bool> seen;
    Arena arena;
    size_t kept = 0;
    for (size_t first = 0; first < rows.size(); first += kStep) {
      const uint32_t size = std::min(kStep, rows.size() - first);
      const uint32_t* some = rows.data() + first;
      arena.Reset();
      const Vector keys[] = {
          Gather(texts, some, size, arena),
          ComputeWords({{}, size, arena}, [=](size_t i) { return groups[some[i]]; })};
      const uint32_t* ids = table.Insert(keys, arena);
      seen.resize(table.size());
      for (uint32_t i = 0; i < size; ++i) {
        if (!seen[ids[i]]) rows[kept++] = some[i];
        seen[ids[i]] = true;
      }
    }
    rows.resize(kept);
  }

  // Copies each text straight to its place in the result.
  void Join(std::span<const Stretch> rows, ValueStore& out, int threads) const {
    const std::string_view separator = separator_;
    Grouping grouping(rows, group_count(), threads, separator.size(),
                      [=](const Stretch& stretch, uint64_t* __restrict room) {
                        for (uint32_t i = 0; i < stretch.values.size; ++i)
                          room[stretch.groups[i]] +=
                              stretch.values.texts[i].size() + separator.size();
                      });
    const uint64_t* ends = grouping.offsets().data() + 1;
    Buffer<char>& joined = out.text();
    const size_t before = joined.size();
    char* const to = joined.Extend(grouping.offsets().back());
    grouping.Place([=](const Stretch& stretch, uint64_t* __restrict places) {
      const Strings texts = stretch.values.texts;
      const uint32_t* groups = stretch.groups;
      for (uint32_t i = 0, size = stretch.values.size; i < size; ++i) {
        const std::string_view text = texts[i];
        const uint64_t end =
            (places[groups[i]] += text.size() + separator.size()) - separator.size();
        std::memcpy(to + end - text.size(), text.data(), text.size());
        if (end == ends[groups[i]]) continue;
        separator.size() == 1 ? void(to[end] = separator[0])
                              : void(std::memcpy(to + end, separator.data(), separator.size()));
      }
    });
    std::vector<uint8_t> has_rows(group_count());
    for (const Stretch& stretch : rows) {
      for (const uint32_t group : std::span(stretch.groups, stretch.values.size))
        has_rows[group] = 1;
    }
    for (uint32_t group = 0; group < group_count(); ++group) {
      joined.resize(before + ends[group]);
      has_rows[group] != 0 ? out.EndText() : out.AppendNull();
    }
  }

  std::string separator_;
  AggregateModifiers modifiers_;
};

}  // namespace

AggregateFunction BindStringAgg(Arguments& args, const AggregateModifiers& modifiers) {
  args.Cast(0, kString);
  const std::string separator(args.size() > 1 ? args.ExpectConstant(1, kString).text(0)
                                              : std::string_view(","));
  return {kString, Creating<StringAgg>(separator, modifiers)};
}

}  // namespace pinstripe::query
