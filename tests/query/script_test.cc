// Runs the files in scripts/. Each is a series of blocks with blank lines between them:
//
//   records TYPE     the table t from here on: a record a line in text format, or "(empty)"
//   query [FORMAT]   SQL, then "----", then its rows. FORMAT is csv (the default, without the
//                    header), headed (CSV with it), json, table, or pin (written to a file, which
//                    is then selected as JSON)
//   error            SQL, then "----", then text that its error must have
//
// Lines that start with # are comments. Every query runs on pages of several sizes, with the
// optimisations on and off.
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include <toml++/toml.h>

#include "tests/query/script.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

// One table, written with pages and row groups of several sizes.
class Layouts {
 public:
  void Write(const std::string& type, const std::vector<std::string>& records) {
    const Schema schema = SchemaNamed(type);
    options_.clear();
    for (const auto& [page, row_group] :
         {std::pair(0, 0), {1, 1}, {2, 2}, {3, 3}, {1, 0}, {2, 4}}) {
      const std::string path = folder_.Path(absl::StrCat(page, "_", row_group, ".pin"));
      WriteTable(path, schema, records, page, row_group);
      options_.push_back({{{"t", path}}, {.threads = 3}});
      options_.push_back({{{"t", path}}, {.threads = 1}, kNoOptimizations});
    }
  }

  const std::vector<QueryOptions>& options() const { return options_; }

 private:
  Folder folder_;
  std::vector<QueryOptions> options_ = {{}};
};

absl::StatusOr<std::string> Answer(const std::string& sql, const std::string& format,
                                   const QueryOptions& options) {
  if (format == "pin") {
    const Folder folder;
    absl::StatusOr<Query> query = Query::Prepare(sql, options);
    absl::Status status = query.ok() ? query->WriteFile(folder.Path("out.pin")) : query.status();
    if (!status.ok()) return status;
    return Answer("SELECT * FROM t", "json", {{{"t", folder.Path("out.pin")}}});
  }
  const ResultFormat as = format == "json"    ? ResultFormat::kJson
                          : format == "table" ? ResultFormat::kTable
                                              : ResultFormat::kCsv;
  absl::StatusOr<std::string> text = RunAsText(sql, options, {as, "NULL"});
  if (text.ok() && format.empty()) text->erase(0, text->find('\n') + 1);
  return text;
}

class Script : public testing::TestWithParam<std::string> {};

TEST_P(Script, GivesItsRows) {
  const std::string path = ScriptPath(GetParam());
  const std::vector<Block> blocks = ParseScript(ReadFile(path));
  ASSERT_FALSE(blocks.empty());
  Layouts layouts;
  for (const Block& block : blocks) {
    if (block.kind == "records") {
      layouts.Write(block.argument, block.input);
      continue;
    }
    ASSERT_THAT(block.kind, testing::AnyOf("query", "error")) << path << ":" << block.line;
    ASSERT_TRUE(block.kind == "query" || !absl::StripAsciiWhitespace(block.expected).empty())
        << path << ":" << block.line << ": give text that the error must have";
    const std::string sql = absl::StrJoin(block.input, "\n");
    for (const QueryOptions& options : layouts.options()) {
      const absl::StatusOr<std::string> answer = Answer(sql, block.argument, options);
      const std::string got = answer.ok() ? *answer : std::string(answer.status().message()) + "\n";
      const bool right =
          block.kind == "query"
              ? answer.ok() && got == block.expected
              : !answer.ok() && got.find(block.expected.substr(0, block.expected.size() - 1)) !=
                                    std::string::npos;
      if (right) continue;
      ADD_FAILURE_AT(path.c_str(), block.line)
          << sql << "\nin layout " << &options - layouts.options().data() << " gave\n"
          << got << "and not\n"
          << block.expected;
      break;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sql, Script, testing::ValuesIn(ScriptNames()),
                         [](const auto& script) { return script.param; });

std::vector<std::string> Texts(const toml::node& array) {
  std::vector<std::string> texts;
  for (const toml::node& item : *array.as_array()) texts.push_back(*item.value<std::string>());
  return texts;
}

TEST(Statistics, CasesGiveTheirRowsAtEveryPageSize) {
  const toml::table cases = toml::parse_file(SourcePath("testdata/cases/stats.toml"));
  ASSERT_FALSE(cases.empty());
  Layouts layouts;
  for (const auto& [name, node] : cases) {
    const toml::table& entry = *node.as_table();
    layouts.Write(*entry["type"].value<std::string>(), Texts(entry.at("records")));
    std::string expected;
    for (const toml::node& row : *entry["rows"].as_array()) {
      std::vector<std::string> cells = Texts(row);
      std::replace(cells.begin(), cells.end(), std::string(), std::string("\"\""));
      expected += absl::StrJoin(cells, ",") + "\n";
    }
    for (const QueryOptions& options : layouts.options()) {
      EXPECT_EQ(CsvRows(*entry["sql"].value<std::string>(), options), expected)
          << name << " in " << options.tables.at("t");
    }
  }
}

}  // namespace
}  // namespace pinstripe::test
