// The reference workload at full size: its bytes and the stored answers of its queries.
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <toml++/toml.h>

#include <filesystem>

#include "tests/support/files.h"

namespace pinstripe::test {
namespace {

// No answer has a comma or a quote inside a value.
std::vector<std::string> Cells(const std::string& csv) {
  return absl::StrSplit(absl::StrReplaceAll(csv, {{"\"", ""}, {"\r", ""}}), absl::ByAnyChar(",\n"));
}

void ExpectSameRows(const std::string& actual_csv, const std::string& expected_csv) {
  const std::vector<std::string> actual = Cells(actual_csv);
  const std::vector<std::string> expected = Cells(expected_csv);
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    double real = 0;
    if (expected[i].find('.') != std::string::npos && absl::SimpleAtod(expected[i], &real)) {
      EXPECT_NEAR(std::stod(actual[i]), real, real * 1e-9);
    } else {
      EXPECT_EQ(actual[i], expected[i]);
    }
  }
}

TEST(Workload, ComesBackByteForByteAndGivesTheStoredAnswers) {
  if (!std::filesystem::exists(BINARY_DIR "/generate_requests"))
    GTEST_SKIP() << "needs PINSTRIPE_BUILD_BENCHMARKS";
  const Folder folder;
  folder.Output("generate_requests 2000000 1 | tee in.pb | pinstripe shred - -o t.pin --proto " +
                SourcePath("bench/request.proto"));
  folder.Output("pinstripe cat t.pin --to delimited | cmp - in.pb");
  const toml::table queries = toml::parse_file(SourcePath("bench/queries/reference.toml"));
  ASSERT_EQ(queries.size(), 12);
  for (const auto& [name, dialects] : queries) {
    SCOPED_TRACE(name.str());
    folder.Write("query.sql", *(*dialects.as_table())["pinstripe"].value<std::string>());
    ExpectSameRows(
        folder.Output("pinstripe query --table t=t.pin --to csv \"$(cat query.sql)\" | tail -n +2"),
        ReadFile(SourcePath("bench/answers/" + std::string(name.str()) + ".csv")));
  }
}

}  // namespace
}  // namespace pinstripe::test
