// `verify`, `recover` and Flush, on files that are damaged, unfinished or untruthful.
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/bytes.h"
#include "format/file_map.h"
#include "format/file_writer.h"
#include "pinstripe/verify.h"
#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

using edge3::Nested;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Recovery : public Shredding {
 public:
  Recovery() {
    WriteRecords(path, schema, records, {.page_records = 4, .row_group_records = 10});
    intact = ReadFile(path);
    row_groups = Must(FileReader::Open(path))->row_groups();
  }

  // Checks that just the records which the report does not call lost come back.
  FileReport Recover(const std::string& bytes, const VerifyOptions& options = {}) const {
    const FileReport report = Must(RecoverFile(Write("bad.pin", bytes), saved, options));
    Records expected;
    for (uint64_t number = 1; number <= records.size(); ++number) {
      const auto holds = [&](RecordRange lost) {
        return lost.first <= number && number <= lost.last;
      };
      if (std::ranges::none_of(report.lost, holds)) expected.push_back(records[number - 1]);
    }
    if (report.lacks_end) expected.resize(report.intact_records);
    EXPECT_EQ(report.intact_records, expected.size());
    EXPECT_TRUE(Must(ReadRecords(saved)) == expected);
    EXPECT_THAT(Must(VerifyFile(saved)).faults, IsEmpty());
    return report;
  }

  std::string Flipped(const std::vector<size_t>& offsets) const {
    std::string bytes = intact;
    for (const size_t offset : offsets) bytes[offset] ^= 0x10;
    return bytes;
  }

  const std::string path = Path("t.pin");
  const std::string saved = Path("saved.pin");
  const Schema schema = SchemaOf<Nested>();
  const Records records = Numbered(40);
  std::string intact;
  std::vector<RowGroupInfo> row_groups;
};

MATCHER_P2(Range, first, last, "") { return arg.first == 0U + first && arg.last == 0U + last; }

TEST_F(Recovery, ASoundFileComesBackByteForByte) {
  EXPECT_EQ(Output("pinstripe verify t.pin"), "t.pin: ok, 40 records\n");
  EXPECT_THAT(Recover(intact).faults, IsEmpty());
  EXPECT_TRUE(ReadFile(saved) == intact);
}

TEST_F(Recovery, AFlippedByteCostsAtMostItsRowGroup) {
  for (size_t at = 0; at < intact.size(); at += 13) {
    SCOPED_TRACE(at);
    const FileReport report = Recover(Flipped({at}));
    const bool is_in_a_body = std::ranges::any_of(row_groups, [&](const RowGroupInfo& info) {
      return info.directory.offset <= at && at < info.end();
    });
    EXPECT_FALSE(report.faults.empty());
    EXPECT_FALSE(report.lacks_end);
    ASSERT_EQ(report.intact_records, is_in_a_body ? 30 : 40);
  }
}

TEST_F(Recovery, ACutKeepsEveryRowGroupBeforeIt) {
  for (size_t size = row_groups[0].directory.offset; size < intact.size(); size += 17) {
    SCOPED_TRACE(size);
    const auto is_whole = [&](const RowGroupInfo& info) { return info.end() <= size; };
    ASSERT_EQ(Recover(intact.substr(0, size)).intact_records,
              10 * std::ranges::count_if(row_groups, is_whole));
  }
}

TEST_F(Recovery, TheCommandsNameEachDamagedColumnAndEveryLostRecord) {
  Write("bad.pin", Flipped({row_groups[1].directory.end(), row_groups[1].end() - 1,
                            row_groups[3].directory.offset}));
  const Outcome verified = Shell("pinstripe verify t.pin bad.pin");
  EXPECT_EQ(verified.exit_status, 1);
  EXPECT_THAT(
      verified.out,
      testing::MatchesRegex(
          "t.pin: ok, 40 records\nbad.pin: row group 1, column id: [^\n]*checksum\n"
          "bad.pin: row group 1, column parts.nums: [^\n]*\nbad.pin: row group 3, dir[^\n]*\n"
          "bad.pin: damaged; .* 20 records; lost: records 11-20, records 31-40\n"));
  ExpectFailure("pinstripe cat bad.pin", "pinstripe recover");
  ExpectFailure("pinstripe recover bad.pin -o ./bad.pin", "is also an input", 2);

  Write("cut.pin", intact.substr(0, row_groups[2].end() - 1));
  ExpectFailure("pinstripe recover cut.pin -o saved.pin",
                "saved 20 records in saved.pin; lost: records 21-30, any after record 30", 0);
}

TEST_F(Recovery, FindsItsWayWithoutFooterDescriptionsOrHeader) {
  const std::string unfinished = Flipped({row_groups[0].end() + 1}).substr(0, row_groups[3].end());
  const FileReport report = Recover(unfinished);
  EXPECT_THAT(report.lost, ElementsAre(Range(11, 20)));
  EXPECT_TRUE(report.lacks_end);

  const std::string headless = std::string(100, '\0') + unfinished.substr(100);
  EXPECT_FALSE(RecoverFile(Write("bad.pin", headless), saved).ok());
  EXPECT_EQ(Recover(headless, {.schema = schema}).intact_records, 30);
}

TEST_F(Recovery, FollowsRowGroupsThatHaveMoved) {
  const size_t at = row_groups[1].directory.end();
  EXPECT_THAT(Recover(std::string(intact).erase(at, 200)).lost, ElementsAre(Range(11, 20)));
  EXPECT_THAT(Recover(std::string(intact).insert(at, 999, 'x')).lost, ElementsAre(Range(11, 20)));
}

TEST_F(Recovery, JoinedFilesDoNotPassForOne) {
  EXPECT_THAT(std::string(ReadRecords(Write("two.pin", intact + intact)).status().message()),
              HasSubstr("joined"));
  EXPECT_EQ(Recover(intact + intact).stray_records, 40);
  EXPECT_EQ(Recover(intact + intact.substr(0, row_groups[0].end())).stray_records, 10);

  // The second is longer, so its last row groups are numbered as if they followed the first's.
  WriteRecords(path, schema, Numbered(70, 2), {.row_group_records = 10});
  const std::string longer = ReadFile(path);
  EXPECT_EQ(Recover(intact + longer.substr(0, longer.size() - 1)).stray_records, 70);

  WriteRecords(path, SchemaOf<edge3::Flat>(), Records(9, FromText<edge3::Flat>("id: 7")));
  const std::string other = ReadFile(path);
  EXPECT_EQ(Recover(other + intact).intact_records, 40);
  ExpectFailure("pinstripe recover bad.pin -o saved.pin",
                absl::StrCat("there are ", other.size(), " bytes too many"), 0);
  ExpectFailure("pinstripe recover bad.pin -o saved.pin", "lost: 9 records of another file", 0);
}

TEST_F(Recovery, RowGroupsThatChangedPlacesAreAllSaved) {
  const size_t third = row_groups[1].end();
  const size_t fourth = row_groups[2].end();
  std::string bytes = intact;
  std::rotate(&bytes[third], &bytes[fourth], &bytes[row_groups[3].end()]);
  EXPECT_EQ(Recover(bytes).intact_records, 40);
}

TEST_F(Recovery, AGivenSchemaThatIsNotTheFilesIsPointedOut) {
  const std::string bare = Flipped({0}).substr(0, row_groups[3].end());
  const auto doubts = testing::Contains(HasSubstr("the given schema differs"));
  EXPECT_THAT(Recover(bare, {.schema = schema}).faults, testing::Not(doubts));
  EXPECT_THAT(Must(VerifyFile(Path("bad.pin"), {.schema = SchemaOf<edge3::Flat>()})).faults,
              doubts);
}

// Lets a test spoil each read.
class UnreliableDisk final : public FileSystem {
 public:
  using Spoil = std::function<absl::Status(uint64_t offset, std::span<char> bytes)>;

  static VerifyOptions With(Spoil spoil) {
    const auto disk = std::make_shared<UnreliableDisk>();
    disk->spoil_ = std::move(spoil);
    return {.file_system = disk, .resources = {.threads = 1}};
  }

  absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const override {
    return std::vector{pattern};
  }
  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return std::make_unique<Input>(Must(RandomAccessInput::Open(path)), spoil_);
  }

 private:
  struct Input final : RandomAccessInput {
    Input(std::unique_ptr<RandomAccessInput> of, Spoil by)
        : file(std::move(of)), spoil(std::move(by)) {}
    const std::string& name() const override { return file->name(); }
    uint64_t size_bytes() const override { return file->size_bytes(); }
    absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
      EXPECT_OK(file->ReadAt(offset, into));
      return spoil(offset, into);
    }

    std::unique_ptr<RandomAccessInput> file;
    Spoil spoil;
  };

  Spoil spoil_;
};

VerifyOptions FailingAt(uint64_t at, const absl::Status& failure) {
  return UnreliableDisk::With([=](uint64_t offset, std::span<char> bytes) {
    return offset <= at && at < offset + bytes.size() ? failure : absl::OkStatus();
  });
}

TEST_F(Recovery, ALostConnectionIsNotCalledDamage) {
  const absl::Status timeout = absl::UnavailableError("timed out");
  for (const uint64_t at :
       {uint64_t{0}, row_groups[1].end(), row_groups[2].end() - 1, intact.size() - 1})
    EXPECT_TRUE(absl::IsUnavailable(RecoverFile(path, saved, FailingAt(at, timeout)).status()));
  EXPECT_THAT(Names(), ElementsAre("edge3.proto", "t.pin"));
}

TEST_F(Recovery, ABadSectorCostsOnlyItsRowGroupEvenWithoutAFooter) {
  WriteRecords(path, schema, Numbered(2000),
               {.compression = Compression::kNone, .row_group_records = 500});
  const std::vector<RowGroupInfo> large = Must(FileReader::Open(path))->row_groups();
  ASSERT_GT(large[1].body_bytes, 3 * 4096);
  Write("cut.pin", ReadFile(path).substr(0, large[3].end()));
  const VerifyOptions options = FailingAt(large[1].end() - 5000, absl::DataLossError("bad sector"));
  const FileReport report = Must(VerifyFile(Path("cut.pin"), options));
  EXPECT_THAT(report.lost, ElementsAre(Range(501, 1000)));
  EXPECT_EQ(report.intact_records, 1500);
}

TEST_F(Recovery, SavesTheBytesThatItChecked) {
  const uint64_t at = row_groups[1].end() - 1;
  int reads = 0;
  const auto fade = [&](uint64_t offset, std::span<char> bytes) {
    if (offset <= at && at < offset + bytes.size() && ++reads > 1) bytes[at - offset] ^= 1;
    return absl::OkStatus();
  };
  EXPECT_EQ(Recover(intact, UnreliableDisk::With(fade)).intact_records, 40);
}

TEST_F(Recovery, ASortedFileWithRequiredFieldsIsSound) {
  Write("m.proto", "syntax = 'proto2'; message M { required int32 a = 1; optional int32 b = 2; }");
  Write("in.json", R"({"a":1} {"a":2,"b":5} {"a":3,"b":-4})");
  EXPECT_EQ(
      Output(
          "pinstripe shred in.json --proto m.proto --sort-by b -o m.pin; pinstripe verify m.pin"),
      "m.pin: ok, 3 records\n");
}

TEST_F(Recovery, AFileWithinARecordIsNotTakenForRecords) {
  edge3::Flat holder;
  const Schema flat = SchemaOf<edge3::Flat>();
  WriteRecords(saved, flat, Records(9, FromText<edge3::Flat>("id: 7")), {.row_group_records = 1});
  holder.set_raw(ReadFile(saved) + intact + Random(1).Bytes(100'000));
  WriteRecords(path, flat, {holder.SerializeAsString()}, {.compression = Compression::kNone});
  const std::string outer = ReadFile(path);
  ASSERT_THAT(outer, HasSubstr(intact));
  Must(RecoverFile(Write("cut.pin", outer.substr(0, outer.size() - 1)), saved));
  EXPECT_TRUE(Must(ReadRecords(saved)) == Records{holder.SerializeAsString()});
}

TEST_F(Recovery, ANewerFormatIsNotCalledDamage) {
  auto frame = Load<Frame>(intact.data());
  frame.version = 99;
  frame.frame_checksum = FrameChecksum(frame);
  Store(frame, intact.data());
  Write("new.pin", intact);
  ExpectFailure("pinstripe verify new.pin >&2", "format version 99");
  ExpectFailure("pinstripe recover new.pin -o saved.pin", "format version 99");
}

TEST_F(Recovery, FlushedRecordsOutliveTheWriterAndTheNextOneIsTold) {
  for (const std::string partial : {"t.pin.partial", "t.pin.2.partial"}) {
    Writer writer = Must(Writer::Create(path, schema));
    ASSERT_OK(writer.WriteSerialized(records[0]));
    ASSERT_OK(writer.Flush());
    ASSERT_OK(writer.WriteSerialized(records[1]));
    EXPECT_GE(Recover(ReadFile(Path(partial))).intact_records, 1);
    EXPECT_THAT(writer.Abandon().ToString(), HasSubstr(partial));
  }
  EXPECT_TRUE(ReadFile(path) == intact);
  ExpectFailure(shred + "/dev/null --overwrite",
                "left t.pin.2.partial; save its records with pinstripe recover", 0);
  EXPECT_EQ(Recover(ReadFile(Path("t.pin.partial"))).intact_records, 2);
}

TEST_F(Recovery, AFailureAfterAFlushSaysWhereTheRecordsAre) {
  Writer writer = Must(Writer::Create(path, schema));
  ASSERT_OK(writer.WriteSerialized(records[0]));
  ASSERT_OK(writer.Flush());
  ASSERT_OK(writer.WriteMany(std::vector<std::string_view>{"\xff"}));
  EXPECT_THAT(std::string(writer.Close().status().message()), HasSubstr("t.pin.partial"));
  EXPECT_EQ(Recover(ReadFile(path + ".partial")).intact_records, 1);
}

TEST_F(Recovery, AWriterThatSortsRefusesToFlushAndGoesOn) {
  Writer writer = Must(Writer::Create(path, schema, {.sort_by = {"id"}}));
  ASSERT_OK(writer.WriteSerialized(records[1]));
  EXPECT_TRUE(absl::IsFailedPrecondition(writer.Flush()));
  ASSERT_OK(writer.WriteSerialized(records[0]));
  Must(writer.Close());
  EXPECT_THAT(Must(ReadRecords(path)), ElementsAre(records[0], records[1]));
}

TEST_F(Recovery, AKilledSeriesIsPointedTo) {
  Write("in", Delimited(records));
  Output("mkfifo pipe; " + shred +
         "pipe --roll-age 1h & exec 3>pipe; cat in >&3; kill -9 $!; wait $! || true");
  ExpectFailure(shred + "in --roll-age 1h", "Z.pin.partial; save its records", 0);
}

// Writes numbered records until it is killed, and tells `pipe` how many each flush covered.
[[noreturn]] void WriteForever(const std::string& path, uint64_t seed, int pipe) {
  Random random(seed);
  Writer writer =
      Must(Writer::Create(path, SchemaOf<Nested>(),
                          {.row_group_records = static_cast<uint32_t>(1 + random.Below(300)),
                           .resources = {static_cast<int>(1 + random.Below(3))}}));
  Nested record;
  for (int written = 0;;) {
    if (written == 0 || random.OneIn(200)) {
      if (!writer.Flush().ok() || write(pipe, &written, sizeof written) < 0) _exit(1);
    }
    record.set_id(++written);
    record.mutable_part()->set_name(std::string(written % 100, 'x'));
    if (!writer.Write(record).ok()) _exit(1);
  }
}

TEST(KilledWriters, LeaveNoFileAndLoseNoFlushedRecord) {
  uint64_t flushed_in_all = 0;
  for (uint64_t seed = 0; seed < SeedCount(200); ++seed) {
    SCOPED_TRACE(seed);
    const Folder folder;
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const pid_t writer = fork();
    if (writer == 0) WriteForever(folder.Path("t.pin"), seed, ends[1]);
    close(ends[1]);
    int flushed = 0;
    const auto hear = [&] { return read(ends[0], &flushed, sizeof flushed) > 0; };
    Random random(seed);
    for (uint64_t flushes = 1 + random.Below(3); flushes > 0; --flushes) ASSERT_TRUE(hear());
    std::this_thread::sleep_for(std::chrono::microseconds(random.Below(10'000)));
    kill(writer, SIGKILL);
    int status = 0;
    waitpid(writer, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    while (hear()) continue;
    close(ends[0]);

    ASSERT_THAT(folder.Names(), ElementsAre("t.pin.partial"));
    Must(RecoverFile(folder.Path("t.pin.partial"), folder.Path("saved.pin")));
    const Records saved = Must(ReadRecords(folder.Path("saved.pin")));
    ASSERT_GE(saved.size(), flushed);
    Nested record;
    for (size_t number = 1; number <= saved.size(); ++number) {
      ASSERT_TRUE(record.ParseFromString(saved[number - 1]));
      ASSERT_EQ(record.id(), number);
      ASSERT_EQ(record.part().name(), std::string(number % 100, 'x'));
    }
    flushed_in_all += flushed;
  }
  EXPECT_GT(flushed_in_all, 10'000);
}

// Files whose checksums pass, as a faulty writer would make them.
class Untruthful : public testing::Test, protected Folder {
 public:
  using Edit = std::function<void(metadata::Chunk& chunk, char* blocks_end)>;

  Schema SchemaWith(const std::string& field) const {
    const std::string text = "syntax = 'proto3'; message M { " + field + " }";
    return Must(Schema::FromProtoFiles({Write("m.proto", text)}));
  }

  // Writes records of one column, then gives the row group another field or an edited Chunk.
  std::string FaultsOf(const std::string& field, const Records& records, const Edit& edit,
                       const std::string& claimed_field = "",
                       const WriteOptions& options = {}) const {
    const std::string path = Path("t.pin");
    WriteRecords(path, SchemaWith(field), records, options);
    const FileMap map = Must(MapFile(*Must(RandomAccessInput::Open(path)), {}));
    const RowGroupInfo& info = map.contents.row_groups[0];
    std::string body = ReadFile(path).substr(info.directory.offset, info.body_bytes);
    auto entry = Load<DirectoryEntry>(body.data());
    metadata::Chunk chunk;
    EXPECT_TRUE(chunk.ParseFromString(body.substr(entry.metadata_offset)));
    body.resize(entry.metadata_offset);
    if (edit) edit(chunk, body.data() + body.size());
    const std::string edited = chunk.SerializeAsString();
    entry.metadata_bytes = edited.size();
    entry.metadata_checksum = Checksum(edited);
    Store(entry, body.data());

    EncodedRowGroup row_group{map.descriptions[0]};
    row_group.body.Append(body + edited);
    row_group.description.set_body_bytes(row_group.body.size());
    row_group.description.set_directory_checksum(Checksum(body.substr(0, sizeof entry)));
    const Schema claimed = SchemaWith(claimed_field.empty() ? field : claimed_field);
    FileWriter writer = Must(FileWriter::Create(Must(pinstripe::Output::Create(path)), claimed));
    EXPECT_OK(writer.Append(row_group));
    if (claims_order) writer.set_order({{claimed.columns().Child(1)}});
    EXPECT_OK(writer.WriteFooter());
    EXPECT_OK(writer.output().Commit());
    return testing::PrintToString(Must(VerifyFile(path)).faults);
  }

  bool claims_order = false;
  const Records numbers = {"\x08\x05", "\x08\x03", "\x08\x80\x80\x80\x80\x10"};
  const Records strings = {"\x0a\x01x", "\x0a\x01\xff"};
};

TEST_F(Untruthful, StatisticsAreFoundOut) {
  const auto faults = [&](const char* field, const Records& records,
                          void (*edit)(metadata::Page&)) {
    return FaultsOf(field, records,
                    [&](metadata::Chunk& chunk, char*) { edit(*chunk.mutable_pages(0)); });
  };
  const auto disagree = HasSubstr("row group 0, column f: page 0 disagrees with its statistics");
  EXPECT_EQ(faults("int64 f = 1;", numbers, [](auto&) {}), "{}");
  EXPECT_THAT(faults("int64 f = 1;", numbers, [](auto& page) { page.set_range(2); }), disagree);
  EXPECT_THAT(faults("int64 f = 1;", numbers, [](auto& page) { page.set_excess_low(1); }),
              disagree);
  EXPECT_THAT(faults("bytes f = 1;", strings, [](auto& page) { page.set_min_bytes("y"); }),
              disagree);
  EXPECT_THAT(
      faults("float f = 1;", {"\x0d\x01\x01\xc0\x7f"}, [](auto& page) { page.set_has_nan(false); }),
      disagree);
  EXPECT_THAT(faults("int64 f = 1;", numbers, [](auto& page) { page.set_count(2); }),
              HasSubstr("column f"));
}

TEST_F(Untruthful, ValuesOutsideTheirTypeAreFoundOut) {
  const auto impossible = HasSubstr("a value that the field cannot have");
  for (const char* claimed : {"int32 f = 1;", "uint32 f = 1;", "bool f = 1;"})
    EXPECT_THAT(FaultsOf("int64 f = 1;", numbers, nullptr, claimed), impossible);
  EXPECT_THAT(FaultsOf("bytes f = 1;", strings, nullptr, "string f = 1;"), impossible);
  EXPECT_THAT(FaultsOf("bytes g = 2;", numbers,
                       [](metadata::Chunk& chunk, char*) { chunk.clear_unknown_field_numbers(); }),
              impossible);
}

TEST_F(Untruthful, AFilterOrAnOrderThatWouldMisleadQueriesIsFoundOut) {
  const auto empty_filter = [](metadata::Chunk& chunk, char* end) {
    const size_t size = chunk.bloom_section_bytes();
    std::fill(end - size, end, 0);
    chunk.set_bloom_checksums(0, Checksum({end - size, size}));
  };
  EXPECT_THAT(FaultsOf("int64 f = 1;", numbers, empty_filter, "", {.bloom = {"f"}}),
              HasSubstr("the Bloom filter lacks"));
  claims_order = true;
  EXPECT_THAT(FaultsOf("int64 f = 1;", numbers, nullptr), HasSubstr("not in the order"));
  EXPECT_EQ(FaultsOf("int64 f = 1;", numbers, nullptr, "", {.sort_by = {"f"}}), "{}");
}

}  // namespace
}  // namespace pinstripe::test
