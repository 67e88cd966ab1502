// The open page: a tree of buffers, one for each column that data has reached.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "format/column_writer.h"
#include "format/pages/shape.h"
#include "schema/column.h"
#include "shredder/parse_table.h"

namespace pinstripe {

// The keys of the map being read, as hashes.
class KeySet {
 public:
  // Returns false if the key may have come before in the same `owner`.
  bool Insert(uint32_t owner, uint64_t hash) {
    if (std::exchange(owner_, owner) != owner) size_ = 0;
    if (size_ >= kFew) return InsertAmongMany(hash);
    bool seen = false;
    for (uint32_t i = 0; i < size_; ++i) seen |= few_[i] == hash;
    few_[size_++] = hash;
    return !seen;
  }
  void Clear() { owner_ = kNoParent; }

 private:
  static constexpr uint32_t kFew = 24;
  bool InsertAmongMany(uint64_t hash);

  uint32_t owner_ = kNoParent;
  uint32_t size_ = 0;
  uint64_t few_[kFew];
  absl::flat_hash_set<uint64_t> many_;
};

struct PageColumn;

// What to do on a tag, and to which column, in one load.
class TagAction {
 public:
  TagAction() = default;
  TagAction(Action action, PageColumn* column)
      : bits_(reinterpret_cast<uintptr_t>(column) | static_cast<uint8_t>(action)) {}

  Action action() const { return static_cast<Action>(bits_ & kActionBits); }
  PageColumn* column() const { return reinterpret_cast<PageColumn*>(bits_ & ~kActionBits); }

 private:
  // A column's alignment leaves these free.
  static constexpr uintptr_t kActionBits = 63;
  uintptr_t bits_ = 0;
};

// What the shredder touches for every value comes first, and fills one cache line.
struct alignas(64) PageColumn {
  // A singular field may not come twice in one parent, nor two arms of a oneof.
  bool Claim(uint32_t parent) {
    return (std::exchange(*last_parent, parent) | repeatable) != parent;
  }

  void Append(uint32_t parent, uint64_t value) {
    values[size] = value;
    AppendMessage(parent);
  }
  // Returns the new occurrence.
  uint32_t AppendMessage(uint32_t parent) {
    const uint32_t at = size++;
    const bool full = size == capacity;
    parents[at] = parent;
    if (full) [[unlikely]]
      Grow(1);
    return at;
  }
  void Reserve(size_t more) {
    if (capacity - size < more) [[unlikely]]
      Grow(more);
  }
  void Grow(size_t more);

  // Appending to thousands of buffers in turn misses the TLB on every value. So a leaf of a wide
  // message gathers a few values within itself, and passes them on together. Until Unstage,
  // `parents`, `values` and `size` cover just those few.
  void Stage();
  void Unstage();
  bool is_staged() const { return values == staged_values; }
  size_t total_size() const { return size + (is_staged() ? parent_storage.size() : 0); }

  // Whether the column's closed enum has this number.
  bool Names(uint64_t number) const {
    if (number < 64) [[likely]]
      return (low_enum_numbers >> number & 1) != 0;
    return column->field()->enum_type()->FindValueByNumber(static_cast<int>(number)) != nullptr;
  }

  // There is always room for one more.
  uint32_t* parents = nullptr;
  uint64_t* values = nullptr;
  uint32_t size = 0;
  uint32_t capacity = 0;
  // Points to `own_last_parent`, or to the one that the arms of a oneof share.
  uint32_t* last_parent = &own_last_parent;
  uint32_t own_last_parent = kNoParent;
  // All ones for a repeated field, which makes every claim succeed.
  uint32_t repeatable = 0;
  uint8_t keeps_zeros = 1;
  Action element_action = Action::kUnknown;
  // Whether there is more to check at the end of a message than that its bytes ran out.
  bool needs_closing = false;
  bool has_required = false;
  uint32_t route_count = 0;
  // For a message that is split into columns: by short tag, then by field number.
  TagAction* routes = nullptr;
  // Where the message around the open occurrence ends.
  const char* outer_end = nullptr;
  PageColumn* outer = nullptr;

  static constexpr uint32_t kStagedCapacity = 16;
  uint32_t staged_parents[kStagedCapacity];
  uint64_t staged_values[kStagedCapacity];
  uint32_t end_tag = 0;  // Of a group.
  uint64_t low_enum_numbers = 0;
  std::unique_ptr<KeySet> keys;
  const Column* column = nullptr;
  const ParseTable* table = nullptr;
  // The children in the order of ParseTable::fields; null until data reaches them.
  std::vector<PageColumn*> slots;
  std::vector<std::unique_ptr<PageColumn>> children;
  std::vector<uint32_t> oneof_last_parents;
  std::vector<TagAction> route_storage;
  Buffer<uint32_t> parent_storage;
  Buffer<uint64_t> value_storage;
  std::unique_ptr<ColumnWriter> writer;
};

std::unique_ptr<PageColumn> MakePageColumn(const Column& column, ParseTables& tables);

// Makes the child in `slot` of a message.
PageColumn& AddChild(PageColumn& message, uint32_t slot, ParseTables& tables);

// Removes all but the first `size` occurrences of `column`, with everything inside them.
void Truncate(PageColumn& column, uint32_t size);

}  // namespace pinstripe
