// The container: lays out row groups, and puts a header before them and a footer after.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <span>

#include "base/buffer.h"
#include "format/column_writer.h"
#include "format/layout.h"
#include "format/record_order.h"
#include "pinstripe/output.h"
#include "pinstripe/schema.h"
#include "proto/metadata.pb.h"

namespace pinstripe {

// A row group's bytes. They do not depend on its place in a file.
struct EncodedRowGroup {
  struct Part {
    uint32_t parent_id;  // As in DirectoryEntry.
    uint32_t field_number;
    ColumnWriter* writer;
  };

  // Finishes each of `columns`, which come in the directory's order. `text` is what their slices
  // refer to.
  void Build(std::span<const PageInfo> pages, std::span<const Part> columns,
             PaddedPointer<const char> text);

  metadata::RowGroup description;
  Buffer<char> body;
};

// The oldest version that can hold such records, so that the most readers can open the file.
uint32_t FormatVersionFor(const Schema& schema);

// Use it from one thread at a time.
class FileWriter {
 public:
  static absl::StatusOr<FileWriter> Create(std::unique_ptr<Output> output, const Schema& schema);

  absl::Status Append(const EncodedRowGroup& row_group);

  // Forgets all but the first `count` row groups. The caller has to cut the output to size_bytes().
  void KeepOnly(size_t count);
  size_t row_group_count() const { return footer_.row_groups_size(); }

  // Queries rely on it, so it has to be true of the whole file.
  void set_order(const RecordOrder& order);

  // The file is then complete, and the output may be committed.
  absl::Status WriteFooter();

  Output& output() { return *output_; }
  uint64_t size_bytes() const { return size_bytes_; }

 private:
  explicit FileWriter(std::unique_ptr<Output> output) : output_(std::move(output)) {}
  std::string FrameFor(std::string_view magic, std::string_view message) const;
  absl::Status Write(std::string_view bytes);

  std::unique_ptr<Output> output_;
  uint32_t version_ = 0;
  uint64_t size_bytes_ = 0;
  uint64_t record_count_ = 0;
  std::string header_;
  uint32_t header_checksum_ = 0;
  metadata::Footer footer_;
};

}  // namespace pinstripe
