#pragma once

#include <vector>

#include "query/aggregates/accumulator.h"

namespace pinstripe::query {

// An accumulator that needs every row. It keeps them as they come, and groups them at the end.
class Collector : public ItemAccumulator {
 public:
  void Grow(uint32_t groups) final { group_count_ = groups; }
  void Add(const GroupedRows& rows) override { AddItems(rows); }
  void Merge(Accumulator& other, const uint32_t* groups) override;
  void Finish(ValueStore& out, int threads) final;
  size_t SizeBytes() final;
  ItemLayout Layout() const final { return layout_; }
  void TakeItems(ItemVisitor visit) final;
  void AddItems(const GroupedRows& items) final;

 protected:
  // The rows of one thread. Merging moves these, and copies nothing.
  struct Piece {
    std::vector<ValueStore> columns;
    Buffer<uint32_t> groups;
  };

  // Some rows of a piece, by their first column.
  struct Stretch {
    Stretch Part(uint32_t first, uint32_t size) const {
      return {Slice(values, first, size), groups + first};
    }

    Vector values;
    const uint32_t* groups;
  };

  // Lays out rows group by group, keeping their order within each, on several threads.
  class Grouping {
   public:
    // `measure` adds the room that each row needs to that of its group. The last row of a group
    // needs `spared` less.
    Grouping(std::span<const Stretch> rows, uint32_t groups, int threads, uint64_t spared,
             absl::FunctionRef<void(const Stretch&, uint64_t* room)> measure);

    // Group i goes from offsets()[i] up to offsets()[i + 1].
    std::span<const uint64_t> offsets() const { return offsets_.span(); }
    // Has `place` put each row at places[group], and move that on by its room.
    void Place(absl::FunctionRef<void(const Stretch&, uint64_t* places)> place);

   private:
    // What one thread places.
    struct Share {
      std::vector<Stretch> rows;
      Buffer<uint64_t> places;
    };

    std::vector<Share> shares_;
    Buffer<uint64_t> offsets_;
  };

  explicit Collector(ItemLayout layout);

  uint32_t group_count() const { return group_count_; }
  static Stretch RowsOf(const Piece& piece) {
    return {piece.columns[0].view(), piece.groups.data()};
  }

  // Appends the value of each group. It may spoil the pieces.
  virtual void Append(ValueStore& out, int threads) = 0;

  // New rows go to the first.
  std::vector<Piece> pieces_;

 private:
  void Clear();

  ItemLayout layout_;
  uint32_t group_count_ = 0;
};

}  // namespace pinstripe::query
