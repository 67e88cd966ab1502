// The library's interface, and what shows only on more records than a script has.
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kRecords = 60000;

// Record i has the id i, one of 1,000 strings, and i % 3 numbers, which are i and then -i.
class Engine : public testing::Test {
 protected:
  Engine() {
    std::vector<std::string> records;
    for (int i = 0; i < kRecords; ++i) {
      const std::string numbers = i % 3 == 0   ? ""
                                  : i % 3 == 1 ? absl::StrCat(i)
                                               : absl::StrCat(i, ",", -i);
      records.push_back(absl::StrFormat("id: %d part { n: %d name: 'n%d' } nums: [%s]", i,
                                        i * 7919 % kRecords, i % 1000, numbers));
    }
    WriteTable(folder_.Path("t.pin"), SchemaNamed("edge3.Nested"), records, 1000, 10000);
  }

  // The rows, which must be the same without the optimisations.
  std::string Rows(const std::string& sql) const {
    std::string rows = CsvRows(sql, options_);
    EXPECT_EQ(CsvRows(sql, {options_.tables, {.threads = 1}, kNoOptimizations}), rows);
    return rows;
  }
  std::string Plan(const std::string& sql) const { return Must(RunAsText(sql, options_, {})); }

  Folder folder_;
  QueryOptions options_{{{"t", folder_.Path("t.pin")}}, {.threads = 5}};
};

TEST_F(Engine, StatisticsSkipAndAnswerPages) {
  const std::string sql =
      "SELECT COUNT(*), SUM(id), MAX(nums) FROM t WHERE id BETWEEN 1500 AND 4999";
  EXPECT_EQ(Rows(sql), "3500,11373250,4999\n");
  EXPECT_THAT(Plan("EXPLAIN ANALYZE " + sql),
              AllOf(HasSubstr("pages read: 1, skipped: 56, answered from statistics: 3"),
                    HasSubstr("rows: 3500"), HasSubstr("a row layout would read")));
  EXPECT_THAT(Plan("EXPLAIN " + sql),
              AllOf(HasSubstr("(estimated rows: 3500)"), HasSubstr("estimated bytes")));
  for (const char* query :
       {"SELECT id FROM t WHERE nums < -59500",
        "SELECT id FROM t WHERE SOME(nums = 59998) AND id > 0",
        "SELECT n FROM t, UNNEST(nums) n WHERE n > 59500",
        "SELECT id FROM t WHERE TIMESTAMP_SECONDS(id) < '1970-01-01 00:10'",
        "SELECT x FROM (SELECT id * 2 AS x FROM t WHERE part.n > 5) WHERE x IN (2, 4)"}) {
    EXPECT_THAT(Plan(std::string("EXPLAIN ANALYZE ") + query),
                HasSubstr("pages read: 1, skipped: 59"))
        << query;
  }
}

TEST_F(Engine, FewSurvivorsAreDecodedAtTheirPositions) {
  EXPECT_EQ(Rows("SELECT id, part.name, nums FROM t WHERE part.n = 15838"), "2,n2,\"[2,-2]\"\n");
  EXPECT_THAT(Plan("EXPLAIN ANALYZE SELECT part.name FROM t WHERE part.n = 15838"),
              HasSubstr("whole, 1 at positions"));
}

TEST_F(Engine, LimitReadsOnlyWhatItNeeds) {
  EXPECT_EQ(Rows("SELECT id FROM t WHERE id % 9000 = 1 LIMIT 2 OFFSET 3"), "27001\n36001\n");
  EXPECT_EQ(Rows("SELECT id FROM t ORDER BY part.name DESC LIMIT 2 OFFSET 59"), "59999\n998\n");
  options_.resources.threads = 1;
  EXPECT_THAT(Plan("EXPLAIN ANALYZE SELECT id FROM t LIMIT 5"), HasSubstr("pages read: 1,"));
  EXPECT_THAT(Plan("EXPLAIN ANALYZE SELECT id FROM t ORDER BY id LIMIT 5"),
              HasSubstr("pages read: 1,"));
}

TEST_F(Engine, ATopReadsTheRestOfOnlyItsWinners) {
  const std::string sql = "SELECT part.name, nums FROM t ORDER BY part.n, id LIMIT 2 OFFSET 1";
  std::vector<int> ids(3);
  for (int i = 0; i < kRecords; ++i) {
    if (const int n = i * 7919 % kRecords; n < 3) ids[n] = i;
  }
  EXPECT_EQ(Rows(sql), Rows(absl::StrFormat(
                           "SELECT part.name, nums FROM t WHERE id IN (%d, %d) ORDER BY part.n",
                           ids[1], ids[2])));
  // The cast fails for all but the winners.
  EXPECT_EQ(CsvRows("SELECT CAST(CASE WHEN part.n < 3 THEN '7' ELSE part.name END AS BIGINT) "
                    "FROM t ORDER BY part.n LIMIT 3",
                    options_),
            "7\n7\n7\n");
}

TEST_F(Engine, CollectsTheRowsOfAllThreadsInOrder) {
  std::string ascending[2];
  std::string descending[2];
  for (int i = 0; i < kRecords; ++i) {
    absl::StrAppend(&ascending[i % 2], i < 2 ? "" : "--", i);
    absl::StrAppend(&descending[i % 2], kRecords - 2 - i / 2 * 2 + i % 2);
  }
  for (int odd = 0; odd < 2; ++odd) {
    const auto of_group = [&](const char* aggregate) {
      return Rows(absl::StrCat("SELECT a FROM (SELECT id % 2 AS odd, ", aggregate,
                               " AS a FROM t GROUP BY 1) WHERE odd = ", odd));
    };
    EXPECT_TRUE(of_group("STRING_AGG(id, '--')") == ascending[odd] + "\n");
    EXPECT_TRUE(of_group("STRING_AGG(id, '' ORDER BY id DESC)") == descending[odd] + "\n");
    EXPECT_EQ(of_group("STRING_AGG(DISTINCT id % 6, '')"), odd == 0 ? "024\n" : "135\n");
    EXPECT_EQ(of_group("QUANTILE_DISC(part.n, 0.25)"), absl::StrCat(kRecords / 4 - 2 + odd, "\n"));
    EXPECT_EQ(of_group("QUANTILE_DISC(id // 20000, 0.5)"), "1\n");
    EXPECT_EQ(of_group("COUNT(DISTINCT part.name)"), "500\n");
    EXPECT_EQ(of_group("APPROX_COUNT_DISTINCT(id % 512)"), "256\n");
  }
}

TEST_F(Engine, SortsAllRecords) {
  std::string expected;
  for (int n = kRecords - 1; n >= 0; --n) absl::StrAppend(&expected, n, "\n");
  EXPECT_EQ(Rows("SELECT part.n FROM t ORDER BY 1 DESC"), expected);
}

TEST_F(Engine, SortsLongTextsThatTie) {
  std::vector<std::pair<std::string, int>> rows;
  for (int i = 0; i < kRecords; ++i)
    rows.emplace_back(absl::StrCat("a long prefix/", i % 3, "/and more/n", i % 1000), -i);
  std::sort(rows.begin(), rows.end());
  std::string expected;
  for (const auto& row : rows) absl::StrAppend(&expected, -row.second, "\n");
  EXPECT_EQ(Rows("SELECT id FROM t ORDER BY 'a long prefix/' || id % 3 || '/and more/' || "
                 "part.name, id DESC"),
            expected);
}

TEST_F(Engine, FindsTextAnywhereInLongStrings) {
  const std::string from =
      " FROM (SELECT REPEAT('x', id % 200) || part.name || REPEAT('y', id % 7) AS s FROM t)";
  EXPECT_EQ(Rows("SELECT COUNT_IF(s LIKE '%n99%'), COUNT_IF(s LIKE '%xn999%'), COUNT_IF(s LIKE "
                 "'%yx%'), COUNT_IF(s LIKE 'x%n12%')" +
                 from),
            "660,60,0,660\n");
}

TEST_F(Engine, GroupsIntegersThatSpreadOut) {
  EXPECT_EQ(Rows("SELECT COUNT(*), MAX(c) FROM (SELECT COUNT(*) AS c FROM t GROUP BY IF(id < "
                 "35000, NULLIF(5 - id % 100, 0), id % 2 * 1000000000000))"),
            "102,12500\n");
}

TEST_F(Engine, MergesTheGroupsOfAllThreads) {
  EXPECT_EQ(Rows("SELECT COUNT(*), MIN(c), MAX(c), MIN(d) FROM (SELECT COUNT(*) AS c, "
                 "COUNT(DISTINCT id % 7) AS d FROM t GROUP BY part.name)"),
            "1000,60,60,7\n");
  EXPECT_EQ(Rows("SELECT COUNT(*), MAX(c) FROM (SELECT COUNT(*) AS c FROM t GROUP BY part.n // 2 * "
                 "1000003)"),
            "30000,2\n");
  EXPECT_EQ(Rows("SELECT COUNT(*) FROM (SELECT DISTINCT part.name || 'x', id // 2000 / 3 FROM t)"),
            "30000\n");
  EXPECT_EQ(Rows("SELECT COUNT(DISTINCT nums), COUNT(DISTINCT part.name), QUANTILE_DISC(part.n, "
                 "0.99), MEDIAN(id) FROM t"),
            "60000,1000,59399,29999.5\n");
}

TEST_F(Engine, FindsDistinctIntegersBothCloseAndFarApart) {
  EXPECT_EQ(
      Rows("SELECT COUNT(DISTINCT part.n // 2 - 100), SUM(DISTINCT id % 1000 - 900), "
           "COUNT(DISTINCT -id), COUNT(DISTINCT IF(id % 7000 = 6999, 1000000000000, id % 50)), "
           "COUNT(DISTINCT id // 10000 * 1000000000000 + id % 3) FROM t"),
      "30000,-400500,60000,51,18\n");
  EXPECT_EQ(Rows("SELECT id // 25000, COUNT(DISTINCT id // 10) FROM t GROUP BY 1 ORDER BY 1"),
            "0,2500\n1,2500\n2,1000\n");
}

TEST_F(Engine, AnExtremeSkipsPagesThatCannotImproveIt) {
  EXPECT_EQ(Rows("SELECT MIN(id), MAX(-id), MAX(id) FROM t WHERE part.name = 'n7'"),
            "7,-7,59007\n");
  options_.resources.threads = 1;
  EXPECT_THAT(Plan("EXPLAIN ANALYZE SELECT MIN(id) FROM t WHERE part.name = 'n7'"),
              HasSubstr("60 column pages whole, 1 at positions"));
}

TEST_F(Engine, ApproximationsAreClose) {
  const Row row = Must(
      Must(Query::Prepare("SELECT APPROX_COUNT_DISTINCT(id), APPROX_COUNT_DISTINCT(part.name), "
                          "APPROX_QUANTILE(part.n, 0.9) FROM t",
                          options_))
          .Rows())[0];
  EXPECT_NEAR(static_cast<double>(row[0].integer), kRecords, 0.03 * kRecords);
  EXPECT_NEAR(static_cast<double>(row[1].integer), 1000, 30);
  EXPECT_NEAR(static_cast<double>(row[2].integer), 0.9 * kRecords, 0.005 * kRecords);
}

TEST_F(Engine, ADictionaryEntryThatNoRowReachesDoesNotFail) {
  EXPECT_EQ(Rows("SELECT SUM(10 // CAST(SUBSTR(part.name, 2) AS INT)) FROM t WHERE id % 1000 > 0"),
            "1620\n");
}

TEST_F(Engine, AFailureInOnePartEndsTheRun) {
  EXPECT_THAT(RunAsText("SELECT 1 // (id - 25000) FROM t", options_, {}).status().message(),
              HasSubstr("division by zero"));
  Query query = Must(Query::Prepare("SELECT id FROM t", options_));
  int seen = 0;
  EXPECT_EQ(query.ForEachRow([&](const Row&) {
    return ++seen < 15000 ? absl::OkStatus() : absl::AbortedError("enough");
  }),
            absl::AbortedError("enough"));
  EXPECT_EQ(seen, 15000);
  EXPECT_EQ(Must(query.Rows()).size(), kRecords);
}

TEST_F(Engine, GivesTypedRowsAndRecords) {
  Query query = Must(
      Query::Prepare("SELECT id / 4 AS q, nums, part, part.opt FROM t WHERE id = 2", options_));
  EXPECT_THAT(query.column_names(), ElementsAre("q", "nums", "part", "part.opt"));
  const Row row = Must(query.Rows()).at(0);
  EXPECT_EQ(row[0].real, 0.5);
  EXPECT_TRUE(row[1].items.at(1).integer == -2);
  EXPECT_EQ(row[2].text, R"({"n":15838,"name":"n2"})");
  EXPECT_EQ(row[3].kind, Value::Kind::kNull);

  const Schema schema = Must(query.RecordSchema());
  google::protobuf::DynamicMessageFactory factory;
  Records records;
  ASSERT_OK(query.ForEachRecord([&](std::string_view record) {
    records.emplace_back(record);
    return absl::OkStatus();
  }));
  EXPECT_THAT(records, ElementsAre(FromText(*factory.GetPrototype(&schema.root()),
                                            "q: 0.5 nums: [2, -2] part { n: 15838 name: 'n2' }")));
}

TEST_F(Engine, TheReaderPicksWholeRecords) {
  const Records records =
      Must(ReadRecords(folder_.Path("t.pin"), {.columns = {"nums"}, .where = "nums = -5"}));
  const Schema schema = SchemaNamed("edge3.Nested");
  google::protobuf::DynamicMessageFactory factory;
  EXPECT_THAT(records,
              ElementsAre(FromText(*factory.GetPrototype(&schema.root()), "nums: [5, -5]")));
}

std::string Repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Distinct, CountsMoreValuesThanItHoldsUnsorted) {
  const Folder folder;
  std::string record;
  for (int i = 0; i < 800; ++i) absl::StrAppend(&record, "nums: ", i, " parts { n: ", i, " } ");
  std::vector<std::string> records;
  for (int i = 0; i < 20; ++i) records.push_back(absl::StrCat(record, "id: ", i % 2));
  WriteTable(folder.Path("t.pin"), SchemaNamed("edge3.Nested"), records, 1, 1);
  EXPECT_EQ(CsvRows("SELECT id, COUNT(DISTINCT a * 800 + p.n) FROM t, UNNEST(nums) a, "
                    "UNNEST(parts) p GROUP BY 1 ORDER BY 1",
                    {{{"t", folder.Path("t.pin")}}, {.threads = 2}}),
            "0,640000\n1,640000\n");
}

TEST(Runs, AreEvaluatedOnceEachAndGiveTheRightRows) {
  // Runs of 1 to 400 records. Their values neither ascend nor, in `id`, repeat.
  const Folder folder;
  std::vector<std::string> records;
  std::string picked;
  std::string computed;
  int named = 0;
  for (int run = 0; run < 200; ++run) {
    const int id = 1 + run * 7919 % 1009;
    for (int i = 0; i <= run * 37 % 400; ++i) {
      if (id % 3 == 0 || id > 900) absl::StrAppend(&picked, records.size(), "\n");
      absl::StrAppend(&computed, id % 5 == 0 ? "NULL" : absl::StrCat(1000 / (id % 5), "x"), ",", id,
                      "\n");
      named += id % 10 == 7 ? 1 : 0;
      records.push_back(
          absl::StrFormat("id: %d part { n: %d name: 'n%d' }", id, records.size(), id % 10));
    }
  }
  WriteTable(folder.Path("t.pin"), SchemaNamed("edge3.Nested"), records, 8000, 16000);
  const QueryOptions options{{{"t", folder.Path("t.pin")}}};
  const std::pair<std::string, std::string> cases[] = {
      {"SELECT part.n FROM t WHERE id % 3 = 0 OR id > 900", picked},
      {"SELECT IF(id % 5 > 0, 1000 // (id % 5) || 'x', NULL), id FROM t", computed},
      {"SELECT COUNT(*) FROM t WHERE part.name LIKE '%7'", absl::StrCat(named, "\n")}};
  for (const auto& [sql, rows] : cases) {
    EXPECT_TRUE(CsvRows(sql, options) == rows) << sql;
    const std::string explain = "EXPLAIN ANALYZE " + sql;
    EXPECT_THAT(Must(RunAsText(explain, options, {})), HasSubstr("read as runs"));
    EXPECT_THAT(Must(RunAsText(explain, {options.tables, {}, kNoOptimizations}, {})),
                testing::Not(HasSubstr("read as runs")));
  }
}

TEST(Grouping, MergesMoreGroupsThanTheCacheHolds) {
  // Each record has 150,000 numbers in a row, of which the next record shares 100,000.
  const Folder folder;
  std::vector<std::string> records(4);
  for (int id = 0; id < 4; ++id) {
    for (int i = 0; i < 150000; ++i)
      absl::StrAppend(&records[id], "nums: ", 50000 * id + i * 7 % 150000, " ");
  }
  WriteTable(folder.Path("t.pin"), SchemaNamed("edge3.Nested"), records, 1, 1);
  EXPECT_EQ(
      CsvRows("SELECT c, COUNT(*), COUNT_IF(s = c * k), COUNT_IF(a = k) FROM (SELECT nums AS k, "
              "COUNT(*) AS c, SUM(nums) AS s, AVG(nums * 1.0) AS a FROM t GROUP BY 1) GROUP BY 1 "
              "ORDER BY 1",
              {{{"t", folder.Path("t.pin")}}, {.threads = 2}}),
      "1,100000,100000,100000\n2,100000,100000,100000\n3,100000,100000,100000\n");
}

TEST(Sql, RefusesToNestTooDeeply) {
  constexpr int kDeep = 50000;
  std::string aliases = "SELECT 1 AS a0";
  std::string named = "WITH q0 AS (SELECT 1)";
  for (int i = 1; i < 2000; ++i) {
    aliases = absl::StrCat("SELECT a", i - 1, " IS NULL AS a", i, ",", aliases.substr(6));
    absl::StrAppend(&named, ", q", i, " AS (SELECT 1 FROM q", i - 1, ")");
  }
  for (const std::string& sql :
       {"SELECT " + Repeated("(", kDeep), "SELECT " + Repeated("NOT ", kDeep),
        "SELECT " + Repeated("- ", kDeep), "SELECT 1" + Repeated("+1", kDeep),
        "SELECT 1" + Repeated("::INT", kDeep), "SELECT " + Repeated("a[", kDeep),
        "SELECT a" + Repeated(".a", kDeep), Repeated("SELECT 1 FROM (", kDeep), aliases,
        named + " SELECT 1 FROM q1999"}) {
    EXPECT_THAT(Query::Prepare(sql).status().message(), HasSubstr("nest")) << sql.substr(0, 40);
  }
  EXPECT_EQ(CsvRows("SELECT " + Repeated("(", 150) + "1" + Repeated(")", 150) + " IN (0" +
                        Repeated(",1", 5000) + ")",
                    {}),
            "true\n");
}

TEST(Sql, TakesTextAsEditorsSaveIt) {
  EXPECT_EQ(CsvRows("\xef\xbb\xbf-- why\r\nsElEcT /* what */ 1,\r\n'it''s' AS \"a b\";\r\n", {}),
            "1,it's\n");
}

TEST(Sql, TakesUnicodeSpacesAsSpacesOutsideQuotes) {
  for (const std::string space : {"\u00a0", "\u2003", "\u200b", "\u202f", "\u3000", "\ufeff"}) {
    EXPECT_EQ(CsvRows(absl::StrCat("SELECT", space, "1", space, "AS", space, "\u00e9", space,
                                   ", \u00e9 + 1, LENGTH('a", space, "b')", space),
                      {}),
              "1,2,3\n");
  }
}

TEST(QueryCommand, AResultFileKnowsTheExtensionsOfItsMessages) {
  const Folder folder;
  const std::string base = folder.Write("base.proto",
                                        "syntax = 'proto2'; message Trip { extensions 100; } "
                                        "message Feed { optional Trip trip = 1; }");
  const std::string extra = folder.Write(
      "extra.proto",
      "syntax = 'proto2'; import 'base.proto'; extend Trip { optional int32 track = 100; }");
  WriteTable(folder.Path("t.pin"), Must(Schema::FromProtoFiles({base, extra}, {}, "Feed")),
             {"trip { [track]: 4 }"});
  folder.Output("pinstripe query 'SELECT trip FROM \"t.pin\"' -o out.pin");
  EXPECT_EQ(CsvRows("SELECT trip.(track) FROM t", {{{"t", folder.Path("out.pin")}}}), "4\n");
}

TEST(QueryCommand, ReadsGlobsAndWritesEachFormat) {
  const Folder folder;
  std::filesystem::create_directories(folder.Path("logs/deep"));
  const Schema schema = SchemaNamed("edge3.Flat");
  WriteTable(folder.Path("logs/b.pin"), schema, {"id: 2 str: '=x'"});
  WriteTable(folder.Path("logs/a.pin"), schema, {"id: 1 opt_i32: 5"});
  WriteTable(folder.Path("logs/deep/none.pin"), schema, {});
  WriteTable(folder.Path("logs/deep/c.pin"), schema, {"id: 3"});
  const std::string select =
      "pinstripe query 'SELECT id, opt_i32, str FROM t' --table 't=logs/*.pin' ";
  EXPECT_EQ(folder.Output(select + "--to csv"), "id,opt_i32,str\n1,5,\"\"\n2,,'=x\n");
  EXPECT_EQ(folder.Output(select + "--raw --null none -o out.csv && cat out.csv"),
            "id,opt_i32,str\n1,5,\"\"\n2,none,=x\n");
  EXPECT_EQ(folder.Output(select + "-o out.pin && pinstripe cat out.pin --where 'id = 2'"),
            "{\"id\":2,\"str\":\"=x\"}\n");
  EXPECT_EQ(folder.Output(
                "echo \"SELECT SUM(id) AS n FROM 'logs/**/*.pin'\" | pinstripe query --to json"),
            "{\"n\":6}\n");

  EXPECT_EQ(folder.Shell(select + "-o logs/a.pin").exit_status, 2);
  EXPECT_EQ(folder.Shell("pinstripe query 'SELECT 1' --table t").exit_status, 2);
  EXPECT_EQ(folder.Shell("pinstripe query 'SELECT 1 // 0' -o failed.csv").exit_status, 1);
  EXPECT_FALSE(std::filesystem::exists(folder.Path("failed.csv")));
  WriteTable(folder.Path("logs/other.pin"), SchemaNamed("edge3.Nested"), {});
  EXPECT_THAT(folder.Shell(select).err,
              HasSubstr("logs/b.pin holds edge3.Flat, but logs/other.pin holds edge3.Nested"));
}

}  // namespace
}  // namespace pinstripe::test
