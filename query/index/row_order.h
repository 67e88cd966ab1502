#pragma once

#include <optional>
#include <span>
#include <vector>

#include "query/index/radix_sort.h"
#include "query/values/vector.h"

namespace pinstripe::query {

struct Settings;

// Puts rows in the order of some keys, and then of their positions.
class RowOrder {
 public:
  struct Key {
    Vector values;
    Storage storage;
    SortOrder order;
  };

  // The most that it holds for each row.
  static constexpr size_t kBytesPerRow = 2 * sizeof(SortEntry);

  // Without `positions`, rows that the keys leave equal stay as they are.
  RowOrder(std::vector<Key> keys, const uint64_t* positions, uint32_t size, int threads = 1);

  // Drops all but the first `count`, in no particular order.
  void KeepFirst(uint64_t count);
  // With `settings`, it checks for interrupts.
  void Sort(const Settings* settings = nullptr);
  // The rows as they now stand.
  Buffer<uint32_t> Rows() const;

 private:
  // Rows are sorted by 64 bits of their keys at a time, their lead, so that sorting touches no key.
  using Entries = std::span<SortEntry>;
  // Which 64 bits: after the last key comes the position.
  struct Stage {
    size_t key = 0;
    size_t step = 0;  // In a text, how many bytes come before the lead.
    int depth = 0;    // How many stages have split the entries so far.
  };

  bool NumberByPosition();
  size_t PackLeads();
  bool Precedes(uint32_t a, uint32_t b, size_t first_key) const;
  uint64_t SetLeadsOf(Entries entries, Stage stage) const;
  Stage SetLeads(Entries entries, Stage stage, int threads) const;
  std::optional<Stage> NextStage(Entries tied, Stage stage) const;
  // Each may use as many entries at `spare`.
  void Sort(Entries entries, SortEntry* spare, Stage stage, int threads) const;
  void SortTies(Entries sorted, SortEntry* spare, Stage stage) const;
  void SortTied(Entries tied, SortEntry* spare, Stage stage, int threads) const;

  std::vector<Key> keys_;
  const uint64_t* positions_;
  int threads_;
  const Settings* settings_ = nullptr;
  Buffer<SortEntry> entries_;
  Stage first_stage_;
  // Whether the entries start in the order of their positions, which sorting keeps among equals.
  bool by_position_;
};

}  // namespace pinstripe::query
