// Input: the choice of a table and of how to run, then SQL. The query is prepared and run, on files
// in memory that are all it can reach. Its JSON must be JSON, and its records must fit their
// schema.
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>
#include <re2/re2.h>
#include <simdjson.h>

#include <atomic>
#include <map>

#include "tests/fuzz/target.h"
#include "tests/query/script.h"
#include "tests/support/json.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

// Findings choose one by its place, so they keep it. The last is inferred from kJson.
const std::vector<std::string> kTypes = {"workload.Request",     "edge3.Flat",     "edge3.Known",
                                         "edge3.Maps",           "edge3.Tree",     "edge2.Flat",
                                         "edge2.Grouped",        "edge2.Extended", "paper.Document",
                                         "traces.ResourceSpans", "traces.Span",    "inferred"};

constexpr char kJsonRecords[] = R"(
    {"id":1,"status":200,"at":"2024-05-01T12:00:00Z","nums":[1,null,[2.5]],"user-agent":"a"}
    {"id":null,"status":"timeout","spans":[{"name":"db"},null],"big":18446744073709551616}
    {"labels":{"1":0,"2":0,"3":0,"4":0,"5":0,"6":0,"7":0,"8":0,"9":null},"nums":[],"dbl":1.50})";

class FilesInMemory final : public FileSystem {
 public:
  absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const override {
    if (!files.contains(pattern)) return absl::NotFoundError("no such file");
    return std::vector{pattern};
  }
  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return std::make_unique<File>(*files.find(path));
  }

  std::map<std::string, std::string> files;

 private:
  struct File final : RandomAccessInput {
    explicit File(const std::pair<const std::string, std::string>& entry) : file(entry) {}
    const std::string& name() const override { return file.first; }
    uint64_t size_bytes() const override { return file.second.size(); }
    absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
      file.second.copy(into.data(), into.size(), offset);
      return absl::OkStatus();
    }
    const std::pair<const std::string, std::string>& file;
  };
};

// The queries of tests/query/scripts, each after the place of its type, and each type's longest
// table.
struct Scripts {
  Scripts() {
    for (const std::string& name : ScriptNames()) {
      size_t type = 0;
      for (const Block& block : ParseScript(ReadFile(ScriptPath(name)))) {
        if (block.kind == "records") {
          type = std::ranges::find(kTypes, block.argument) - kTypes.begin();
          if (block.input.size() > records[block.argument].size())
            records[block.argument] = block.input;
        } else if (const std::string sql = absl::StrJoin(block.input, "\n"); !sql.empty()) {
          queries.emplace_back(type % kTypes.size(), sql);
        }
      }
    }
  }

  std::vector<std::pair<size_t, std::string>> queries;
  std::map<std::string, std::vector<std::string>> records;
};

// Each type has a file of the scripts' records, and one of random records with extreme values.
std::shared_ptr<const FilesInMemory> MakeFiles() {
  auto system = std::make_shared<FilesInMemory>();
  const Folder folder;
  Scripts scripts;
  Random random(1);
  for (const std::string& type : kTypes) {
    const bool inferred = type == kTypes.back();
    const Schema schema = inferred ? InferSchema(kJsonRecords) : SchemaNamed(type);
    google::protobuf::DynamicMessageFactory factory;
    const google::protobuf::Message& prototype = *factory.GetPrototype(&schema.root());
    Records plain = inferred ? ConvertJson(schema, kJsonRecords).records : Records();
    for (const std::string& text : scripts.records[type])
      plain.push_back(FromText(prototype, text));
    Records extreme(7);
    for (std::string& record : extreme) {
      const std::unique_ptr<google::protobuf::Message> message(prototype.New());
      FillRandomly(random, *message);
      record = DeterministicBytes(*message);
    }
    for (const auto& [name, records] : {std::pair(type, plain), {type + ".random", extreme}}) {
      WriteRecords(folder.Path(name), schema, records, {.page_records = 3, .row_group_records = 5});
      system->files[name] = ReadFile(folder.Path(name));
    }
  }
  return system;
}

absl::Status Deliver(Query& query, size_t form) {
  if (form == 0) return query.Rows().status();
  if (form == 1) {
    PIN_ASSIGN_OR_RETURN(const Schema schema, query.RecordSchema());
    google::protobuf::DynamicMessageFactory factory;
    const std::unique_ptr<google::protobuf::Message> message(
        factory.GetPrototype(&schema.root())->New());
    return query.ForEachRecord([&](std::string_view record) {
      EXPECT_TRUE(message->ParsePartialFromString(std::string(record)));
      return absl::OkStatus();
    });
  }
  constexpr ResultFormat kFormats[] = {ResultFormat::kTable, ResultFormat::kCsv,
                                       ResultFormat::kJson};
  StringOutput output;
  PIN_RETURN_IF_ERROR(query.WriteText({kFormats[form - 2]}, output));
  if (kFormats[form - 2] != ResultFormat::kJson) return absl::OkStatus();
  simdjson::dom::parser parser;
  for (const absl::string_view line : absl::StrSplit(output.text(), '\n', absl::SkipEmpty())) {
    // It refuses integers of over 64 bits.
    EXPECT_THAT(parser.parse(std::string(line)).error(),
                testing::AnyOf(simdjson::SUCCESS, simdjson::NUMBER_ERROR))
        << line;
  }
  return absl::OkStatus();
}

void RunSql(std::string_view input) {
  static const std::shared_ptr<const FilesInMemory> kFiles = MakeFiles();
  const std::string& type = kTypes[TakeChoice(input, kTypes.size())];
  const size_t manner = TakeChoice(input);
  // These make up to a gigabyte a row, unless they are given a small count.
  static const RE2 kGrows("(?i)repeat|pad", RE2::Latin1);
  static const RE2 kGrowsLittle(R"((?i)(repeat|pad)\([^(),]*, *-?\d{1,2}[,)])", RE2::Latin1);
  std::string rest(input);
  RE2::GlobalReplace(&rest, kGrowsLittle, "");
  if (RE2::PartialMatch(rest, kGrows)) return;
  QueryOptions options{.tables = {{"t", manner % 2 == 0 ? type : type + ".random"}},
                       .file_system = kFiles};
  if (manner % 7 == 0) options.optimizations = kNoOptimizations;
  options.parameters["1"] = {.kind = Value::Kind::kInteger, .integer = 2};
  // A few words can ask for a product of billions of rows.
  std::atomic<int> checks_left = 200;
  options.resources = {.threads = 1, .memory_limit_bytes = 64 << 20, .check_interrupt = [&] {
                         return --checks_left > 0 ? absl::OkStatus() : absl::CancelledError("long");
                       }};
  absl::StatusOr<Query> query = Query::Prepare(input, options);
  const absl::Status status = query.ok() ? Deliver(*query, manner % 5) : query.status();
  EXPECT_FALSE(absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsDataLoss(status))
      << status;
}

std::vector<std::string> SqlSeeds() {
  std::vector<std::string> seeds;
  for (const auto& [type, sql] : Scripts().queries)
    seeds.push_back(Choice(type) + Choice(seeds.size()) + sql);
  for (const char* sql :
       {"SELECT * FROM t",
        "SELECT status, MAX(at), SUM(nums), COUNT(spans.name), MIN(big) FROM t GROUP BY 1",
        R"(SELECT labels['1'], "user-agent", x FROM t, UNNEST(nums) x WHERE dbl > $1 ORDER BY x)",
        "EXPLAIN ANALYZE SELECT a.id FROM t a JOIN t b USING (id) EXCEPT ALL SELECT 1",
        "SELECT LAG(id, 1, 0) OVER w, NTILE(2) OVER w, NTH_VALUE(id, 2) OVER w FROM t WINDOW w AS "
        "(ORDER BY id)",
        "SELECT SUM(id) OVER (PARTITION BY dbl ORDER BY id RANGE BETWEEN 1 PRECEDING AND 2 "
        "FOLLOWING) FROM t",
        "SELECT MEDIAN(id) OVER (ORDER BY at GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM t",
        "SELECT MIN(at) OVER (ORDER BY at DESC RANGE INTERVAL 1 DAY PRECEDING), COUNT(*) OVER "
        "(ROWS 1 PRECEDING) FROM t"})
    seeds.push_back(Choice(kTypes.size() - 1) + Choice(2 * seeds.size()) + sql);
  return seeds;
}

// Words, and constants at the edges of their types, that can stand in the same place.
struct WordClass {
  WordClass(const char* pattern, const std::string& text, std::vector<std::string> more = {})
      : regex(std::make_unique<RE2>(pattern)), words(std::move(more)) {
    re2::StringPiece rest(text);
    for (std::string word; RE2::FindAndConsume(&rest, *regex, &word);) words.push_back(word);
    std::ranges::sort(words);
    words.erase(std::unique(words.begin(), words.end()), words.end());
  }

  std::unique_ptr<RE2> regex;
  std::vector<std::string> words;
};

std::vector<WordClass> MakeWordClasses() {
  std::string text = absl::StrJoin(SqlSeeds(), " ");
  std::string manual = ReadFile(SourcePath("docs/sql.md"));
  RE2::GlobalReplace(&manual, "`([A-Z_0-9]+)`", "\\1(");
  std::vector<WordClass> classes;
  classes.emplace_back(R"(\b([A-Z][A-Z_0-9]+\())", text + manual);
  classes.emplace_back(R"(\b([A-Z]{2,} ))", text);
  classes.emplace_back(R"(\b([a-z][a-z_0-9.]*))", text);
  classes.emplace_back(R"(( [-+*/%^&|<>=]+ ))", text,
                       std::vector<std::string>{" // ", " << ", " >> ", " || "});
  classes.emplace_back(R"((\([^()]*\)))", text);
  classes.emplace_back(R"(( (?:WHERE|GROUP BY|ORDER BY|HAVING|JOIN|LIMIT|UNION|QUALIFY) [^\n()]*))",
                       text);
  classes.emplace_back(R"(('[^'\n]*'|\b[0-9][0-9.e]*))", text);
  classes.emplace_back(
      R"(('[^'\n]*'|\b[0-9a-z][0-9a-z_.]*))", "",
      std::vector<std::string>{"NULL",
                               "TRUE",
                               "0",
                               "-1",
                               "64",
                               "0.5",
                               "2147483648",
                               "4294967296",
                               "9223372036854775807",
                               "(-9223372036854775808)",
                               "18446744073709551615",
                               "1e308",
                               "-1e19",
                               "'nan'::DOUBLE",
                               "'-inf'::FLOAT",
                               "'170141183460469231731687303715884105727'::HUGEINT",
                               "'-170141183460469231731687303715884105728'::HUGEINT",
                               "''",
                               "'\xc3\xa9'",
                               "x'ff'",
                               "DATE '0001-01-01'",
                               "TIMESTAMP '9999-12-31 23:59:59.999999999'",
                               "INTERVAL 0 DAY",
                               "TO_SECONDS(-315576000000)",
                               "(SELECT 1)"});
  return classes;
}

void ReplaceWord(Random& random, std::string& input) {
  static const std::vector<WordClass> kClasses = MakeWordClasses();
  const WordClass& chosen = kClasses[random.Below(kClasses.size())];
  std::vector<re2::StringPiece> places;
  re2::StringPiece rest(input);
  for (re2::StringPiece word; RE2::FindAndConsume(&rest, *chosen.regex, &word);)
    places.push_back(word);
  if (places.empty()) return;
  const re2::StringPiece place = places[random.Below(places.size())];
  input.replace(place.data() - input.data(), place.size(),
                chosen.words[random.Below(chosen.words.size())]);
}

}  // namespace

FuzzTarget SqlTarget() { return {"sql", RunSql, SqlSeeds, ReplaceWord}; }

}  // namespace pinstripe::test
