#pragma once

#include <absl/container/node_hash_map.h>

#include <memory>
#include <optional>

#include "query/exec/scan/scan_source.h"
#include "shredder/parse_table.h"

namespace pinstripe::query {

// Finds the row group from which a scan reads a column: that of the table, which is opened only
// once a column is asked for, or for what is inside an envelope, one that is made for the page.
// Use it from one thread.
class PageSource {
 public:
  // Borrows `table`.
  PageSource(const Table& table, Projection needed) : table_(table), needed_(std::move(needed)) {}

  void OpenPart(size_t part);
  // The readers of envelopes end here.
  void TurnTo(size_t page);
  bool is_open() const { return row_group_.has_value(); }

  const RowGroupReader& RowGroupOf(const Column& column);
  // Call it before reading a page's shape or values.
  void WillDecode() {
    if (!std::exchange(decoded_, true) && announced_ == ChunkPart::kMetadata)
      Announce(ChunkPart::kAll);
  }

 private:
  void Announce(ChunkPart part);

  const Table& table_;
  Projection needed_;
  size_t part_ = 0;
  size_t page_ = 0;
  std::optional<OpenRowGroup> row_group_;

  bool decoded_ = false;
  bool decoded_last_part_ = false;
  ChunkPart announced_ = ChunkPart::kAll;
  std::shared_ptr<void> announcement_;

  ParseTables parse_tables_;
  absl::node_hash_map<const Column*, OpenRowGroup> envelopes_;
};

}  // namespace pinstripe::query
