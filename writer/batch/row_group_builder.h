#pragma once

#include <absl/status/status.h>

#include <vector>

#include "format/file_writer.h"
#include "shredder/record_shredder.h"
#include "writer/batch/pipeline.h"

namespace pinstripe {

// Adds the counts of records and bytes.
void AddCounts(const WriteSummary& from, WriteSummary& to);

// Turns batches into row groups: shreds a page, encodes it, and goes on to the next. The bytes of a
// row group depend on its batch alone. Use it from one thread.
class RowGroupBuilder final : public BatchWorker {
 public:
  // Borrows all three.
  RowGroupBuilder(const Column& root, ParseTables& tables, const WriteOptions& options)
      : shredder_(root, tables), options_(options) {}

  absl::Status Process(InputBatch& batch, BatchResult& result) override;

 private:
  void Encode(const InputBatch& batch, EncodedRowGroup& row_group);
  // Returns false if it gives up, because columns of earlier row groups are in the way.
  bool Shred(InputBatch& batch, size_t first, size_t end);
  bool IsPageFull();
  void EncodePage(const char* text);
  void EncodeChildren(PageColumn& message, const char* text);

  RecordShredder shredder_;
  const WriteOptions& options_;
  std::vector<PageInfo> pages_;
  WriteSummary summary_;  // Of the open row group.
};

}  // namespace pinstripe
