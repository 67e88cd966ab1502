// The worked example of the Dremel paper.
#include "pinstripe/inspect.h"
#include "testdata/document.pb.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

using paper::Document;

class Paper : public testing::TestWithParam<uint32_t> {
 protected:
  Paper() {
    WriteRecords(
        path(), SchemaOf<Document>(),
        {FromText<Document>(R"(DocId: 10 Links { Forward: [20, 40, 60] }
                     Name { Language { Code: "en-us" Country: "us" } Language { Code: "en" } Url: "http://A" }
                     Name { Url: "http://B" }
                     Name { Language { Code: "en-gb" Country: "gb" } })"),
         FromText<Document>(
             R"(DocId: 20 Links { Backward: [10, 30] Forward: 80 } Name { Url: "http://C" })")},
        {.page_records = GetParam()});
  }

  std::string path() const { return folder_.Path("t.pin"); }

 private:
  Folder folder_;
};

INSTANTIATE_TEST_SUITE_P(PageRecords, Paper, testing::Values(0, 1));

TEST_P(Paper, LevelsAreThoseOfFigure3) {
  StringOutput output;
  ASSERT_OK(Inspect(path(), {.view = InspectOptions::View::kLevels}, output));
  EXPECT_EQ(output.text(), R"(column: DocId
max r: 0
max d: 0
  value  r  d
  10     0  0
  20     0  0

column: Links.Backward
max r: 1
max d: 2
  value  r  d
  NULL   0  1
  10     0  2
  30     1  2

column: Links.Forward
max r: 1
max d: 2
  value  r  d
  20     0  2
  40     1  2
  60     1  2
  80     0  2

column: Name.Language.Code
max r: 2
max d: 2
  value    r  d
  "en-us"  0  2
  "en"     2  2
  NULL     1  1
  "en-gb"  1  2
  NULL     0  1

column: Name.Language.Country
max r: 2
max d: 3
  value  r  d
  "us"   0  3
  NULL   2  2
  NULL   1  1
  "gb"   1  3
  NULL   0  1

column: Name.Url
max r: 1
max d: 2
  value       r  d
  "http://A"  0  2
  "http://B"  1  2
  NULL        1  1
  "http://C"  0  2
)");
}

TEST_P(Paper, TwoColumnsGiveTheRecordsOfFigure5) {
  StringOutput output;
  Must(ExportRecords({path()}, {.columns = {"DocId", "Name.Language.Country"}}, Framing::kText,
                     output));
  EXPECT_EQ(output.text(),
            "DocId: 10 Name { Language { Country: \"us\" } Language { } } Name { } Name { Language "
            "{ Country: \"gb\" } }\n"
            "DocId: 20 Name { }\n");
}

}  // namespace
}  // namespace pinstripe::test
