#pragma once

#include <absl/container/node_hash_map.h>

#include <atomic>
#include <optional>

#include "assembler/stripe_reader.h"
#include "format/column_reader.h"
#include "query/exec/core/batch.h"
#include "query/exec/scan/page_source.h"
#include "query/exec/scan/page_trace.h"
#include "query/exec/spill/stored_vectors.h"
#include "query/index/key_filter.h"

namespace pinstripe::query {

// What a scan has done, for EXPLAIN ANALYZE.
struct ScanCounts {
  std::atomic<uint64_t> row_groups_opened = 0;
  std::atomic<uint64_t> pages_read = 0;
  std::atomic<uint64_t> pages_answered = 0;
  // Of single columns.
  std::atomic<uint64_t> decoded_whole = 0;
  std::atomic<uint64_t> decoded_at_positions = 0;
  std::atomic<uint64_t> read_as_runs = 0;
  std::atomic<uint64_t> bytes_read = 0;
  std::optional<PageTrace> trace;  // Only in a run that is analyzed.
};

// A page of a table. Its file is not touched until a column is asked about.
class PageBatch final : public Batch {
 public:
  // Borrows `source`, all of whose fields must be bound by now.
  PageBatch(const ScanSource& source, Workspace& workspace, OperatorProfile& profile,
            ScanCounts& counts)
      : Batch(workspace),
        source_(source),
        pages_(source.table(), source.ColumnsRead()),
        profile_(profile),
        counts_(counts) {}
  ~PageBatch() override { LeaveRowGroup(); }

  void OpenPart(size_t part);
  size_t page_count() const { return part_->pages.size(); }
  // Resets the arena.
  void TurnTo(size_t page);

 private:
  struct ColumnState final : ValueIndex {
    bool MayHold(const KeyFilter& keys) override;

    // For the row group, or in an envelope for the page.
    std::optional<ColumnReader> reader;
    StripeReader stripes;
    bool stripes_open = false;
    StoredVectors vectors;
    // By KeyFilter::id, the pages that may store one of its keys.
    absl::flat_hash_map<uint64_t, std::vector<bool>> pages_with_keys;

    // For the page with this serial number.
    uint64_t page_serial = 0;
    size_t page = 0;
    bool has_defaults = false;
    std::optional<const uint32_t*> offsets;
    std::optional<Vector> values;
    PaddedView block;  // That `values` came from.
  };

  uint32_t DoCount(const Field& scope) override { return CountOf(*scope.column); }
  const uint32_t* DoOffsets(const Field& scope) override;
  Vector DoRead(const Field& field, Rows rows) override;
  const uint8_t* DoReadValidity(const Field& field, Rows rows) override;
  Vector DoReadToTheSecond(const Field& field, Rows rows) override;
  std::optional<Runs> DoRunsOf(const Field& field) override;
  Summary DoSummarize(const Field& field) override;

  void LeavePage();
  void LeaveRowGroup();
  void Close(ColumnState& state);
  void WillDecode(const Column& column);
  void WillAssemble(const Column& column);
  size_t PageNumber() const;
  Summary SummarizePartitionKey(const Field& key);
  ColumnState& StateOf(const Column& column);
  uint32_t CountOf(const Column& column);
  const uint32_t* OffsetsOf(const Column& column);
  const uint8_t* PresenceOf(const Column& column, Rows rows);
  Vector ReadColumn(const Column& column, Rows rows);
  std::optional<Vector> ReadAroundGaps(const Column& column, uint32_t size);
  Vector Stored(const Column& column, Rows occurrences);
  Vector Decode(const Column& column, Rows occurrences);
  Vector Assembled(const Column& column, Rows occurrences);
  Summary SummarizeColumn(const Column& column, uint64_t rows);

  const ScanSource& source_;
  PageSource pages_;
  OperatorProfile& profile_;
  ScanCounts& counts_;
  const Table::Part* part_ = nullptr;
  absl::node_hash_map<const Column*, ColumnState> columns_;
  std::vector<ColumnState*> in_envelopes_;
  size_t page_ = 0;
  uint64_t page_serial_ = 0;
  bool decoded_ = false;
};

}  // namespace pinstripe::query
