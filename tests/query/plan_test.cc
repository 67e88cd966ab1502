// What the passes make of a plan. Its results are compared with DuckDB's in tests/differential.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "query/prepared_query.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

class Passes : public testing::Test {
 protected:
  Passes() {
    for (const auto& [name, count] : {std::pair("large", 300), {"medium", 30}, {"small", 3}}) {
      std::vector<std::string> records;
      for (int i = 0; i < count; ++i)
        records.push_back(absl::StrFormat("user_id: %d status: %d spans { name: 'a' }", i, i % 3));
      options_.tables[name] = folder_.Path(name);
      WriteTable(folder_.Path(name), SchemaNamed("workload.Request"), records, 100, 1000);
    }
  }

  // The lines of EXPLAIN without their figures, and with a scan shown by the columns it reads.
  std::string Outline(const std::string& sql) {
    std::string outline = "\n";
    for (std::string& line : query::PreparedQuery(sql, options_).Explain()) {
      const std::string_view text = std::string_view(line).substr(line.find_first_not_of(' '));
      if (text.starts_with("Scan") || text.starts_with("files") || text.starts_with("run-time"))
        continue;
      if (text.starts_with("columns")) line.erase(0, 2);
      outline += line.substr(0, std::min(line.find("  (est"), line.find("; est"))) + "\n";
    }
    return outline;
  }

  Folder folder_;
  QueryOptions options_;
};

TEST_F(Passes, JoinTheLargestTableToOneThatItHasAKeyFor) {
  EXPECT_EQ(Outline("SELECT l.url FROM small s, medium m, large l "
                    "WHERE s.status = m.status AND m.user_id = l.user_id AND l.status > 0"),
            R"(
Project url
  Hash join, inner, on s.status = m.status; build side: s
    Hash join, inner, on m.user_id = l.user_id; build side: m
      Filter l.status > 0
        columns: user_id, status, url
      columns: status, user_id
    columns: status
)");
}

TEST_F(Passes, MakeAnOuterJoinInnerIfAConditionRemovesItsNulls) {
  const std::string sql = "SELECT 1 FROM large l LEFT JOIN small s USING (user_id) WHERE ";
  EXPECT_THAT(Outline(sql + "LOWER(s.url) = 'a'"), testing::HasSubstr("join, inner"));
  EXPECT_THAT(Outline(sql + "COALESCE(s.status, 2) > 1"), testing::HasSubstr("join, left"));
  // The cast may fail on records of s that join nothing.
  EXPECT_THAT(Outline(sql + "CAST(s.url AS INTEGER) > 1"), testing::HasSubstr("join, left"));
  EXPECT_THAT(Outline("SELECT 1 FROM large l LEFT JOIN small s USING (user_id) "
                      "JOIN medium m ON m.status = s.status"),
              testing::Not(testing::HasSubstr("join, left")));
}

TEST_F(Passes, FindAKeyInBothSidesOfAnOr) {
  EXPECT_THAT(Outline("SELECT 1 FROM large l, small s WHERE (l.user_id = s.user_id AND "
                      "l.status = 1) OR (s.status = 2 AND l.user_id = s.user_id)"),
              testing::HasSubstr("Hash join, inner, on l.user_id = s.user_id AND"));
}

TEST_F(Passes, FilterRecordsBeforeUnnestingThem) {
  EXPECT_EQ(Outline("SELECT 1 FROM large, UNNEST(spans) s WHERE status = 1 AND s.name = 'a'"), R"(
Project 1
  Filter s.name = 'a'
    Unnest spans
      Filter status = 1
        columns: status, spans.name
)");
}

TEST_F(Passes, RequireOnlyTheFieldsThatTheResultNeeds) {
  EXPECT_THAT(Outline("SELECT a FROM (SELECT status + 1 AS a, LOWER(url), spans.name FROM large)"),
              testing::EndsWith(" columns: status\n"));
}

}  // namespace
}  // namespace pinstripe::test
