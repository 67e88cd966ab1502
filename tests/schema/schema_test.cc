#include "pinstripe/schema.h"

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.pb.h>

#include "schema/column.h"
#include "tests/support/files.h"

namespace pinstripe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Schemas : public testing::Test, protected Folder {
 protected:
  // The root's name, or the error.
  std::string Root(const std::string& proto, const std::string& type = "") {
    const auto schema = Schema::FromProtoFiles(
        {Write("a.proto", "syntax = 'proto3'; package p;\n" + proto)}, {}, type);
    return schema.ok() ? std::string(schema->root().full_name())
                       : std::string(schema.status().message());
  }
};

TEST_F(Schemas, WellKnownTypeMustHaveItsUsualFields) {
  const auto load = [&](const std::string& message) {
    return Schema::FromProtoFiles(
               {Write("a.proto", "syntax = 'proto3'; package google.protobuf;" + message)})
        .status();
  };
  EXPECT_OK(load("message Timestamp { int64 seconds = 1; int32 nanos = 2; }"));
  for (const char* message : {"message Timestamp { int64 seconds = 1; }",
                              "message Duration { string seconds = 1; int32 nanos = 2; }",
                              "message Int32Value { repeated int32 value = 1; }",
                              "message ListValue { repeated ListValue values = 1; }"})
    EXPECT_THAT(std::string(load(message).message()), HasSubstr("differs from the well-known type"))
        << message;
}

TEST_F(Schemas, RootIsTheOneMessageThatNoOtherHolds) {
  EXPECT_EQ(Root("message Inner {} message Outer { map<int32, Inner> m = 1; }"), "p.Outer");
  EXPECT_EQ(Root("message Tree { repeated Tree kids = 1; }"), "p.Tree");
  EXPECT_EQ(Root("import 'google/protobuf/timestamp.proto'; message A { google.protobuf.Timestamp "
                 "t = 1; }"),
            "p.A");
}

TEST_F(Schemas, DoubtfulRootListsTheCandidates) {
  const std::string proto = "message Part {} message Order { Part p = 1; } message Refund {}";
  EXPECT_THAT(Root(proto), HasSubstr("--type:\n  p.Order\n  p.Refund"));
  EXPECT_THAT(Root(proto), Not(HasSubstr("Part")));
  EXPECT_EQ(Root(proto, "p.Part"), "p.Part");
  EXPECT_EQ(Root(proto, "Refund"), "p.Refund");
  EXPECT_THAT(Root(proto, "p.Ordr"), HasSubstr("did you mean p.Order?"));
}

TEST_F(Schemas, ErrorGivesTheLine) {
  EXPECT_THAT(Root("message A {\n  Missing m = 1;\n}"),
              HasSubstr("a.proto:3:3: \"Missing\" is not defined"));
  EXPECT_THAT(Root("import 'gone.proto';"), HasSubstr("-I"));
  EXPECT_THAT(std::string(Schema::FromProtoFiles({Path("none.proto")}).status().message()),
              HasSubstr("none.proto: cannot open"));
}

TEST_F(Schemas, LinesMayEndInCarriageReturns) {
  EXPECT_EQ(Root("// One.\r// Two.\rmessage A {}\r"), "p.A");
  EXPECT_THAT(Root("message A {\r  Missing m = 1;\r}\r"), HasSubstr("a.proto:3:3: "));
  EXPECT_EQ(Root("// As for protoc, a stray\r ends no comment.\nmessage A {}\n"), "p.A");
}

TEST_F(Schemas, OptionsThatNestTooDeepAreRefused) {
  std::string braces;
  std::string path;
  for (int depth = 0; depth < 100'000; ++depth) {
    braces += "m{";
    path += ".m";
  }
  const std::string declared =
      "import 'google/protobuf/descriptor.proto'; message M { M m = 1; reserved 'r'; }"
      "extend google.protobuf.FieldOptions { M deep = 50000; }";
  const std::string brackets = "r:" + std::string(100'000, '[');
  for (const std::string& option : {"={" + brackets + "}", path + "={}"})
    EXPECT_THAT(Root(declared + "message N { M m = 1 [(deep)" + option + "]; }"),
                HasSubstr("100 deep"));

  google::protobuf::FileDescriptorSet set;
  set.ParseFromString(
      Must(Schema::FromProtoFiles({Write("a.proto", "syntax = 'proto3';" + declared)}))
          .DescriptorSet());
  google::protobuf::UninterpretedOption& option = *set.mutable_file()
                                                       ->rbegin()
                                                       ->mutable_message_type(0)
                                                       ->mutable_field(0)
                                                       ->mutable_options()
                                                       ->add_uninterpreted_option();
  option.add_name()->set_name_part("deep");
  option.mutable_name(0)->set_is_extension(true);
  const auto load = [&](const std::string& value) {
    option.set_aggregate_value(value);
    return Schema::FromDescriptorSet(set.SerializeAsString()).status();
  };
  EXPECT_OK(load("m { m {} }"));
  for (const std::string& value : {braces, brackets})
    EXPECT_THAT(load(value).ToString(), HasSubstr("a.proto: an option nests more than 100 deep"));
}

TEST_F(Schemas, ImportsAreFoundAboveTheFileAndInImportFolders) {
  Write("repo/shop/common/money.proto", "syntax = 'proto3'; message Money {}");
  Write("vendor/geo.proto", "syntax = 'proto3'; message Geo {}");
  const std::string order = Write("repo/shop/v1/order.proto",
                                  "\xef\xbb\xbfsyntax = 'proto3';\r\nimport "
                                  "'shop/common/money.proto';\r\nimport 'geo.proto';\r\n"
                                  "message Order { Money price = 1; Geo place = 2; }");
  EXPECT_EQ(Must(Schema::FromProtoFiles({order}, {Path("vendor")})).root().full_name(), "Order");
}

TEST_F(Schemas, DescriptorSetMayLackWellKnownFilesButNoOthers) {
  google::protobuf::FileDescriptorSet set;
  google::protobuf::FileDescriptorProto& file = *set.add_file();
  file.set_name("a.proto");
  file.add_message_type()->set_name("A");
  file.add_dependency("google/protobuf/duration.proto");
  EXPECT_EQ(Must(Schema::FromDescriptorSet(set.SerializeAsString())).root().full_name(), "A");
  file.add_dependency("b.proto");
  EXPECT_THAT(std::string(Schema::FromDescriptorSet(set.SerializeAsString()).status().message()),
              HasSubstr("lacks b.proto"));
  EXPECT_THAT(std::string(Schema::FromDescriptorSet("syntax = 'proto3';").status().message()),
              HasSubstr("not a descriptor set"));
}

TEST_F(Schemas, TextCompilesToTheSameDescriptors) {
  for (const auto& [name, type] :
       {std::pair("edge2.proto", "Extended"), std::pair("edge3.proto", "Known")}) {
    const Schema original =
        Must(Schema::FromProtoFiles({SourcePath("testdata/cases/") + name}, {}, type));
    EXPECT_EQ(
        Must(Schema::FromProtoFiles({Write(name, original.ProtoText())}, {}, type)).DescriptorSet(),
        original.DescriptorSet());
  }
}

TEST_F(Schemas, PathsNameExtensionsAndSuggestNearNames) {
  const Schema schema =
      Must(Schema::FromProtoFiles({SourcePath("testdata/cases/edge2.proto")}, {}, "Extended"));
  for (const char* path : {"(edge2.ext_lists).tight", "(ext_lists).tight",
                           "[edge2.ext_lists].tight", "ext_lists.TIGHT"}) {
    EXPECT_EQ(Must(schema.columns().Find(path))->path(), "(edge2.ext_lists).tight");
  }
  EXPECT_THAT(std::string(schema.columns().Find("tale").status().message()),
              HasSubstr("did you mean tail?"));
  EXPECT_THAT(std::string(schema.columns().Find("id.x").status().message()),
              HasSubstr("id is not a message"));
}

}  // namespace
}  // namespace pinstripe::test
