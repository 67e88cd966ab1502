// The container and the library's writer and reader.
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <bit>

#include "base/bytes.h"
#include "format/column_reader.h"
#include "testdata/cases/edge3.pb.h"
#include "tests/support/random.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

using edge3::Nested;
using testing::ElementsAre;
using testing::HasSubstr;

Records RandomRecords(size_t count) {
  Random random(count);
  Records records(count);
  for (std::string& record : records) {
    Nested message;
    FillRandomly(random, message);
    record = message.SerializeAsString();
  }
  return records;
}

class File : public testing::Test, protected Folder {
 public:
  const std::string path = Path("t.pin");
  const Schema schema = SchemaOf<Nested>();
};

TEST_F(File, TakesAndYieldsMessages) {
  Nested message;
  message.add_parts()->set_name("first");
  Writer writer = Must(Writer::Create(path, schema));
  EXPECT_OK(writer.Write(message));
  EXPECT_THAT(std::string(writer.Write(edge3::Flat()).message()),
              HasSubstr("holds edge3.Nested, not edge3.Flat"));
  EXPECT_OK(writer.Write(Nested()));
  EXPECT_EQ(Must(writer.Close()).records, 2);
  EXPECT_FALSE(writer.Write(message).ok());

  Reader reader = Must(Reader::Open(path));
  Nested read;
  EXPECT_TRUE(Must(reader.Next(read)));
  EXPECT_EQ(read.SerializeAsString(), message.SerializeAsString());
  EXPECT_TRUE(Must(reader.Next(read)));
  EXPECT_EQ(read.ByteSizeLong(), 0);
  EXPECT_FALSE(Must(reader.Next(read)));
}

TEST_F(File, BytesDependNeitherOnThreadsNorOnTheWayIn) {
  const Records records = RandomRecords(6000);
  WriteRecords(path, schema, records, {.row_group_bytes = 50'000, .resources = {.threads = 1}});
  for (const Resources& resources : {Resources{2}, Resources{7}, Resources{7, 1}}) {
    Writer writer = Must(Writer::Create(Path("other.pin"), schema,
                                        {.row_group_bytes = 50'000, .resources = resources}));
    ASSERT_OK(
        writer.WriteFrom(Write("a.pb", Delimited({records.begin(), records.begin() + 2500}))));
    ASSERT_OK(writer.WriteFrom(Write("b.pb", Delimited({records.begin() + 2500, records.end()}))));
    Must(writer.Close());
    EXPECT_TRUE(ReadFile(path) == ReadFile(Path("other.pin"))) << resources.threads;
  }
}

TEST_F(File, ExportKeepsTheOrderOnManyThreads) {
  const Records records = RandomRecords(3000);
  WriteRecords(path, schema, records, {.page_records = 7, .row_group_records = 50});
  StringOutput output;
  EXPECT_EQ(
      Must(ExportRecords({path, path}, {.resources = {.threads = 5}}, Framing::kDelimited, output))
          .records,
      6000);
  EXPECT_TRUE(output.text() == Delimited(records) + Delimited(records));
}

TEST_F(File, ConditionPicksWholeRecords) {
  const Records records = RandomRecords(500);
  WriteRecords(path, schema, records, {.page_records = 40, .row_group_records = 150});
  Records expected;
  for (const std::string& record : records) {
    Nested message;
    ASSERT_TRUE(message.ParseFromString(record));
    if (std::ranges::any_of(message.parts(),
                            [](const edge3::Part& part) { return part.n() > 1000; }))
      expected.push_back(record);
  }
  ASSERT_GT(expected.size(), 20);
  EXPECT_EQ(Must(ReadRecords(path, {.where = "parts.n > 1000"})), expected);
  expected.resize(17);
  EXPECT_EQ(Must(ReadRecords(path, {.where = "parts.n > 1000", .limit = 17})), expected);
}

TEST_F(File, AppearsOnlyWhenClosed) {
  WriteRecords(path, schema, RandomRecords(2));
  const std::string old = ReadFile(path);
  chmod(path.c_str(), 0600);
  Writer discarded = Must(Writer::Create(path, schema, {.row_group_records = 1}));
  for (const std::string& record : RandomRecords(5)) ASSERT_OK(discarded.WriteSerialized(record));
  EXPECT_EQ(ReadFile(path), old);
  ASSERT_OK(discarded.Discard());
  EXPECT_THAT(Names(), ElementsAre("t.pin"));
  EXPECT_EQ(ReadFile(path), old);

  WriteRecords(path, schema, {}, {.overwrite = true});
  EXPECT_THAT(Must(ReadRecords(path)), ElementsAre());
  EXPECT_EQ(Output("ls; stat -c %a t.pin"), "t.pin\n600\n");
}

TEST_F(File, RecordsBeforeADamagedPageComeFirstAndThenItsErrorRepeats) {
  const Records records = {FromText<Nested>("strs: 'sound'"), FromText<Nested>("strs: 'broken'")};
  WriteRecords(path, schema, records, {.row_group_records = 1});
  std::string bytes = ReadFile(path);
  bytes[bytes.find("broken")] = 'B';
  Reader reader = Must(Reader::Open(Write("t.pin", bytes)));
  std::string_view record;
  EXPECT_TRUE(Must(reader.NextSerialized(record)));
  EXPECT_EQ(record, records[0]);
  for (int call = 0; call < 2; ++call) {
    const absl::Status status = reader.NextSerialized(record).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kDataLoss);
    EXPECT_THAT(std::string(status.message()), HasSubstr("row group 1, column strs"));
  }
}

TEST_F(File, IsByteForByteTheExampleOfTheSpecification) {
  const std::string page = ReadFile(SourcePath("docs/format.md"));
  const auto block = [&](const std::string& language) {
    const size_t start = page.find("```" + language + "\n") + language.size() + 4;
    return page.substr(start, page.find("```", start) - start);
  };
  std::string hex;
  for (const absl::string_view line : absl::StrSplit(block("hex"), '\n')) {
    hex += absl::StrReplaceAll(line.substr(0, line.find('#')), {{" ", ""}});
  }
  const Records records = {"\x08\x07\x12\x02ok\x12\x02ok", "\x08\x09"};
  WriteRecords(path, Must(Schema::FromProtoFiles({Write("log.proto", block("proto"))})), records);
  EXPECT_EQ(absl::BytesToHexString(ReadFile(path)), hex);
  EXPECT_EQ(Must(ReadRecords(Write("page.pin", absl::HexStringToBytes(hex)))), records);
}

TEST_F(File, OfANewerVersionIsRefusedByName) {
  WriteRecords(path, schema, {});
  std::string bytes = ReadFile(path);
  auto frame = Load<Frame>(bytes.data());
  frame.version = 99;
  frame.frame_checksum = FrameChecksum(frame);
  Store(frame, bytes.data());
  EXPECT_THAT(std::string(Reader::Open(Write("t.pin", bytes)).status().message()),
              HasSubstr("format version 99"));
}

TEST_F(File, StatisticsDescribeEachPageAndRowGroup) {
  const std::string long_text(100, 'z');
  WriteRecords(path, schema,
               {FromText<Nested>("nums: [9223372036854775807, 9223372036854775807, -3] dbls: [nan, "
                                 "-2.5] strs: ['b', 'é']"),
                FromText<Nested>("nums: 4 dbls: nan strs: ['', '" + long_text + "']"), ""},
               {.page_records = 1});
  const auto file = Must(FileReader::Open(path));
  const RowGroupReader row_group = Must(RowGroupReader::Open(*file, 0));
  const auto open = [&](const char* name) {
    return Must(ColumnReader::Open(row_group, *Must(file->schema().columns().Find(name))));
  };

  const Statistics nums = open("nums").RowGroupStatistics();
  EXPECT_EQ(std::tuple(nums.count, static_cast<int64_t>(nums.min), static_cast<int64_t>(nums.max)),
            std::tuple(4, -3, INT64_MAX));
  EXPECT_TRUE(nums.sum == static_cast<__int128>(INT64_MAX) * 2 + 1);
  EXPECT_FALSE(open("nums").statistics(2).has_bounds);

  const ColumnReader dbls = open("dbls");
  EXPECT_TRUE(dbls.statistics(1).has_nan && !dbls.statistics(1).has_bounds);
  EXPECT_EQ(std::bit_cast<double>(dbls.RowGroupStatistics().max), -2.5);

  const ColumnReader strs = open("strs");
  EXPECT_EQ(strs.statistics(1).max_bytes, long_text.substr(0, kMaxBoundBytes));
  EXPECT_TRUE(strs.statistics(1).max_is_cut);
  const Statistics all = strs.RowGroupStatistics();
  EXPECT_EQ(std::tie(all.min_bytes, all.max_bytes, all.max_is_cut), std::tuple("", "é", false));
}

TEST_F(File, PageEndsByItsValuesAsWellAsItsBytes) {
  Nested message;
  message.mutable_nums()->Resize(1000, 1);
  WriteRecords(path, schema, Records(3000, message.SerializeAsString()));
  const auto file = Must(FileReader::Open(path));
  for (const PageInfo& page : file->row_groups()[0].pages) EXPECT_LE(page.record_count, 530);
}

TEST_F(File, ColumnLimitCountsOnlyTheRowGroupsOwn) {
  std::string proto = "syntax = 'proto3'; message Inner {";
  std::string inner;
  for (int number = 16; number < 1015; ++number) {
    absl::StrAppend(&proto, "int32 f", number, " = ", number, ";");
    inner += {static_cast<char>(number << 3 | 0x80), static_cast<char>(number >> 4), 1};
  }
  proto += "} message Outer {";
  Records parts;  // Of 1,000 columns each.
  for (int number = 16; number < 121; ++number) {
    absl::StrAppend(&proto, "Inner m", number, " = ", number, ";");
    parts.push_back(
        std::string{static_cast<char>(number << 3 | 0x82), static_cast<char>(number >> 4)} +
        Delimited({inner}));
  }
  const Schema wide = Must(Schema::FromProtoFiles({Write("wide.proto", proto + "}")}));
  const Records records = {absl::StrJoin(parts.begin(), parts.begin() + 10, ""),
                           absl::StrJoin(parts.begin() + 10, parts.end(), "")};
  WriteRecords(path, wide, records, {.row_group_records = 1, .resources = {.threads = 1}});
  EXPECT_TRUE(Must(ReadRecords(path)) == records);

  Writer writer = Must(Writer::Create(path, wide));
  ASSERT_OK(writer.WriteFrom(Write("in.pb", Delimited(records))));
  EXPECT_THAT(std::string(writer.Close().status().message()),
              HasSubstr("100000 columns; try a smaller --row-group-records"));
}

TEST_F(File, DictionaryGivesWayWhenValuesStopRecurring) {
  Records records;
  Random random(1);
  for (int i = 0; i < 60'000; ++i) {
    Nested message;
    message.add_strs(std::to_string(i < 2000 ? random.Below(30) : random.Bits()));
    message.add_nums(static_cast<int64_t>(random.Below(100)));
    records.push_back(message.SerializeAsString());
  }
  WriteRecords(path, schema, records, {.page_records = 2000});
  EXPECT_TRUE(Must(ReadRecords(path)) == records);

  const auto file = Must(FileReader::Open(path));
  const RowGroupReader row_group = Must(RowGroupReader::Open(*file, 0));
  ColumnReader strs =
      Must(ColumnReader::Open(row_group, *Must(file->schema().columns().Find("strs"))));
  EXPECT_THAT(Must(strs.DescribeEncoding(0)), HasSubstr("dictionary"));
  EXPECT_THAT(Must(strs.DescribeEncoding(29)), HasSubstr("strings"));
  EXPECT_NEAR(strs.approximate_distinct_count(), 58'030, 6000);
  EXPECT_NEAR(Must(ColumnReader::Open(row_group, *Must(file->schema().columns().Find("nums"))))
                  .approximate_distinct_count(),
              100, 25);
}

}  // namespace
}  // namespace pinstripe::test
