#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/message_lite.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/framing.h"
#include "pinstripe/options.h"
#include "pinstripe/output.h"
#include "pinstripe/schema.h"

namespace pinstripe {

// Rebuilds a table's records, in the order in which they were written. Use it from one thread;
// it may read ahead on another.
// A damaged page is DataLoss, and every later call repeats that error.
class Reader {
 public:
  // Takes a path, a folder or a glob. An unknown column, a faulty condition or files whose schemas
  // conflict are InvalidArgument.
  static absl::StatusOr<Reader> Open(const std::string& path, const ReadOptions& options = {});
  // Reads several of those as one table.
  static absl::StatusOr<Reader> OpenAll(const std::vector<std::string>& paths,
                                        const ReadOptions& options = {});
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  const Schema& schema() const;

  // Overwrites `record` with the next one, or returns false at the end. With a subset of the
  // columns the message may lack required fields. Its class may be older or newer than the files;
  // a value that it would misread, such as -5 in an unsigned field, is InvalidArgument.
  absl::StatusOr<bool> Next(google::protobuf::MessageLite& record);

  // The same, as wire bytes that stay valid until the next call.
  absl::StatusOr<bool> NextSerialized(std::string_view& record);
  // For a program that parses those bytes itself, as `type`: has them checked as Next does.
  absl::Status Expect(const Schema& type);

 private:
  class Impl;
  explicit Reader(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

struct ExportSummary {
  uint64_t records = 0;
  // The JSON mapping has no place for unknown fields; the other formats keep them.
  bool left_out_unknown_fields = false;
};

// Writes the records of the files to `output`, in order, using all threads. Does not commit it.
// JSON and kText take a line a record. kSingle and kTextProto fail unless there is exactly one.
absl::StatusOr<ExportSummary> ExportRecords(const std::vector<std::string>& paths,
                                            const ReadOptions& options, Framing framing,
                                            Output& output);

}  // namespace pinstripe
