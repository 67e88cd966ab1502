#include "pinstripe/merge.h"

#include <algorithm>

#include "assembler/state_machine.h"
#include "base/exceptions.h"
#include "base/io/glob.h"
#include "base/io/output.h"
#include "base/memory_limit.h"
#include "base/status.h"
#include "library/export.h"
#include "pinstripe/paths.h"
#include "query/output/table_schemas.h"
#include "schema/column_names.h"
#include "table/inferred_converter.h"
#include "table/record_adapter.h"
#include "table/united_schema.h"
#include "writer/output_files.h"
#include "writer/records/progress.h"

namespace pinstripe {
namespace {

// Takes varint-delimited records of the type `from`, and writes them as the writer's type.
class WriterFeed final : public Output {
 public:
  // Of `options`, only the callbacks count. `total_bytes` is for the reports of progress.
  WriterFeed(const Schema& from, Writer& writer, const WriteOptions& options,
             uint64_t total_bytes = 0)
      : writer_(writer), options_(options) {
    progress_.total_bytes = total_bytes;
    if (&from.root() != &writer.schema().root())
      adapter_.emplace(from.root(), writer.schema().root(), RecordAdapter::Input::kWholeRecords);
  }

  // For two inferred schemas, whose numbers have nothing in common.
  void MatchByKey(const Schema& from) { converter_.emplace(from, writer_.schema()); }

  absl::Status Write(std::string_view exported) override {
    // ExportTable and CopyRecords write from a Buffer.
    PaddedView bytes = AssumePadded(exported.data(), exported.size()).view(exported.size());
    if (adapter_) PIN_RETURN_IF_ERROR(Adapt(bytes));
    records_.clear();
    while (!bytes.empty()) progress_.done_bytes += records_.emplace_back(TakeRecord(bytes)).size();
    PIN_RETURN_IF_ERROR(ReportProgress(options_, progress_));
    return writer_.WriteMany(records_);
  }

 private:
  absl::Status Adapt(PaddedView& bytes) {
    adapted_.Reset(0);
    for (Buffer<char> storage; !bytes.empty();) {
      PaddedView record = TakeRecord(bytes);
      ++record_count_;
      if (const absl::Status status =
              converter_ ? converter_->Convert(record) : adapter_->Adapt(record, storage);
          !status.ok()) {
        return At(absl::StrCat("record ", record_count_,
                               " of the inputs would change under the given schema"),
                  status);
      }
      AppendDelimited(adapted_, record);
    }
    bytes = adapted_.view();
    return absl::OkStatus();
  }

  Writer& writer_;
  const WriteOptions& options_;
  Progress progress_ = {"merging"};
  std::vector<std::string_view> records_;
  std::optional<RecordAdapter> adapter_;
  std::optional<InferredConverter> converter_;
  Buffer<char> adapted_;
  uint64_t record_count_ = 0;
};

absl::Status RefuseToLoseFolderKeys(const Table& table) {
  for (const PartitionKey& key : table.partition_keys()) {
    bool is_lost = std::ranges::count(key.values, key.values[0]) != std::ssize(key.values);
    // In the output, a field of that name would win over any folder.
    if (table.schema().columns().ChildNamed(key.name).ok()) {
      is_lost = false;
      for (size_t file = 0; file < key.values.size(); ++file)
        is_lost |= table.TakesFromFolder(file, key);
    }
    if (is_lost) {
      return absl::InvalidArgumentError(
          absl::StrCat("the inputs' folders differ in ", key.name,
                       ", which the output would lose; merge each "
                       "folder apart, or make it a column with: pinstripe query \"SELECT * FROM "
                       "...\" -o OUT.pin"));
    }
  }
  return absl::OkStatus();
}

// The table would then have each record twice.
absl::Status RefuseToJoinInputs(const std::vector<std::string>& inputs, const std::string& output,
                                const WriteOptions& options) {
  if (IsWrittenInPlace(output)) return absl::OkStatus();
  const std::string name = Rolls(options) ? NameInSeriesAt(output, absl::Now()) : output;
  for (const std::string& pattern : inputs) {
    if (!WouldFind(pattern, name)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(output, " would become part of ", pattern,
                     ", which would then have each record twice; write it elsewhere, and move it "
                     "there in place of the inputs"));
  }
  return absl::OkStatus();
}

// Whether they are versions of one type, so that a record's bytes can go from one to the other.
bool AreVersions(const Schema& from, const Schema& to) {
  if (from.inferred() || to.inferred()) return from.inferred() && to.inferred();
  if (IsNumberedByPosition(from.root()) || IsNumberedByPosition(to.root()))
    return from.DescriptorSet() == to.DescriptorSet();
  // The key of a folder has a number of its own making, and is matched by name.
  return from.root().name() == to.root().name() &&
         std::ranges::all_of(FieldsOf(from.root()), [&](const auto* field) {
           return field->number() <= field->kMaxNumber - query::kAddedNumbers ||
                  FieldNumbered(to.root(), field->number()) != nullptr;
         });
}

// Returns false, and does not call `produce`, if the writer has an unrelated type.
absl::StatusOr<bool> CopyAs(const Schema& from, Writer& writer, const Resources& resources,
                            absl::FunctionRef<absl::Status(Output&)> produce) {
  const Schema& to = writer.schema();
  if (!AreVersions(from, to)) return false;
  const WriteOptions options = {.resources = resources};
  const bool is_same = from.DescriptorSet() == to.DescriptorSet();
  WriterFeed feed(is_same ? to : from, writer, options);
  if (!is_same && from.inferred()) {
    feed.MatchByKey(from);
  } else if (!is_same) {
    PIN_RETURN_IF_ERROR(CheckStorableAs({from, "the input"}, to.root(), "the writer's type"));
  }
  PIN_RETURN_IF_ERROR(produce(feed));
  return true;
}

}  // namespace

absl::StatusOr<bool> CopyRecords(const std::string& path, const ReadOptions& options,
                                 Writer& writer) {
  return CatchAsStatus([&]() -> absl::StatusOr<bool> {
    PIN_ASSIGN_OR_RETURN(const auto table, Table::Open({path}, options));
    PIN_RETURN_IF_ERROR(writer.AddSources(table->paths()));
    return CopyAs(table->schema(), writer, options.resources, [&](Output& feed) {
      PIN_RETURN_IF_ERROR(table->CheckSchemaKeepsNames());
      for (const PartitionKey& key : table->partition_keys()) {
        for (size_t file = 0; options.columns.empty() && file < key.values.size(); ++file) {
          if (!table->TakesFromFolder(file, key)) continue;
          return absl::InvalidArgumentError(absl::StrCat(
              "the output would lose ", key.name,
              ", which comes from the inputs' folders; write the result of a query, SELECT * ..."));
        }
      }
      return ExportTable(table, options, Framing::kDelimited, feed).status();
    });
  });
}

absl::StatusOr<bool> CopyRecords(Query& query, Writer& writer) {
  return CatchAsStatus([&]() -> absl::StatusOr<bool> {
    PIN_RETURN_IF_ERROR(writer.AddSources(query.files()));
    PIN_ASSIGN_OR_RETURN(const Schema schema, query.RecordSchema());
    return CopyAs(schema, writer, {}, [&](Output& feed) {
      constexpr size_t kBytesPerWrite = 1 << 20;
      Buffer<char> records;
      PIN_RETURN_IF_ERROR(query.ForEachRecord([&](std::string_view record) {
        if (records.size() >= kBytesPerWrite) {
          PIN_RETURN_IF_ERROR(feed.Write(records.view()));
          records.clear();
        }
        AppendDelimited(records, record);
        return absl::OkStatus();
      }));
      return feed.Write(records.view());
    });
  });
}

absl::StatusOr<WriteSummary> MergeFiles(const std::vector<std::string>& inputs,
                                        const std::string& output,
                                        const std::optional<Schema>& schema,
                                        const WriteOptions& options) {
  return CatchAsStatus([&]() -> absl::StatusOr<WriteSummary> {
    // Reading and writing go on side by side, and share the memory.
    const uint64_t memory_bytes = MemoryLimitBytes(options.resources);
    ReadOptions reading = {.resources = options.resources};
    reading.resources.memory_limit_bytes = memory_bytes / 4 + 1;
    WriteOptions writing = options;
    writing.resources.memory_limit_bytes = memory_bytes - memory_bytes / 4;

    PIN_ASSIGN_OR_RETURN(
        const auto table,
        Table::Open(inputs, reading, schema ? Table::Names::kAreIgnored : Table::Names::kMatter));
    writing.keep_unfinished = false;
    for (const std::string& path : table->paths()) writing.made_from.push_back(path);
    PIN_RETURN_IF_ERROR(CheckIsNoInput(output, table->paths()));
    PIN_RETURN_IF_ERROR(RefuseToJoinInputs(inputs, output, options));
    PIN_RETURN_IF_ERROR(RefuseToLoseFolderKeys(*table));
    if (schema.has_value()) {
      const NamedSchema stored = {table->schema(), inputs.size() == 1 ? inputs[0] : "the inputs"};
      PIN_RETURN_IF_ERROR(CheckStorableAs(stored, schema->root(), "the given schema"));
    } else {
      PIN_RETURN_IF_ERROR(table->CheckSchemaKeepsNames());
    }
    PIN_ASSIGN_OR_RETURN(Writer writer,
                         Writer::Create(output, schema.value_or(table->schema()), writing));
    WriterFeed feed(table->schema(), writer, options, table->TotalSize().record_bytes);
    PIN_RETURN_IF_ERROR(ExportTable(table, reading, Framing::kDelimited, feed).status());
    PIN_ASSIGN_OR_RETURN(WriteSummary summary, writer.Close());
    for (const PartitionKey& key : table->partition_keys()) {
      if (options.drop_folder_keys || !table->TakesFromFolder(0, key)) continue;
      if (std::optional<std::string> warning = WarningOfLostValue(key, output))
        summary.warnings.push_back(*std::move(warning));
    }
    return summary;
  });
}

}  // namespace pinstripe
