// Input: the choice of a way to read, then a file, whose checksums are put right first.
#include <gmock/gmock.h>

#include <filesystem>

#include "format/layout.h"
#include "pinstripe/verify.h"
#include "tests/fuzz/reseal.h"
#include "tests/fuzz/sample_files.h"
#include "tests/fuzz/target.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

// The choices between those of Readings and this one verify.
constexpr size_t kRecovers = 23;

// What passes `verify`, and whatever `recover` saves, must be readable.
void Examine(const std::string& path, bool recovers) {
  const VerifyOptions options = {.resources = {.threads = 1}};
  const std::string saved = recovers ? path + ".saved" : path;
  const absl::StatusOr<FileReport> report =
      recovers ? RecoverFile(path, saved, options) : VerifyFile(path, options);
  EXPECT_FALSE(absl::IsResourceExhausted(report.status())) << report.status();
  if (!report.ok() || (!recovers && !report->faults.empty())) return;
  EXPECT_EQ(Must(ReadRecords(saved, {.resources = options.resources})).size(),
            report->intact_records);
  if (recovers) {
    EXPECT_THAT(Must(VerifyFile(saved, options)).faults, testing::IsEmpty());
  }
}

void RunFile(std::string_view input) {
  // A few bytes can stand for gigabytes of records, which rightly take long to read.
  constexpr uint64_t kMaxClaimed = 1 << 17;
  static const Folder kFolder;
  const size_t choice = TakeChoice(input, kRecovers + 1);
  std::string file(input);
  if (Reseal(file) > kMaxClaimed) return;
  std::filesystem::remove(kFolder.Path("t.pin"));
  const std::string path = kFolder.Write("t.pin", file);
  if (choice >= Readings().size()) return Examine(path, choice == kRecovers);
  const absl::Status status = Readings()[choice].read(path).status();
  EXPECT_FALSE(absl::IsResourceExhausted(status)) << status;
}

std::vector<std::string> FileSeeds() {
  std::vector<std::string> seeds;
  for (const char* name : kSampleNames) {
    const std::string file = MakeSampleFile(name);
    for (size_t choice = 0; choice <= Readings().size(); ++choice)
      seeds.push_back(Choice(choice) + file);
    seeds.push_back(Choice(kRecovers) + file);
  }
  return seeds;
}

// Inserting or erasing would move all that follows away from its offset.
void Overwrite(Random& random, std::string& input) {
  constexpr uint8_t kEdges[] = {0, 1, 0x7f, 0x80, 0xff};
  // The two copies of the schema are most of a small file, so half of the time they are passed
  // over.
  size_t begin = input.find(kRowGroupMagic);
  size_t end = input.rfind(kSpareHeaderMagic) - begin;
  if (random.OneIn(2) || begin >= end || end > input.size())
    std::tie(begin, end) = std::pair(0, input.size());
  const size_t at = begin + random.Below(end - begin);
  const uint64_t how = random.Below(4);
  if (how == 0) input[at] = static_cast<char>(input[at] + random.Below(9) - 4);
  if (how == 1) input[at] = static_cast<char>(random.Below(20));
  if (how == 2) input[at] = static_cast<char>(kEdges[random.Below(std::size(kEdges))]);
  if (how == 3) input[at] = static_cast<char>(input[at] ^ 1 << random.Below(8));
}

}  // namespace

FuzzTarget FileTarget() { return {"file", RunFile, FileSeeds, Overwrite}; }

}  // namespace pinstripe::test
