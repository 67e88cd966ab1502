// Inputs that never end: rolling, interrupts and progress.
#include <filesystem>
#include <thread>

#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

using edge3::Nested;
using testing::HasSubstr;

class Rolling : public Shredding {
 public:
  // The records of each finished file of the series.
  std::vector<Records> Series() const {
    std::vector<Records> series;
    for (const std::string& name : Names()) {
      if (name.starts_with("t-") && name.ends_with(".pin"))
        series.push_back(Must(ReadRecords(Path(name))));
    }
    return series;
  }

  // Starts `shred` on a pipe that descriptor 3 feeds. `await N GLOB` waits for N files.
  std::string OnPipe(const std::string& flags) const {
    return "await() { for _ in {1..3000}; do test $(compgen -G \"$2\" | wc -l) -ge $1 && return; "
           "sleep 0.01; done; false; }; rm -f pipe; mkfifo pipe; " +
           shred + "pipe " + flags + " & exec 3>pipe; ";
  }

  const Records records = Numbered(2000);
};

TEST_F(Rolling, BySizeLosesNothingAndNeverReplacesAFile) {
  Write("in", Delimited(records));
  Output(shred + "in --roll-size 20KB");
  const size_t files = Series().size();
  EXPECT_GE(files, 3);
  for (const std::string& name : Names()) {
    if (name.ends_with(".pin")) {
      EXPECT_LT(std::filesystem::file_size(Path(name)), 40'000);
    }
  }
  Output(shred + "in --roll-size 20KB");
  EXPECT_EQ(Series().size(), 2 * files);
  EXPECT_EQ(Output("pinstripe cat 't-*.pin' --to delimited"),
            Delimited(records) + Delimited(records));
  ExpectFailure("echo {} | pinstripe shred - -o t.pin --roll-age 1s", "rolling needs one", 2);
  ExpectFailure(shred + "in --roll-age soon", "--roll-age", 2);
}

TEST_F(Rolling, ByAgeWhileAPipeIsIdle) {
  const Records few(records.begin(), records.begin() + 3);
  const std::string stream = Delimited(few);
  Write("a", stream.substr(0, stream.size() - 2));
  Write("b", stream.substr(stream.size() - 2));
  Output(OnPipe("--roll-age 20ms") +
         "cat a >&3; await 1 't-*.pin'; cat b >&3; await 2 't-*.pin'; exec 3>&-; wait $!");
  const std::vector<Records> expected = {{few[0], few[1]}, {few[2]}};
  EXPECT_EQ(Series(), expected);

  Output("rm t-*; " + OnPipe("--roll-age 20ms --from json --sort-by id") +
         R"(printf '{"id":9}\n{"id":8}\n{"id"' | gzip >&3; await 1 't-*.pin'; )"
         R"(echo ':7}' | gzip >&3; await 2 't-*.pin'; exec 3>&-; wait $!)");
  EXPECT_EQ(Output("pinstripe cat t-*.pin --to text"), "id: 8\nid: 9\nid: 7\n");
}

TEST_F(Rolling, ByAgeWhileAWriterIsIdle) {
  Writer writer = Must(Writer::Create(Path("t.pin"), SchemaOf<Nested>(), {.roll_age_ms = 10}));
  for (size_t i = 0; i < 2; ++i) {
    ASSERT_OK(writer.WriteSerialized(records[i]));
    for (int tries = 0; tries < 3000 && Series().size() == i; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(Series(), (std::vector<Records>{{records[0]}, {records[1]}}));
  EXPECT_EQ(Must(writer.Close()).files.size(), 2);
}

TEST_F(Rolling, KeepsWhatCameBeforeABadRecord) {
  Write("in", Delimited(records) + Delimited({"\x1a\x03\x1a\x01\xff"}) + Delimited(records));
  for (const std::string flags : {"", "--sort-by id"}) {
    ExpectFailure("rm -f t-*; " + shred + "in --roll-age 1h " + flags, "record 2001 at byte");
    EXPECT_TRUE(Series() == std::vector<Records>{records});
  }
}

TEST_F(Rolling, AnInterruptFinishesTheFile) {
  Write("in", Delimited(records) + "\x09\x08");
  const std::string interrupt = "await 1 '*.partial'; cat in >&3; kill $!; wait $!";
  ExpectFailure(OnPipe("") + interrupt, "but not 2 bytes of an incomplete one", 143);
  EXPECT_TRUE(Must(ReadRecords(Path("t.pin"))) == records);
  ExpectFailure(OnPipe("--roll-size 1GB") + interrupt, "interrupted", 143);
  EXPECT_TRUE(Series() == std::vector<Records>{records});
  EXPECT_EQ(Output("compgen -G '*.partial' || true"), "");
}

TEST_F(Rolling, AnInterruptBeforeAnyRecordReplacesNothing) {
  const std::string earlier = WriteEarlierFile();
  ExpectFailure(OnPipe("") + "await 1 '*.partial'; kill $!; wait $!", "stays as it was", 143);
  EXPECT_EQ(ReadFile(Path("t.pin")), earlier);
  EXPECT_EQ(Output("compgen -G '*.partial' || true"), "");
}

TEST_F(Rolling, AnInterruptKeepsBothTheEarlierFileAndTheRecords) {
  const std::string bad = Delimited({"\x1a\x03\x1a\x01\xff"});
  Write("in", Delimited(records) + bad);
  const std::string earlier = WriteEarlierFile();
  Write("t.pin.bad", "its bad records");
  ExpectFailure(OnPipe("--skip-bad") + "await 1 '*.partial'; cat in >&3; kill $!; wait $!",
                "t.pin stays as it was, and t-2", 143);
  EXPECT_TRUE(Series() == std::vector<Records>{records});
  EXPECT_EQ(Output("cat t.pin t.pin.bad t-*.pin.bad"), earlier + "its bad records" + bad);

  ExpectFailure(R"(rm t-*; pinstripe shred pipe -o t.pin & exec 3>pipe; printf '{"a":1}\n{"a"' >&3
                   kill $!; wait $!)",
                "t.pin stays as it was", 143);
  EXPECT_EQ(Output("cat t.pin; pinstripe cat t-*.pin; compgen -G '*.partial' || true"),
            earlier + "{\"a\":1}\n");
}

TEST_F(Rolling, AFailureWithoutASchemaKeepsWhatThePipesGave) {
  const std::string lines = "{\"a\":1}\n{\"a\":}\n{\"a\":3}\n";
  Write("in", lines);
  ExpectFailure("cat in | pinstripe shred - -o t.pin", "is kept in t.pin.input1.partial");
  ExpectFailure("pinstripe shred <(echo {}) <(cat in) -o t.pin --sort-by b",
                "is kept in t.pin.input2.partial");
  ExpectFailure("cat in | TMPDIR=. pinstripe shred - -o - >/dev/null", "is kept in ./pinstripe-");
  EXPECT_EQ(Output("cat t.pin.input{1,1.2,2}.partial pinstripe-*; stat -c %a pinstripe-*"),
            lines + "{}\n" + lines + lines + "600\n");
  EXPECT_EQ(Output("pinstripe shred t.pin.input1.partial -o t.pin --skip-bad; pinstripe cat t.pin"),
            "{\"a\":1}\n{\"a\":3}\n");

  Output("rm t.pin* pinstripe-*; cat in | pinstripe shred - -o t.pin --skip-bad");
  ExpectFailure("echo words | pinstripe shred - -o t.pin", "needs a schema", 2);
  EXPECT_THAT(Names(), testing::ElementsAre("edge3.proto", "in", "t.pin", "t.pin.bad"));
}

TEST_F(Rolling, ShowsProgressOnlyOnATerminal) {
  Write("in", Delimited(records));
  Write("slow.sh", "mkdir $1; cp edge3.proto $1; cd $1; (cat ../in; sleep 0.8) | " + shred + "-");
  Output("bash slow.sh one 2>redirected & script -qec 'bash slow.sh two' terminal; wait $!");
  EXPECT_THAT(ReadFile(Path("terminal")), HasSubstr("\rshredding: 0.3 MB"));
  EXPECT_THAT(ReadFile(Path("redirected")), testing::MatchesRegex("2000 records [^\r\n]*\n"));
}

}  // namespace
}  // namespace pinstripe::test
