#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>

#include "base/buffer.h"
#include "schema/column.h"
#include "shredder/page_column.h"
#include "shredder/parse_table.h"
#include "shredder/varint_lists.h"

namespace pinstripe {

// A record of many recursive types could otherwise make a column out of every few bytes.
inline constexpr size_t kMaxColumns = 100'000;

// Takes records apart into the columns of the open page, in one pass over their wire bytes.
// Use it from one thread.
class RecordShredder {
 public:
  // Borrows both.
  RecordShredder(const Column& root, ParseTables& tables);

  // Adds the record at `offset` in `text`. Strings become slices of `text`; an irregular record is
  // rewritten onto its end, and shredded from there. A record that libprotobuf would refuse is
  // InvalidArgument and leaves no trace in the page.
  absl::Status Add(Buffer<char>& text, size_t offset, size_t size) {
    return TryAdd(text, offset, size) ? absl::OkStatus() : AddIrregular(text, offset, size);
  }

  // Its size is the page's record count.
  PageColumn& root() { return *root_; }
  size_t column_count() const { return column_count_; }

  // Of the records added since the caller last reset it.
  struct Tally {
    uint64_t record_bytes = 0;
    uint64_t normalised_records = 0;
  };
  Tally tally;

  // Columns keep their memory from page to page. This forgets them once they hold too much, as
  // they come to where the data keeps moving to other fields. The page must be empty.
  void DropColumnsIfMany();
  void DropColumns();

 private:
  bool TryAdd(PaddedPointer<const char> text, size_t offset, size_t size);
  absl::Status AddIrregular(Buffer<char>& text, size_t offset, size_t size);

  // These fail, with false or null, if the bytes are irregular or malformed. Those that take a
  // field return its end.
  bool Shred(const char* at, const char* end);
  const char* KeepAsBytes(PageColumn& column, uint32_t parent, const char* field_start,
                          const char* end);
  const char* Unknown(PageColumn& message, const char* field_start, const char* end);
  const char* Packed(PageColumn& column, uint32_t parent, const char* at, const char* end) const;
  bool Close(PageColumn& message) const;
  bool IsNewKey(PageColumn& entries) const;
  bool IsComplete(const PageColumn& message) const;
  TagAction Resolve(PageColumn& message, uint32_t tag);
  PageColumn* Child(PageColumn& message, uint32_t slot);

  ParseTables& tables_;
  std::unique_ptr<PageColumn> root_;
  size_t column_count_ = 0;
  PaddedPointer<const char> text_;
  VarintReader* read_varints_ = BestVarintReader();
  // The normaliser has vouched for the record.
  bool trusted_ = false;
};

}  // namespace pinstripe
