// What shows of joins only on more records than a script has, and parameters.
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "query/index/join_index.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Record {
  uint64_t user;
  int span_sum;
};

// In both tables time_us is the record's number. A fifth of `big`, and two of `small`, have user 0.
class Joins : public testing::Test {
 protected:
  static std::vector<Record> Write(const std::string& name, int count, int hot_one_in) {
    std::mt19937_64 random(count);
    std::vector<Record> records;
    std::vector<std::string> texts;
    for (int i = 0; i < count; ++i) {
      Record& record = records.emplace_back(
          Record{i % hot_one_in == 0 ? 0 : random() % 30000 * 0x9e3779b97f4a7c15, 0});
      std::string& text =
          texts.emplace_back(absl::StrFormat("time_us: %d user_id: %d url: '/users/%d' status: %d",
                                             i, record.user, record.user, i / 20));
      for (int span = 1; span <= i % 3; ++span) {
        absl::StrAppendFormat(&text, " spans { duration_us: %d }", i + span);
        record.span_sum += i + span;
      }
    }
    WriteTable(folder_->Path(name), SchemaNamed("workload.Request"), texts, 200, 4000);
    return records;
  }

  static void SetUpTestSuite() {
    folder_ = std::make_unique<Folder>();
    big_ = Write("big.pin", 36500, 5);
    small_ = Write("small.pin", 20000, 10000);
  }
  static void TearDownTestSuite() { folder_.reset(); }

  static QueryOptions Limited(uint64_t limit_bytes = 0) {
    return {{{"big", folder_->Path("big.pin")}, {"small", folder_->Path("small.pin")}},
            {.threads = 3, .memory_limit_bytes = limit_bytes}};
  }
  static std::string Profile(const std::string& sql, uint64_t limit_bytes = 0) {
    return Must(RunAsText("EXPLAIN ANALYZE " + sql, Limited(limit_bytes), {}));
  }

  static inline std::unique_ptr<Folder> folder_;
  static inline std::vector<Record> big_;
  static inline std::vector<Record> small_;
};

TEST_F(Joins, NestedSidesAndAHotKeyGiveTheSameUnderAnyLimit) {
  std::multimap<uint64_t, int> small_by_user;
  for (const Record& record : small_) small_by_user.emplace(record.user, record.span_sum);
  std::map<uint64_t, int> big_by_user;
  int64_t rows = 0;
  int64_t big_sum = 0;
  int64_t small_sum = 0;
  for (const Record& record : big_) {
    ++big_by_user[record.user];
    const int64_t copies =
        std::max<int64_t>(1, static_cast<int64_t>(small_by_user.count(record.user)));
    rows += copies;
    big_sum += copies * record.span_sum;
  }
  for (const auto& [user, span_sum] : small_by_user) {
    rows += big_by_user[user] == 0;
    small_sum += int64_t{std::max(big_by_user[user], 1)} * span_sum;
  }
  // The filter is estimated to keep a third, so that the hot key is on the build side.
  for (const char* from : {"big b", "(SELECT * FROM big WHERE time_us % 2 < 2) b"}) {
    for (const char* key : {"user_id", "url"}) {
      const std::string sql = absl::StrFormat(
          "SELECT COUNT(*), SUM(b.spans.duration_us), SUM(s.spans.duration_us) FROM %s FULL JOIN "
          "small s USING (%s)",
          from, key);
      for (const uint64_t limit_bytes : {0, 1'400'000, 30'000})
        EXPECT_EQ(CsvRows(sql, Limited(limit_bytes)),
                  absl::StrCat(rows, ",", big_sum, ",", small_sum, "\n"))
            << sql << " in " << limit_bytes;
    }
  }
}

TEST_F(Joins, ALittleTooMuchKeepsSomePartitionsInMemory) {
  const std::string sql = "SELECT COUNT(*) FROM big JOIN small USING (user_id)";
  EXPECT_THAT(Profile(sql), AllOf(HasSubstr("Hash join, inner, on user_id; build side: small"),
                                  Not(HasSubstr("spilled"))));
  EXPECT_THAT(Profile(sql, 1'400'000),
              AllOf(HasSubstr("spilled"), ContainsRegex("kept in memory: [1-9]")));
  EXPECT_THAT(Profile(sql, 30'000), HasSubstr("kept in memory: 0"));
}

TEST_F(Joins, OneMonthOfFiveYearsReadsUnderOneInTwentyPages) {
  // `status` is the day. The table of days is in no order.
  const std::string days =
      "WITH days AS (SELECT DISTINCT time_us AS day, DATE '2020-01-01' + TO_DAYS(time_us) AS date "
      "FROM small WHERE time_us < 1825) ";
  for (const char* sql : {"SELECT COUNT(*) FROM days JOIN big ON status = day WHERE STRFTIME(date, "
                          "'%Y-%m') = '2022-06'",
                          "SELECT COUNT(*) FROM big WHERE status IN (SELECT day FROM days WHERE "
                          "STRFTIME(date, '%Y-%m') = '2022-06')"}) {
    EXPECT_EQ(CsvRows(days + sql, Limited()), "600\n");
    // Of 183 pages.
    EXPECT_THAT(Profile(days + sql), HasSubstr("pages read: 4, skipped: 179")) << sql;
  }
}

TEST_F(Joins, BuildPagesBeyondTheKeysOfTheProbeSideAreSkipped) {
  // The statuses of `big` go up to 1824, and each has one partner.
  const std::string sql =
      "SELECT COUNT(*), SUM(s.time_us) FROM big b JOIN small s ON b.status = s.time_us";
  int64_t sum = 0;
  for (int i = 0; i < std::ssize(big_); ++i) sum += i / 20;
  EXPECT_EQ(CsvRows(sql, Limited()), absl::StrCat(big_.size(), ",", sum, "\n"));
  EXPECT_THAT(Profile(sql), HasSubstr("pages read: 10, skipped: 90"));
}

TEST_F(Joins, SortedInputsAreMerged) {
  const std::string sql =
      "SELECT COUNT(*), COUNT(s.status), SUM(s.time_us) FROM (SELECT status FROM big ORDER BY 1) b "
      "LEFT JOIN "
      "(SELECT status, time_us FROM small ORDER BY status) s ON b.status = s.status";
  for (const uint64_t limit_bytes : {0, 100'000})
    EXPECT_EQ(CsvRows(sql, Limited(limit_bytes)),
              absl::StrCat(20000 * 20 + 16500, ",400000,", int64_t{19999} * 10000 * 20, "\n"));
  EXPECT_THAT(Profile(sql), HasSubstr("Merge join, left"));
}

TEST_F(Joins, FilesThatRecordTheirOrderAreMerged) {
  for (const char* table : {"big", "small"}) {
    Query query = Must(Query::Prepare(absl::StrCat("SELECT status FROM ", table), Limited()));
    ASSERT_TRUE(query
                    .WriteFile(folder_->Path(absl::StrCat("sorted_", table, ".pin")),
                               {.sort_by = {"status"}})
                    .ok());
  }
  const std::string sql = absl::StrFormat(
      "SELECT COUNT(*) FROM '%s' JOIN '%s' ON sorted_big.status = sorted_small.status",
      folder_->Path("sorted_big.pin"), folder_->Path("sorted_small.pin"));
  EXPECT_EQ(CsvRows(sql, {}), "400000\n");
  EXPECT_THAT(Profile(sql), HasSubstr("Merge join, inner"));
  // The two keys are in one batch, and far apart.
  EXPECT_THAT(Profile(absl::StrFormat(
                  "SELECT COUNT(*) FROM '%s' JOIN (VALUES (0), (1824) ORDER BY 1) ON status = col0",
                  folder_->Path("sorted_big.pin"))),
              AllOf(HasSubstr("Merge join"), HasSubstr("pages read: 2, skipped: 3")));
}

TEST_F(Joins, AConditionWithoutEqualityTriesAllPairs) {
  const std::string sql =
      "SELECT COUNT(*) FROM small a RIGHT JOIN small b ON a.time_us < b.time_us AND a.time_us < "
      "700 WHERE b.time_us < 900";
  for (const uint64_t limit_bytes : {0, 10'000})
    EXPECT_EQ(CsvRows(sql, Limited(limit_bytes)),
              absl::StrCat(1 + 699 * 700 / 2 + 200 * 700, "\n"));
  EXPECT_THAT(Profile(sql),
              AllOf(HasSubstr("Nested loop join"), HasSubstr("Filter a.time_us < 700"),
                    HasSubstr("Filter b.time_us < 900")));
}

TEST_F(Joins, AnEqualityOnEachSideOfAnOrIsAKey) {
  EXPECT_THAT(Profile("SELECT COUNT(*) FROM big b, small s WHERE (b.url = s.url AND b.status = 1) "
                      "OR (s.status = 2 AND b.url = s.url)"),
              HasSubstr("Hash join, inner, on b.url = s.url"));
}

TEST_F(Joins, AJoinThatMultipliesRecordsFeedsAnother) {
  EXPECT_EQ(CsvRows("WITH s AS (SELECT * FROM small WHERE time_us < 200) SELECT COUNT(*), "
                    "SUM(a.time_us) FROM s a "
                    "LEFT JOIN s b ON a.time_us <> b.time_us LEFT JOIN s c ON b.status = c.status",
                    Limited()),
            absl::StrCat(200 * 199 * 20, ",", 19900 * 199 * 20, "\n"));
}

TEST_F(Joins, ALimitEndsAHugeJoinEarly) {
  EXPECT_EQ(
      CsvRows("SELECT COUNT(*) FROM (SELECT a.url FROM big a, big b, big c LIMIT 5)", Limited()),
      "5\n");
}

TEST_F(Joins, ParametersAreConstants) {
  QueryOptions options = Limited();
  options.parameters = {{"1", {.kind = Value::Kind::kInteger, .integer = 7}},
                        {"2", {.kind = Value::Kind::kDouble, .real = 0.5}},
                        {"text", {.kind = Value::Kind::kString, .text = "it's"}},
                        {"day", {.kind = Value::Kind::kDate, .integer = 86'400'000'000'000}},
                        {"none", {}}};
  EXPECT_EQ(CsvRows("SELECT ? + ?, $1, $text, $day, $none, '$1 ?'", options),
            "7.5,7,it's,1970-01-02,NULL,$1 ?\n");
  EXPECT_THAT(Must(RunAsText("EXPLAIN ANALYZE SELECT url FROM big WHERE time_us = $1 LIMIT $1",
                             options, {})),
              HasSubstr("pages read: 1,"));
  EXPECT_THAT(std::string(Query::Prepare("SELECT $3", options).status().message()),
              HasSubstr("no value was given for the parameter $3"));
}

TEST(JoinIndex, ListsTheRowsOfEachKeyInOrderOnAnyThreads) {
  constexpr uint32_t kRows = 140'000;
  std::mt19937_64 random(1);
  query::ValueStore keys;
  std::map<int64_t, std::vector<uint32_t>> expected;
  for (uint32_t row = 0; row < kRows; ++row) {
    const auto key = static_cast<int64_t>(random() % 300'000 << 40);
    keys.AppendInteger(key);
    expected[key].push_back(row);
  }
  const query::Vector sought[] = {keys.view()};
  for (const int threads : {1, 4}) {
    const auto index = query::IndexKeys({keys.view()}, {query::Storage::kInteger}, true, threads);
    std::vector<uint32_t> first(kRows);
    query::Arena arena;
    index->Find(sought, kRows, first.data(), arena);
    for (const auto& [key, rows] : expected) {
      std::vector<uint32_t> found;
      for (uint32_t row = first[rows.back()]; row != query::kNoRow; row = index->next()[row])
        found.push_back(row);
      ASSERT_EQ(found, rows) << key;
    }
  }
}

}  // namespace
}  // namespace pinstripe::test
