#include "pinstripe/sql_text.h"

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

using testing::ElementsAre;

TEST(SqlText, OnlyASemicolonOutsideQuotesAndCommentsEndsAStatement) {
  const Statements statements = SplitStatements("-- ;\n a ';' \";\"; ; b /* ; */; c 'd;");
  EXPECT_THAT(statements.finished, ElementsAre("a ';' \";\";", "b /* ; */;"));
  EXPECT_EQ(statements.unfinished, "c 'd;");
  EXPECT_EQ(SplitStatements("a; -- b\n").unfinished, "");
  EXPECT_EQ(SplitStatements("a; /* b;").unfinished, "/* b;");
}

TEST(SqlText, CompletesWhatCouldStandAtTheCursor) {
  const Folder folder;
  WriteTable(folder.Path("d.pin"), SchemaNamed("paper.Document"), {"DocId: 1"});
  WriteTable(folder.Path("traces.pin"), SchemaNamed("traces.ResourceSpans"), {""});
  const std::string traces = "'" + folder.Path("traces.pin") + "'";
  QueryOptions options;
  options.tables["docs"] = folder.Path("d.pin");
  // The bar is the cursor.
  const std::pair<std::string, std::string> cases[] = {
      {"|", "DESCRIBE EXPLAIN SELECT VALUES WITH"},
      {"SELECT 1; sel|", "select"},
      {"SELECT |", "DocId Links Name"},
      {"SELECT name.language.|", "Code Country"},
      {"SELECT * FROM |", "docs"},
      {"SELECT * FROM docs WHE|", "WHEN WHERE"},
      {"SELECT quantile_|", "quantile_cont( quantile_disc("},
      {"SELECT ROW_N|", "ROW_NUMBER("},
      {"SELECT d.| FROM docs d", "DocId Links Name"},
      {"SELECT n.| FROM docs, UNNEST(Name) AS n WHERE", "Language Url"},
      {"SELECT * FROM docs, UNNEST(Name.L|", "Language"},
      {"SELECT * FROM docs a JOIN docs b ON b.Links.|", "Backward Forward"},
      {"SELECT DocId AS \"my id\" FROM docs ORDER BY my|", "\"my id\""},
      {"WITH w AS (SELECT DocId AS zed FROM docs) SELECT ze| FROM w", "zed"},
      {"WITH wide AS (SELECT 1) SELECT * FROM w|", "wide"},
      {"SELECT * FROM (SELECT reso| FROM " + traces + ")", "resource"},
      {"SELECT resource.attributes['a.b'].str| FROM " + traces, "string_value"},
      {"SELECT 1 FROM " + traces + "; SELECT scope_s|", "scope_spans"},
      {"SELECT nothing.| FROM 'missing.pin'", ""},
      {"SELECT 'Doc|", ""},
  };
  for (auto [text, words] : cases) {
    const size_t cursor = text.find('|');
    EXPECT_EQ(absl::StrJoin(CompleteSql(text.erase(cursor, 1), cursor, options).words, " "), words)
        << text;
  }
}

TEST(SqlText, CompletesAnyPartOfAStatementAtAnyPlace) {
  const std::string sql =
      "WITH w(a) AS (SELECT 1) SELECT x.(p.q)['é'].\"y\" FROM w JOIN (DESCRIBE w) ON a /* c */; "
      ").a";
  for (size_t size = 0; size <= sql.size(); ++size) {
    for (size_t cursor = 0; cursor <= size; ++cursor)
      ASSERT_LE(CompleteSql(sql.substr(0, size), cursor, {}).begin, cursor) << size;
  }
}

}  // namespace
}  // namespace pinstripe::test
