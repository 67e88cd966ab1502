#include "pinstripe/merge.h"

#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

using edge3::Nested;
using testing::HasSubstr;

using Merge = Shredding;

TEST_F(Merge, CompactsManyFilesIntoWhatShredWouldWrite) {
  const Records records = Numbered(600);
  Output("mkdir logs");
  // The last file has the first records.
  for (auto end = records.end(); end != records.begin(); end -= 6) {
    WriteRecords(Path("logs/" + std::to_string(1000 + (records.end() - end)) + ".pin"),
                 SchemaOf<Nested>(), {end - 6, end});
  }
  Output("pinstripe cat logs --to delimited -o in");
  for (const std::string flags :
       {"", " --cluster-by id,part.n --bloom parts.name", " --sort-by id"}) {
    Output("ulimit -n 90; pinstripe merge 'logs/*.pin' -o merged.pin --proto edge3.proto" + flags);
    Output(shred + "in" + flags + "; cmp t.pin merged.pin");
  }
  EXPECT_EQ(Must(ReadRecords(Path("merged.pin"))), records);
}

TEST_F(Merge, RefusesAnOutputThatIsAnInput) {
  const Records records = Numbered(3);
  WriteRecords(Path("a.pin"), SchemaOf<Nested>(), records);
  Output("cp a.pin b.pin; ln -s b.pin link");
  for (const std::string arguments : {"a.pin b.pin -o b.pin", "'*.pin' -o ./b.pin", ". -o link"})
    ExpectFailure("pinstripe merge " + arguments, "is also an input", 2);
  EXPECT_THAT(MergeFiles({Path("*.pin")}, Path("link")).status().ToString(),
              HasSubstr("also an input"));
  ExpectFailure("pinstripe cat '*.pin' -o b.pin", "is also an input", 2);
  EXPECT_EQ(Must(ReadRecords(Path("b.pin"))), records);
}

TEST_F(Merge, TurnsUnknownFieldsIntoColumnsAndLosesNothing) {
  const Records records = {FromText<Nested>("id: 1 parts { n: 5 name: 'a' } nums: [7, 8]"),
                           FromText<Nested>("id: 2 parts { n: 6 }")};
  const auto schema = [&](const std::string& fields) {
    return " --proto " + Write("v.proto",
                               "syntax = 'proto3'; package edge3; message P { int32 n = 1; }"
                               "message Nested { " +
                                   fields + " }");
  };
  Write("in", Delimited(records));
  Output("pinstripe shred in -o old.pin" + schema("int32 id = 1; repeated P parts = 3;"));
  Output("pinstripe merge old.pin -o new.pin --proto edge3.proto");
  EXPECT_EQ(Must(ReadRecords(Path("new.pin"))), records);
  EXPECT_THAT(Output("pinstripe inspect old.pin"), HasSubstr("(unknown)"));
  EXPECT_THAT(Output("pinstripe inspect new.pin"), testing::Not(HasSubstr("(unknown)")));
  EXPECT_EQ(Output("pinstripe query --to csv \"SELECT SUM(nums) AS n, MAX(parts.name) AS m FROM "
                   "'new.pin'\""),
            "n,m\n15,a\n");

  const std::string merge = "pinstripe merge new.pin -o out.pin";
  ExpectFailure(merge + schema("double id = 1;"), "field id (number 1)");
  ExpectFailure(merge + schema("P parts = 3;"), "would lose values");
  ExpectFailure(merge + schema("repeated int32 nums = 4;"), "would lose values");
  Output(merge + schema("int64 id = 1;"));
  EXPECT_EQ(Must(ReadRecords(Path("out.pin"))), records);
}

TEST_F(Merge, UnitesInferredSchemasButKeepsFolderKeysApart) {
  Output(R"(mkdir day=1 day=2
            echo '{"a":2,"b":"x"}' | pinstripe shred - -o day=1/t.pin
            echo '{"c":true,"a":1}' | pinstripe shred - -o day=2/t.pin)");
  ExpectFailure("pinstripe merge 'day=*/t.pin' -o t.pin --sort-by a", "differ in day");
  Output("mv day=1 one; mv day=2 two; pinstripe merge one two -o t.pin --sort-by a");
  EXPECT_EQ(Output("pinstripe cat t.pin"), "{\"a\":1,\"c\":true}\n{\"a\":2,\"b\":\"x\"}\n");
}

}  // namespace
}  // namespace pinstripe::test
