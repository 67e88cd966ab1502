#include "pinstripe/query.h"

#include <algorithm>

#include "assembler/state_machine.h"
#include "base/exceptions.h"
#include "pinstripe/printable.h"
#include "pinstripe/writer.h"
#include "query/output/result_records.h"
#include "query/output/row_values.h"
#include "query/output/stored_details.h"
#include "query/output/text_result.h"
#include "query/prepared_query.h"

namespace pinstripe {

using query::Check;
using query::ResultBatch;

class Query::Impl : public query::PreparedQuery {
 public:
  Impl(std::string_view sql, const QueryOptions& options)
      : PreparedQuery(sql, options), layout_(relation(), columns(), &expressions()) {}

  const query::Layout& layout() const { return layout_; }

  // Runs the query. Each thread has a `Chunk`, made of `parameters`, which `produce` fills from
  // batches, returning its size in bytes, and `deliver` empties in the order of the result.
  template <typename Chunk, typename... Parameters>
  void Run(const query::WantedFields& wanted,
           absl::FunctionRef<size_t(ResultBatch&, Chunk&)> produce,
           absl::FunctionRef<void(Chunk&)> deliver, const Parameters&... parameters) {
    std::deque<Chunk> chunks;
    for (int i = 0; i < settings().threads; ++i) chunks.emplace_back(parameters...);
    PreparedQuery::Run(wanted, {[&](int worker, query::Batch& batch) {
                                  ResultBatch result(batch, layout_);
                                  return produce(result, chunks[worker]);
                                },
                                [&](int worker) { deliver(chunks[worker]); }});
  }

  absl::StatusOr<query::ResultRecords> AsRecords(std::span<const std::string> implied_keys = {}) {
    std::optional<query::ResultRecords> result;
    PIN_RETURN_IF_ERROR(
        Catch([&] { result.emplace(top_of_result(), expressions(), layout_, implied_keys); }));
    return *std::move(result);
  }

  // How the fields that `group` consists of have come from their tables.
  std::vector<query::Route> Routes(const query::Member& group) {
    std::vector<query::Route> routes;
    for (const query::Member& member : group.members) {
      std::ranges::move(member.field->is_group()
                            ? Routes(member)
                            : RoutesOf(*top_of_result(), *const_cast<query::Field*>(member.field)),
                        std::back_inserter(routes));
    }
    return routes;
  }

  absl::Status ForEachRunOfRecords(
      const query::ResultRecords& result,
      absl::FunctionRef<void(std::span<const std::string_view>)> consume) {
    const auto produce = [&](ResultBatch& batch, Buffer<char>& bytes) {
      result.Append(batch, bytes);
      return bytes.size();
    };
    std::vector<std::string_view> records;
    const auto deliver = [&](Buffer<char>& bytes) {
      records.clear();
      for (PaddedView rest = bytes.view(); !rest.empty();) records.push_back(TakeRecord(rest));
      consume(records);
      bytes.clear();
    };
    return Catch([&] { Run<Buffer<char>>(result.wanted(), produce, deliver); });
  }

 private:
  query::Layout layout_;
};

Query::Query(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Query::Query(Query&&) noexcept = default;
Query& Query::operator=(Query&&) noexcept = default;
Query::~Query() = default;

absl::StatusOr<Query> Query::Prepare(std::string_view sql, const QueryOptions& options) {
  return CatchAsStatus([&]() -> absl::StatusOr<Query> {
    PIN_ASSIGN_OR_RETURN(sql, query::WithoutByteOrderMark(sql));
    std::unique_ptr<Impl> impl;
    PIN_RETURN_IF_ERROR(query::Catch(sql, [&] { impl = std::make_unique<Impl>(sql, options); }));
    return Query(std::move(impl));
  });
}

std::vector<std::string> Query::column_names() const {
  std::vector<std::string> names;
  for (const query::LayoutColumn& column : impl_->layout().columns) names.push_back(column.name);
  return names;
}

const std::vector<std::string>& Query::files() const { return impl_->files(); }

absl::StatusOr<std::vector<Row>> Query::Rows() {
  std::vector<Row> rows;
  PIN_RETURN_IF_ERROR(ForEachRow([&](Row row) {
    rows.push_back(std::move(row));
    return absl::OkStatus();
  }));
  return rows;
}

absl::Status Query::ForEachRow(const std::function<absl::Status(Row row)>& consume) {
  return ForEachRunOfRows([&](std::span<Row> rows) {
    for (Row& row : rows) PIN_RETURN_IF_ERROR(consume(std::move(row)));
    return absl::OkStatus();
  });
}

absl::Status Query::ForEachRunOfRows(const std::function<absl::Status(std::span<Row>)>& consume) {
  struct Chunk {
    query::JsonWriter json;
    std::vector<Row> rows;
    size_t used = 0;
  };
  const std::vector<query::LayoutColumn>& columns = impl_->layout().columns;
  const auto produce = [&](ResultBatch& batch, Chunk& chunk) {
    chunk.rows.resize(std::max(chunk.rows.size(), chunk.used + batch.size()));
    for (uint32_t i = 0, size = batch.size(); i < size; ++i) {
      Row& row = chunk.rows[chunk.used++];
      row.resize(columns.size());
      for (size_t column = 0; column < columns.size(); ++column)
        query::SetCell(batch, columns[column], i, chunk.json, row[column]);
    }
    return chunk.used * columns.size() * sizeof(Value);
  };
  const auto deliver = [&](Chunk& chunk) {
    if (chunk.used > 0) Check(consume({chunk.rows.data(), std::exchange(chunk.used, 0)}));
  };
  return impl_->Catch([&] { impl_->Run<Chunk>(impl_->layout().wanted, produce, deliver); });
}

absl::StatusOr<Schema> Query::RecordSchema() const {
  return CatchAsStatus([&]() -> absl::StatusOr<Schema> {
    PIN_ASSIGN_OR_RETURN(const query::ResultRecords result, impl_->AsRecords());
    return result.schema();
  });
}

absl::Status Query::ForEachRecord(
    const std::function<absl::Status(std::string_view record)>& consume) {
  return CatchAsStatus([&] {
    PIN_ASSIGN_OR_RETURN(const query::ResultRecords result, impl_->AsRecords());
    return impl_->ForEachRunOfRecords(result, [&](std::span<const std::string_view> records) {
      for (const std::string_view record : records) Check(consume(record));
    });
  });
}

absl::Status Query::WriteText(const TextOptions& options, Output& output, TextSummary* summary) {
  using Chunk = query::TextResult::Chunk;
  return impl_->Catch([&] {
    TextSummary written;
    if (options.format == ResultFormat::kTable && impl_->explains()) {
      for (const std::string& line : impl_->Explain()) {
        Check(output.Write(Printable(line) + "\n"));
        ++written.rows;
      }
    } else {
      if (options.refuse_unknown_fields && !impl_->explains())
        query::RefuseTextWithoutUnknownFields(impl_->Routes(impl_->layout().record));
      query::TextResult result(impl_->layout(), options, output);
      written = result.Write([&] {
        impl_->Run<Chunk>(
            impl_->layout().wanted,
            [](ResultBatch& batch, Chunk& chunk) { return chunk.Add(batch); },
            [&](Chunk& chunk) { result.Deliver(chunk); }, impl_->layout(), options);
      });
    }
    if (summary != nullptr) *summary = written;
  });
}

absl::Status Query::WriteFile(const std::string& path, const WriteOptions& options) {
  return CatchAsStatus([&] {
    WriteOptions writing = options;
    writing.keep_unfinished = false;
    for (const std::string& file : files()) writing.made_from.push_back(file);
    PIN_ASSIGN_OR_RETURN(const query::ResultRecords result,
                         impl_->AsRecords(query::KeysInCommon(files(), path)));
    PIN_ASSIGN_OR_RETURN(Writer writer, Writer::Create(path, result.schema(), writing));
    PIN_RETURN_IF_ERROR(impl_->ForEachRunOfRecords(
        result,
        [&](std::span<const std::string_view> records) { Check(writer.WriteMany(records)); }));
    return writer.Close().status();
  });
}

}  // namespace pinstripe
