// Runs random queries on random tables, through the engine and through the interpreter.
// PINSTRIPE_TEST_SCALE multiplies the tables. PINSTRIPE_TEST_SEEDS=7 or =0-999 picks them.

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <iostream>

#include "tests/differential/comparison.h"
#include "tests/differential/random_query.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

constexpr std::pair<const char*, bool Optimizations::*> kSwitches[] = {
    {"skip_by_statistics", &Optimizations::skip_by_statistics},
    {"answer_from_statistics", &Optimizations::answer_from_statistics},
    {"late_materialization", &Optimizations::late_materialization},
    {"reorder_conditions", &Optimizations::reorder_conditions},
    {"evaluate_on_dictionaries", &Optimizations::evaluate_on_dictionaries},
    {"group_on_codes", &Optimizations::group_on_codes},
    {"top_n", &Optimizations::top_n}};
static_assert(std::size(kSwitches) == sizeof(Optimizations), "a switch is missing");

// Such a table has enough records for dictionaries, sparse selections and several threads.
bool IsLarge(uint64_t seed) { return seed % 16 == 15; }

struct Tally {
  uint64_t compared = 0;
  uint64_t with_rows = 0;
  uint64_t may_fail = 0;
  uint64_t unspecified = 0;
};

// One random table, in memory and in files. Each check returns whether it found a case to run.
class Trial {
 public:
  Trial(const Schema& schema, uint64_t seed, Tally& tally) : random_(seed), tally_(tally) {
    AddFields(schema.root(), shape_);
    const bool is_large = IsLarge(seed);
    const uint64_t size =
        is_large ? 2000 + random_.Below(3000) : random_.Below(OneOf(random_, {8, 40, 40, 200}));
    pb::DynamicMessageFactory factory;
    RecordFiller filler(random_);
    std::vector<Records> files(OneOf(random_, {1, 1, 1, 3}));
    for (uint64_t i = 0; i < size; ++i) {
      const std::unique_ptr<pb::Message> record(factory.GetPrototype(&schema.root())->New());
      filler.Fill(*record);
      const Node* node = records_.emplace_back(ToNode(*record)).get();
      serialized_[node] = record->SerializeAsString();
      files[i * files.size() / size].push_back(serialized_[node]);
    }
    for (const Records& file : files) {
      WriteOptions options;
      options.page_records =
          is_large ? OneOf(random_, {0, 100, 700}) : OneOf(random_, {0, 1, 2, 3, 17});
      options.row_group_records =
          is_large ? OneOf(random_, {500, 1500, 9000}) : OneOf(random_, {3, 20, 1000});
      paths_.push_back(folder_.Path(absl::StrCat(paths_.size(), ".pin")));
      WriteRecords(paths_.back(), schema, file, options);
    }
  }

  bool CheckQuery() {
    const std::unique_ptr<Select> select = QueryMaker(random_, shape_).Make();
    const std::optional<Answer> answer = Solve([&] { return Interpret(*select, records_); });
    if (!answer) return false;
    // Rows give a message as JSON, so messages are compared in records.
    const bool has_messages = std::ranges::any_of(
        select->items, [](const Item& item) { return item.result->type == Type::kMessage; });
    const char* single = kSwitches[tally_.compared % std::size(kSwitches)].first;
    const bool agrees = CompareRuns(*select, *answer, has_messages, {"none", "all", single});
    if (agrees && !has_messages && select->UsesAliases())
      CompareRuns(*select, *answer, true, {"none"});
    return true;
  }

  bool CheckReader() {
    const ExpressionPtr condition = ExpressionMaker(random_, shape_).Filter();
    const std::optional<Answer> answer = Solve([&] { return Pick(condition, records_); });
    if (!answer) return false;
    Lines expected;
    for (const ResultRow& row : answer->rows)
      expected.push_back(absl::CHexEscape(serialized_[row.record.get()]));
    const absl::StatusOr<Lines> actual = Read(condition->sql);
    if (IsNeverTrue(actual.status())) return false;
    const std::string difference = FirstDifference(*answer, expected, actual);
    EXPECT_TRUE(difference.empty()) << "where = " << condition->sql << "\n" << difference;
    return true;
  }

  // Pairs two conditions of different scopes in each of the ways that the rules refuse.
  bool CheckRefusals() {
    ExpressionMaker maker(random_, shape_);
    const ExpressionPtr a = maker.TestOf(maker.AnyScope()), b = maker.TestOf(maker.AnyScope());
    if (!a || !b || a->scope == b->scope || b->scope == &shape_) return false;
    ExpectRefused("SELECT id FROM t WHERE " + Or(a, b)->sql, "SOME");
    ExpectRefused("SELECT id FROM t WHERE " + Not(And(a, b))->sql, "SOME");
    ExpectRefused("SELECT COUNT(*) FILTER (WHERE " + Or(a, b)->sql + ") FROM t", "SOME");
    ExpectRefused("SELECT id FROM t ORDER BY " + b->sql, "UNNEST");
    if (a->scope->Encloses(b->scope) || b->scope->Encloses(a->scope)) return true;
    for (const char* pattern : {"SELECT $a = $b FROM t", "SELECT COUNT($a) FROM t GROUP BY $b",
                                "SELECT COUNT(*) FROM t GROUP BY $a, $b"}) {
      const std::string sql = absl::StrReplaceAll(pattern, {{"$a", a->sql}, {"$b", b->sql}});
      for (const std::string& word : Lines{a->scope->Path(), b->scope->Path(), "WITHIN"})
        ExpectRefused(sql, word);
    }
    return true;
  }

 private:
  // Random constants may ask one item of a list for two values, which is refused.
  static bool IsNeverTrue(const absl::Status& status) {
    return absl::StrContains(status.message(), "no item passes both");
  }

  // Most cases with an empty answer are passed over, since they prove little.
  std::optional<Answer> Solve(const std::function<Answer()>& interpret) {
    try {
      Answer answer = interpret();
      if (answer.begin == answer.end && !random_.OneIn(3)) return std::nullopt;
      ++tally_.compared;
      tally_.with_rows += answer.begin < answer.end;
      tally_.may_fail += answer.may_fail;
      return answer;
    } catch (const Unspecified&) {
      ++tally_.unspecified;
      return std::nullopt;
    }
  }

  QueryOptions Options(const std::string& off) {
    QueryOptions options{.tables = {{"t", folder_.Path("*.pin")}}};
    options.resources.threads = OneOf(random_, {1, 1, 2, 4});
    for (const auto& [name, on] : kSwitches)
      options.optimizations.*on = off != "all" && off != name;
    return options;
  }

  // Runs the query once for each choice of optimizations to turn off.
  bool CompareRuns(const Select& select, const Answer& answer, bool as_records, const Lines& offs) {
    Lines expected;
    bool fits = true;
    for (const ResultRow& row : answer.rows) {
      expected.push_back(as_records ? PrintRecord(*select.shape, *row.record)
                                    : PrintRow(select, *row.record));
      fits = fits && (!as_records || FitsMessage(*select.shape, *row.record));
    }
    for (const std::string& off : offs) {
      const QueryOptions options = Options(off);
      absl::StatusOr<Query> query = Query::Prepare(Sql(select), options);
      if (IsNeverTrue(query.status())) return true;
      const absl::StatusOr<Lines> actual = !query.ok()  ? query.status()
                                           : as_records ? EngineRecords(*query, *select.shape)
                                                        : EngineRows(*query);
      if (query.ok() && !actual.ok() && !fits) continue;
      const std::string difference = FirstDifference(answer, expected, actual);
      if (difference.empty()) continue;
      ADD_FAILURE() << Sql(select) << "\noptimizations off: " << off
                    << ", threads: " << options.resources.threads << "\n"
                    << difference;
      return false;
    }
    return true;
  }

  void ExpectRefused(const std::string& sql, const std::string& word) {
    const absl::Status status = Query::Prepare(sql, Options("none")).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << sql;
    if (IsNeverTrue(status)) return;
    // The lines after the first quote the query.
    const std::string message(status.message());
    EXPECT_THAT(message.substr(0, message.find('\n')), testing::HasSubstr(word)) << sql;
  }

  absl::StatusOr<Lines> Read(const std::string& where) const {
    Lines picked;
    for (const std::string& path : paths_) {
      const absl::StatusOr<Records> records = ReadRecords(path, {.where = where});
      if (!records.ok()) return records.status();
      for (const std::string& record : *records) picked.push_back(absl::CHexEscape(record));
    }
    return picked;
  }

  Random random_;
  Tally& tally_;
  Field shape_;
  Nodes records_;
  std::map<const Node*, std::string> serialized_;
  Folder folder_;
  std::vector<std::string> paths_;
};

Tally RunTrials(uint64_t tables, int cases_per_table, bool (Trial::*check)()) {
  const Schema schema =
      Must(Schema::FromProtoFiles({SourcePath("tests/differential/record.proto")}));
  uint64_t first = 0, last = SeedCount(tables) - 1;
  if (const char* chosen = std::getenv("PINSTRIPE_TEST_SEEDS")) {
    const Lines bounds = absl::StrSplit(chosen, '-');
    first = std::stoull(bounds.front());
    last = std::stoull(bounds.back());
  }
  Tally tally;
  for (uint64_t seed = first; seed <= last; ++seed) {
    SCOPED_TRACE(absl::StrCat("PINSTRIPE_TEST_SEEDS=", seed));
    Trial trial(schema, seed, tally);
    const int cases = IsLarge(seed) ? cases_per_table / 3 : cases_per_table;
    for (int done = 0; done < cases;) done += (trial.*check)();
  }
  return tally;
}

void ExpectSubstance(const Tally& tally) {
  std::cout << tally.compared << " compared, of which " << tally.with_rows << " have rows and "
            << tally.may_fail << " may fail; " << tally.unspecified
            << " more have no single answer\n";
  EXPECT_GT(tally.with_rows, tally.compared / 2);
  EXPECT_LT(tally.may_fail + tally.unspecified, tally.compared / 5);
}

TEST(Differential, QueriesAgreeWithTheInterpreter) {
  ExpectSubstance(RunTrials(32, 60, &Trial::CheckQuery));
}

TEST(Differential, ReaderPicksTheSameRecords) {
  ExpectSubstance(RunTrials(16, 45, &Trial::CheckReader));
}

TEST(Differential, MixedScopesAreRefusedWithAdvice) { RunTrials(2, 50, &Trial::CheckRefusals); }

}  // namespace
}  // namespace pinstripe::test
