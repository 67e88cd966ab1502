// The `pinstripe` command, run as a user runs it.
#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

using edge3::Nested;
using testing::ElementsAre;
using testing::HasSubstr;

class Command : public Shredding {
 public:
  Command() { Write("in.pb", Delimited(records)); }

  const Records records = {FromText<Nested>("id: 1 parts { name: 'a' n: 5 }"), "",
                           FromText<Nested>("id: 3 nums: [7, 8]")};
};

TEST_F(Command, ShredsFilesAndPrintsEachFormat) {
  EXPECT_THAT(Shell(shred + "in.pb").err, HasSubstr("3 records (0 normalised"));
  EXPECT_EQ(Output("pinstripe cat t.pin"), R"({"id":1,"parts":[{"n":5,"name":"a"}]}
{}
{"id":3,"nums":["7","8"]}
)");
  EXPECT_EQ(Output("pinstripe cat --columns 'parts.name, nums' t.pin --to text"),
            "parts { name: \"a\" }\n# empty record\nnums: 7 nums: 8\n");
  EXPECT_EQ(Output("pinstripe cat t.pin t.pin --columns id --limit 4"),
            "{\"id\":1}\n{}\n{\"id\":3}\n{\"id\":1}\n");
  EXPECT_EQ(Output("pinstripe cat t.pin --limit 0"), "");
  EXPECT_EQ(Output("pinstripe cat t.pin --to delimited -o out.pb; cat out.pb"), Delimited(records));
}

TEST_F(Command, WorksInAPipe) {
  EXPECT_EQ(Output("cat in.pb | pinstripe shred - -o - --proto edge3.proto --type Nested | "
                   "pinstripe cat - --to delimited"),
            Delimited(records));
}

TEST_F(Command, TakesOneMessageAFile) {
  Write("one é.bin", records[0]);
  Write("empty.bin", "");
  EXPECT_EQ(
      Output(shred + "--from single 'one é.bin' empty.bin; pinstripe cat t.pin --to delimited"),
      Delimited({records[0], ""}));
  EXPECT_EQ(Output(shred + "empty.bin --overwrite; pinstripe cat t.pin"), "");
}

TEST_F(Command, BadRecordStopsShredAndLeavesTheOutputAlone) {
  const std::string good = Delimited(records);
  const std::string place = "record 4 at byte " + std::to_string(good.size()) + ": ";
  Write("cut.pb", good + "\x09\x08");
  Write("lying.pb", good + "\xff\xff\xff\xff\x7f");
  Write("bad.pb", good + Delimited({"\x1a\x03\x1a\x01\xff"}) + good + "\x09");
  ExpectFailure(shred + "in.pb cut.pb",
                "cut.pb: " + place + "its length is 9 bytes, but the input ends after 1");
  ExpectFailure(shred + "lying.pb", "lying.pb: " + place + "its length is above");
  ExpectFailure(shred + "in.pb missing.pb", "missing.pb: cannot open");
  EXPECT_THAT(Names(), ElementsAre("bad.pb", "cut.pb", "edge3.proto", "in.pb", "lying.pb"));

  const std::string earlier = WriteEarlierFile();
  for (const char* flags : {"", "--row-group-records 1", "--row-group-records 2 --threads 1"}) {
    ExpectFailure(shred + "in.pb bad.pb " + flags,
                  "bad.pb: " + place + "field parts.name: the string is not valid UTF-8");
  }
  EXPECT_EQ(ReadFile(Path("t.pin")), earlier);
  EXPECT_EQ(Names().size(), 6);
}

TEST_F(Command, WrongUsageIsStatus2AndFailureStatus1) {
  ExpectFailure("pinstripe", "shred", 2);
  ExpectFailure("pinstripe shred in.pb -o t.pin", "--proto or --descriptors", 2);
  ExpectFailure(shred + "in.pb --compression gzip", "--compression", 2);
  ExpectFailure(shred + "in.pb --memory-limit lots", "--memory-limit", 2);
  ExpectFailure("pinstripe shred in.pb -o ./in.pb --proto edge3.proto", "is also an input", 2);
  ExpectFailure("pinstripe shred in.pb -o t.pin --proto edge3.proto", "edge3.Nested");
  ExpectFailure("pinstripe cat in.pb", "in.pb: not a Pinstripe file");
  Output(shred + "in.pb --memory-limit 200MB");
  ExpectFailure("pinstripe cat t.pin --columns parts.nme", "did you mean name?");
  ExpectFailure("pinstripe cat t.pin -o /dev/full", "No space left");
}

TEST_F(Command, NamesTheLikelyMistakeInAnInput) {
  Output(shred + "in.pb; cp t.pin in.pin");
  ExpectFailure(shred + "in.pin", "a .pin file already");
  ExpectFailure("pinstripe cat in.pin >in.log; " + shred + "in.log", "looks like JSON");
  ExpectFailure("pinstripe cat in.pin --to text >in.log; " + shred + "in.log", "--from text");
  ExpectFailure(shred + Write("in.xz", std::string("\xfd"
                                                   "7zXZ\0\0\x04",
                                                   8)),
                "xz -dc");
  Write("one.bin", records[0]);
  ExpectFailure(shred + "one.bin", "--from single");
  ExpectFailure("pinstripe shred in.pb -o t.pin --proto in.pb", "--descriptors");
  EXPECT_THAT(Shell("pinstripe shred in.pb -o t.pin --proto edge3.proto --type Empty").err,
              HasSubstr("100% of the bytes are unknown fields"));
}

TEST_F(Command, ChecksEveryFileBeforePrintingAny) {
  Output(shred + "in.pb; pinstripe shred in.pb -o other.pin --proto edge3.proto --type Flat");
  for (const std::string second : {"other.pin", "missing.pin"}) {
    const Outcome outcome = Shell("pinstripe cat t.pin " + second);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(second));
  }
}

TEST_F(Command, AppendsToAStreamThatIsNamedAsTheOutput) {
  EXPECT_EQ(Output(shred + "in.pb; echo kept >log; pinstripe cat t.pin --columns id --limit 1 -o "
                           "/dev/stdout >>log; cat log"),
            "kept\n{\"id\":1}\n");
}

TEST_F(Command, KeepsTheLinksAndPermissionsOfAnOutput) {
  Output("mkdir far; ln -s far/link t.pin; ln -s real.pin far/link; " + shred + "in.pb");
  EXPECT_TRUE(Must(ReadRecords(Path("far/real.pin"))) == records);
  // Only root can give a file away.
  const std::string describe = "stat -c '%a %u %g' far/real.pin";
  const std::string before = Output("chmod 660 t.pin; chown 12:34 t.pin || true; " + describe);
  EXPECT_EQ(Output("umask 022; " + shred + "in.pb; test -L t.pin; " + describe), before);
  Write("far/real.pin.partial", "");
  ExpectFailure(shred + "in.pb", "left far/real.pin.partial", 0);
}

TEST_F(Command, TakesTheLongestNameForAnOutput) {
  const std::string name(255, 'n');
  Output(shred + "in.pb; pinstripe merge t.pin -o " + name);
  EXPECT_TRUE(Must(ReadRecords(Path(name))) == records);
  ExpectFailure("pinstripe merge t.pin -o x" + name, "too long");
}

TEST_F(Command, PrintsNoMessageIntoItsOutputIfStandardErrorIsClosed) {
  Output(shred + "in.pb; cp t.pin t.pin.partial; truncate -s -1 t.pin.partial");
  Output("pinstripe recover t.pin.partial -o saved.pin 2>&-; cmp t.pin saved.pin");
}

TEST_F(Command, StoresAResultThatUsesTheTypesOfALiteSchema) {
  Write("lite.proto",
        "syntax = 'proto3'; option optimize_for = LITE_RUNTIME; message M { N n = 1; } message N { "
        "int32 a = 1; }");
  EXPECT_EQ(
      Output(R"(echo '{"n":{"a":1}}' | pinstripe shred - --from json --proto lite.proto -o t.pin
    pinstripe query --table t=t.pin 'SELECT n FROM t' -o r.pin; pinstripe cat r.pin)"),
      "{\"n\":{\"a\":1}}\n");
}

TEST_F(Command, LeavesNoPartialFileWhenTerminated) {
  Output(shred +
         "in.pb; mkfifo pipe; pinstripe cat pipe -o out.json & exec 3>pipe; "
         "ls out.json.partial; kill $!; wait $! || test $? = 143");
  EXPECT_THAT(Names(), ElementsAre("edge3.proto", "in.pb", "pipe", "t.pin"));
}

TEST_F(Command, InspectsInEachView) {
  Output(shred + "in.pb --page-records 2");
  EXPECT_THAT(
      Output("pinstripe inspect t.pin"),
      testing::ContainsRegex("records: 3\n.*\n  nums +repeated int64 +2 +[0-9]+ +0 +bytes\n"));
  EXPECT_THAT(Output("pinstripe inspect t.pin --schema"), HasSubstr("message Nested {"));
  EXPECT_THAT(Output("pinstripe inspect t.pin --json"),
              HasSubstr(R"({"column":"parts.name","type":"string","count":1,"bytes":)"));
  EXPECT_THAT(
      Output("pinstripe inspect t.pin --pages --columns id"),
      testing::ContainsRegex(" 0 +0 +2 +2 +0 +[0-9]+  0 +1 .*\n +0 +1 +1 +1 +0 +[0-9]+  3 +3 "));
  EXPECT_EQ(
      Output("pinstripe inspect t.pin --levels --json --columns parts.point.x"),
      R"({"columns":[{"column":"parts.point.x","max_r":1,"max_d":2,"entries":[)"
      R"({"value":null,"r":0,"d":1},{"value":null,"r":0,"d":0},{"value":null,"r":0,"d":0}]}]})"
      "\n");
}

TEST_F(Command, SaysWhenJsonLeavesOutUnknownFields) {
  Write("in.pb", Delimited({"\xd0\x05\x01"}));
  Output(shred + "in.pb");
  EXPECT_THAT(Shell("pinstripe cat t.pin").err, HasSubstr("unknown fields"));
  EXPECT_EQ(Output("pinstripe cat t.pin --to text"), "90: 1\n");
}

}  // namespace
}  // namespace pinstripe::test
