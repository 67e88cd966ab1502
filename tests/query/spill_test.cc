// Under any memory limit, a query gives what it gives without one.
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <numeric>
#include <random>

#include "query/exec/core/splittable.h"
#include "query/index/row_order.h"
#include "query/prepared_query.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr int kSpillRecords = 30000;

// Record i has the time i. Half of the records have the user 0, and others have ids beyond int64.
class Spill : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    std::mt19937_64 random(1);
    std::vector<std::string> records;
    for (int i = 0; i < kSpillRecords; ++i) {
      const uint64_t user = random() % 2 == 0 ? 0 : random() % 9000 * 0x9e3779b97f4a7c15;
      std::string& text = records.emplace_back(absl::StrFormat(
          "time_us: %d user_id: %d status: %d url: '/a/long/prefix/%d' latency_ms: %d.25", i, user,
          random() % 5, random() % 20000, random() % 3000));
      if (random() % 4 != 0) absl::StrAppendFormat(&text, " client { country: 'c%d' }", i % 70);
      for (uint64_t span = random() % 3; span > 0; --span) {
        absl::StrAppendFormat(&text, " spans { name: 's%d' duration_us: %d shards: [%s] }",
                              random() % 4000, random() % 100000, span == 1 ? "" : "1, 2");
      }
      if (i % 5 == 0) absl::StrAppendFormat(&text, " labels { key: 'k' value: 'v%d' }", i % 11);
    }
    folder_ = std::make_unique<Folder>();
    WriteTable(folder_->Path("t.pin"), SchemaNamed("workload.Request"), records, 500, 4000);
  }
  static void TearDownTestSuite() { folder_.reset(); }

  static QueryOptions Limited(uint64_t limit_bytes) {
    return {{{"t", folder_->Path("t.pin")}}, {.threads = 3, .memory_limit_bytes = limit_bytes}};
  }

  static std::vector<std::string> Lines(const std::string& sql, uint64_t limit_bytes,
                                        bool ordered) {
    std::vector<std::string> lines = absl::StrSplit(CsvRows(sql, Limited(limit_bytes)), '\n');
    if (!ordered) std::sort(lines.begin(), lines.end());
    return lines;
  }

  static std::string Profile(const std::string& sql, uint64_t limit_bytes) {
    return Must(RunAsText("EXPLAIN ANALYZE " + sql, Limited(limit_bytes), {}));
  }

  static void ExpectSameWhenSpilled(const std::string& sql, bool ordered = false) {
    SCOPED_TRACE(sql);
    const std::vector<std::string> expected = Lines(sql, 0, ordered);
    ASSERT_GT(expected.size(), 1);
    for (const uint64_t limit_bytes : {1, 400'000})
      EXPECT_TRUE(Lines(sql, limit_bytes, ordered) == expected) << "limit " << limit_bytes;
    EXPECT_THAT(Profile(sql, 100'000), HasSubstr("spilled: "));
  }

  static inline std::unique_ptr<Folder> folder_;
};

TEST_F(Spill, Sorts) {
  for (const char* sql : {
           "SELECT * FROM t ORDER BY latency_ms DESC",
           "SELECT time_us, labels['k'], spans.shards FROM t ORDER BY client.country NULLS FIRST, "
           "url",
           "SELECT time_us FROM t ORDER BY user_id",
           "SELECT time_us FROM t ORDER BY status > 100",
           "SELECT time_us, url FROM t ORDER BY url DESC LIMIT 9000 OFFSET 12345",
           "SELECT time_us FROM t ORDER BY status, user_id DESC OFFSET 29990",
           "SELECT time_us FROM t ORDER BY status LIMIT 3000",
           "SELECT url, spans FROM t LIMIT 20000 OFFSET 17",
           "SELECT s.name, s.shards, time_us FROM t, UNNEST(spans) s ORDER BY s.duration_us",
       }) {
    ExpectSameWhenSpilled(sql, /*ordered=*/true);
  }
  EXPECT_EQ(CsvRows("SELECT url FROM t ORDER BY url OFFSET 30000", Limited(1)), "");
}

TEST_F(Spill, Groups) {
  for (const char* sql : {
           "SELECT user_id, COUNT(*), SUM(user_id), AVG(latency_ms), MIN(status), MAX(url), "
           "ARG_MAX(time_us, status), ANY_VALUE(client.country), VAR_POP(status) > 0.77 "
           "FROM t GROUP BY 1",
           "SELECT DISTINCT url, client.country FROM t",
           "SELECT spans.name, SUM(latency_ms), COUNT(*), SUM(spans.shards), "
           "COUNT(*) FILTER (WHERE status = 1) FROM t GROUP BY 1",
           "SELECT url, APPROX_COUNT_DISTINCT(user_id), APPROX_QUANTILE(status, 0.5) FROM t GROUP "
           "BY 1",
           "SELECT status, APPROX_COUNT_DISTINCT(url) FROM t GROUP BY 1",
           "SELECT TOP(url, 50), COUNT(*) FROM t",
       }) {
    ExpectSameWhenSpilled(sql);
  }
}

TEST_F(Spill, StatesThatGrowWithinAGroup) {
  for (const std::string aggregates : {
           "COUNT(DISTINCT url), COUNT(DISTINCT time_us), SUM(DISTINCT user_id), COUNT(*)",
           "MEDIAN(latency_ms), QUANTILE_DISC(url, 0.9), QUANTILE_CONT(spans.duration_us, 0.333), "
           "MEDIAN(DISTINCT latency_ms), MEDIAN(time_us) FILTER (WHERE status = 2)",
           "STRING_AGG(url), STRING_AGG(DISTINCT client.country, '' ORDER BY client.country DESC)",
       }) {
    // One group, a few large ones, and a hot key among many.
    ExpectSameWhenSpilled("SELECT " + aggregates + " FROM t");
    ExpectSameWhenSpilled("SELECT status, " + aggregates + " FROM t GROUP BY 1");
    ExpectSameWhenSpilled("SELECT user_id, " + aggregates + " FROM t GROUP BY 1");
  }
}

TEST_F(Spill, Windows) {
  for (const std::string window :
       {"ORDER BY latency_ms", "PARTITION BY user_id ORDER BY status DESC",
        "PARTITION BY status > 1 ORDER BY client.country"}) {
    const auto select = [&](const char* more) {
      return absl::StrReplaceAll(
          absl::StrCat(
              "SELECT time_us, spans.name, a, b, c, d, e, f, g, h, i, j, k FROM (SELECT *, "
              "ROW_NUMBER() OVER (@) a, RANK() OVER (@) b, DENSE_RANK() OVER (@) c, "
              "LAG(url, 3) OVER (@) d, LEAD(client.country, 70, '-') OVER (@) e, "
              "SUM(user_id) OVER (@) f, ARG_MAX(url, status) OVER (@) g, "
              "AVG(latency_ms) FILTER (WHERE status = 1) OVER (@ ROWS BETWEEN UNBOUNDED "
              "PRECEDING AND 2 PRECEDING) h, "
              "MEDIAN(time_us) OVER (@ ROWS BETWEEN 900 PRECEDING AND 5 FOLLOWING) i, "
              "COUNT(DISTINCT url) OVER (@ ROWS 300 PRECEDING) j, "
              "FIRST_VALUE(url) OVER (@ RANGE CURRENT ROW) k",
              more, " FROM t)"),
          {{"@", window}});
    };
    ExpectSameWhenSpilled(select(""));
    // NTILE needs whole partitions, so with it nothing is carried from one stretch to the next.
    EXPECT_TRUE(Lines(select(""), 1, false) == Lines(select(", NTILE(2) OVER (@) z"), 0, false));
  }
}

TEST_F(Spill, AggregatesOfWholePartitionsAgreeWithThoseOfSortedOnes) {
  for (const std::string partition :
       {"", "PARTITION BY client.country", "PARTITION BY user_id", "PARTITION BY NULLIF(status, 3)",
        "PARTITION BY url, NULLIF(latency_ms > 900, FALSE)"}) {
    const auto select = [&](const char* order) {
      return absl::StrReplaceAll(
          "SELECT time_us, spans.name, labels['k'], SUM(user_id) OVER (@), SUM(1) OVER (@), "
          "MEDIAN(time_us) OVER (@), COUNT(DISTINCT url) OVER (@), ARG_MAX(url, status) OVER (@), "
          "AVG(latency_ms) FILTER (WHERE status = 1) OVER (@) FROM t",
          {{"@", partition + order}});
    };
    ExpectSameWhenSpilled(select(""));
    EXPECT_THAT(Profile(select(""), 0), HasSubstr("reads its input twice"));
    const std::string sorted =
        select(" ORDER BY time_us ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING");
    EXPECT_TRUE(Lines(select(""), 0, false) == Lines(sorted, 0, false)) << partition;
  }
}

TEST_F(Spill, NothingIsWrittenWhileTheStateFits) {
  EXPECT_THAT(Profile("SELECT url, MEDIAN(status) FROM t GROUP BY 1 ORDER BY 2", 0),
              Not(HasSubstr("spilled")));
  EXPECT_THAT(Profile("SELECT url FROM t ORDER BY url LIMIT 5", 100'000),
              Not(HasSubstr("spilled")));
}

TEST_F(Spill, PartialsFromOtherPlansOfTheQueryMerge) {
  // Each of three plans reads the whole table, so counts come out three times over.
  const auto finish = [](const std::string& sql, uint64_t limit_bytes) {
    const QueryOptions options = Limited(limit_bytes);
    std::deque<query::PreparedQuery> plans;
    const auto first_column = [&] { return plans.back().columns()[0].field; };
    const auto gatherer = [&]() -> query::Splittable& {
      query::PreparedQuery& plan = plans.emplace_back(sql, options);
      return plan.Gatherer({.values = {first_column()}});
    };
    const query::Settings settings = query::Settings::For(options);
    Buffer<char> one;
    Buffer<char> two;
    gatherer().SavePartial(settings, one);
    gatherer().MergePartials(settings, std::vector<std::string_view>{one.view(), one.view()}, two);
    plans.emplace_back(sql, options)
        .UsePartials({std::string(two.view()), std::string(one.view())});
    std::vector<std::vector<int64_t>> collected(settings.threads);
    const auto collect = [&](int worker, query::Batch& batch) {
      const query::Vector read = batch.Read(*first_column(), batch.All(*first_column()->scope));
      for (uint32_t i = 0; i < read.size; ++i)
        collected[worker].push_back(static_cast<int64_t>(read.integer(i)));
      return size_t{0};
    };
    std::vector<int64_t> values;
    const auto deliver = [&](int worker) {
      std::ranges::copy(std::exchange(collected[worker], {}), std::back_inserter(values));
    };
    plans.back().Run({.values = {first_column()}}, {collect, deliver});
    return values;
  };
  for (const uint64_t limit_bytes : {0, 100'000}) {
    EXPECT_EQ(finish("SELECT COUNT(*) * 10 + COUNT(DISTINCT time_us) FROM t GROUP BY time_us // 2",
                     limit_bytes),
              std::vector<int64_t>(kSpillRecords / 2, 62));
    EXPECT_EQ(finish("SELECT time_us FROM t ORDER BY 1 DESC LIMIT 3 OFFSET 2", limit_bytes),
              (std::vector<int64_t>{kSpillRecords - 1, kSpillRecords - 2, kSpillRecords - 2}));
  }
}

// Runs queries that spill, with TMPDIR set to a folder of its own.
class TemporaryFolder : public Spill {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running.
  TemporaryFolder() {
    if (const char* before = std::getenv("TMPDIR")) before_ = before;
    std::filesystem::create_directory(path_);
    setenv("TMPDIR", path_.c_str(), 1);
  }
  ~TemporaryFolder() override {
    before_ ? setenv("TMPDIR", before_->c_str(), 1) : unsetenv("TMPDIR");
  }
  // NOLINTEND(concurrency-mt-unsafe)

  static constexpr const char* kQueries[] = {"SELECT url FROM t ORDER BY 1",
                                             "SELECT DISTINCT url FROM t"};
  const std::string path_ = folder_->Path("scratch");
  std::optional<std::string> before_;
};

TEST_F(TemporaryFolder, HasNoNameInItEvenWhileAQueryRuns) {
  for (const char* sql : kQueries) {
    size_t rows = 0;
    const auto check = [&](const Row&) {
      if (rows++ == 0) {
        EXPECT_TRUE(std::filesystem::is_empty(path_));
      }
      return absl::OkStatus();
    };
    EXPECT_TRUE(Must(Query::Prepare(sql, Limited(100'000))).ForEachRow(check).ok());
    EXPECT_GT(rows, 0);
  }
}

TEST_F(TemporaryFolder, IsNamedInTheErrorIfItIsMissing) {
  std::filesystem::remove(path_);
  EXPECT_THAT(RunAsText(kQueries[0], Limited(1), {}).status().ToString(),
              AllOf(HasSubstr(path_), HasSubstr("TMPDIR")));
}

TEST_F(TemporaryFolder, FillingItIsAClearError) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{50'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  for (const char* sql : kQueries) {
    setrlimit(RLIMIT_FSIZE, &small);
    const absl::Status status = RunAsText(sql, Limited(100'000), {}).status();
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_EQ(status.code(), absl::StatusCode::kResourceExhausted);
    EXPECT_THAT(status.ToString(), AllOf(HasSubstr(path_), HasSubstr("more free space")));
    EXPECT_TRUE(std::filesystem::is_empty(path_));
  }
  std::signal(SIGXFSZ, handler);
}

TEST(RowOrder, AgreesWithAStableSort) {
  using query::Storage;
  for (uint64_t seed = 0; seed < 80; ++seed) {
    std::mt19937_64 random(seed);
    const uint32_t size = random() % (seed % 4 == 0 && seed < 40 ? 100'000 : 3000);
    std::deque<query::ValueStore> stores;
    std::vector<query::RowOrder::Key> keys;
    for (uint64_t k = 0; k <= seed % 3; ++k) {
      const auto storage = static_cast<Storage>(random() % 3);
      query::ValueStore& values = stores.emplace_back(storage);
      const uint64_t spread = 1 + (random() >> (1 + random() % 63));
      const uint64_t shape = random();
      for (uint32_t i = 0; i < size; ++i) {
        const uint64_t number = random() % spread >> (shape % 3 == 0 ? random() % 64 : 0);
        if (shape % 5 < 2 && random() % 9 == 0) {
          values.AppendNull();
        } else if (storage == Storage::kText) {
          const size_t shared = shape % 17 - (shape % 17 > 0 && shape % 11 < 3 ? number % 2 : 0);
          values.AppendText(std::string(shared, "\0a\xff"[shape % 13 % 3]) +
                            (number % 7 == 0 ? "" : std::to_string(number % 5000)));
        } else if (storage == Storage::kInteger && shape % 7 < 2) {
          values.AppendInteger((query::Int128{number} - spread / 2) * (int64_t{1} << shape % 61));
        } else {
          values.AppendInteger(static_cast<int64_t>(number - spread / 2));
        }
      }
      keys.push_back({values.view(), storage, {random() % 2 == 0, random() % 2 == 0}});
    }
    std::vector<uint32_t> expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(), [&](uint32_t a, uint32_t b) {
      for (const auto& [values, storage, order] : keys) {
        if (const int sign = CompareInOrder(storage, order, values, a, values, b)) return sign < 0;
      }
      return false;
    });
    query::RowOrder order(keys, nullptr, size, 1 + static_cast<int>(seed % 8 / 4) * 2);
    order.Sort();
    EXPECT_TRUE(std::ranges::equal(order.Rows(), expected)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace pinstripe::test
