// Scans and queries as Arrow streams. Each thread builds a batch from a part, such as a row group.
#include <absl/strings/escaping.h>

#include <algorithm>
#include <numeric>

#include "arrow_io/array_builder.h"
#include "arrow_io/notes.h"
#include "arrow_io/out_stream.h"
#include "query/output/table_schemas.h"
#include "query/prepared_query.h"
#include "schema/inferred.h"

namespace pinstripe::arrow_io {
namespace {

using query::Field;

// The batches that one thread has built, and the one that it is at.
class BatchCollector {
 public:
  BatchCollector(const OutField& records, uint32_t max_offset) : builder_(records, max_offset) {}

  // Returns how many bytes it holds.
  size_t Add(query::Batch& batch, const query::RowMap& rows) {
    const size_t length = builder_.length();
    try {
      builder_.Append(batch, rows);
    } catch (const ArrayBuilder::Full&) {
      builder_.Truncate(length);
      length > 0 ? AddToNextBatch(batch, rows) : AddHalves(batch, rows);
    }
    return finished_bytes_ + builder_.size_bytes();
  }

  std::vector<ArrowOwned<ArrowArray>> Take() {
    Finish();
    finished_bytes_ = 0;
    return std::exchange(finished_, {});
  }

 private:
  void Finish() {
    finished_bytes_ += builder_.size_bytes();
    if (builder_.length() > 0) finished_.push_back(builder_.Finish());
  }

  void AddToNextBatch(query::Batch& batch, const query::RowMap& rows) {
    Finish();
    Add(batch, rows);
  }

  void AddHalves(query::Batch& batch, const query::RowMap& rows) {
    if (rows.size == 1) query::FailOutOfRange("one record is too large for an Arrow batch");
    const uint32_t* to = rows.to;
    if (to == nullptr) {
      auto* all = batch.arena().Allocate<uint32_t>(rows.size);
      std::iota(all, all + rows.size, 0);
      to = all;
    }
    Add(batch, {to, rows.size / 2});
    Add(batch, {to + rows.size / 2, rows.size - rows.size / 2});
  }

  ArrayBuilder builder_;
  std::vector<ArrowOwned<ArrowArray>> finished_;
  size_t finished_bytes_ = 0;
};

// Keeps `field` whole, in the messages around it. A map keeps its keys.
void Choose(Field& field, Choice& choice) {
  choice.erase(&field);
  for (Field* child = &field; !child->is_root(); child = child->parent) {
    std::vector<Field*>& members = choice[child->parent];
    const auto* holder = child->parent->column->field();
    if (members.empty() && holder != nullptr && (holder->is_map() || NoteOf(*holder) == kMapNote))
      members.push_back(Members(*child->parent)[0]);
    if (std::ranges::count(members, child) == 0) members.push_back(child);
  }
}

Field& FieldOf(const Column& column, Field& root) {
  if (column.parent() == nullptr) return root;
  Field* field = FindChild(FieldOf(*column.parent(), root), column.name());
  if (field == nullptr) query::Fail("Arrow has no place for ", column.path());
  return *field;
}

Choice ChooseColumns(const std::vector<std::string>& paths, Field& root) {
  std::vector<Field*> fields;
  for (const std::string& path : paths) {
    // The name of a folder's key, or of a column from Arrow or JSON, is no path.
    Field* named = FindChild(root, path);
    fields.push_back(named != nullptr ? named
                                      : &FieldOf(*query::Unwrap(root.column->Find(path)), root));
  }
  Choice choice;
  for (Field* field : fields) {
    const auto holds_it = [&](Field* other) { return other != field && other->Encloses(*field); };
    if (std::ranges::none_of(fields, holds_it)) Choose(*field, choice);
  }
  return choice;
}

// Every column in which the table has anything.
Columns ColumnsInUse(const Table& table) {
  Projection all;
  all.Add(table.schema().columns());
  Columns used;
  for (size_t part = 0; part < table.parts().size(); ++part) {
    const OpenRowGroup row_group = query::Unwrap(table.OpenPart(part, all));
    for (const Column* column : query::Unwrap(StoredColumns(row_group.reader))) used.insert(column);
  }
  return used;
}

// The type that holds the rows of a scan: that of the records, with fields for the folders' keys.
Metadata TypeOfRows(const query::ScanSource& scan) {
  using FieldProto = google::protobuf::FieldDescriptorProto;
  std::vector<query::WantedField> keys;
  for (const Field* member : scan.relation().root().members) {
    if (member->column != nullptr) continue;
    const FieldProto::Type type = member->type.is_time()            ? FieldProto::TYPE_MESSAGE
                                  : member->type == query::kInteger ? FieldProto::TYPE_INT64
                                                                    : FieldProto::TYPE_STRING;
    keys.push_back({.name = member->name, .type = type});
  }
  if (!keys.empty() && inferred::IsVariant(scan.table().schema().root()))
    query::Fail(
        "the records are maps, which have no place for the keys of folders; export each folder "
        "apart");
  const Schema schema = WithAddedFields(scan.table().schema(), keys);
  return {{"pinstripe.type", std::string(schema.root().full_name())},
          {"pinstripe.descriptors", absl::Base64Escape(schema.DescriptorSet())}};
}

class PlanSource final : public BatchSource {
 public:
  PlanSource(std::string_view sql, QueryOptions options, const ArrowOptions& arrow)
      : query_(sql, Abandonable(std::move(options))),
        records_(DescribeRecords(query_.relation().root(), {}, false, arrow)),
        max_offset_(arrow.max_offset) {
    if (arrow.share.count != 1) query_.Restrict(arrow.share);
    if (!arrow.partials.empty()) query_.UsePartials(arrow.partials);
  }

  PlanSource(const std::string& pattern, const ReadOptions& options, const ArrowOptions& arrow)
      : query_(pattern, Abandonable(options)), max_offset_(arrow.max_offset) {
    Columns extra;
    if (arrow.lossless) {
      query::PlanNode* scan = query_.top_of_result();
      while (!scan->inputs.empty()) scan = &scan->input();
      const query::ScanSource& source = *scan->As<query::ScanStep>()->source;
      extra = ColumnsInUse(source.table());
      metadata_ = TypeOfRows(source);
    }
    Field& root = query_.relation().root();
    records_ = DescribeRecords(root, ChooseColumns(options.columns, root), true, arrow, extra);
    if (arrow.share.count != 1) query_.Restrict(arrow.share);
  }

  void Describe(ArrowSchema& out) const override { ExportSchema(records_, metadata_, out); }

  absl::Status Run(absl::FunctionRef<absl::Status(ArrowOwned<ArrowArray>)> emit) override {
    std::deque<BatchCollector> collectors;
    for (int i = 0; i < query_.settings().threads; ++i)
      collectors.emplace_back(records_, max_offset_);
    const auto collect = [&](int worker, query::Batch& batch) {
      return collectors[worker].Add(batch, query::RowMap::Of(batch.All(*records_.field)));
    };
    const auto deliver = [&](int worker) {
      for (ArrowOwned<ArrowArray>& batch : collectors[worker].Take())
        query::Check(emit(std::move(batch)));
    };
    return query_.Catch([&] { query_.Run(FieldsRead(records_), {collect, deliver}); });
  }

 private:
  template <typename Options>
  Options Abandonable(Options options) {
    options.resources.check_interrupt = [this] { return CheckAbandoned(); };
    return options;
  }

  query::PreparedQuery query_;
  OutField records_;
  Metadata metadata_;
  uint32_t max_offset_;
};

template <typename What, typename Options>
absl::Status Export(std::string_view text, const What& what, const Options& options,
                    const ArrowOptions& arrow, ArrowArrayStream& out) {
  return query::Catch(text, [&] {
    ExportStream(std::make_unique<PlanSource>(what, options, arrow),
                 options.resources.check_interrupt, out);
  });
}

}  // namespace
}  // namespace pinstripe::arrow_io

namespace pinstripe {

absl::Status ScanToArrow(const std::string& pattern, const ReadOptions& options,
                         ArrowArrayStream& out, const ArrowOptions& arrow) {
  return arrow_io::Export(options.where, pattern, options, arrow, out);
}

absl::Status QueryToArrow(std::string_view sql, const QueryOptions& options, ArrowArrayStream& out,
                          const ArrowOptions& arrow) {
  PIN_ASSIGN_OR_RETURN(sql, query::WithoutByteOrderMark(sql));
  return arrow_io::Export(sql, sql, options, arrow, out);
}

}  // namespace pinstripe
