// Small tables to run queries on.
#pragma once

#include <google/protobuf/dynamic_message.h>

#include <memory>
#include <string>
#include <vector>

#include "pinstripe/query.h"
#include "tests/support/records.h"

namespace pinstripe::test {

// Takes the full name of a message in one of the test schemas.
inline Schema SchemaNamed(const std::string& type) {
  const std::string package = type.substr(0, type.find('.'));
  const std::string path = package == "workload" ? "bench/request.proto"
                           : package == "paper"  ? "testdata/document.proto"
                           : package == "traces" ? "tests/query/traces.proto"
                                                 : "testdata/cases/" + package + ".proto";
  return Must(Schema::FromProtoFiles({SourcePath(path)}, {}, type));
}

// Writes records, given in text format, with pages of `page_records`; 0 is the default.
inline void WriteTable(const std::string& path, const Schema& schema,
                       const std::vector<std::string>& texts, uint32_t page_records = 0,
                       uint32_t row_group_records = 0) {
  google::protobuf::DynamicMessageFactory factory;
  Records records;
  for (const std::string& text : texts)
    records.push_back(FromText(*factory.GetPrototype(&schema.root()), text));
  WriteOptions options{.page_records = page_records};
  if (row_group_records > 0) options.row_group_records = row_group_records;
  WriteRecords(path, schema, records, options);
}

inline constexpr Optimizations kNoOptimizations{false, false, false, false, false, false, false};

inline absl::StatusOr<std::string> RunAsText(const std::string& sql, const QueryOptions& options,
                                             const TextOptions& text) {
  absl::StatusOr<Query> query = Query::Prepare(sql, options);
  if (!query.ok()) return query.status();
  StringOutput output;
  if (absl::Status status = query->WriteText(text, output); !status.ok()) return status;
  return output.text();
}

// The rows as CSV, without the header.
inline std::string CsvRows(const std::string& sql, const QueryOptions& options) {
  const std::string text = Must(RunAsText(sql, options, {ResultFormat::kCsv, "NULL", true}));
  return text.substr(text.find('\n') + 1);
}

}  // namespace pinstripe::test
