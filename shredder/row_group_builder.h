#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <span>
#include <vector>

#include "format/file_writer.h"
#include "shredder/record_shredder.h"

namespace pinstripe {

struct RecordCounts {
  void Add(const RecordCounts& other);

  uint64_t records = 0;
  uint64_t normalised_records = 0;
  uint64_t record_bytes = 0;
  uint64_t unknown_field_bytes = 0;
};

// Turns wire bytes into row groups: shreds a page, encodes it, and goes on to the next. The bytes
// of a row group depend on its records alone. Use it from one thread.
class RowGroupBuilder {
 public:
  // Stands in place of the slice of a record that is to be left out.
  static constexpr uint64_t kLeftOut = ~uint64_t{0};
  // Is told of a bad record. Returns whether to go on with those after it.
  using OnBadRecord = absl::FunctionRef<bool(size_t record, const absl::Status& fault)>;

  // Borrows all three.
  RowGroupBuilder(const Column& root, ParseTables& tables, const WriteOptions& options)
      : shredder_(root, tables), options_(options) {}

  // `records` are slices of `text`, which may grow. Bad ones become kLeftOut. If the result counts
  // no record, `row_group` is untouched.
  RecordCounts Build(Buffer<char>& text, std::span<uint64_t> records, OnBadRecord on_bad_record,
                     EncodedRowGroup& row_group);

 private:
  // Returns false if it gives up, because columns of earlier row groups are in the way.
  bool Shred(Buffer<char>& text, std::span<uint64_t> records, OnBadRecord on_bad_record);
  bool IsPageFull();
  void EncodePage(PaddedPointer<const char> text);
  void EncodeChildren(PageColumn& message, PaddedPointer<const char> text);

  RecordShredder shredder_;
  const WriteOptions& options_;
  std::vector<PageInfo> pages_;
  RecordCounts counts_;  // Of the open row group.
};

}  // namespace pinstripe
