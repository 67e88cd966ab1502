#pragma once

#include <gmock/gmock.h>

#include "testdata/cases/edge3.pb.h"
#include "tests/support/random.h"
#include "tests/support/records.h"

namespace pinstripe::test {

// For tests that run `shred` on records of edge3.Nested, to make t.pin.
class Shredding : public testing::Test, protected Folder {
 public:
  Shredding() { Write("edge3.proto", ReadFile(SourcePath("testdata/cases/edge3.proto"))); }

  // Record i has the id i + 1.
  static Records Numbered(size_t count, uint64_t seed = 1) {
    Random random(seed);
    Records records;
    for (size_t i = 0; i < count; ++i) {
      edge3::Nested record;
      record.set_id(static_cast<int>(i + 1));
      for (uint64_t parts = 1 + random.Below(6); parts > 0; --parts) {
        edge3::Part& part = *record.add_parts();
        const auto letter = static_cast<char>('a' + random.Below(26));
        part.set_name(std::string(1 + random.Below(50), letter));
        part.add_nums(static_cast<int>(random.Number()));
      }
      records.push_back(record.SerializeAsString());
    }
    return records;
  }

  // Puts a file at t.pin for an output to replace, and returns its bytes.
  std::string WriteEarlierFile() const {
    WriteRecords(Path("t.pin"), SchemaOf<edge3::Nested>(), Numbered(2, /*seed=*/99));
    return ReadFile(Path("t.pin"));
  }

  Records Shredded(const std::string& arguments) const {
    Output(shred + arguments);
    ExpectSound(Path("t.pin"));
    return Must(ReadRecords(Path("t.pin")));
  }

  void ExpectFailure(const std::string& command, const std::string& message,
                     int exit_status = 1) const {
    ASSERT_NE(message, "") << "give text that the error must have";
    const Outcome outcome = Shell(command);
    EXPECT_EQ(outcome.exit_status, exit_status) << command;
    EXPECT_THAT(outcome.err, testing::HasSubstr(message)) << command;
  }

  const std::string shred = "pinstripe shred --proto edge3.proto --type edge3.Nested -o t.pin ";
};

}  // namespace pinstripe::test
