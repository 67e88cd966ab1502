// Keys whose bytes compare as ORDER BY compares the values. None is a prefix of another.
//   NULL     ff
//   integer  80 + n, then its n significant bytes, big-endian; if negative, 7f - n and likewise
//   double   as the integer that its bits make, once NaNs and zeros are alike and signs ordered
//   time     as the integer number of nanoseconds
//   string   01, the bytes with each 00 as 00 ff, then 00 00
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "format/record_order.h"
#include "pinstripe/options.h"
#include "shredder/page_column.h"

namespace pinstripe {

inline constexpr size_t kMaxClusterColumns = 8;

// A column that has no single value in a record is InvalidArgument.
absl::Status CheckIsKey(const Column& column);

// What `sort_by` or `cluster_by` asks for.
absl::StatusOr<RecordOrder> OrderFor(const Column& root, const WriteOptions& options);

inline constexpr char kNullKey = '\xff';

// `value` is as a page holds it: a number, a slice of `text`, or the seconds of a time.
void AppendKeyOf(ValueKind kind, uint64_t value, PaddedPointer<const char> text, uint64_t nanos,
                 Buffer<char>& out);

// Reads one column's keys from an open page, where the shredder has already settled which of a
// field's values counts.
class KeyColumn {
 public:
  explicit KeyColumn(const Column& column);

  // Valid until the page changes.
  void Open(PageColumn& root);
  void AppendKey(uint32_t record, PaddedPointer<const char> text, Buffer<char>& out) const;

 private:
  // For each record, where it has the column.
  struct Places {
    static constexpr uint32_t kNone = ~uint32_t{0};
    uint64_t ValueOrZero(uint32_t record) const {
      return of_record[record] == kNone ? 0 : column->values[of_record[record]];
    }
    Places Child(uint32_t field_number) const;

    PageColumn* column = nullptr;
    std::vector<uint32_t> of_record;
  };

  const Column* column_;
  std::vector<uint32_t> path_;
  // What has to be there for the key not to be NULL.
  Places holder_;
  Places value_;  // Of a time, the seconds.
  Places nanos_;
};

}  // namespace pinstripe
