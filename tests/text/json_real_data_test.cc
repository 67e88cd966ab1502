// Other people's JSON, through the command.
#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <filesystem>
#include <sstream>

#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

namespace fs = std::filesystem;

// As libprotobuf reads each line, with keys in order.
Records ValuesOf(const std::string& lines) {
  Records values;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) {
    google::protobuf::Struct value;
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(line, &value).ok()) << line;
    values.push_back(DeterministicBytes(value));
  }
  return values;
}

TEST(JsonRealData, EveryFileComesBackWithoutASchema) {
  const std::string data = SourcePath("../shared/data");
  if (!fs::exists(data)) GTEST_SKIP() << "no " << data;
  int files = 0;
  for (const auto& file : fs::recursive_directory_iterator(data)) {
    if (file.path().extension() != ".jsonl") continue;
    ++files;
    const Folder folder;
    const std::string printed =
        folder.Output("pinstripe shred '" + file.path().string() +
                      "' -o t.pin && pinstripe inspect t.pin --schema > t.proto"
                      " && protoc -o t.desc t.proto && pinstripe cat t.pin");
    EXPECT_TRUE(ValuesOf(printed) == ValuesOf(ReadFile(file.path()))) << file;
  }
  EXPECT_GT(files, 0);
}

TEST(JsonRealData, OpenTelemetryLogsGiveTheirKnownAnswers) {
  const std::string logs = SourcePath("../shared/data/otlp/demo-logs.jsonl");
  const std::string descriptors = SourcePath("build/descriptors/otlp.desc");
  if (!fs::exists(logs) || !fs::exists(descriptors))
    GTEST_SKIP() << "no " << logs << " or no schema";
  const Folder folder;
  const std::string schema = " --descriptors '" + descriptors + "' --type LogsData";
  folder.Output("pinstripe shred '" + logs + "' -o typed.pin" + schema +
                " && pinstripe cat typed.pin | pinstripe shred - --from json -o again.pin" +
                schema + " && pinstripe shred '" + logs + "' -o inferred.pin");
  const auto answers = [&](const std::string& file, const std::string& list,
                           const std::string& severity, const std::string& id) {
    return folder.Output(
        "pinstripe query --to csv \"SELECT COUNT(*), COUNT_IF(severity = 9), COUNT(id),"
        " COUNT(DISTINCT id), ANY_VALUE(id) FROM (SELECT r." +
        severity + " AS severity, NULLIF(" + id + ", '') AS id FROM '" + file + "', UNNEST(" +
        list + ") AS r)\" | tail -1");
  };
  const std::string known = "225,189,124,35,d5dfe8ca777b31f507b47ffd4085e343\n";
  for (const char* file : {"typed.pin", "again.pin"})
    EXPECT_EQ(answers(file, "resource_logs.scope_logs.log_records", "severity_number",
                      "LOWER(HEX(r.trace_id))"),
              known);
  EXPECT_EQ(
      answers("inferred.pin", "resourceLogs.scopeLogs.logRecords", "severityNumber", "r.traceId"),
      known);
}

}  // namespace
}  // namespace pinstripe::test
