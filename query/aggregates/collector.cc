#include "query/aggregates/collector.h"

#include <algorithm>

namespace pinstripe::query {

Collector::Collector(ItemLayout layout) : layout_(std::move(layout)) { Clear(); }

void Collector::Clear() {
  pieces_.clear();
  Piece& piece = pieces_.emplace_back();
  for (const Storage storage : layout_.columns) piece.columns.emplace_back(storage);
  group_count_ = 0;
}

void Collector::AddItems(const GroupedRows& items) {
  for (size_t i = 0; i < items.args.size(); ++i) pieces_[0].columns[i].Append(items.args[i]);
  pieces_[0].groups.Append({items.groups, items.size});
}

void Collector::TakeItems(ItemVisitor visit) {
  for (const Piece& piece : pieces_) {
    std::vector<Vector> columns;
    for (const ValueStore& column : piece.columns) columns.push_back(column.view());
    Arena arena;
    if (!piece.groups.empty()) visit({columns, piece.groups.data(), columns[0].size, 0, arena});
  }
}

size_t Collector::SizeBytes() {
  size_t bytes = 0;
  for (const Piece& piece : pieces_) {
    // Finishing copies or sorts the rows, to put them in groups.
    bytes += piece.groups.size() * (sizeof(uint32_t) + sizeof(uint64_t));
    for (const ValueStore& column : piece.columns) bytes += query::SizeBytes(column.view());
  }
  return bytes;
}

void Collector::Merge(Accumulator& other, const uint32_t* groups) {
  auto& from = static_cast<Collector&>(other);
  for (Piece& piece : from.pieces_) {
    for (uint32_t& group : piece.groups) group = groups[group];
    pieces_.push_back(std::move(piece));
  }
  from.Clear();
}

void Collector::Finish(ValueStore& out, int threads) {
  Append(out, threads);
  Clear();
}

Collector::Grouping::Grouping(std::span<const Stretch> rows, uint32_t groups, int threads,
                              uint64_t spared,
                              absl::FunctionRef<void(const Stretch&, uint64_t* room)> measure) {
  size_t size = 0;
  for (const Stretch& stretch : rows) size += stretch.values.size;
  // Each share has a number for each group, so it should have more rows than that.
  constexpr size_t kRowsWorthAThread = 1 << 13;
  shares_.resize(
      std::clamp<size_t>(size / std::max<size_t>(groups, kRowsWorthAThread), 1, threads));
  const size_t share_size = size / shares_.size() + 1;
  size_t passed = 0;
  for (const Stretch& stretch : rows) {
    for (uint32_t first = 0; first < stretch.values.size;) {
      const uint32_t taken =
          std::min<size_t>(stretch.values.size - first, share_size - passed % share_size);
      shares_[passed / share_size].rows.push_back(stretch.Part(first, taken));
      first += taken;
      passed += taken;
    }
  }
  RunTasks(threads, shares_.size(), [&](int, size_t i) {
    uint64_t* room = shares_[i].places.Assign(groups, 0);
    for (const Stretch& stretch : shares_[i].rows) measure(stretch, room);
  });
  offsets_.Reset(groups + size_t{1})[0] = 0;
  for (uint32_t group = 0; group < groups; ++group) {
    uint64_t end = offsets_[group];
    for (Share& share : shares_) end += std::exchange(share.places[group], end);
    offsets_[group + 1] = end - (end > offsets_[group] ? spared : 0);
  }
}

void Collector::Grouping::Place(absl::FunctionRef<void(const Stretch&, uint64_t* places)> place) {
  RunTasks(static_cast<int>(shares_.size()), shares_.size(), [&](int, size_t i) {
    for (const Stretch& stretch : shares_[i].rows) place(stretch, shares_[i].places.data());
  });
}

}  // namespace pinstripe::query
