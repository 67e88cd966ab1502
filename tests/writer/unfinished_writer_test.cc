// Accepted records outlast a writer that is idle, killed, forked or never closed.
#include <sys/stat.h>
#include <sys/wait.h>

#include <thread>

#include "pinstripe/output.h"
#include "pinstripe/verify.h"
#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class UnfinishedWriter : public Shredding {
 public:
  Writer WriterOf(const Records& some, const WriteOptions& options = {},
                  const std::string& name = "t.pin") const {
    Writer writer = Must(Writer::Create(Path(name), schema, options));
    for (const std::string& record : some) EXPECT_OK(writer.WriteSerialized(record));
    return writer;
  }

  Records Recovered(const std::string& partial) const {
    const std::string saved = Path("saved.pin");
    return RecoverFile(Path(partial), saved, {.overwrite = true}).ok() ? Must(ReadRecords(saved))
                                                                       : Records();
  }

  // Recovers a live writer's partial file until that gives `count` records.
  Records Awaited(const std::string& partial, size_t count) const {
    for (int tries = 0; tries < 600 && Recovered(partial).size() < count; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return Recovered(partial);
  }

  // Runs `work` in a child, and returns whether that exited with 0.
  static bool InChild(const std::function<bool()>& work) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) _exit(work() ? 0 : 1);
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
  }

  Records Slice(size_t begin, size_t end) const {
    return {records.begin() + begin, records.begin() + end};
  }

  const Schema schema = SchemaOf<edge3::Nested>();
  const Records records = Numbered(300);
};

TEST_F(UnfinishedWriter, FinishesItsFileButReplacesNone) {
  WriterOf({});
  EXPECT_THAT(Names(), ElementsAre("edge3.proto"));
  WriterOf(records);
  EXPECT_TRUE(Must(ReadRecords(Path("t.pin"))) == records);

  Writer writer = WriterOf(Slice(0, 2), {.overwrite = true});
  testing::internal::CaptureStderr();
  writer = WriterOf({}, {}, "other.pin");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("records are in " + Path("t-2")));
  EXPECT_TRUE(Must(ReadRecords(Path("t.pin"))) == records);
  EXPECT_EQ(Must(ReadRecords(Path("t-*.pin"))), Slice(0, 2));
}

TEST_F(UnfinishedWriter, GivesItsFileNoNameDuringAnException) {
  const auto work = [&] {
    const Writer writer = WriterOf(records);
    throw std::runtime_error("the work failed");
  };
  testing::internal::CaptureStderr();
  EXPECT_THROW(work(), std::runtime_error);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("t.pin.partial"));
  EXPECT_THAT(Names(), ElementsAre("edge3.proto", "t.pin.partial"));
  EXPECT_TRUE(Recovered("t.pin.partial") == records);
}

TEST_F(UnfinishedWriter, FailsAndKeepsItsRecordsIfACallbackThrows) {
  const auto on_progress = [](const Progress&) { throw std::runtime_error("no terminal"); };
  Writer writer = WriterOf(records, {.on_progress = on_progress});
  const absl::Status status = writer.WriteFrom(Write("more.pb", Delimited(records)));
  EXPECT_EQ(status.code(), absl::StatusCode::kUnknown);
  EXPECT_THAT(status.ToString(), HasSubstr("no terminal"));
  EXPECT_EQ(writer.Close().status(), status);
  EXPECT_TRUE(Recovered("t.pin.partial") == records);
}

TEST_F(UnfinishedWriter, IsClosedAtExit) {
  EXPECT_TRUE(InChild([&]() -> bool {
    const Writer writer = WriterOf(records, {.sort_by = {"id"}});
    std::exit(0);
  }));
  EXPECT_TRUE(Must(ReadRecords(Path("t.pin"))) == records);
}

TEST_F(UnfinishedWriter, LeavesNothingOnlyIfToldTo) {
  WriterOf(records, {.keep_unfinished = false});
  Writer flushed = WriterOf(records);
  ASSERT_OK(flushed.Flush());
  ASSERT_OK(flushed.Discard());
  EXPECT_TRUE(absl::IsFailedPrecondition(flushed.Close().status()));
  EXPECT_THAT(Names(), ElementsAre("edge3.proto"));

  Writer failed = WriterOf(records);
  ASSERT_OK(failed.WriteMany(std::vector<std::string_view>{"\xff"}));
  EXPECT_THAT(failed.Close().status().ToString(), HasSubstr("kept in"));
  EXPECT_TRUE(Recovered("t.pin.partial") == records);
  ASSERT_OK(failed.Discard());
  EXPECT_THAT(Names(), ElementsAre("edge3.proto", "saved.pin"));
}

TEST_F(UnfinishedWriter, IsNotTouchedByAForkedChild) {
  std::optional<Writer> writer = WriterOf(Slice(0, 100), {.row_group_records = 30});
  std::unique_ptr<pinstripe::Output> text = Must(pinstripe::Output::Create(Path("text")));
  EXPECT_TRUE(InChild([&] {
    const std::vector<absl::Status> calls = {writer->WriteSerialized(records[0]),
                                             writer->Flush(),
                                             writer->Close().status(),
                                             writer->Discard(),
                                             text->Write("child"),
                                             text->Commit()};
    pinstripe::Output::RemovePartialFiles();
    writer.reset();
    text.reset();
    return std::ranges::all_of(calls, absl::IsFailedPrecondition);
  }));
  for (const std::string& record : Slice(100, 300)) ASSERT_OK(writer->WriteSerialized(record));
  Must(writer->Close());
  EXPECT_TRUE(Must(ReadRecords(Path("t.pin"))) == records);
  ASSERT_OK(text->Commit());
  EXPECT_EQ(ReadFile(Path("text")), "");
}

TEST_F(UnfinishedWriter, BecomesAsPrivateAsWhatItReads) {
  chmod(Write("in.pb", Delimited(records)).c_str(), 0600);
  Writer writer = WriterOf(records, {.roll_bytes = 1 << 30});
  ASSERT_OK(writer.WriteFrom(Path("in.pb")));
  Must(writer.Close());
  EXPECT_EQ(Output("stat -c %a t-*"), "600\n");
}

// The writers wait side by side, since each wait takes seconds.
TEST_F(UnfinishedWriter, KeepsIdleRecordsRecoverableAndItsFileUnchanged) {
  const std::vector<WriteOptions> all = {{},
                                         {.row_group_records = 70},
                                         {.sort_by = {"id"}},
                                         {.row_group_records = 70, .sort_by = {"id"}}};
  const auto name = [](size_t i) { return absl::StrCat("t", i, ".pin"); };
  std::vector<Writer> writers;
  for (size_t i = 0; i < all.size(); ++i) writers.push_back(WriterOf({}, all[i], name(i)));
  for (const size_t end : {100, 200, 300}) {
    for (Writer& writer : writers) {
      for (const std::string& record : Slice(end - 100, end))
        ASSERT_OK(writer.WriteSerialized(record));
    }
    for (size_t i = 0; i < all.size() && end < 300; ++i)
      EXPECT_TRUE(Awaited(name(i) + ".partial", end) == Slice(0, end)) << i;
  }
  for (size_t i = 0; i < all.size(); ++i) {
    Must(writers[i].Close());
    WriteRecords(Path("at_once.pin"), schema, records, all[i]);
    EXPECT_TRUE(ReadFile(Path(name(i))) == ReadFile(Path("at_once.pin"))) << i;
  }
  EXPECT_EQ(Output("compgen -G '*.partial' || true"), "");
}

TEST_F(UnfinishedWriter, OfAnIdlePipeCanBeKilledOrGoOn) {
  Write("in.pb", Delimited(records) + Delimited({"\x1a\x03\x1a\x01\xff"}));
  Output(shred + "in.pb --skip-bad; pinstripe cat t.pin >in.json; echo '{\"id\":\"x\"}' >>in.json");
  Output("gzip -k in.json; pinstripe cat t.pin --to text >in.text; echo 'id: x' >>in.text");
  Write("pipe.sh", R"sh(set -e; end=$1; input=$2; shift 2; cd $(mktemp -d -p .); mkfifo pipe
    cp ../edge3.proto .; pinstripe shred pipe -o t.pin --skip-bad "$@" & shred=$!
    exec 3>pipe; cat ../$input >&3
    recovered() { pinstripe recover $(ls *.partial | grep -v bad) -o r.pin && pinstripe cat r.pin; }
    sleep 2; for _ in {1..100}; do test $(recovered 2>/dev/null | wc -l) -ge 300 && break; sleep 0.3; done
    if test $end = kill; then
      kill -9 $shred; wait $shred || true; test $(recovered | grep -c parts) = 300
    else
      cat ../$input >&3; exec 3>&-; wait $shred
      cat ../$input ../$input | pinstripe shred - -o u.pin --skip-bad "$@"
      cmp t.pin u.pin; cmp t.pin.bad u.pin.bad; ! compgen -G '*.partial'
    fi)sh");
  Output(R"sh(set -e; typed='--proto edge3.proto --type Nested'
    for end in kill close; do
      for how in "in.pb $typed" "in.json.gz $typed --from json" "in.text $typed --from text" \
                 "in.pb $typed --sort-by id"; do bash pipe.sh $end $how & jobs+=($!); done
    done
    bash pipe.sh kill in.json
    for job in ${jobs[@]}; do wait $job; done)sh");
}

}  // namespace
}  // namespace pinstripe::test
