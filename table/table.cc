#include "table/table.h"

#include <algorithm>

#include "base/status.h"
#include "base/threads.h"
#include "format/column_reader.h"
#include "schema/column_names.h"
#include "schema/inferred.h"
#include "table/conversion.h"
#include "table/renumbering.h"
#include "table/united_schema.h"

namespace pinstripe {

absl::StatusOr<std::vector<const Column*>> StoredColumns(const RowGroupReader& row_group) {
  std::vector<const Column*> columns = {&row_group.root()};
  for (size_t next = 0; next < columns.size(); ++next) {
    if (columns[next]->kind() != ValueKind::kNone) continue;
    PIN_ASSIGN_OR_RETURN(const std::vector<const Column*> children,
                         row_group.Children(*columns[next]));
    columns.insert(columns.end(), children.begin(), children.end());
  }
  return columns;
}

absl::StatusOr<std::shared_ptr<const Table>> Table::Open(const std::vector<std::string>& patterns,
                                                         const ReadOptions& options, Names names) {
  std::shared_ptr<Table> table(new Table);
  table->names_ = names;
  table->file_system_ = options.file_system;
  PIN_ASSIGN_OR_RETURN(table->paths_, options.file_system->FindAll(patterns));
  if (table->paths_.empty()) return absl::InvalidArgumentError("a table needs at least one file");
  PIN_RETURN_IF_ERROR(table->ReadFooters(ThreadCount(options.resources.threads)));
  PIN_RETURN_IF_ERROR(table->UniteSchemas());
  for (size_t file = 0; file < table->files_.size(); ++file) {
    const std::vector<RowGroupInfo>& row_groups = table->files_[file].contents->row_groups;
    for (size_t i = 0, records = 0; i < row_groups.size(); records += row_groups[i++].record_count)
      table->parts_.push_back({file, i, records, row_groups[i].pages});
  }
  table->partition_keys_ = PartitionKeysOf(table->paths_);
  return table;
}

absl::Status Table::ReadFooters(int threads) {
  // The others are opened again when their turn comes, so that descriptors do not run out.
  constexpr size_t kFilesKeptOpen = 8;
  files_.resize(paths_.size());
  SchemaCache schemas;
  return ParallelFor(static_cast<int>(std::min<size_t>(threads, paths_.size())), paths_.size(),
                     [&](int /*worker*/, size_t i) -> absl::Status {
                       PIN_ASSIGN_OR_RETURN(auto input, file_system_->Open(paths_[i]));
                       PIN_ASSIGN_OR_RETURN(auto file,
                                            FileReader::Open(std::move(input), &schemas));
                       files_[i].contents = file->contents();
                       files_[i].prefers_large_reads = file->prefers_large_reads();
                       if (i < kFilesKeptOpen || paths_[i] == "-")
                         files_[i].kept_open = std::move(file);
                       return absl::OkStatus();
                     });
}

Table::Version::Version(const Schema& stored, const Schema& renumbered, const Schema& table)
    : direct(stored, table,
             IsNumberedByPosition(stored.root()) ? std::optional(renumbered) : std::nullopt),
      conversion(renumbered, table) {
  if (IsNumberedByPosition(stored.root())) renumbering.emplace(stored, renumbered, renumbered);
  if (!table.inferred())
    adapter.emplace(renumbered.root(), table.root(), RecordAdapter::Input::kSomeColumns);
}

absl::Status Table::UniteSchemas() {
  std::vector<NamedSchema> stored;
  absl::flat_hash_map<const Column*, size_t> indexes;
  for (auto file = files_.rbegin(); file != files_.rend(); ++file) {
    const FileContents& contents = *file->contents;
    if (indexes.emplace(&contents.schema.columns(), stored.size()).second)
      stored.push_back({contents.schema, contents.name});
  }
  schemas_ = {stored[0].schema};
  // Uniting also makes one list of a key that holds lists and other values.
  if (stored.size() == 1 && !inferred::HasListBesideValues(schema().root()))
    return absl::OkStatus();

  std::vector<NamedSchema> renumbered = stored;
  if (IsNumberedByPosition(stored[0].schema.root()))
    PIN_RETURN_IF_ERROR(RenumberByName(renumbered));
  const auto stores_values_outside = [&](const google::protobuf::FieldDescriptor& field,
                                         IntegerRange range) {
    size_t version = 0;
    while (renumbered[version].schema.root().file()->pool() != field.file()->pool()) ++version;
    return HasNumberOutside(stored[version].schema, Std(field.full_name()), range);
  };
  PIN_ASSIGN_OR_RETURN(schemas_[0], Unite(renumbered, stores_values_outside));
  for (size_t i = 0; i < stored.size(); ++i) {
    schemas_.push_back(stored[i].schema);
    versions_.emplace_back(stored[i].schema, renumbered[i].schema, schema());
  }
  for (File& file : files_) file.version = &versions_[indexes[&file.contents->schema.columns()]];
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const FileReader>> Table::OpenFile(size_t file) const {
  if (files_[file].kept_open != nullptr) return files_[file].kept_open;
  PIN_ASSIGN_OR_RETURN(auto input, file_system_->Open(paths_[file]));
  return FileReader::Reopen(std::move(input), files_[file].contents);
}

absl::StatusOr<bool> Table::HasNumberOutside(const Schema& version, std::string_view field,
                                             IntegerRange range) const {
  for (size_t file = 0; file < files_.size(); ++file) {
    if (&stored_schema(file).columns() != &version.columns()) continue;
    PIN_ASSIGN_OR_RETURN(const auto reader, OpenFile(file));
    for (size_t index = 0; index < reader->row_groups().size(); ++index) {
      PIN_ASSIGN_OR_RETURN(const RowGroupReader row_group, RowGroupReader::Open(*reader, index));
      PIN_ASSIGN_OR_RETURN(const std::vector<const Column*> columns, StoredColumns(row_group));
      for (const Column* column : columns) {
        if (column->field() == nullptr || column->field()->full_name() != Absl(field)) continue;
        PIN_ASSIGN_OR_RETURN(const ColumnReader values, ColumnReader::Open(row_group, *column));
        const Statistics bounds = values.RowGroupStatistics();
        const bool fits = column->kind() == ValueKind::kSigned
                              ? range.Contains(static_cast<int64_t>(bounds.min))
                              : range.Contains(bounds.max);
        if (bounds.has_bounds && !fits) return true;
      }
    }
  }
  return false;
}

absl::Status Table::CheckSchemaKeepsNames() const {
  absl::flat_hash_set<const Version*> seen = {nullptr};
  for (const File& file : files_) {
    if (schema().inferred() || !seen.insert(file.version).second) continue;
    PIN_RETURN_IF_ERROR(CheckKeepsNames({file.contents->schema, file.contents->name}, schema()));
  }
  return absl::OkStatus();
}

RecordOrder Table::order() const {
  return files_.size() == 1 ? files_[0].contents->order : RecordOrder();
}

bool Table::IsCostlyToOpen(size_t part) const {
  const File& file = files_[parts_[part].file];
  return file.version != nullptr || file.prefers_large_reads;
}

absl::StatusOr<OpenRowGroup> Table::OpenPart(size_t part, const Projection& needed) const {
  const File& file = files_[parts_[part].file];
  PIN_ASSIGN_OR_RETURN(std::shared_ptr<const FileReader> reader, OpenFile(parts_[part].file));
  PIN_ASSIGN_OR_RETURN(RowGroupReader row_group,
                       RowGroupReader::Open(*reader, parts_[part].row_group));
  if (const Version* version = file.version) {
    if (version->renumbering) row_group.TakeColumnsOfTable(*version->renumbering);
    const RecordAdapter* adapter = version->adapter ? &*version->adapter : nullptr;
    PIN_ASSIGN_OR_RETURN(const std::optional<Projection> sources,
                         SourcesOfConversion(row_group, version->conversion, adapter, needed,
                                             names_ == Names::kMatter));
    if (sources.has_value()) {
      return Convert(row_group, *sources, version->conversion, adapter, needed,
                     parts_[part].first_record);
    }
    row_group.TakeColumnsOfTable(version->direct);
  }
  return OpenRowGroup{std::move(reader), std::move(row_group)};
}

Table::Size Table::TotalSize() const {
  Size size;
  for (const Part& part : parts()) {
    size.pages += part.pages.size();
    for (const PageInfo& page : part.pages) {
      size.records += page.record_count;
      size.record_bytes += page.record_bytes;
    }
  }
  return size;
}

}  // namespace pinstripe
