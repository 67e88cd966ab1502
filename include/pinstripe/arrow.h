// Apache Arrow, in and out, through its C stream interface. It needs no Arrow library.
// docs/arrow.md says how the types map.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/arrow_abi.h"
#include "pinstripe/split_query.h"
#include "pinstripe/writer.h"

namespace pinstripe {

struct ArrowOptions {
  // Timestamps and durations are nanoseconds, which reach from 1677 to 2262; any other is an error.
  // Microseconds reach every year, and drop the last three digits.
  bool microseconds = false;
  // For a scan that is to become records again. What ordinary columns leave out, unknown fields and
  // the spellings of JSON, gets columns where the table has any, and the stream's metadata has the
  // type to write it with: "pinstripe.type" in "pinstripe.descriptors", a descriptor set in base64.
  bool lossless = false;
  // A batch ends before the text or the lists of any one array would pass this.
  uint32_t max_offset = INT32_MAX;
  // For a run on many machines, as split_query.h describes.
  TableShare share;
  std::vector<std::string> partials;
};

// Each of these two fills `out`, which the caller has to release. Work begins when the first batch
// is asked for, on threads of the stream's own, and stays a few batches ahead. The batches own
// their memory. The options' `check_interrupt` is called on the thread that waits for a batch.
absl::Status ScanToArrow(const std::string& pattern, const ReadOptions& options,
                         ArrowArrayStream& out, const ArrowOptions& arrow = {});
absl::Status QueryToArrow(std::string_view sql, const QueryOptions& options, ArrowArrayStream& out,
                          const ArrowOptions& arrow = {});

// Derives a message type for the rows of `stream`, which stays the caller's to release. A type that
// protobuf cannot hold is InvalidArgument and names the column.
//
// NULLs in lists and maps take extra fields. If `survey` is set and there could be any, this reads
// the stream to its end, and leaves out the fields that are not needed.
absl::StatusOr<Schema> SchemaFromArrow(ArrowArrayStream& stream, bool survey = false);

// Writes the rest of `stream`, which stays the caller's to release, to a writer of `schema`.
// Columns go to the fields of the same name. A column without a field, or a value that its field
// would alter, is InvalidArgument and is named. The rows before it may have been written.
absl::Status WriteArrow(ArrowArrayStream& stream, const Schema& schema, Writer& writer,
                        const Resources& resources = {});

}  // namespace pinstripe
