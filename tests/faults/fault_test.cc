// The command when its files fail it.
#include <csignal>
#include <filesystem>
#include <iostream>
#include <map>

#include "pinstripe/merge.h"
#include "pinstripe/query.h"
#include "pinstripe/verify.h"
#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class Faults : public Shredding {
 public:
  using Files = std::map<std::string, std::string>;

  Faults() {
    Write("in.pb", Delimited(records));
    WriteRecords(Path("in.pin"), schema, records, {.row_group_records = 1000});
  }

  Files Snapshot() const {
    Files files;
    for (const std::string& name : Names()) files[name] = ReadFile(Path(name));
    return files;
  }

  void Restore(const Files& files) const {
    for (const std::string& name : Names()) std::filesystem::remove(Path(name));
    for (const auto& [name, bytes] : files) Write(name, bytes);
  }

  Outcome RunFailing(const std::string& kind, int number, const std::string& command) const {
    return Shell(absl::StrCat("TMPDIR=. FAIL_KIND=", kind, " FAIL_NUMBER=", number,
                              " LD_PRELOAD='" BINARY_DIR "/libfailing_calls.so' ", command));
  }

  // Fails every call of each kind in turn. The command has to change nothing and say why, or else
  // to do all that it does without the fault, as where it only looked for a file or a container's
  // limit.
  void FailEachCall(const std::string& command, const std::vector<std::string>& kinds) const {
    const Files before = Snapshot();
    Output(command);
    const Files after = Snapshot();
    ASSERT_FALSE(after == before);
    Restore(before);
    EXPECT_EQ(RunFailing("stutter", 0, command).exit_status, 0);
    EXPECT_TRUE(Snapshot() == after);

    for (const std::string& kind : kinds) {
      int refusals = 0;
      int number = 1;
      for (;; ++number) {
        Restore(before);
        const Outcome outcome = RunFailing(kind, number, command);
        SCOPED_TRACE(absl::StrCat(command, ": ", kind, " ", number, ": ", outcome.err));
        const bool is_injected = outcome.err.find("[injected]") != std::string::npos;
        if (!is_injected || ((kind == "open" || kind == "read") && outcome.exit_status == 0)) {
          ASSERT_EQ(outcome.exit_status, 0);
          ASSERT_TRUE(Snapshot() == after);
          if (!is_injected) break;
          continue;
        }
        ++refusals;
        ASSERT_EQ(outcome.exit_status, 1);
        ASSERT_THAT(outcome.err, ContainsRegex("pinstripe: .*(Input/output error|No space left)"));
        ASSERT_TRUE(Snapshot() == before) << testing::PrintToString(Names());
      }
      EXPECT_GT(refusals, 0) << kind;
      std::cout << kind << ": " << number - 1 << " calls failed, " << refusals << " refusals\n";
    }
    Restore(before);
  }

  const std::vector<std::string> all_kinds = {"open", "read", "write", "sync", "rename"};
  const std::vector<std::string> unsynced_kinds = {"open", "read", "write", "rename"};
  const Schema schema = SchemaOf<edge3::Nested>();
  const Records records = Numbered(3000);
};

TEST_F(Faults, InShredChangeNothing) {
  FailEachCall(shred + "in.pb --row-group-records 1000", all_kinds);
  WriteEarlierFile();
  FailEachCall(shred + "in.pb in.pb --sort-by id --memory-limit 1MB", all_kinds);
}

TEST_F(Faults, InShredSpareTheEarlierBadRecordsToo) {
  Write("bad.pb", Delimited({records[0], "\x1a\x03\x1a\x01\xff"}));
  const std::string command = shred + "in.pb bad.pb --skip-bad";
  FailEachCall(command, {"sync", "rename"});
  WriteEarlierFile();
  Write("t.pin.bad", "earlier bad records");
  FailEachCall(command, {"write", "sync", "rename"});

  Output(shred + "in.pb");
  EXPECT_EQ(ReadFile(Path("t.pin.bad")), "earlier bad records");
  Output(shred + "in.pb --skip-bad; test ! -e t.pin.bad");
}

TEST_F(Faults, InShredKeepWhatAPipeGave) {
  const auto expect_kept = [&](const Outcome& outcome) {
    EXPECT_EQ(outcome.exit_status, 1);
    EXPECT_THAT(outcome.err, ContainsRegex("kept in .*t.pin.partial"));
    Output("test ! -e t.pin; pinstripe recover t.pin.partial -o saved.pin; rm t.pin.partial");
    EXPECT_TRUE(Must(ReadRecords(Path("saved.pin"))) == records);
  };
  expect_kept(RunFailing("rename", 1, shred + "<(cat in.pb)"));
  for (const char* flags : {"", "--sort-by id"})
    expect_kept(Shell("(cat in.pb; printf '\\x09\\x08') | " + shred + "- " + flags));
  ExpectFailure("printf '\\x09\\x08' | " + shred + "-", "record 1");
  EXPECT_THAT(Names(), ElementsAre("edge3.proto", "in.pb", "in.pin", "saved.pin"));
}

TEST_F(Faults, AnOutputThatCannotBeMadeIsRefusedBeforeAPipeIsRead) {
  WriteEarlierFile();
  const Writer rival = Must(Writer::Create(Path("t.pin"), schema));
  for (const std::string output : {"t.pin", "missing/t.pin", "/dev/null --skip-bad"})
    EXPECT_EQ(Output("echo {} | (! pinstripe shred - -o " + output + " && cat)"), "{}\n");
}

TEST_F(Faults, InShredWithoutASchemaChangeNothing) {
  Output("pinstripe cat in.pin | gzip >in.jsonl.gz");
  FailEachCall("pinstripe shred in.jsonl.gz -o t.pin", all_kinds);
}

TEST_F(Faults, InMergeChangeNothing) {
  WriteEarlierFile();
  FailEachCall("pinstripe merge in.pin in.pin -o t.pin", all_kinds);
}

TEST_F(Faults, InCatChangeNothing) {
  Write("out.json", "{\"id\":1}\n");
  FailEachCall("pinstripe cat in.pin --where 'id > 5' -o out.json", unsynced_kinds);
}

TEST_F(Faults, InASpillingQueryChangeNothing) {
  const std::string query =
      "pinstripe query --table t=in.pin --memory-limit 512KB 'SELECT p.name, a.id, COUNT(*) FROM t "
      "a, UNNEST(a.parts) p JOIN t b ON a.id = b.id WHERE a.id < 1000 GROUP BY 1, 2 ORDER BY 1, "
      "2' ";
  ExpectFailure("TMPDIR=missing " + query, "temporary file");
  Write("out.csv", "earlier");
  FailEachCall(query + "-o out.csv", unsynced_kinds);
}

TEST_F(Faults, InAQueryThatWritesRecordsChangeNothing) {
  FailEachCall("pinstripe query --table t=in.pin 'SELECT id FROM t' -o t.pin", all_kinds);
}

TEST_F(Faults, AFullDiskKeepsWhatASeriesHadWritten) {
  const Outcome outcome =
      Shell("ulimit -f 50; " + shred + "- --roll-age 1h --row-group-records 100 <in.pb");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("File too large\n.*kept in .*Z.pin.partial"));
  Output("pinstripe recover t-*.partial -o t.pin");
  const Records saved = Must(ReadRecords(Path("t.pin")));
  ASSERT_GT(saved.size(), 500);
  EXPECT_TRUE(std::equal(saved.begin(), saved.end(), records.begin()));
}

TEST_F(Faults, AFullDiskOrAClosedPipeEndsEveryCommand) {
  for (const std::string command :
       {"cat in.pin", "merge in.pin -o -", "inspect in.pin --levels", "recover in.pin -o -",
        "shred in.pb --proto edge3.proto --type Nested -o -", "query \"SELECT * FROM 'in.pin'\""}) {
    ExpectFailure("pinstripe " + command + " >/dev/full", "No space left");
    const std::string into_closed_pipe = "exec 3> >(true); wait $!; pinstripe " + command + " >&3";
    ExpectFailure("trap '' PIPE; " + into_closed_pipe, "Broken pipe");
    const Outcome quiet = Shell("env --default-signal=PIPE bash -c \"$(cat " +
                                Write("script", into_closed_pipe) + ")\"");
    EXPECT_EQ(quiet.exit_status, 128 + SIGPIPE) << command;
  }
}

TEST_F(Faults, AnOutputThatIsAnInputIsRefusedUnderAnyName) {
  Output("ln in.pin hard.pin; ln -s in.pin soft.pin; ln -s in.pb t.pin");
  const Files before = Snapshot();
  for (const std::string output : {"./in.pin", "hard.pin", "soft.pin"}) {
    for (const std::string command : {"cat in.pin", "cat - <in.pin", "merge 'i*.pin'",
                                      "recover in.pin", "query \"SELECT id FROM 'in.pin'\""})
      ExpectFailure(absl::StrCat("pinstripe ", command, " -o ", output), "is also an input", 2);
    EXPECT_TRUE(absl::IsInvalidArgument(MergeFiles({Path("in.pin")}, Path(output)).status()));
    EXPECT_TRUE(absl::IsInvalidArgument(RecoverFile(Path("in.pin"), Path(output)).status()));
    Query query = Must(Query::Prepare("SELECT id FROM '" + Path("in.pin") + "'"));
    EXPECT_TRUE(absl::IsInvalidArgument(query.WriteFile(Path(output))));
  }
  ExpectFailure("pinstripe cat in.pin >>in.pin", "is also an input", 2);
  EXPECT_TRUE(absl::IsInvalidArgument(
      Must(Writer::Create(Path("t.pin"), schema, {.overwrite = true})).WriteFrom(Path("in.pb"))));
  ExpectFailure(shred + "in.pb", "is also an input", 2);
  EXPECT_TRUE(
      absl::IsInvalidArgument(ShredFiles({Path("in.pb")}, {}, Path("t.pin"), schema).status()));
  EXPECT_TRUE(Snapshot() == before);
}

TEST_F(Faults, ASecondWriterOnAPathIsRefused) {
  Write("t.pin.partial", "a dead writer's");
  Write("t.pin.2.partial", "another's");
  Writer first = Must(Writer::Create(Path("t.pin"), schema));
  EXPECT_TRUE(absl::IsAborted(Writer::Create(Path("t.pin"), schema).status()));
  Output("rm t.pin.partial t.pin.2.partial");
  ExpectFailure(shred + "in.pb", "t.pin: another writer is at work");
  ASSERT_OK(first.WriteSerialized(records[0]));
  Must(first.Close());
  EXPECT_THAT(Must(ReadRecords(Path("t.pin"))), ElementsAre(records[0]));
  EXPECT_THAT(Names(), ElementsAre("edge3.proto", "in.pb", "in.pin", "t.pin"));
  EXPECT_TRUE(Shredded("in.pb") == records);
}

TEST_F(Faults, AFileThatShrinksWhileItIsReadIsAnError) {
  Reader reader = Must(Reader::Open(Path("in.pin")));
  std::filesystem::resize_file(Path("in.pin"), 1000);
  std::string_view record;
  EXPECT_THAT(std::string(reader.NextSerialized(record).status().message()),
              HasSubstr("cut short"));

  // Here the cut falls between two records.
  const WriteOptions cutting = {.on_progress = [&](const Progress&) {
    std::filesystem::resize_file(Path("in.pb"),
                                 Delimited({records.begin(), records.end() - 1}).size());
  }};
  EXPECT_THAT(
      std::string(
          ShredFiles({Path("in.pb")}, {}, Path("t.pin"), schema, cutting).status().message()),
      HasSubstr("in.pb: the file was cut short while it was being read"));
  EXPECT_THAT(Names(), ElementsAre("edge3.proto", "in.pb", "in.pin"));
}

}  // namespace
}  // namespace pinstripe::test
