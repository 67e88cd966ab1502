#include "tests/fuzz/sample_files.h"

#include <absl/strings/escaping.h>

#include "pinstripe/inspect.h"
#include "tests/support/json.h"
#include "tests/support/random.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

const Resources kOneThread = {.threads = 1};

// Text format for record `i` of a sample.
std::string RecordText(const std::string& name, uint64_t i, Random& random) {
  if (name == "Integers") {
    return absl::StrCat("id: ", 1'000'000 * i + 1000 * random.Below(8),
                        " price: ", i == 70 ? "nan" : absl::StrCat(random.Below(9), ".25"),
                        " at { seconds: ", random.OneIn(50) ? 1 << 30 : random.Below(4),
                        " nanos: ", i / 100 * 999, " } name: 'n", random.Below(3), "'",
                        i % 64 == 5 ? " items { key: 'k' nums: [1, -2] }" : "");
  }
  if (name == "Nested") {
    return i == 0 ? "child { child { child { child { child { child { id: 1 name: 'deep' } } } } } }"
           : i == 1 ? ""
                    : absl::StrCat("id: ", i, " name: 'n", i % 3, "' grade: ", i % 3,
                                   " items { key: 'k' nums: [", i,
                                   ", 7] } items {} weights { key: 'w' value: 0.5 }");
  }
  if (name == "Groups")
    return absl::StrCat("id: ", i,
                        " Head { title: 't' } Line { qty: 1 Note { body: 'b' } Note {} } Line {}");
  if (name == "Words") {
    return absl::StrCat("name: 'page number ", i * 37, "' id: ", i == 9 ? 1 << 30 : i * 7 % 101);
  }
  if (name == "Fsst") {
    std::string text;
    while (text.size() < 62'000) text += "abcdefgh";
    return "name: '" + text + "'";
  }
  return absl::StrCat("name: 'a name that recurs ", i, "' id: ", Random(i % 7).Bits() >> 40,
                      " items { nums: [", i % 5 * 1000 + i, ", ", random.Below(2), "] }");
}

constexpr char kJson[] = R"(
    {"id":1,"name":"n1","price":1.50,"at":"2024-05-01 12:00:00+02","items":[{"key":"k","nums":[1]},null]}
    {"id":"x","name":null,"price":2,"items":[]})";

absl::StatusOr<std::string> Cat(const std::string& path, ReadOptions options, Framing framing) {
  options.resources = kOneThread;
  StringOutput output;
  PIN_RETURN_IF_ERROR(ExportRecords({path}, options, framing, output).status());
  return output.text();
}

std::vector<Reading> MakeReadings() {
  std::vector<Reading> readings;
  const auto add_cat = [&](const char* name, const ReadOptions& options, Framing framing) {
    readings.push_back(
        {name, [=](const std::string& path) { return Cat(path, options, framing); }});
  };
  add_cat("cat --to delimited", {}, Framing::kDelimited);
  add_cat("cat", {}, Framing::kJson);
  add_cat("cat --to text", {.limit = 3}, Framing::kText);
  add_cat("cat --where", {.columns = {"id", "items.nums"}, .where = "name = 'n1'"}, Framing::kJson);
  using View = InspectOptions::View;
  for (const View view : {View::kSummary, View::kSchema, View::kLevels, View::kPages}) {
    readings.push_back({"inspect", [view](const std::string& path) -> absl::StatusOr<std::string> {
                          StringOutput output;
                          PIN_RETURN_IF_ERROR(Inspect(path, {.view = view}, output));
                          return output.text();
                        }});
  }
  for (const char* sql :
       {"SELECT * FROM t",
        "SELECT COUNT(*), MIN(id), MAX(name), MAX(price), SUM(items.nums), MIN(at) FROM t",
        "SELECT name, COUNT(*), SUM(items.nums), COUNT(DISTINCT id) FROM t GROUP BY 1 ORDER BY 1",
        "SELECT id, price, at, items.key FROM t WHERE id = 3 OR name IN ('n2', 'x') AND price < 1",
        "SELECT id, COUNT(id) FROM t GROUP BY 1 ORDER BY 1 DESC LIMIT 5",
        "SELECT n, i.key, COUNT(items) FROM t, UNNEST(items) i, UNNEST(i.nums) n GROUP BY ALL "
        "ORDER BY ALL",
        "SELECT grade, 9 % (id + 1), weights['w'], SUM(items.nums) WITHIN RECORD FROM t WHERE name "
        "LIKE '%1%'",
        "SELECT COUNT(*), MAX(b.name) FROM t a JOIN t b ON a.id = b.id WHERE a.id > 2",
        "SELECT grade, at.seconds, at.nanos, COUNT(*), MEDIAN(id), SUM(id) FROM t GROUP BY ALL "
        "ORDER BY ALL"}) {
    readings.push_back({sql, [sql](const std::string& path) {
                          return RunAsText(sql, {{{"t", path}}, kOneThread}, {ResultFormat::kJson});
                        }});
  }
  return readings;
}

}  // namespace

std::string MakeSampleFile(const std::string& name) {
  const Folder folder;
  const std::string path = folder.Path("t.pin");
  if (name == "Inferred") {
    const Schema schema = InferSchema(kJson);
    WriteRecords(path, schema, ConvertJson(schema, kJson).records);
    return ReadFile(path);
  }
  const Schema schema = name == "Groups"
                            ? SchemaNamed("edge2.Grouped")
                            : Must(Schema::FromProtoFiles({SourcePath("tests/fuzz/sample.proto")}));
  google::protobuf::DynamicMessageFactory factory;
  Random random(1);
  Records records(name == "Integers" ? 300
                  : name == "Nested" ? 7
                  : name == "Groups" ? 2
                  : name == "Fsst"   ? 1
                                     : 100);
  for (size_t i = 0; i < records.size(); ++i)
    records[i] = FromText(*factory.GetPrototype(&schema.root()), RecordText(name, i, random));
  WriteOptions options{.compression = name == "Snappy" ? Compression::kSnappy
                                      : name == "Zstd" ? Compression::kZstd
                                                       : Compression::kNone};
  if (name == "Nested") {
    records[1] = absl::HexStringToBytes("d00501");  // An unknown field.
    options = {.page_records = 3, .row_group_records = 5, .sort_by = {"id"}, .bloom = {"name"}};
  }
  WriteRecords(path, schema, records, options);
  return ReadFile(path);
}

const std::vector<Reading>& Readings() {
  static const std::vector<Reading> kReadings = MakeReadings();
  return kReadings;
}

}  // namespace pinstripe::test
