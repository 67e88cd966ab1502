// SQL on .pin files. docs/sql.md describes the language.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/options.h"
#include "pinstripe/output.h"
#include "pinstripe/schema.h"

namespace pinstripe {

// Switches for testing and measuring. None of them changes a result.
struct Optimizations {
  // Skip pages, and conditions, that the statistics decide.
  bool skip_by_statistics = true;
  // Take COUNT, MIN, MAX and SUM of whole pages from their statistics.
  bool answer_from_statistics = true;
  // Decode only the surviving values of a page where they are few.
  bool late_materialization = true;
  // Run the terms of WHERE in the order that has proved cheapest.
  bool reorder_conditions = true;
  // Evaluate functions and conditions once for each dictionary entry or run.
  bool evaluate_on_dictionaries = true;
  // Find groups by dictionary code or small integer, without hashing.
  bool group_on_codes = true;
  // Under LIMIT, keep only the rows that can still be among the first.
  bool top_n = true;
};

// One cell of a result, or a parameter.
struct Value {
  enum class Kind {
    kNull,
    kBool,       // `integer` is 0 or 1.
    kInteger,    // `integer`.
    kDouble,     // `real`. Floats are widened.
    kString,     // `text`.
    kBytes,      // `text`.
    kEnum,       // `integer` is the number and `text` the name.
    kTimestamp,  // `integer` is nanoseconds since 1970 UTC.
    kDate,       // The same, at midnight.
    kDuration,   // `integer` is nanoseconds.
    kMessage,    // `text` is JSON.
    kList,       // `items`. There is one level of lists for each repeated field on the path.
  };

  Kind kind = Kind::kNull;
  __int128 integer = 0;
  double real = 0;
  std::string text;
  std::vector<Value> items;
};

struct QueryOptions {
  // For each table name, a path, a folder or a glob.
  std::map<std::string, std::string> tables;
  Resources resources;
  Optimizations optimizations;
  // The value of `$name` under "name". That of `$1`, or of the first `?`, is under "1".
  std::map<std::string, Value> parameters;
  // More places to look for the type in `payload.(pkg.Type)`, after the table's own schema.
  std::vector<Schema> schemas;
  std::shared_ptr<const FileSystem> file_system = FileSystem::Local();
};

// One value for each selected expression.
using Row = std::vector<Value>;

enum class ResultFormat {
  kTable,  // Aligned for reading, with control characters escaped.
  kCsv,    // A header row, then a column for each selected expression.
  kJson,   // One object a line, nested as the records are.
};

struct TextOptions {
  ResultFormat format = ResultFormat::kTable;
  // Stands for NULL. By default that is "NULL" in a table and nothing in CSV.
  std::optional<std::string> null_text;
  // In CSV, a string that a spreadsheet would run as a formula gets a leading apostrophe, unless
  // this is set.
  bool raw = false;
  // A table is fitted to this many columns of a terminal: cells wrap, and nested values are laid
  // out. 0 gives each row one line.
  size_t width = 0;
  // The query ends after this many rows, and a table with a `width` is cut to 1 or 2 times as many
  // lines. 0 is no limit.
  uint64_t max_rows = 0;
  // Text has no place for unknown fields. If this is set, to select whole records or messages of a
  // table that has some is InvalidArgument.
  bool refuse_unknown_fields = false;
};

struct TextSummary {
  uint64_t rows = 0;
  // What `max_rows` has left out: further rows, or parts of those that were written.
  bool has_more_rows = false;
  bool has_cut_values = false;
};

// A query that is ready to run. It owns all that it needs, and keeps its files open.
//
// Each method below that returns a status runs the query anew, on threads of its own that end
// before it returns. Use a Query from one thread at a time. A callback is called in the order of
// the result, one call at a time though from any thread; a failure from it ends the run and is
// returned. A value that cannot be computed is InvalidArgument or OutOfRange and points at its
// place in the query, and a damaged file is DataLoss. Part of the result may have been delivered
// by then.
class Query {
 public:
  // A mistake in `sql` is InvalidArgument and points at its place. A missing file is NotFound.
  static absl::StatusOr<Query> Prepare(std::string_view sql, const QueryOptions& options = {});
  Query(Query&&) noexcept;
  Query& operator=(Query&&) noexcept;
  ~Query();

  // For each selected expression: its alias, or else its path or its text.
  std::vector<std::string> column_names() const;
  // The files that it reads.
  const std::vector<std::string>& files() const;

  absl::StatusOr<std::vector<Row>> Rows();
  absl::Status ForEachRow(const std::function<absl::Status(Row row)>& consume);
  // The fastest: rows that `consume` does not move away lend their memory to later ones.
  absl::Status ForEachRunOfRows(const std::function<absl::Status(std::span<Row> rows)>& consume);

  // The message type of the result: the table's own for whole records, an inferred one for keys of
  // JSON, and else pinstripe.result.Row. This does not run the query.
  absl::StatusOr<Schema> RecordSchema() const;

  // Gives each row as wire bytes of RecordSchema(), which are valid during the call.
  absl::Status ForEachRecord(const std::function<absl::Status(std::string_view record)>& consume);

  // Does not commit `output`. Fills in `summary`, unless that is null.
  absl::Status WriteText(const TextOptions& options, Output& output,
                         TextSummary* summary = nullptr);

  // Writes a .pin file of RecordSchema(). After a failure, whatever was at `path` is untouched.
  absl::Status WriteFile(const std::string& path, const WriteOptions& options = {});

 private:
  class Impl;
  explicit Query(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace pinstripe
