#pragma once

#include <list>
#include <string_view>

#include "query/exec/core/batch.h"

namespace pinstripe::query {

// Takes out of whole messages, as wire bytes, the occurrences that a filter has removed.
class MessagePruner {
 public:
  explicit MessagePruner(const Field& message) : top_{&message} {}

  // Of `scope`, which lies within the message and is stored as `column`, only `survivors` of
  // `batch` stay. Call it for outer scopes before inner ones.
  void Keep(const Field& scope, const Column& column, Rows survivors, Batch& batch);

  // `messages` are those at `rows` of that batch.
  Vector Prune(const Vector& messages, Rows rows, Arena& arena);

 private:
  struct Node {
    const Field* field;
    const Column* column = nullptr;
    std::list<Node> children;
    // If it is repeated: its offsets, which occurrences stay, and those of the current parent that
    // are still to come.
    const uint32_t* offsets = nullptr;
    const uint8_t* stays = nullptr;
    uint32_t next = 0;
    uint32_t end = 0;
  };

  Node& NodeFor(const Field& field, const Column& column);
  static void PruneMessage(Node& node, uint32_t row, PaddedView wire, Buffer<char>& out);
  static void PrunePacked(Node& node, uint32_t tag, PaddedView wire, Buffer<char>& out);

  Node top_;
};

// The column as which a packed record holds `field`, or null if it does not hold it.
const Column* ColumnInPacked(const Field& packed_record, const Field& field);

}  // namespace pinstripe::query
