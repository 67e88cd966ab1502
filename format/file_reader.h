// The container: finds row groups and the metadata of their columns. It decodes no values.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/io/input.h"
#include "format/layout.h"
#include "format/record_order.h"
#include "pinstripe/schema.h"
#include "schema/column.h"
#include "schema/column_match.h"

namespace pinstripe {

// What a file's header and footer say.
struct FileContents {
  std::string name;
  uint64_t size_bytes = 0;
  Schema schema;
  uint64_t record_count = 0;
  std::vector<RowGroupInfo> row_groups;
  RecordOrder order;
};

// Lets files with equal headers share one Schema. Any number of threads may share it.
struct SchemaCache {
  std::mutex mutex;
  absl::flat_hash_map<std::string, Schema> by_header;
};

// An open file. Opening reads only the header and the footer. Any number of threads may share it.
class FileReader {
 public:
  static absl::StatusOr<std::unique_ptr<FileReader>> Open(const std::string& path);
  static absl::StatusOr<std::unique_ptr<FileReader>> Open(std::unique_ptr<RandomAccessInput> input,
                                                          SchemaCache* schemas = nullptr);
  // Reads nothing. If `input` is no longer that file, this or a later checksum fails.
  static absl::StatusOr<std::unique_ptr<FileReader>> Reopen(
      std::unique_ptr<RandomAccessInput> input, std::shared_ptr<const FileContents> contents);

  const std::shared_ptr<const FileContents>& contents() const { return contents_; }
  const std::string& name() const { return contents_->name; }
  uint64_t size_bytes() const { return contents_->size_bytes; }
  const Schema& schema() const { return contents_->schema; }
  uint64_t record_count() const { return contents_->record_count; }
  const std::vector<RowGroupInfo>& row_groups() const { return contents_->row_groups; }
  const RecordOrder& order() const { return contents_->order; }

  bool prefers_large_reads() const { return input_->prefers_large_reads(); }
  // RandomAccessInput::WillRead, for ranges in any order that may overlap.
  [[nodiscard]] std::shared_ptr<void> WillRead(std::vector<ByteRange> ranges) const;

  // Replaces `bytes` with those of `extent`. A wrong checksum is DataLoss.
  absl::Status Read(const Extent& extent, Buffer<char>& bytes) const;

 private:
  FileReader(std::unique_ptr<RandomAccessInput> input, std::shared_ptr<const FileContents> contents)
      : input_(std::move(input)), contents_(std::move(contents)) {}

  std::unique_ptr<RandomAccessInput> input_;
  std::shared_ptr<const FileContents> contents_;
};

enum class ChunkPart { kMetadata, kAll };

// One row group's list of columns. Borrows the file. Any number of threads may share it.
class RowGroupReader {
 public:
  static absl::StatusOr<RowGroupReader> Open(const FileReader& file, size_t index);

  const FileReader& file() const { return *file_; }
  size_t index() const { return index_; }
  const std::vector<PageInfo>& pages() const { return file_->row_groups()[index_].pages; }

  // From now on it takes and gives columns of the table. Borrows `match`.
  void TakeColumnsOfTable(const ColumnMatch& match) { match_ = &match; }
  // The root of the columns that it takes.
  const Column& root() const {
    return (match_ != nullptr ? match_->table() : file_->schema()).columns();
  }

  // The children of `column` that occur in this row group, by number, with unknown fields last.
  absl::StatusOr<std::vector<const Column*>> Children(const Column& column) const;

  // Where the metadata of `column` lies, unless it never occurs in this row group.
  std::optional<Extent> FindMetadata(const Column& column) const;
  // The bytes of a column that occurs. It reads no metadata.
  ByteRange RangeOf(const Column& column, ChunkPart part) const;

 private:
  RowGroupReader(const FileReader& file, size_t index) : file_(&file), index_(index) {}
  std::optional<uint32_t> FindId(const Column& column) const;
  std::optional<uint32_t> FindStoredId(const Column& column) const;
  std::span<const DirectoryEntry> entries() const;
  absl::Status Located(const absl::Status& status) const;

  const FileReader* file_;
  size_t index_;
  Buffer<char> directory_;
  const ColumnMatch* match_ = nullptr;
};

}  // namespace pinstripe
