// JSON output, against libprotobuf's printer.
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include "testdata/cases/edge2.pb.h"
#include "testdata/cases/edge3.pb.h"
#include "testdata/well_known.pb.h"
#include "tests/support/random.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;
using testing::HasSubstr;

absl::StatusOr<std::string> Ours(const pb::Descriptor& type, const Records& records) {
  const Folder folder;
  WriteRecords(folder.Path("t.pin"), Must(Schema::FromDescriptor(type)), records);
  StringOutput output;
  const auto summary = ExportRecords({folder.Path("t.pin")}, {}, Framing::kJson, output);
  if (!summary.ok()) return summary.status();
  return output.text();
}

void ExpectLibprotobufsText(const std::vector<std::unique_ptr<pb::Message>>& messages) {
  Records records;
  for (const auto& message : messages) records.push_back(message->SerializeAsString());
  const std::vector<std::string> lines =
      absl::StrSplit(Must(Ours(*messages[0]->GetDescriptor(), records)), '\n');
  ASSERT_EQ(lines.size(), messages.size() + 1);
  pb::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  for (size_t i = 0; i < messages.size(); ++i) {
    std::string expected;
    ASSERT_TRUE(pb::util::MessageToJsonString(*messages[i], &expected, options).ok());
    ASSERT_EQ(lines[i], expected);
  }
}

template <typename Message>
void ExpectLibprotobufsText(const std::vector<std::string>& texts) {
  std::vector<std::unique_ptr<pb::Message>> messages;
  for (const std::string& text : texts) {
    ASSERT_TRUE(messages.emplace_back(new Message)->ParseFromString(FromText<Message>(text)));
  }
  ExpectLibprotobufsText(messages);
}

TEST(Json, RandomRecordsGiveLibprotobufsText) {
  Random random(1);
  for (const pb::Message* prototype : std::initializer_list<const pb::Message*>{
           &edge3::Flat::default_instance(), &edge3::Nested::default_instance(),
           &edge3::Maps::default_instance(), &edge3::Choice::default_instance(),
           &edge3::Markers::default_instance(), &edge3::Tree::default_instance(),
           &edge2::Flat::default_instance(), &edge2::Lists::default_instance(),
           &edge2::Enums::default_instance()}) {
    std::vector<std::unique_ptr<pb::Message>> messages(SeedCount(500));
    for (auto& message : messages) {
      message.reset(prototype->New());
      FillRandomly(random, *message);
    }
    ExpectLibprotobufsText(messages);
  }
}

TEST(Json, WellKnownTypesGiveLibprotobufsText) {
  ExpectLibprotobufsText<edge3::Known>({
      "stamp {} elapsed {} boxed {} boxed_str {}",
      "stamp { seconds: 1700000000 nanos: 5000000 } elapsed { nanos: -1000 } boxed { value: -4 }",
      "stamps { seconds: -62135596800 } stamps { seconds: 253402300799 nanos: 999999999 }",
      "elapsed { seconds: -315576000000 nanos: -1 } boxed_str { value: 'x' }",
  });
  ExpectLibprotobufsText<edge3::Document>({
      "body {}",
      "body { fields { key: 'a' value { list_value { values { null_value: NULL_VALUE } values { "
      "list_value {} } "
      "values { struct_value {} } values { number_value: 1.5 } values { string_value: '' } values "
      "{ bool_value: false } } } } }",
  });
  ExpectLibprotobufsText<known::Envelope>({
      "payload {} mask {} nothing {} wide {} blob {} flag {} by_flag { key: false }",
      "mask { paths: ['user.display_name', 'id'] } value { string_value: 'v' } wide { value: "
      "9007199254740993 }",
      "payload { [type.googleapis.com/known.Envelope] { flag { value: true } } }",
      "payload { [type.googleapis.com/google.protobuf.Int32Value] { value: 3 } }",
  });
}

// libprotobuf 3.21 leaves these out, or fails.
TEST(Json, HasGroupsExtensionsAndUnresolvedAnys) {
  EXPECT_EQ(Must(Ours(*edge2::Grouped::descriptor(),
                      {FromText<edge2::Grouped>("Head { pages: 2 } Line { Note {} } Line {}")})),
            R"({"head":{"pages":2},"line":[{"note":[{}]},{}]})"
            "\n");
  EXPECT_EQ(Must(Ours(*edge2::Extended::descriptor(),
                      {FromText<edge2::Extended>("[edge2.ext_strs]: 'a' tail: 1")})),
            R"({"[edge2.ext_strs]":["a"],"tail":1})"
            "\n");
  EXPECT_EQ(
      Must(Ours(*known::Envelope::descriptor(),
                {FromText<known::Envelope>("payload { type_url: 'x/no.Such' value: 'abc' }")})),
      R"({"payload":{"@type":"x/no.Such","@value":"YWJj"}})"
      "\n");
}

TEST(Json, WrittenDefaultIsLeftOutBelowTheRecursionLimitToo) {
  std::string wire("\x08\x00", 2);
  std::string expected = "{}";
  for (int depth = 0; depth < 8; ++depth) {
    wire = "\x12" + Delimited({wire});
    expected = "{\"child\":" + expected + "}";
  }
  EXPECT_EQ(Must(Ours(*edge3::Tree::descriptor(), {wire})), expected + "\n");
}

TEST(Json, UnnamedNumbersOfClosedEnumsAreUnknownFields) {
  EXPECT_EQ(Must(Ours(*edge2::Enums::descriptor(),
                      {absl::HexStringToBytes("080208091a04080110021a0408021009")})),
            R"({"color":"GREEN","modes":{"1":"FAST"}})"
            "\n");
}

TEST(Json, ValueThatItCannotHoldIsAnErrorThatNamesThePlace) {
  EXPECT_THAT(
      std::string(Ours(*edge2::Flat::descriptor(), {"", absl::HexStringToBytes("5201ff")})
                      .status()
                      .message()),
      HasSubstr("record 2: field str: JSON cannot hold a string that is not UTF-8; use --to text"));
  EXPECT_THAT(std::string(Ours(*edge3::Known::descriptor(),
                               {FromText<edge3::Known>("stamps { nanos: -5 }")})
                              .status()
                              .message()),
              HasSubstr("record 1: field stamps: JSON cannot hold a Timestamp"));
}

}  // namespace
}  // namespace pinstripe::test
