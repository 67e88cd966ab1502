// Queries on files whose schema was inferred from JSON.
#include <gmock/gmock.h>

#include "tests/support/json.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

class InferredTable {
 public:
  explicit InferredTable(const std::string& json) {
    const Schema schema = InferSchema(json);
    WriteRecords(path(), schema, ConvertJson(schema, json).records, {.page_records = 2});
  }

  std::string path() const { return folder_.Path("t.pin"); }
  std::string Rows(const std::string& sql) const { return CsvRows(sql, {{{"t", path()}}}); }
  std::string Json(const std::string& sql) const {
    return Must(RunAsText(sql, {{{"t", path()}}}, {ResultFormat::kJson}));
  }

 private:
  Folder folder_;
};

TEST(InferredQueries, KeysKeepTheirNames) {
  const InferredTable table(R"({"user-agent":"a","user_agent":"b","x.y":{"@z":1},"n":null})");
  EXPECT_EQ(table.Rows(R"(SELECT "user-agent", user_agent, "x.y"."@z", "x.y"['@z'] FROM t)"),
            "a,b,1,1\n");
  EXPECT_EQ(table.Json("SELECT * FROM t"),
            R"({"user-agent":"a","user_agent":"b","x.y":{"@z":1},"n":null})"
            "\n");
}

TEST(InferredQueries, NullAndAbsentAreBothNull) {
  const InferredTable table(R"({"a":1,"l":[1,null,2],"o":[{"k":1},null],"e":[null]}
                               {"a":null,"l":null,"o":[]} {"l":[],"o":[{"k":5}]})");
  EXPECT_EQ(table.Rows("SELECT COUNT(a), COUNT_IF(a IS NULL), SUM(l), COUNT(l), SUM(o.k), "
                       "COUNT(o), COUNT(e) FROM t"),
            "1,2,3,2,6,2,0\n");
  EXPECT_EQ(table.Rows("SELECT x + 1 FROM t, UNNEST(l) AS x"), "2\nNULL\n3\n");
  EXPECT_EQ(table.Rows("SELECT x.k FROM t, UNNEST(o) AS x WHERE x IS NOT NULL"), "1\n5\n");
  EXPECT_EQ(table.Json("SELECT l FROM t LIMIT 1"), "{\"l\":[1,null,2]}\n");
  StringOutput output;
  Must(ExportRecords({table.path()}, {.columns = {"a"}}, Framing::kJson, output));
  EXPECT_EQ(output.text(), "{\"a\":1}\n{\"a\":null}\n{}\n");
}

TEST(InferredQueries, TimesAreTimes) {
  const InferredTable table(R"({"at":"2024-05-01T12:00:00+02:00"} {"at":"2024-05-01 10:30:00.5"})");
  EXPECT_EQ(table.Rows("SELECT DATE_TRUNC('hour', t.at), COUNT(*) FROM t WHERE t.at < '2024-05-01 "
                       "11:00:00' GROUP BY 1"),
            "2024-05-01 10:00:00,2\n");
}

TEST(InferredQueries, MixedValuesKeepTheirTypes) {
  const InferredTable table(R"({"v":200,"big":18446744073709551616,"n":0.5}
                               {"v":"down","big":-1,"n":9007199254740993}
                               {"v":{"code":7}} {"v":true} {"v":null} {"v":200})");
  EXPECT_EQ(table.Rows("SELECT v, COUNT(*) FROM t GROUP BY v ORDER BY v"),
            "true,1\n200,2\ndown,1\n\"{\"\"code\"\":7}\",1\nNULL,1\n");
  EXPECT_EQ(table.Rows("SELECT SUM(v.int_value), SUM(v.code), COUNT(v), SUM(big), MIN(n) FROM t"),
            "400,7,5,18446744073709551615,0.5\n");
  EXPECT_EQ(table.Rows("SELECT v, big FROM t LIMIT 2"), "200,18446744073709551616\ndown,-1\n");
  EXPECT_EQ(table.Json("SELECT v, n FROM t WHERE v = 'down'"),
            "{\"v\":\"down\",\"n\":9007199254740993}\n");
}

TEST(InferredQueries, ArraysOfArraysFlatten) {
  const InferredTable table(R"({"m":[[1,2],[],[3]],"p":[[{"x":4}]]} {"m":[[10]]})");
  EXPECT_EQ(table.Rows("SELECT SUM(m), COUNT(m), SUM(p.x) FROM t"), "16,4,4\n");
  EXPECT_EQ(table.Json("SELECT m FROM t"), "{\"m\":[[1,2],[],[3]]}\n{\"m\":[[10]]}\n");
}

TEST(InferredQueries, MapsTakeEitherSyntax) {
  std::string json;
  for (int i = 1; i <= 20; ++i)
    absl::StrAppend(&json, R"({"by":{"u000)", i, R"(":{"n":)", i, R"(},"gone":null},)",
                    R"("tags":[{"key":"key","value":)", i, "}]}\n");
  EXPECT_EQ(
      InferredTable(json).Rows(R"(SELECT SUM("by"['u0003'].n), SUM("by".u0004.n), SUM("by".value.n),
                                        COUNT("by".gone), SUM(tags['key']) FROM t)"),
      "3,4,210,0,210\n");
}

}  // namespace
}  // namespace pinstripe::test
