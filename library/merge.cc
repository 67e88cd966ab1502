#include "pinstripe/merge.h"

#include <algorithm>

#include "assembler/state_machine.h"
#include "base/exceptions.h"
#include "base/memory_limit.h"
#include "base/status.h"
#include "library/export.h"
#include "table/record_adapter.h"
#include "table/united_schema.h"
#include "writer/records/progress.h"

namespace pinstripe {
namespace {

// Takes varint-delimited records.
class WriterFeed final : public Output {
 public:
  // `schema` is the writer's.
  WriterFeed(Writer& writer, const Schema& schema, const WriteOptions& options, const Table& table)
      : writer_(writer), options_(options) {
    if (&schema.root() != &table.schema().root())
      adapter_.emplace(table.schema().root(), schema.root(), RecordAdapter::Input::kWholeRecords);
    for (const Table::Part& part : table.parts()) {
      for (const PageInfo& page : part.pages) progress_.total_bytes += page.record_bytes;
    }
  }

  absl::Status Write(std::string_view exported) override {
    // ExportTable writes from a Buffer.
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
      if (const absl::Status status = adapter_->Adapt(record, storage); !status.ok()) {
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

}  // namespace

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

    PIN_ASSIGN_OR_RETURN(const auto table, Table::Open(inputs, reading));
    writing.keep_unfinished = false;
    for (const std::string& path : table->paths()) writing.made_from.push_back(path);
    PIN_RETURN_IF_ERROR(RefuseToLoseFolderKeys(*table));
    if (schema.has_value()) {
      const NamedSchema stored = {table->schema(), inputs.size() == 1 ? inputs[0] : "the inputs"};
      PIN_RETURN_IF_ERROR(CheckStorableAs(stored, schema->root(), "the given schema"));
    }
    PIN_ASSIGN_OR_RETURN(Writer writer,
                         Writer::Create(output, schema.value_or(table->schema()), writing));
    WriterFeed feed(writer, schema.value_or(table->schema()), options, *table);
    PIN_RETURN_IF_ERROR(ExportTable(table, reading, Framing::kDelimited, feed).status());
    return writer.Close();
  });
}

}  // namespace pinstripe
