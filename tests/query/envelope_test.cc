// Reading into an Any, and into bytes that hold a message.
#include <gmock/gmock.h>

#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

using testing::HasSubstr;

class Envelopes : public testing::Test, protected Folder {
 public:
  Envelopes() {
    const Schema schema = Must(Schema::FromProtoFiles({Write("log.proto", R"(
      syntax = 'proto3';
      package shop;
      import 'google/protobuf/any.proto';
      message Item { string name = 1; int32 price = 2; }
      message Order { int32 user = 1; repeated Item items = 2; google.protobuf.Any note = 3; }
      message Log {
        int32 id = 1; google.protobuf.Any event = 2; bytes raw = 3; repeated google.protobuf.Any more = 4;
        repeated bytes raws = 5;
      })")},
                                                      {}, "Log"));
    WriteTable(Path("t.pin"), schema,
               {R"(id: 1 raw: '\020\011' event { [type.googleapis.com/shop.Order] {
                     user: 7 items { name: 'a' price: 2 } items { name: 'b' price: 3 }
                     note { [type.googleapis.com/shop.Item] { name: 'inner' } } } })",
                R"(id: 2 raw: '\377' event { [type.googleapis.com/shop.Item] { price: 5 } })",
                R"(id: 3 raws: '\020\001' more { [type.googleapis.com/shop.Item] { price: 1 } }
                   more { [type.googleapis.com/shop.Order] {} }
                   more { [type.googleapis.com/shop.Item] { price: 4 } })",
                R"(id: 4 event { type_url: 'type.googleapis.com/shop.Order' })",
                R"(id: 5 event { type_url: 'other/late.Item' value: '\020\006' })"},
               2);
  }

  std::string Rows(const std::string& sql) const { return CsvRows(sql, options); }
  std::string Json(const std::string& sql) const {
    return Must(RunAsText(sql, options, {ResultFormat::kJson}));
  }

  QueryOptions options{.tables = {{"t", Path("t.pin")}}};
};

TEST_F(Envelopes, OtherTypesAndBytesThatDoNotParseAreNull) {
  EXPECT_EQ(
      Rows("SELECT event.(shop.Order).user, event.(shop.Item).price, raw.(shop.Item).price FROM t"),
      "7,NULL,9\nNULL,5,NULL\nNULL,NULL,NULL\n0,NULL,NULL\nNULL,NULL,NULL\n");
  EXPECT_EQ(Rows("SELECT id FROM t WHERE event.(shop.Order) IS NOT NULL"), "1\n4\n");
  EXPECT_EQ(Rows("SELECT MAX(event.(shop.Order).note.(shop.Item).name) FROM t"), "inner\n");
  EXPECT_EQ(Json("SELECT event.(shop.Item) AS item FROM t WHERE id = 2"),
            "{\"item\":{\"price\":5}}\n");
  EXPECT_EQ(Output("pinstripe cat t.pin --columns id --where 'event.(shop.Order).user = 7'"),
            "{\"id\":1}\n");
}

TEST_F(Envelopes, ListsInsideAndAroundThemAreScopes) {
  EXPECT_EQ(Rows("SELECT SUM(event.(shop.Order).items.price), SUM(more.(shop.Item).price), "
                 "COUNT(more.(shop.Order)) FROM t"),
            "5,5,1\n");
  EXPECT_EQ(
      Rows("SELECT id, i.name FROM t, UNNEST(event.(shop.Order).items) AS i ORDER BY i.price DESC"),
      "1,b\n1,a\n");
  EXPECT_EQ(Rows("SELECT m.(shop.Item).price FROM t, UNNEST(more) AS m"), "1\nNULL\n4\n");
  EXPECT_EQ(Rows("SELECT e.(shop.Order).user FROM (SELECT event AS e FROM t ORDER BY id LIMIT 1)"),
            "7\n");
  EXPECT_EQ(Json("SELECT event.(shop.Order).items.name AS n FROM t WHERE "
                 "event.(shop.Order).items.price = 3"),
            "{\"items\":[{\"n\":\"b\"}]}\n");
  EXPECT_EQ(Json("SELECT raws, raws.(shop.Item).price AS p FROM t WHERE id = 3"),
            "{\"raws\":[\"EAE=\"],\"raws_contents\":[{\"p\":1}]}\n");
  EXPECT_EQ(Json("SELECT event FROM t WHERE event.(shop.Order).items.price = 3"),
            Json("SELECT event FROM t WHERE id = 1"));
}

TEST_F(Envelopes, ATypeThatALaterVersionDropsIsStillKnown) {
  const std::string before = Output("pinstripe cat t.pin --where 'id < 5'");
  WriteTable(Path("u.pin"),
             Must(Schema::FromProtoFiles({Write(
                 "log.proto", "syntax = 'proto3'; package shop; message Log { int32 id = 1; }")})),
             {"id: 6"});
  EXPECT_EQ(Output("pinstripe cat t.pin u.pin --where 'id < 5'"), before);
  options.tables["t"] = Path("*.pin");
  EXPECT_EQ(Rows("SELECT SUM(event.(shop.Order).items.price), COUNT(*) FROM t"), "5,6\n");
}

TEST_F(Envelopes, ATypeMayComeFromAnotherSchema) {
  const std::string sql = "SELECT SUM(event.(late.Item).cents) FROM t";
  EXPECT_THAT(std::string(RunAsText(sql, options, {}).status().message()),
              HasSubstr("has no message late.Item"));
  options.schemas = {Must(Schema::FromProtoFiles({Write(
      "late.proto", "syntax = 'proto3'; package late; message Item { int32 cents = 2; }")}))};
  EXPECT_EQ(Rows(sql), "6\n");
}

}  // namespace
}  // namespace pinstripe::test
