// Framings and compression, in and out, and what happens when they are wrong.
#include "tests/support/framings.h"
#include "writer/input/decompressor.h"

#include "tests/support/shredding.h"
#include "wire/record_frames.h"

namespace pinstripe::test {
namespace {

using edge3::Nested;
using testing::HasSubstr;
using testing::Not;

using Framings = Shredding;

constexpr char kBadRecord[] = "\x1a\x03\x1a\x01\xff";

TEST_F(Framings, ChecksumsAreThoseOfTfRecord) {
  for (size_t size = 0; size <= 4000; size += 1 + size / 100) {
    const std::string record = Random(size).Bytes(size);
    Buffer<char> framed;
    AppendFramed(Framing::kTfRecord, record, framed);
    EXPECT_TRUE(framed.view() == InFraming("tfrecord", {record})) << size;
  }
}

TEST_F(Framings, EachGivesTheSameFileAndComesBackOut) {
  Records records = Numbered(6000);
  records[17] = "";
  records[3000] = FromText<Nested>("strs: '" + std::string(600'000, 'x') + "'");
  const std::string layout = " --row-group-records 1700";
  Write("in", Delimited(records));
  ASSERT_TRUE(Shredded("in" + layout) == records);
  const std::string file = ReadFile(Path("t.pin"));
  for (const std::string framing : kStreamFramings) {
    const std::string stream = InFraming(framing, records);
    Write("in", stream);
    Output("cat in | " + shred + "- --from " + framing + layout);
    EXPECT_TRUE(ReadFile(Path("t.pin")) == file) << framing;
    EXPECT_TRUE(Output("pinstripe cat t.pin --to " + framing) == stream) << framing;
  }
  EXPECT_EQ(Output("pinstripe cat t.pin --to single --limit 1"), records[0]);
  ExpectFailure("pinstripe cat t.pin --to single", "holds one record");
  EXPECT_EQ(Output("pinstripe cat t.pin --columns id --limit 010 | wc -l"), "10\n");
}

TEST_F(Framings, ReadsCompressedFilesGlobsAndPipes) {
  const Records records = Numbered(5000);
  const std::string stream = Delimited(records);
  // Streams that follow each other need not end with a record.
  Write("a", stream.substr(0, 300'001));
  Write("b", stream.substr(300'001));
  Write("logs/é.sz",
        FramedSnappy(stream.substr(0, 300'001)) + FramedSnappy(stream.substr(300'001)));
  Output("gzip -1c a b >logs/é.gz; zstd -qc a b >logs/é.zst; gzip </dev/null >logs/é.empty");
  for (const std::string ending : {"gz", "zst", "sz"}) {
    EXPECT_TRUE(Shredded("logs/é." + ending) == records) << ending;
    Output("(head -c 2; sleep 0.07; cat) <logs/é." + ending + " | " + shred + "-");
    EXPECT_TRUE(Must(ReadRecords(Path("t.pin"))) == records) << ending;

    std::string stored = ReadFile(Path("logs/é." + ending));
    Write("cut", stored.substr(0, stored.size() - 50));
    ExpectFailure(shred + "cut", "data is cut short");
    const Records saved = Shredded("cut --skip-bad");
    EXPECT_GT(saved.size(), 2000);
    EXPECT_TRUE(std::equal(saved.begin(), saved.end(), records.begin())) << ending;
    stored[stored.size() / 2] ^= 0x10;
    EXPECT_EQ(Shell(shred + Write("damaged", stored)).exit_status, 1) << ending;
  }
  EXPECT_EQ(Shredded("'logs/é.*'").size(), 3 * records.size());
  EXPECT_EQ(Output("pinstripe cat 't.p?n' --columns id | wc -l"), "15000\n");
  EXPECT_THAT(Output("pinstripe inspect '*.pin'"), HasSubstr("records: 15,000"));
  ExpectFailure(shred + "'logs/*.xyz'", "no file matches");
}

// Hands out a few bytes at a time, as a slow pipe does.
class Trickle final : public SequentialInput {
 public:
  Trickle(std::string bytes, size_t step) : bytes_(std::move(bytes)), step_(step) {}

  const std::string& name() const override { return name_; }
  bool ended() const override { return position_ == bytes_.size(); }
  uint64_t position() const override { return position_; }
  absl::StatusOr<size_t> Read(std::span<char> into) override {
    const size_t count = bytes_.copy(into.data(), std::min(step_, into.size()), position_);
    position_ += count;
    return count;
  }

 private:
  std::string name_ = "trickle";
  std::string bytes_;
  size_t step_;
  size_t position_ = 0;
};

TEST_F(Framings, GzipMayArriveInAnyPiecesButNotCutOrChanged) {
  const auto inflate = [](const std::string& stored, size_t step) -> absl::StatusOr<std::string> {
    const auto input = Decompressed(std::make_unique<Trickle>(stored, step), Framing::kDelimited);
    std::string all;
    for (std::string piece(step, 0); !input->ended();) {
      const absl::StatusOr<size_t> count = input->Read(piece);
      if (!count.ok()) return count.status();
      all += piece.substr(0, *count);
    }
    return all;
  };
  const std::string text = Delimited(Numbered(20));
  Write("a long name for the header", text);
  const std::string member = Output("gzip -c a\\ long*");
  const std::string stored = member + Output("gzip </dev/null") + member + std::string(20, '\0');
  for (size_t step = 1; step < 50; ++step)
    ASSERT_EQ(Must(inflate(stored, step)), text + text) << step;
  for (size_t at = 3; at < member.size(); ++at) {
    ASSERT_FALSE(inflate(member.substr(0, at), 4096).ok()) << at;
    std::string changed = member;
    changed[at] ^= 4;
    ASSERT_EQ(inflate(changed, 4096).value_or(text), text) << at;
  }
}

TEST_F(Framings, DecompressesGrpcMessages) {
  const Records records = Numbered(5);
  const auto compressed = [](const std::string& message) {
    return "\x01" + InFraming("be32", {message});
  };
  const std::string gzipped = Output("gzip <" + Write("one", records[1]));
  const std::string deflated = Output(
      "python3 -c 'import sys, zlib; "
      "sys.stdout.buffer.write(zlib.compress(sys.stdin.buffer.read()))' <" +
      Write("one", records[2]));
  const std::string stream = InFraming("grpc", {records[0]}) + compressed(gzipped) +
                             compressed(deflated) +
                             compressed(Output("zstd <" + Write("one", records[3]))) +
                             compressed(FramedSnappy(records[4]));
  Write("in", stream);
  EXPECT_EQ(Shredded("in --from grpc"), records);
  EXPECT_EQ(Shredded("in --from grpc --row-group-records 2"), records);

  const std::string bad = compressed(gzipped.substr(0, gzipped.size() - 1)) +
                          compressed(Output("gzip <" + Write("one", kBadRecord)));
  Write("in", stream + bad + compressed(gzipped));
  ExpectFailure(shred + "in --from grpc", "record 6 at byte " + std::to_string(stream.size()) +
                                              ": it is marked as compressed, but");
  EXPECT_EQ(Shredded("in --from grpc --skip-bad").back(), records[1]);
  EXPECT_EQ(ReadFile(Path("t.pin.bad")), bad);
}

TEST_F(Framings, DecompressesTheRecordsOfTheOpenTelemetryCollector) {
  const auto compressed = [&](const Records& records) {
    Records frames;
    for (const std::string& record : records)
      frames.push_back(record.empty() ? "" : Output("zstd <" + Write("one", record)));
    return InFraming("be32", frames);
  };
  Records records = Numbered(4);
  records[1] = "";
  records[2] = FromText<Nested>("strs: '" + std::string(600'000, 'x') + "'");
  const std::string stream = compressed(records);
  Write("in", stream);
  EXPECT_TRUE(Shredded("in --from be32") == records);
  ExpectFailure(shred + "in", "fits --from be32");
  for (const size_t step : {1, 5}) {
    const auto input = Decompressed(std::make_unique<Trickle>(stream, step), Framing::kBe32);
    std::string all;
    for (std::string piece(1 << 16, 0); !input->ended();)
      all += piece.substr(0, Must(input->Read(piece)));
    EXPECT_TRUE(all == InFraming("be32", records));
  }
  Write("in", stream.substr(0, stream.size() - 1));
  ExpectFailure(shred + "in --from be32", "cut short");
  Write("in", stream + InFraming("be32", {records[0]}));
  ExpectFailure(shred + "in --from be32", "a record does not decompress");

  Write("in", compressed({R"({"a":1})", R"({"a":2})"}));
  EXPECT_EQ(Output("pinstripe shred in -o t.pin; pinstripe cat t.pin"), "{\"a\":1}\n{\"a\":2}\n");
}

TEST_F(Framings, VerifiesBothChecksumsOfTfRecord) {
  const Records records = Numbered(3);
  const size_t second = InFraming("tfrecord", {records[0]}).size();
  const auto damage = [&](size_t at) {
    std::string stream = InFraming("tfrecord", records);
    stream[second + at] ^= 1;
    Write("in.tfrecord", stream);
  };
  const std::string place = "record 2 at byte " + std::to_string(second);
  damage(13);
  ExpectFailure(shred + "in.tfrecord", place + ": it fails TFRecord's checksum");
  EXPECT_EQ(Shredded("in.tfrecord --skip-bad"), (Records{records[0], records[2]}));
  damage(0);
  ExpectFailure(shred + "in.tfrecord --skip-bad", place + ": its length fails");
}

TEST_F(Framings, NamesTheFramingThatFits) {
  const std::vector<std::string> framings = {"delimited", "be32",     "le32",
                                             "grpc",      "tfrecord", "single"};
  for (const size_t count : {2, 600}) {
    const Records records = Numbered(count);
    for (const std::string& real : framings) {
      Write("in", InFraming(real, records));
      for (const std::string& claimed : framings) {
        if (claimed == real) continue;
        ExpectFailure(shred + "in --from " + claimed + (count == 2 ? "" : " --skip-bad"),
                      "fits --from " + real);
      }
    }
  }
  EXPECT_THAT(Names(), Not(testing::Contains("t.pin")));
}

TEST_F(Framings, NamesTheFramingOfInputThatIsReadAsTextOrCutShort) {
  Output(shred + Write("in", Delimited(Numbered(20))));
  for (const std::string real : {"be32", "json", "text"}) {
    Output("pinstripe cat t.pin -o in --overwrite --to " + real);
    for (const std::string claimed : {"json", "text", "textproto"}) {
      if (claimed != real) ExpectFailure(shred + "in --from " + claimed, "fits --from " + real);
    }
  }
  ExpectFailure("pinstripe cat t.pin --to le32 | head -c -3 >in; " + shred + "in", "--from le32");
  Write("in", "12:00:00 started\n");
  EXPECT_THAT(Shell(shred + "in --from json").err, Not(HasSubstr("fits")));
}

TEST_F(Framings, NamesTheTypeThatFitsButTakesAnOldSchema) {
  const Records records = Numbered(50);
  Write("in", Delimited(records));
  const std::string as = "pinstripe shred in -o t.pin --proto ";
  for (const char* type : {"Flat", "Empty", "Point", "Part", "Maps"})
    ExpectFailure(as + "edge3.proto --type " + type, "fits --type edge3.Nested");
  ExpectFailure(as + "edge3.proto --type Flat --from be32", "--from delimited --type edge3.Nested");
  Write("other.proto", "syntax = 'proto3'; message M { double a = 1; fixed32 b = 3; }");
  ExpectFailure(as + "other.proto", "100% of its first bytes are unknown fields");
  Output(as + "other.proto --no-fit-check");
  EXPECT_EQ(Must(ReadRecords(Path("t.pin"))), records);

  Write("old.proto", "syntax = 'proto3'; message M { int32 id = 1; }");
  ExpectFailure(as + "old.proto", "% of the bytes are unknown fields", 0);
  EXPECT_EQ(Must(ReadRecords(Path("t.pin"))), records);
}

TEST_F(Framings, SkipsCountsAndSavesBadRecords) {
  for (uint64_t seed = 0; seed < SeedCount(10); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::string framing = kStreamFramings[seed % 5];
    const Records good = Numbered(300, seed);
    std::string stream;
    std::string bad;
    std::vector<std::string> places;
    for (size_t i = 0; i < good.size(); ++i) {
      while (random.OneIn(20)) {
        places.push_back("in: record " + std::to_string(i + places.size() + 1) + " at byte " +
                         std::to_string(stream.size()) + ": ");
        const std::string framed = InFraming(framing, {good[i] + kBadRecord});
        stream += framed;
        bad += framed;
      }
      stream += InFraming(framing, {good[i]});
    }
    const std::string tail = InFraming(framing, {good[0]}).substr(0, 1 + random.Below(9));
    Write("in", stream + tail);
    const std::string command = shred + "in --from " + framing + " --row-group-records " +
                                std::to_string(1 + random.Below(200)) + " --threads " +
                                std::to_string(1 + seed % 3) +
                                (seed % 2 == 0 ? "" : " --sort-by id");
    ExpectFailure(command, places[0]);
    const Outcome outcome = Shell(command + " --skip-bad");
    EXPECT_THAT(outcome.err, HasSubstr("skipped " + std::to_string(places.size() + 1) + " bad"));
    for (size_t i = 0; i < places.size(); ++i)
      EXPECT_EQ(outcome.err.find(places[i]) != std::string::npos, i < 5) << outcome.err;
    EXPECT_EQ(Must(ReadRecords(Path("t.pin"))), good);
    EXPECT_EQ(ReadFile(Path("t.pin.bad")), bad + tail);
  }
  ExpectFailure(shred + "--skip-bad " + Write("in", Delimited({kBadRecord})),
                "every record is bad");
  ExpectFailure(shred + "--skip-bad t.pin.bad", "is also an input", 2);
}

TEST_F(Framings, WriteManyReportsABadRecordLateByItsNumber) {
  const std::string good = Numbered(1)[0];
  const std::vector<std::string_view> records = {good, "", kBadRecord, good};
  for (const bool skip_bad : {false, true}) {
    Writer writer = Must(Writer::Create(Path("t.pin"), SchemaOf<Nested>(), {.skip_bad = skip_bad}));
    ASSERT_OK(writer.WriteFrom(Write("in.txtpb", "id: 7")));
    EXPECT_FALSE(writer.WriteSerialized(kBadRecord).ok());
    ASSERT_OK(writer.WriteMany(records));
    const absl::StatusOr<WriteSummary> summary = writer.Close();
    EXPECT_THAT(skip_bad ? Must(summary).first_faults[0] : summary.status().ToString(),
                HasSubstr("record 4: field parts.name"));
  }
  EXPECT_EQ(Must(ReadRecords(Path("t.pin"))), (Records{FromText<Nested>("id: 7"), good, "", good}));
  EXPECT_EQ(ReadFile(Path("t.pin.bad")), Delimited({kBadRecord}));
}

}  // namespace
}  // namespace pinstripe::test
