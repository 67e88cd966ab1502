// Input past each limit of docs/reliability.md is refused, under a cap on memory and processor
// time.
#include <absl/base/config.h>
#include <absl/strings/str_cat.h>

#include "format/file_map.h"
#include "format/file_writer.h"
#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

std::string Repeated(const std::string& text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

class Limits : public Shredding {
 public:
  // The caps only end a runaway, and are far above what a refusal takes.
  void ExpectRefusal(const std::string& command, const std::string& message,
                     int cap_mb = 500) const {
#if defined(ABSL_HAVE_ADDRESS_SANITIZER) || defined(ABSL_HAVE_THREAD_SANITIZER)
    cap_mb = 1 << 30;  // Their shadow memory would count.
#endif
    ExpectFailure(
        absl::StrCat("ulimit -t 60 -d ", int64_t{cap_mb} * 1000, "; ", command, " --threads 2"),
        message);
  }

  void ExpectRefusalOfQuery(const std::string& sql, const std::string& message) const {
    ExpectRefusal("pinstripe query <" + Write("query.sql", sql), message);
  }

  // 64 MiB of one letter, as a zstd frame.
  std::string Frame() const { return Output("head -c 64M /dev/zero | tr '\\0' x | zstd"); }

  static std::string AsGrpc(const std::string& compressed) {
    const uint32_t size = __builtin_bswap32(compressed.size());
    return '\1' + std::string(reinterpret_cast<const char*>(&size), sizeof size) + compressed;
  }

  static constexpr size_t kVeryDeep = 100'000;
  const std::string shred_as = "pinstripe shred -o t.pin --proto edge3.proto --type ";
};

TEST_F(Limits, ALengthThatLiesAllocatesNothing) {
  const std::string good = Delimited(Numbered(3000));
  Write("in", good + "\x80\x80\x80\x80\x07");
  ExpectRefusal("cat in | " + shred + "-",
                "its length is 1879048192 bytes, but the input ends after 0");
  Output("truncate --size +1000000000 in");
  ExpectRefusal(shred + "in",
                "record 3001 at byte " + std::to_string(good.size()) +
                    ": its length is 1879048192 bytes, but the input ends after 1000000000");
}

TEST_F(Limits, RecordSize) {
  Write("in", Delimited(Numbered(3000)) + "\x80\x80\x80\x80\x08");
  Output("truncate --size 3G in");
  ExpectRefusal(shred + "in", "limit of 2 GiB");
  ExpectRefusal(shred + "in --from single --no-fit-check", "limit of 2 GiB");
}

TEST_F(Limits, DecompressedSize) {
  const std::string frame = Frame();
  const std::string start =
      Output(R"(printf '\x62\x80\x80\x80\x40' | zstd)");  // Of 128 MiB in str.
  Write("large", AsGrpc(start + frame + frame));
  Output(shred_as + "Flat large --from grpc --no-fit-check");
  EXPECT_TRUE(Must(ReadRecords(Path("t.pin"))) ==
              Records{"\x62\x80\x80\x80\x40" + std::string(128 << 20, 'x')});

  Write("bomb", AsGrpc(Repeated(frame, 1000)));
  ExpectRefusal(shred + "bomb --from grpc --no-fit-check", "limit of 2 GiB");
  // A line has no length to go by, so it is read as far as the limit.
  Write("bomb.jsonl", Output(R"(printf '{"str":"' | zstd)") + Repeated(frame, 1000));
  ExpectRefusal(shred_as + "Flat bomb.jsonl", "limit of 2 GiB", 4000);
}

TEST_F(Limits, Nesting) {
  std::string tree;
  for (int depth = 0; depth < 100; ++depth) tree = "\x12" + Delimited({tree});
  Output(shred_as + "Tree " + Write("at_limit", Delimited({tree})));
  ExpectRefusal(shred_as + "Tree " + Write("past_it", Delimited({"\x12" + Delimited({tree})})),
                "100 deep");
  const std::string unknown_groups = Repeated("\x7b", kVeryDeep) + Repeated("\x7c", kVeryDeep);
  ExpectRefusal(shred_as + "Tree --no-fit-check " + Write("groups", Delimited({unknown_groups})),
                "100 deep");

  const std::string closing = Repeated("}", kVeryDeep);
  Write("deep.jsonl", Repeated(R"({"child":)", kVeryDeep) + "{}" + closing);
  ExpectRefusal(shred_as + "Tree deep.jsonl", "1024 deep");
  ExpectRefusal("pinstripe shred -o t.pin deep.jsonl", "1024 deep");
  ExpectRefusal(
      shred_as + "Tree --from text " + Write("text", Repeated("child{", kVeryDeep) + closing),
      "limit of 100");
  Write("deep.proto", Repeated("message M {", kVeryDeep) + closing);
  Write("importer.proto", "syntax = 'proto3'; import 'deep.proto';");
  ExpectRefusal("pinstripe shred /dev/null -o t.pin --proto importer.proto",
                "deep.proto: it nests more than 100 deep");
}

TEST_F(Limits, Columns) {
  std::string proto = "syntax = 'proto3'; message M {";
  for (int number = 1; number <= 12; ++number)
    absl::StrAppend(&proto, "M m", number, "=", number, ";");
  std::string record;  // Every path of 5 fields, which makes 271,452 columns.
  for (int depth = 0; depth < 5; ++depth) {
    const std::string inner = Delimited({std::exchange(record, "")});
    for (int number = 1; number <= 12; ++number)
      record += static_cast<char>(number << 3 | 2) + inner;
  }
  Write("m.proto", proto + "}");
  ExpectRefusal(
      "pinstripe shred -o t.pin --proto m.proto --type M " + Write("in", Delimited({record})),
      "100000 columns");
}

TEST_F(Limits, QueryDepthAndSize) {
  for (const std::string& sql :
       {"SELECT " + Repeated("(", kVeryDeep) + "1" + Repeated(")", kVeryDeep),
        "SELECT " + Repeated("NOT ", kVeryDeep) + "true", "SELECT 1" + Repeated("+1", kVeryDeep),
        Repeated("SELECT * FROM (", kVeryDeep) + "SELECT 1" + Repeated(")", kVeryDeep)})
    ExpectRefusalOfQuery(sql, "200 levels");
  std::string doubling = "WITH a0 AS (SELECT 1 AS x)";
  for (int i = 0; i < 60; ++i)
    absl::StrAppend(&doubling, ", a", i + 1, " AS (SELECT a.x FROM a", i, " a, a", i, " b)");
  ExpectRefusalOfQuery(doubling + " SELECT * FROM a60", "too many subqueries");
  ExpectRefusalOfQuery("SELECT 1" + Repeated(",1", 5'000'000),
                       "more than 1000000 words and symbols");
  ExpectRefusalOfQuery("SELECT REPEAT('ab', 1000000000)", "1 GiB");

  Write("query.sql", "SELECT 1" + Repeated(",1", 50'000));
  EXPECT_THAT(Output("ulimit -t 60; pinstripe query --to json <query.sql"),
              testing::EndsWith(",\"1_49999\":1,\"1_50000\":1}\n"));
}

// A row group's bytes do not depend on its place, so copies of one make a long file quickly.
TEST_F(Limits, CountsGoBeyond32Bits) {
  const std::string path = Path("t.pin");
  constexpr uint32_t kRecords = 1 << 20;
  constexpr int kCopies = 4100;
  const Schema schema = SchemaOf<edge3::Nested>();
  WriteRecords(path, schema, Records(kRecords, FromText<edge3::Nested>("id: 1 nums: [3, 3]")));
  const FileMap map = Must(MapFile(*Must(RandomAccessInput::Open(path)), {}));
  const RowGroupInfo& info = map.contents.row_groups.at(0);
  EncodedRowGroup row_group{map.descriptions[0]};
  row_group.body.Append(ReadFile(path).substr(info.directory.offset, info.body_bytes));
  FileWriter writer = Must(FileWriter::Create(Must(pinstripe::Output::Create(path)), schema));
  for (int copy = 0; copy < kCopies; ++copy) ASSERT_OK(writer.Append(row_group));
  ASSERT_OK(writer.WriteFooter());
  ASSERT_OK(writer.output().Commit());

  const uint64_t records = uint64_t{kRecords} * kCopies;
  EXPECT_EQ(Output("pinstripe query --table t=t.pin --threads 1 --to csv "
                   "'SELECT COUNT(*), COUNT(nums), SUM(nums) FROM t' | tail -1"),
            absl::StrCat(records, ",", 2 * records, ",", 6 * records, "\n"));
}

}  // namespace
}  // namespace pinstripe::test
