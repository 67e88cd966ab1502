// JSON input under a schema, against libprotobuf's parser.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/util/json_util.h>

#include "testdata/cases/edge2.pb.h"
#include "testdata/cases/edge3.pb.h"
#include "testdata/well_known.pb.h"
#include "tests/support/json.h"
#include "tests/support/random.h"

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string LibprotobufsReading(const pb::Message& prototype, const std::string& json) {
  const std::unique_ptr<pb::Message> message(prototype.New());
  EXPECT_TRUE(pb::util::JsonStringToMessage(json, message.get()).ok()) << json;
  return DeterministicBytes(*message);
}

template <typename Message>
void ExpectLibprotobufsReading(const std::vector<std::string>& records) {
  const Message& prototype = Message::default_instance();
  const Converted ours = ConvertJson(SchemaOf<Message>(), absl::StrJoin(records, "\n"));
  ASSERT_THAT(ours.faults, IsEmpty());
  ASSERT_EQ(ours.records.size(), records.size());
  for (size_t i = 0; i < records.size(); ++i)
    EXPECT_EQ(Canonical(prototype, ours.records[i]), LibprotobufsReading(prototype, records[i]))
        << records[i];
}

Schema SchemaFromText(const std::string& proto) {
  const Folder folder;
  return Must(Schema::FromProtoFiles({folder.Write("t.proto", "syntax = 'proto3'; " + proto)}));
}

std::string FaultOf(const Schema& schema, const std::string& json) {
  return absl::StrJoin(ConvertJson(schema, json).faults, " | ");
}

TEST(JsonMapping, RandomRecordsReadAsLibprotobufReadsThem) {
  for (uint64_t seed = 0; seed < SeedCount(120); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    pb::FileDescriptorSet set;
    *set.add_file() = RandomSchema(random);
    // libprotobuf 3.21 has no JSON for groups and extensions.
    if (set.file(0).syntax() != "proto3") continue;
    const Schema schema = Must(Schema::FromDescriptorSet(set.SerializeAsString(), "M0"));
    pb::DynamicMessageFactory factory;
    const pb::Message& prototype = *factory.GetPrototype(&schema.root());
    pb::util::JsonPrintOptions options;
    options.add_whitespace = random.OneIn(2);
    options.always_print_enums_as_ints = random.OneIn(2);
    std::vector<std::string> texts(10);
    for (std::string& text : texts) {
      const std::unique_ptr<pb::Message> message(prototype.New());
      FillRandomly(random, *message, {.unknown_fields = false});
      ASSERT_TRUE(pb::util::MessageToJsonString(*message, &text, options).ok());
      // libprotobuf 3.21 reads the -0 that it prints as 0.
      absl::StrReplaceAll(
          {{"-0,", "-0.0,"}, {"-0}", "-0.0}"}, {"-0]", "-0.0]"}, {"-0\n", "-0.0\n"}}, &text);
    }
    const std::string input = random.OneIn(2) ? "[" + absl::StrJoin(texts, ",") + "]"
                                              : absl::StrJoin(texts, random.OneIn(3) ? "" : "\r\n");
    const Converted ours = ConvertJson(schema, input, 1 + random.Below(3000));
    ASSERT_THAT(ours.faults, IsEmpty());
    ASSERT_EQ(ours.records.size(), texts.size());
    for (size_t i = 0; i < texts.size(); ++i)
      ASSERT_EQ(Canonical(prototype, ours.records[i]), LibprotobufsReading(prototype, texts[i]))
          << texts[i];
  }
}

TEST(JsonMapping, WhatCatPrintsReadsBackWithGroupsAndExtensionsToo) {
  for (uint64_t seed = 0; seed < SeedCount(20); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    pb::FileDescriptorSet set;
    *set.add_file() = RandomSchema(random);
    const Schema schema = Must(Schema::FromDescriptorSet(set.SerializeAsString(), "M0"));
    pb::DynamicMessageFactory factory;
    Records records;
    for (int i = 0; i < 10; ++i) {
      const std::unique_ptr<pb::Message> message(factory.GetPrototype(&schema.root())->New());
      FillRandomly(random, *message, {.unknown_fields = false});
      records.push_back(message->SerializeAsString());
    }
    // Compared as text, since JSON has only one NaN.
    const std::string text = PrintedJson(schema, records);
    const Converted read = ConvertJson(schema, text);
    ASSERT_THAT(read.faults, IsEmpty());
    ASSERT_EQ(PrintedJson(schema, read.records), text);
  }
}

TEST(JsonMapping, WellKnownTypesReadAsLibprotobufReadsThem) {
  ExpectLibprotobufsReading<edge3::Known>({
      R"({"stamp":"1970-01-01T00:00:00Z","elapsed":"0s","boxed":0,"boxedStr":""})",
      R"({"stamp":"2024-02-29T23:59:59.5-07:30","elapsed":"-0.000001s","boxed_str":null})",
      R"({"stamps":["0001-01-01T00:00:00Z","9999-12-31T23:59:59.999999999Z"],"boxed":"-4"})",
      R"({"elapsed":"315576000000.1s","stamps":null})",
  });
  ExpectLibprotobufsReading<edge3::Document>({
      R"({"body":{}})",
      R"({"body":{"a":[null,[],{},1.5,-2,"",false,true,{"b":null}],"\u00e9\ud83d\ude00":1e300}})",
  });
  ExpectLibprotobufsReading<known::Envelope>({
      R"({"payload":{},"mask":"","nothing":{},"wide":"9007199254740993","blob":"-_8","flag":false})",
      R"({"mask":"user.displayName,id","value":null,"blob":"+/8="})",
      R"({"payload":{"flag":true,"@type":"type.googleapis.com/known.Envelope"}})",
      R"({"payload":{"value":3,"@type":"type.googleapis.com/google.protobuf.Int32Value"}})",
      R"({"payload":{"@type":"type.googleapis.com/known.Envelope","payload":{"@type":)"
      R"("type.googleapis.com/google.protobuf.FieldMask","value":"aB"}}})",
  });
  const std::string unresolved = R"({"payload":{"@type":"x/no.Such","@value":"YWJj"}})";
  EXPECT_THAT(
      ConvertJson(SchemaOf<known::Envelope>(), unresolved).records,
      ElementsAre(FromText<known::Envelope>("payload { type_url: 'x/no.Such' value: 'abc' }")));
}

TEST(JsonMapping, IntegersAreExactHoweverTheyAreWritten) {
  const Schema schema =
      SchemaFromText("message R { repeated int64 s = 1; repeated uint64 u = 2; }");
  const Converted read = ConvertJson(
      schema, R"({"s":[1e3, "1.50e1" ,-0,9007199254740993.0,-9223372036854775808,"\u0037"],)"
              R"("u":[18446744073709551615,"1844674407370955161.5e1"]})");
  EXPECT_EQ(PrintedJson(schema, read.records),
            R"({"s":["1000","15","0","9007199254740993","-9223372036854775808","7"],)"
            R"("u":["18446744073709551615","18446744073709551615"]})"
            "\n");
  for (const char* bad :
       {"1.5", "9223372036854775808", "18446744073709551617", "1e19", "1e99999999999"})
    EXPECT_THAT(FaultOf(schema, absl::StrCat("{\"s\":[", bad, "]}")),
                HasSubstr("does not fit int64"));
}

TEST(JsonMapping, OpenTelemetryIdsAreHexOrBase64) {
  const Schema schema = SchemaFromText(
      "package opentelemetry.proto.trace.v1; message Span { bytes span_id = 1; bytes other = 2; }");
  const Converted read =
      ConvertJson(schema, R"({"spanId":"6162636465666768","other":"6162636465666768"})"
                          R"({"span_id":"YWJjZGVmZ2g="})");
  EXPECT_EQ(PrintedJson(schema, read.records),
            "{\"span_id\":\"YWJjZGVmZ2g=\",\"other\":\"6162636465666768\"}\n{\"span_id\":"
            "\"YWJjZGVmZ2g=\"}\n");
}

TEST(JsonMapping, FaultNamesTheFieldAndTheRemedy) {
  const Schema schema = SchemaFromText(R"(
      message R { message S { uint32 duration_us = 1; } enum E { GET = 0; }
                  repeated S spans = 1; E e = 2; oneof o { string a = 3; bytes b = 4; }
                  float f = 5; R r = 6; })");
  const std::pair<std::string, std::string> cases[] = {
      {R"({"e":0,"spans":[{},{"durationUs":-5}]})",
       "field spans.durationUs: -5 does not fit uint32; fix"},
      {R"({"spans":[{"duration":1}]})", R"(field spans: R.S has no field for the key "duration")"},
      {R"({"zzzz":1})", "add it to the schema, or pass --drop-unknown-keys"},
      {R"({"e":"GOT"})", R"(field e: R.E has no value "GOT"; did you mean GET?)"},
      {R"({"a":"","b":""})", "field b: the oneof o is given twice"},
      {R"({"e":0,"r":{"e":0},"e":0})", "field e: it is given twice"},
      {R"({"a":5})", "field a: the schema wants a string, not 5"},
      {R"({"b":"a"})", "field b: the schema wants bytes in base64"},
      {R"({"spans":[null]})", "field spans: the schema wants an object, not null"},
      {R"({"f":1e39})", "1e39 does not fit float"},
      {R"({"a":"\ud800"})", "half of a surrogate pair"},
      {"{\"a\":\"\xff\"}", "not UTF-8"},
      {std::string("{\"f\":1\0 }", 9), "not JSON"},
      {R"({"f":NaN})", "put it in double quotes"},
      {R"({"f":01})", "not JSON: expected a value but found '01'"},
      {R"({"f":1,})", "not JSON: expected a key in double quotes but found '}'"},
      {R"([{"f":1})", "the array of records is not closed"},
      {R"([{"f":1},])", "a comma ends the array"},
      {R"([{"f":1}{"f":1}])", "expected ',' or ']'"},
      {std::string(5000, '['), "nests more than 1024 deep"},
  };
  for (const auto& [json, fault] : cases) EXPECT_THAT(FaultOf(schema, json), HasSubstr(fault));
  EXPECT_THAT(ConvertJson(schema, R"({"x":[{"a":1}],"a":"v"})", kOneRun, true).records,
              ElementsAre("\x1a\x01v"));
}

TEST(JsonMapping, LongInputsGiveTheSameRecordsInEveryLayout) {
  const Schema schema = SchemaFromText("message R { string s = 1; repeated R r = 2; }");
  Random random(1);
  std::vector<std::string> texts(20'000);
  Records expected;
  for (std::string& text : texts) {
    const std::string value(random.Below(50), "}],{x"[random.Below(5)]);
    const size_t children = random.OneIn(5000) ? 100'000 : 1 + random.Below(3);
    text = absl::StrCat(R"({"s":"\\)", value, R"(\"","r":[)",
                        absl::StrJoin(std::vector<std::string>(children, "{}"), ",\n"), "]}");
    expected.push_back("\n" + Delimited({"\\" + value + "\""}));
    for (size_t i = 0; i < children; ++i) expected.back().append("\x12\0", 2);
  }
  for (const std::string& text :
       {absl::StrJoin(texts, "\n"), absl::StrJoin(texts, ""),
        absl::StrJoin(texts, "\n\xef\xbb\xbf"), "[" + absl::StrJoin(texts, ",") + "]",
        "[\n" + absl::StrJoin(texts, ",\n") + "\n]\n"}) {
    for (const size_t step : {kOneRun, size_t{300'001}})
      EXPECT_TRUE(ConvertJson(schema, text, step).records == expected) << text.substr(0, 200);
  }
}

TEST(JsonMapping, BadRecordCostsNoGoodOne) {
  const Schema schema = SchemaFromText("message R { int32 n = 1; }");
  const std::vector<std::string> bad = {R"({"n":)",
                                        R"({"n)",
                                        "[INFO] started",
                                        "2024-05-01 up",
                                        R"({"n":[)",
                                        "oops",
                                        "null",
                                        R"({"n":"x"})",
                                        "{\n  \"n\": 1,\n  oops\n}",
                                        "{\"n\":\"\xff\"}",
                                        R"({"n":1)"};
  const std::string good = R"({"n":7})";
  const std::string lines = good + "\n" + absl::StrJoin(bad, "\n" + good + "\n") + "\n" + good;
  for (const size_t step : {kOneRun, size_t{40}, size_t{7}}) {
    const Converted read = ConvertJson(schema, lines, step);
    EXPECT_EQ(read.records, Records(bad.size() + 1, "\x08\x07")) << step;
    EXPECT_EQ(read.bad_sources, bad) << step;
  }
  const Converted array = ConvertJson(schema, R"([{"n":7},{"n":x},5,{"n":7}])");
  EXPECT_EQ(array.records, Records(2, "\x08\x07"));
  EXPECT_THAT(array.bad_sources, ElementsAre(R"({"n":x})", "5"));
}

}  // namespace
}  // namespace pinstripe::test
