// Text format as input, and all text as people save it.
#include <absl/strings/str_replace.h>

#include "tests/support/shredding.h"

namespace pinstripe::test {
namespace {

using edge3::Nested;
using testing::HasSubstr;

using TextInput = Shredding;

std::vector<std::string> AsPeopleSave(const std::string& text) {
  return {"\xef\xbb\xbf" + text, absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
          "\n \n" + absl::StrReplaceAll(text, {{"\n", "\n\t\r\n\n"}}),
          text.substr(0, text.size() - 1)};
}

TEST_F(TextInput, ReadsBackWhatCatPrints) {
  Random random(1);
  Records records = {""};
  for (int i = 0; i < 300; ++i) {
    Nested record;
    FillRandomly(random, record, {.unknown_fields = false});
    // Text has only one NaN.
    record.clear_dbls();
    records.push_back(record.SerializeAsString());
  }
  WriteRecords(Path("in.pin"), SchemaOf<Nested>(), records);
  Output("pinstripe cat in.pin --to text -o in");
  EXPECT_EQ(Shredded("in --from text --row-group-records 70"), records);
  // Runs far shorter than the text, and than some lines.
  for (const uint32_t row_group_bytes : {1, 100, 5000}) {
    Must(ShredFiles({Path("in")}, Framing::kText, Path("t.pin"), SchemaOf<Nested>(),
                    {.row_group_bytes = row_group_bytes}));
    EXPECT_EQ(Must(ReadRecords(Path("t.pin"))), records);
  }
}

TEST_F(TextInput, TakesAMessageLaidOutOverLinesAsOneRecord) {
  const std::string laid_out = "id: 1\nparts {\n  n: 2\n}\nnums: 3\n";
  const Records record = {FromText<Nested>(laid_out)};
  EXPECT_EQ(Shredded("--from text " + Write("in", laid_out)), record);
  EXPECT_EQ(Output("pinstripe cat t.pin --to textproto"), laid_out);
  const std::string flat = "# A comment.\nid: 1\nnums: 3\n";
  EXPECT_EQ(Shredded(Write("in.txtpb", flat)), Records{FromText<Nested>(flat)});
  EXPECT_EQ(Shredded("in.txtpb --from text").size(), 2);
  ExpectFailure(shred + Write("in.txtpb", "id: 1\n\nnmus: 3\n"), "record 1 at line 3, byte 7: ");
}

TEST_F(TextInput, ACarriageReturnAloneEndsALine) {
  EXPECT_EQ(Shredded("--from text " + Write("in", "# Two.\rnums: 1\rnums: 2\r")),
            (Records{FromText<Nested>("nums: 1"), FromText<Nested>("nums: 2")}));
}

TEST_F(TextInput, NamesTheLineOfEachBadRecord) {
  std::string text;
  for (int line = 1; line <= 1000; ++line)
    text += line % 10 == 0 ? "\n"
            : line == 555  ? "idd: 5\n"
            : line == 777  ? "strs: '\\377'\n"
                           : "id: 5\n";
  Write("first", "id: 1\nid: 2\n");
  const WriteSummary summary =
      Must(ShredFiles({Path("first"), Write("in", text)}, Framing::kText, Path("t.pin"),
                      SchemaOf<Nested>(), {.row_group_bytes = 64, .skip_bad = true}));
  EXPECT_EQ(summary.records, 900);
  EXPECT_THAT(summary.first_faults,
              testing::ElementsAre(HasSubstr("in: record 500 at line 555, byte " +
                                             std::to_string(text.find("idd")) + ": "),
                                   HasSubstr("in: record 700 at line 777, ")));
  EXPECT_EQ(ReadFile(Path("t.pin.bad")), "idd: 5\nstrs: '\\377'\n");
  ExpectFailure(shred + "in --from text", "no field named \"idd\"");
}

TEST_F(TextInput, IsTheSameHoweverItIsSaved) {
  const Records both = {FromText<Nested>("id: 1 part { name: 'é' }"), FromText<Nested>("id: 2")};
  const std::string json = "{\"id\":1,\"part\":{\"name\":\"é\"}}\n{\"id\":2}\n";
  for (const auto& [from, text, records] : {std::tuple<std::string, std::string, Records>(
                                                "text", "id: 1 part { name: 'é' }\nid: 2\n", both),
                                            {"text", "id: 1\npart {\n  name: 'é'\n}\n", {both[0]}},
                                            {"json", json, both}}) {
    for (const std::string& variant : AsPeopleSave(text)) {
      Write("日誌 é", variant);
      EXPECT_EQ(Shredded("'日誌 é' --from " + from), records) << variant;
    }
    EXPECT_EQ(Shredded("--overwrite --from " + from + " " + Write("empty", "")), Records{});
    for (const std::string encoding : {"UTF-16", "UTF-16LE", "UTF-16BE"}) {
      ExpectFailure("iconv -f UTF-8 -t " + encoding + " " + Write("in", text) + " | " + shred +
                        "- --from " + from,
                    "the text is UTF-16");
    }
  }
  for (const std::string& variant : AsPeopleSave(json)) {
    Write("in", variant);
    EXPECT_EQ(Output("gzip <in | pinstripe shred - -o t.pin; pinstripe cat t.pin"), json);
  }
  ExpectFailure("iconv -f UTF-8 -t UTF-16 in | pinstripe shred - -o t.pin", "the text is UTF-16");
  EXPECT_EQ(Output("pinstripe shred empty -o t.pin --overwrite; pinstripe cat t.pin"), "");
}

TEST_F(TextInput, ProtoFilesAreTheSameHoweverTheyAreSaved) {
  const std::string outer = "syntax = 'proto3';\nimport 'inner.proto';\nmessage M { N n = 1; }\n";
  const std::string inner = "syntax = 'proto3';\n// é\nmessage N { int32 i = 1; }\n";
  const auto compile = [&](const std::string& outer_text, const std::string& inner_text) {
    Write("схема/inner.proto", inner_text);
    return Schema::FromProtoFiles({Write("схема/outer.proto", outer_text)});
  };
  const std::string expected = Must(compile(outer, inner)).DescriptorSet();
  for (size_t i = 0; i < AsPeopleSave(outer).size(); ++i)
    EXPECT_EQ(Must(compile(AsPeopleSave(outer)[i], AsPeopleSave(inner)[i])).DescriptorSet(),
              expected);
  const std::string utf16 = Output("iconv -f UTF-8 -t UTF-16 " + Write("in", inner));
  EXPECT_THAT(compile(utf16, inner).status().ToString(),
              HasSubstr("outer.proto: the text is UTF-16"));
  EXPECT_THAT(compile(outer, utf16).status().ToString(),
              HasSubstr("inner.proto: the text is UTF-16"));
  EXPECT_THAT(compile("", inner).status().ToString(), HasSubstr("defines no message"));
}

}  // namespace
}  // namespace pinstripe::test
