// Many files as one sequence of records, under one schema. docs/tables.md has the rules.
#pragma once

#include <absl/status/statusor.h>

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assembler/projection.h"
#include "format/file_reader.h"
#include "pinstripe/options.h"
#include "schema/column_match.h"
#include "table/field_types.h"
#include "table/partitions.h"
#include "table/record_adapter.h"

namespace pinstripe {

// A row group that is ready to be read. It keeps its file open.
struct OpenRowGroup {
  std::shared_ptr<const FileReader> file;
  RowGroupReader reader;
};

// The root, and every column that occurs in `row_group`.
absl::StatusOr<std::vector<const Column*>> StoredColumns(const RowGroupReader& row_group);

// It holds what the footers say, but few descriptors. Any number of threads may share it.
class Table {
 public:
  // A row group.
  struct Part {
    size_t file;
    size_t row_group;       // In that file.
    uint64_t first_record;  // In that file.
    std::span<const PageInfo> pages;
  };

  // Whether reading is refused where a field's name stands for another number in some file. It
  // need not be if the caller has a schema of its own for the numbers.
  enum class Names { kMatter, kAreIgnored };

  // Each pattern is a path, a folder or a glob. Of `options`, only the file system and the threads
  // count. Files whose schemas conflict are InvalidArgument.
  static absl::StatusOr<std::shared_ptr<const Table>> Open(const std::vector<std::string>& patterns,
                                                           const ReadOptions& options,
                                                           Names names = Names::kMatter);

  // What every file's records can be read as.
  const Schema& schema() const { return schemas_[0]; }
  // That, and then the files' own if they differ, the last file's first.
  const std::vector<Schema>& schemas() const { return schemas_; }
  const std::vector<std::string>& paths() const { return paths_; }
  // What errors call a file.
  const std::string& name(size_t file) const { return files_[file].contents->name; }
  const Schema& stored_schema(size_t file) const { return files_[file].contents->schema; }
  const std::vector<Part>& parts() const { return parts_; }

  struct Size {
    uint64_t pages = 0;
    uint64_t records = 0;
    uint64_t record_bytes = 0;
  };
  Size TotalSize() const;

  const std::vector<PartitionKey>& partition_keys() const { return partition_keys_; }
  // Whether `file` has a value for `key` from a folder, and no field of that name, which would win.
  bool TakesFromFolder(size_t file, const PartitionKey& key) const {
    return key.values[file].has_value() && !stored_schema(file).columns().ChildNamed(key.name).ok();
  }
  // Fails if one file of schema() could not stand for the table, since a name has been used for two
  // fields, and nothing would tell which one a record meant.
  absl::Status CheckSchemaKeepsNames() const;
  // Of all records, from the first part to the last.
  RecordOrder order() const;

  // Whether OpenPart may convert or fetch ahead, so that one thread should read all of the part.
  bool IsCostlyToOpen(size_t part) const;

  // The result takes the columns of schema(), though only those that are `needed` are sure to be
  // right: where a file holds one of these in another form, they are converted in memory. A value
  // among them that schema() would misread is InvalidArgument.
  absl::StatusOr<OpenRowGroup> OpenPart(size_t part, const Projection& needed) const;

 private:
  // How the files of one schema become part of the table.
  struct Version {
    Version(const Schema& stored, const Schema& renumbered, const Schema& table);

    // For columns that are read as they are.
    ColumnMatch direct;
    // For those that are converted: they are assembled with the numbers that the table has.
    std::optional<ColumnMatch> renumbering;
    ColumnMatch conversion;
    // Unless the schemas were inferred.
    std::optional<RecordAdapter> adapter;
  };

  struct File {
    std::shared_ptr<const FileContents> contents;
    std::shared_ptr<const FileReader> kept_open;
    // Null if its schema is the table's.
    const Version* version = nullptr;
    bool prefers_large_reads = false;
  };

  Table() = default;
  absl::Status ReadFooters(int threads);
  absl::Status UniteSchemas();
  absl::StatusOr<std::shared_ptr<const FileReader>> OpenFile(size_t file) const;
  // Whether a file whose schema is `version` has such a number in the field of that full name.
  absl::StatusOr<bool> HasNumberOutside(const Schema& version, std::string_view field,
                                        IntegerRange range) const;

  std::shared_ptr<const FileSystem> file_system_;
  Names names_ = Names::kMatter;
  std::vector<std::string> paths_;
  std::vector<File> files_;
  std::vector<Schema> schemas_;
  std::deque<Version> versions_;
  std::vector<Part> parts_;
  std::vector<PartitionKey> partition_keys_;
};

}  // namespace pinstripe
