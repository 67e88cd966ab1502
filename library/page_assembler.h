#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <optional>

#include "assembler/projection.h"
#include "assembler/stripe_reader.h"
#include "pinstripe/options.h"
#include "query/record_filter.h"
#include "table/table.h"

namespace pinstripe {

// Rebuilds the records of any page of a table, in its schema, with the columns and condition of
// some ReadOptions. Use it from one thread.
class PageAssembler {
 public:
  static absl::StatusOr<std::unique_ptr<PageAssembler>> Create(std::shared_ptr<const Table> table,
                                                               const ReadOptions& options);

  // Appends the first `limit` matching records as Assemble does, and returns their number.
  absl::StatusOr<uint64_t> Append(size_t part, size_t page, uint64_t limit, Buffer<char>& out);

  // Where the ith record of the last call lies in its page.
  uint32_t position(size_t i) const { return whole_page_ ? i : positions_[i]; }

 private:
  explicit PageAssembler(std::shared_ptr<const Table> table) : table_(std::move(table)) {}
  absl::Status Open(size_t part);

  std::shared_ptr<const Table> table_;
  std::function<absl::Status()> check_interrupt_;
  Projection projection_;
  std::unique_ptr<RecordFilter> filter_;
  std::optional<size_t> open_part_;
  std::optional<OpenRowGroup> row_group_;
  std::shared_ptr<void> announcement_;
  StripeReader stripes_;
  Buffer<uint32_t> positions_;
  bool whole_page_ = false;
};

}  // namespace pinstripe
