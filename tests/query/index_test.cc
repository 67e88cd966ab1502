// Dictionaries and Bloom filters skip pages, and never a match.
#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "tests/support/random.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

using testing::HasSubstr;

constexpr int kIndexedRecords = 20'000;
constexpr int kPageRecords = 500;

class Indexes : public testing::Test, protected Folder {
 public:
  Indexes() {
    Random random(5);
    google::protobuf::DynamicMessageFactory factory;
    for (int i = 0; i < kIndexedRecords; ++i) {
      ids.push_back(absl::BytesToHexString(random.Bytes(16)));
      numbers.push_back(random.OneIn(2000) ? 0 : static_cast<int32_t>(random.Bits()));
      // Each row group has words of its own, whose bounds are alike.
      const std::string word = absl::StrCat(random.Below(50), "-", i / 5000);
      records.push_back(FromText(
          *factory.GetPrototype(&schema.root()),
          absl::StrFormat("row: %d id: '%s' number: %d words: ['%s', 'z'] filler: '%s'", i, ids[i],
                          numbers[i], word, absl::BytesToHexString(random.Bytes(40)))));
    }
  }

  void Shred(const std::vector<std::string>& bloom) const {
    WriteRecords(Path("t.pin"), schema, records,
                 {.page_records = kPageRecords, .row_group_records = 5000, .bloom = bloom});
  }

  int PagesRead(const std::string& condition) const {
    const std::string plan =
        CsvRows("EXPLAIN ANALYZE SELECT row FROM t WHERE " + condition, options);
    return std::stoi(plan.substr(plan.find("pages read: ") + std::strlen("pages read: ")));
  }
  std::string Rows(const std::string& condition) const {
    return CsvRows("SELECT row FROM t WHERE " + condition, options);
  }

  const Schema schema = Must(Schema::FromProtoFiles(
      {Write("log.proto",
             "syntax = 'proto3'; message Log { int32 row = 1; string id = 2; int32 number = 3;"
             "repeated string words = 4; string filler = 5; double real = 6; }")}));
  const QueryOptions options{.tables = {{"t", Path("t.pin")}}};
  std::vector<std::string> ids;
  std::vector<int32_t> numbers;
  Records records;
};

TEST_F(Indexes, IdsGetAFilterUnaskedAndDictionariesServeLists) {
  Shred({});
  int pages = 0;
  for (int row = 0; row < kIndexedRecords; row += 499) {
    const std::string condition = "id = '" + ids[row] + "'";
    EXPECT_EQ(Rows(condition), absl::StrCat(row, "\n"));
    pages += PagesRead(condition) - 1;
  }
  EXPECT_LT(pages, 16) << "of 1,600 pages without the id";
  const std::string either = absl::StrFormat("id IN ('%s', 'none', '%s')", ids[7], ids[19'999]);
  EXPECT_EQ(Rows(either), "7\n19999\n");
  EXPECT_LE(PagesRead(either), 4);

  EXPECT_EQ(PagesRead("words = '7-2'"), 10);
  EXPECT_EQ(PagesRead("SOME(words IN ('7-2', '8-3'))"), 20);
  EXPECT_EQ(PagesRead("words = '7-9'"), 0);
  EXPECT_EQ(CsvRows("SELECT COUNT(*) FROM t WHERE NOT SOME(words = '7-9')", options), "20000\n");
  EXPECT_GT(PagesRead(absl::StrCat("number = ", numbers[3])), 30);
}

TEST_F(Indexes, FiltersThatAreAskedForFindEveryValue) {
  Shred({"number", "words"});
  // Zeros are not stored, so the filter does not have them.
  for (const int32_t number : {numbers[3], numbers[12'345], 0}) {
    std::string expected;
    for (int row = 0; row < kIndexedRecords; ++row) {
      if (numbers[row] == number) absl::StrAppend(&expected, row, "\n");
    }
    EXPECT_EQ(Rows(absl::StrCat("number = ", number)), expected);
  }
  EXPECT_LE(PagesRead(absl::StrCat("number = ", numbers[3])), 3);
  const std::string many = absl::StrJoin(numbers.begin(), numbers.begin() + 300, ",");
  EXPECT_EQ(Rows("row < 300 AND number IN (" + many + ")"), Rows("row < 300"));
  EXPECT_EQ(Rows("words = '7-2'"), Rows("words LIKE '7-2%'"));
  EXPECT_THAT(
      std::string(Writer::Create(Path("u.pin"), schema, {.bloom = {"real"}}).status().message()),
      HasSubstr("real cannot have a Bloom filter"));
}

TEST_F(Indexes, InspectTellsHowFarPagesOverlap) {
  Shred({});
  EXPECT_THAT(Output("pinstripe inspect t.pin --json --columns row"),
              HasSubstr(R"("bloom_bytes":0,"page_overlap":0,)"));
  EXPECT_THAT(Output("pinstripe inspect t.pin --json --columns id"),
              HasSubstr(R"("page_overlap":100,)"));
}

}  // namespace
}  // namespace pinstripe::test
