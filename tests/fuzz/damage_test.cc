// Flips each byte of small files, and cuts them at each length. Every case is verified, read whole
// and read in one other way, and some are recovered. PINSTRIPE_TEST_SCALE=8 flips every bit.
#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <filesystem>

#include "format/layout.h"
#include "pinstripe/inspect.h"
#include "pinstripe/verify.h"
#include "tests/fuzz/reseal.h"
#include "tests/fuzz/sample_files.h"
#include "tests/support/random.h"
#include "tests/support/tables.h"

#if GOOGLE_PROTOBUF_VERSION < 4022000
// libprotobuf would log each damaged name in a schema.
const google::protobuf::LogSilencer kSilencer;
#endif

namespace pinstripe::test {
namespace {

using Answer = absl::StatusOr<std::string>;

// While it lives, a large allocation fails. ASan cannot run so, and has a limit of its own.
class MemoryCap {
 public:
  MemoryCap() {
    getrlimit(RLIMIT_DATA, &original_);
#ifndef __SANITIZE_ADDRESS__
    const rlimit capped = {256 << 20, original_.rlim_max};
    setrlimit(RLIMIT_DATA, &capped);
#endif
  }
  ~MemoryCap() { setrlimit(RLIMIT_DATA, &original_); }

 private:
  rlimit original_;
};

class Damage : public testing::TestWithParam<const char*>, protected Folder {
 public:
  Damage() {
    Put(intact);
    for (const Reading& reading : Readings()) answers.push_back(reading.read(path));
    records = Must(ReadRecords(path));
  }
  ~Damage() override { RecordProperty("cases", cases); }

  // A new file, since overwriting one makes some file systems wait for the disk.
  void Put(const std::string& bytes) const {
    std::filesystem::remove(path);
    Write("t.pin", bytes);
  }

  bool PassesVerify() const {
    const absl::StatusOr<FileReport> report = VerifyFile(path, one_thread);
    EXPECT_FALSE(absl::IsResourceExhausted(report.status()));
    return report.ok() && report->faults.empty();
  }

  // Only some cases take their turn, since each waits for the disk.
  bool RecoversThisCase() { return ++cases % 7 == 0; }

  void ExpectToRecoverAllButTheLost() const {
    const absl::StatusOr<FileReport> report = RecoverFile(path, Path("saved.pin"), one_thread);
    if (!report.ok()) return;
    Records expected = records;
    for (auto lost = report->lost.rbegin(); lost != report->lost.rend(); ++lost) {
      ASSERT_LE(lost->last, expected.size());
      expected.erase(expected.begin() + lost->first - 1, expected.begin() + lost->last);
    }
    if (report->lacks_end) expected.resize(report->intact_records);
    EXPECT_TRUE(Must(ReadRecords(Path("saved.pin"))) == expected);
  }

  // `check` gets the damaged bytes, and the places of the readings to try.
  template <typename Check>
  void ForEachFlip(Check check) const {
    for (size_t round = 0; round < SeedCount(1); ++round) {
      for (size_t at = 0; at < intact.size() && !HasFailure(); ++at) {
        const size_t bit = (Random(at).Bits() + round) % 8;
        SCOPED_TRACE(absl::StrCat("byte ", at, ", bit ", bit));
        std::string damaged = intact;
        damaged[at] = static_cast<char>(damaged[at] ^ 1 << bit);
        check(damaged, std::array<size_t, 2>{0, 1 + (at + round) % (Readings().size() - 1)});
      }
    }
  }

  const std::string path = Path("t.pin");
  const std::string intact = MakeSampleFile(GetParam());
  const VerifyOptions one_thread = {.resources = {.threads = 1}};
  std::vector<Answer> answers;
  Records records;
  int cases = 0;
  MemoryCap cap;
};

TEST_P(Damage, FlipGivesTheRightAnswerOrAnError) {
  ASSERT_TRUE(PassesVerify());
  ForEachFlip([&](const std::string& damaged, auto readings) {
    Put(damaged);
    EXPECT_FALSE(PassesVerify());
    if (RecoversThisCase()) ExpectToRecoverAllButTheLost();
    for (const size_t i : readings) {
      const Answer answer = Readings()[i].read(path);
      EXPECT_TRUE(!answer.ok() || answer == answers[i]) << Readings()[i].name;
      EXPECT_FALSE(absl::IsResourceExhausted(answer.status())) << Readings()[i].name;
    }
  });
}

TEST_P(Damage, CutGivesAnError) {
  for (size_t size = 0; size < intact.size(); ++size) {
    Put(intact.substr(0, size));
    SCOPED_TRACE(size);
    ASSERT_FALSE(PassesVerify());
    ASSERT_FALSE(Readings()[size % Readings().size()].read(path).ok());
    if (RecoversThisCase()) ExpectToRecoverAllButTheLost();
  }
}

TEST_P(Damage, FlipUnderRightChecksumsIsSurvived) {
  size_t other_answers = 0;
  ForEachFlip([&](std::string damaged, auto readings) {
    Reseal(damaged);
    Put(damaged);
    const bool is_sound = PassesVerify();
    if (RecoversThisCase()) RecoverFile(path, Path("saved.pin"), one_thread).IgnoreError();
    for (const size_t i : readings) {
      const Answer answer = Readings()[i].read(path);
      EXPECT_FALSE(absl::IsResourceExhausted(answer.status())) << Readings()[i].name;
      EXPECT_TRUE(answer.ok() || !is_sound || i > 0) << answer.status();
      other_answers += answer.ok() && answer != answers[i] ? 1 : 0;
    }
  });
  EXPECT_GT(other_answers, 0) << "no damage got past the checksums";
}

INSTANTIATE_TEST_SUITE_P(, Damage, testing::ValuesIn(kSampleNames),
                         [](const auto& info) { return info.param; });

TEST(Forgery, CodesCannotMakeAPageFarLargerThanItsRecords) {
  const Folder folder;
  std::string record = "strs: '" + std::string(30'000, 'x') + "'";
  for (int i = 0; i < 30'000; ++i) record += " strs: ''";
  WriteTable(folder.Path("t.pin"), SchemaNamed("edge3.Nested"), {record});
  const std::string intact = ReadFile(folder.Path("t.pin"));
  const MemoryCap cap;
  std::string errors;
  const size_t start = intact.find(kRowGroupMagic);
  for (size_t at = start; at < start + 150; ++at) {
    std::string forged = intact;
    forged[at] ^= 1;
    Reseal(forged);
    errors += ReadRecords(folder.Write(absl::StrCat(at), forged)).status().ToString();
  }
  EXPECT_THAT(errors, testing::HasSubstr("column strs: page 0 has more text than its records"));
}

TEST(Forgery, ArithmeticSurvivesValuesOutsideTheirBounds) {
  const Folder folder;
  const std::string path = folder.Path("t.pin");
  const std::string record = "nums: [-1, 0, 9223372036854775807, 9223372036854775807]";
  WriteTable(path, SchemaNamed("edge3.Nested"), {record, record});
  // The page's fields `min` and `range` become 0 and 1, and `min_bytes` takes up the slack.
  std::string file = ReadFile(path);
  const std::string bounds = absl::HexStringToBytes("30013880808080808080808001");
  const size_t at = file.find(bounds);
  ASSERT_NE(at, std::string::npos);
  file.replace(at, bounds.size(), absl::HexStringToBytes("38016209") + std::string(9, 'x'));
  Reseal(file);
  folder.Write("t.pin", file);
  EXPECT_THAT(Must(VerifyFile(path)).faults,
              testing::ElementsAre(testing::HasSubstr("statistics")));
  for (const char* value :
       {"9 % (nums + 1)", "nums * 3 - 9", "(nums - 0) // 7", "TO_NANOSECONDS(nums * 2)",
        "TO_SECONDS(nums)", "SUM(nums + 0)", "SUM(nums) WITHIN RECORD"}) {
    const Answer answer = RunAsText(absl::StrCat("SELECT ", value, " FROM t"), {{{"t", path}}}, {});
    EXPECT_THAT(answer.status().ToString(), testing::ContainsRegex("^OK|^OUT_OF_RANGE|by zero"));
  }
}

TEST(SampleFiles, HoldEveryEncodingAndSuitEveryReading) {
  const Folder folder;
  StringOutput described;
  std::vector<bool> suits(Readings().size());
  for (const char* name : kSampleNames) {
    std::string file = MakeSampleFile(name);
    const std::string path = folder.Write(name, file);
    Reseal(file);
    EXPECT_TRUE(file == ReadFile(path)) << name;
    ASSERT_OK(Inspect(path, {.view = InspectOptions::View::kPages}, described));
    for (size_t i = 0; i < suits.size(); ++i) suits[i] = suits[i] || Readings()[i].read(path).ok();
  }
  for (size_t i = 0; i < suits.size(); ++i) EXPECT_TRUE(suits[i]) << Readings()[i].name;
  for (const char* encoding : {"constant", "bit-packed(", "delta", "run-length", "scaled", "bytes",
                               "dictionary", "decimal", "strings", "bytes(snappy", "bytes(zstd",
                               "fsst", "two-widths", "words", "nibbles"})
    EXPECT_THAT(described.text(), testing::HasSubstr(encoding));
}

}  // namespace
}  // namespace pinstripe::test
