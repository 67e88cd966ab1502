// The files in testdata/golden, which every later release has to read.
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <google/protobuf/dynamic_message.h>

#include "pinstripe/verify.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

using testing::HasSubstr;

const char* const kFolder = SOURCE_DIR "/testdata/golden/";

std::string OutputAmongThem(const std::string& command) {
  return Folder().Output(absl::StrCat("cd '", kFolder, "'; ", command));
}

std::vector<std::string> LinesOf(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

TEST(Golden, FilesAreUnchanged) {
  EXPECT_EQ(OutputAmongThem("LC_ALL=C; sha256sum v*/*"),
            ReadFile(absl::StrCat(kFolder, "SHA256SUMS")));
}

TEST(Golden, EachFileHoldsTheRecordsBesideIt) {
  const std::vector<std::string> twins = LinesOf(OutputAmongThem("ls v*/*.{txt,hex,jsonl}"));
  ASSERT_EQ(twins.size(), LinesOf(OutputAmongThem("ls v*/*.pin")).size());
  for (const std::string& twin : twins) {
    SCOPED_TRACE(twin);
    const std::string path = kFolder + twin.substr(0, twin.rfind('.')) + ".pin";
    const std::string text = ReadFile(kFolder + twin);
    EXPECT_THAT(Must(VerifyFile(path)).faults, testing::IsEmpty());
    if (twin.ends_with(".jsonl")) {
      EXPECT_EQ(OutputAmongThem("pinstripe cat '" + path + "'"), text);
      continue;
    }
    const Schema schema = Must(Reader::Open(path)).schema();
    google::protobuf::DynamicMessageFactory factory;
    const google::protobuf::Message& prototype = *factory.GetPrototype(&schema.root());
    const Records records = Must(ReadRecords(path));
    const std::vector<std::string> lines = LinesOf(text);
    ASSERT_EQ(records.size(), lines.size());
    for (size_t i = 0; i < lines.size(); ++i) {
      if (twin.ends_with(".hex")) {
        ASSERT_EQ(absl::BytesToHexString(records[i]), lines[i]);
      } else {
        ASSERT_EQ(Canonical(prototype, records[i]),
                  Canonical(prototype, FromText(prototype, lines[i])))
            << lines[i];
      }
    }
  }
}

TEST(Golden, FilesCoverEveryEncoding) {
  const std::string pages = OutputAmongThem("pinstripe inspect v1 --pages");
  for (const char* encoding :
       {"constant", "bit-packed", "delta", "run-length", "scaled", "bytes(", "dictionary",
        "decimal", "strings", "snappy", "zstd", "fsst", "nibbles", "two-widths", "words"})
    EXPECT_THAT(pages, HasSubstr(encoding));
}

}  // namespace
}  // namespace pinstripe::test
