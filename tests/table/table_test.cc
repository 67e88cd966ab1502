// Many files as one table: schema changes, folders, and files that are far away.
#include <gmock/gmock.h>

#include <filesystem>

#include "testdata/cases/edge3.pb.h"
#include "tests/support/random.h"
#include "tests/support/tables.h"

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;
using testing::AllOf;
using testing::HasSubstr;

class Tables : public testing::Test, protected Folder {
 public:
  // `body` is that of the message Log.
  Schema Version(const std::string& body, const std::string& syntax = "proto3") const {
    const std::string text = absl::StrCat("syntax = '", syntax, "'; message Log {", body, "}");
    return Must(Schema::FromProtoFiles({Write("log.proto", text)}, {}, "Log"));
  }

  // A program of the version `writer` made the records, and `schema` shreds them.
  void Shred(const std::string& name, const Schema& schema, const Schema& writer,
             const std::vector<std::string>& texts) const {
    std::filesystem::create_directories(std::filesystem::path(Path(name)).parent_path());
    pb::DynamicMessageFactory factory;
    Records records;
    for (const std::string& text : texts)
      records.push_back(FromText(*factory.GetPrototype(&writer.root()), text));
    WriteRecords(Path(name), schema, records, {.page_records = 2});
  }
  void Shred(const std::string& name, const Schema& schema,
             const std::vector<std::string>& texts) const {
    Shred(name, schema, schema, texts);
  }

  std::string Rows(const std::string& sql) const { return CsvRows(sql, options); }
  std::string Error(const std::string& sql) const {
    return std::string(RunAsText(sql, options, {}).status().message());
  }

  QueryOptions options{.tables = {{"t", Path("t")}}};
};

TEST_F(Tables, FieldsAreAddedRemovedAndRenamed) {
  Shred("t/1.pin",
        Version("int32 id = 1; string host = 2; message S { int32 a = 1; } repeated S s = 3;"
                "enum E { X = 0; Y = 1; } E e = 6; map<string, S> m = 7;"),
        {"id: 1 host: 'h' s { a: 5 } s {} e: Y m { key: 'k' value { a: 3 } }", "id: 2"});
  Shred("t/2.pin",
        Version("int32 number = 1; reserved 2, 6, 7; reserved 'host'; optional int32 maybe = 4;"
                "message T { int32 a = 1; int32 b = 2; repeated int32 c = 3; } repeated T s = 3; T "
                "t = 5;"),
        {"number: 3 s { a: 6 b: 7 c: 8 } maybe: 0 t {}"});
  EXPECT_EQ(Rows("SELECT number, host, maybe, t.b, e, m['k'].a FROM t"),
            "1,h,NULL,NULL,Y,3\n2,\"\",NULL,NULL,X,NULL\n3,\"\",0,0,X,NULL\n");
  EXPECT_EQ(Rows("SELECT SUM(id), COUNT(s.b), SUM(s.b), COUNT(s.c) FROM t"), "6,3,7,1\n");
  EXPECT_EQ(Output("pinstripe cat t --columns number,host --where 'id <> 2'"),
            "{\"number\":1,\"host\":\"h\"}\n{\"number\":3}\n");
}

TEST_F(Tables, AReusedNameGoesToTheLaterField) {
  Shred("t/1.pin", Version("int32 size = 1;"), {"size: 1"});
  Shred("t/2.pin", Version("string size = 2;"), {"size: 'L'"});
  EXPECT_EQ(Rows("SELECT size_1, size FROM t"), "1,\"\"\n0,L\n");
}

TEST_F(Tables, TypesWiden) {
  const Schema old = Version(
      "int32 a = 1; uint32 b = 2; bool c = 3; sint32 d = 4; string e = 5; int32 f = 6; bytes g = 7;"
      "fixed32 h = 8; int32 i = 9;");
  const Schema recent = Version(
      "int64 a = 1; int32 b = 2; uint64 c = 3; sint64 d = 4; bytes e = 5; repeated int32 f = 6;"
      "message G { int32 n = 1; } G g = 7; sfixed32 h = 8; enum E { X = 0; Y = 1; } E i = 9;");
  Shred("t/1.pin", old,
        {R"(a: -1 b: 4000000000 c: true d: -2 e: 'x' f: 3 g: '\010\007' h: 7 i: 1)", ""});
  Shred("t/2.pin", recent,
        {"a: 5000000000 b: -1 c: 9 d: -5000000000 e: 'y' f: [4, 0] g { n: 8 } h: -2"});
  EXPECT_EQ(Rows("SELECT a, b, c, d, HEX(e), COUNT(f) WITHIN RECORD, g.n, h, i FROM t"),
            "-1,4000000000,1,-2,78,1,7,7,Y\n0,0,0,0,\"\",1,0,0,X\n"
            "5000000000,-1,9,-5000000000,79,2,8,-2,X\n");
  EXPECT_EQ(Rows("SELECT MIN(h), SUM(b) FROM t WHERE h < 0"), "-2,-1\n");
}

TEST_F(Tables, UnknownBytesAreDecoded) {
  const Schema old = Version(
      "optional int32 id = 1; message S { optional int32 a = 1; } repeated S s = 2;"
      "enum E { X = 0; } optional E e = 4;",
      "proto2");
  const Schema recent = Version(
      "optional int32 id = 1; message S { optional int32 a = 1; optional string b = 2; } repeated "
      "S s = 2;"
      "optional int64 n = 3; enum E { X = 0; Y = 1; } optional E e = 4;",
      "proto2");
  Shred("t/1.pin", old, recent,
        {"id: 1 n: 10 s { b: 'p' } s { a: 1 }", "id: 2 e: Y", "id: 3 n: 30"});
  Shred("t/2.pin", recent, {"id: 4 n: 40"});
  EXPECT_EQ(Rows("SELECT COUNT(n), SUM(n), MIN(n), MAX(s.b), COUNT(s), COUNT(e) FROM t"),
            "3,80,10,p,2,1\n");
  EXPECT_EQ(Rows("SELECT id FROM t WHERE n = 30 OR e = 'Y'"), "2\n3\n");
  EXPECT_EQ(Output("pinstripe cat t --columns n --where 'n < 20'"), "{\"n\":\"10\"}\n");
}

TEST_F(Tables, AConvertedMapKeepsItsEntries) {
  const Schema recent = Version("map<string, int32> m = 1; int32 n = 2;");
  Shred("t/1.pin", Version("map<string, int32> m = 1;"), recent,
        {"m { key: 'a' } m { key: 'b' } n: 5"});
  Shred("t/2.pin", recent, {});
  EXPECT_EQ(Rows("SELECT COUNT(m), SUM(n) FROM t"), "2,5\n");
}

TEST_F(Tables, AConflictNamesBothFilesAndTheField) {
  Shred("t/1.pin", Version("message S { int32 a = 1; } S s = 1;"), {});
  Shred("t/2.pin", Version("message S { sint32 a = 1; } S s = 1;"), {});
  Shred("t/3.pin", Version("int32 other = 2;"), {});
  const auto names_all = AllOf(HasSubstr("field s.a"), HasSubstr("t/1.pin"), HasSubstr("t/2.pin"));
  EXPECT_THAT(Error("SELECT 1 FROM t"), names_all);
  EXPECT_THAT(Shell("pinstripe cat t").err, names_all);
}

// Leaves out fields at random, but for those that others depend on.
void DropFields(Random& random, pb::DescriptorProto& message) {
  if (message.options().map_entry()) return;
  for (int i = message.field_size(); i-- > 0;) {
    const pb::FieldDescriptorProto& field = message.field(i);
    if (!field.has_oneof_index() && !field.type_name().ends_with("Entry") && random.OneIn(3))
      message.mutable_field()->DeleteSubrange(i, 1);
  }
  for (pb::DescriptorProto& nested : *message.mutable_nested_type()) DropFields(random, nested);
}

TEST_F(Tables, AnyOlderVersionReadsAsIfShreddedWithTheNewest) {
  std::filesystem::create_directories(Path("t"));
  for (uint64_t seed = 0; seed < SeedCount(12); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    pb::FileDescriptorSet files;
    *files.add_file() = RandomSchema(random);
    const Schema full = Must(Schema::FromDescriptorSet(files.SerializeAsString(), "M0"));
    for (auto& message : *files.mutable_file(0)->mutable_message_type())
      DropFields(random, message);
    const Schema partial = Must(Schema::FromDescriptorSet(files.SerializeAsString(), "M0"));

    pb::DynamicMessageFactory factory;
    const pb::Message& prototype = *factory.GetPrototype(&full.root());
    Records all;
    // Whichever file comes last gives the names.
    for (uint64_t file = 0; file < 2; ++file) {
      Records records(12);
      for (std::string& record : records) {
        const std::unique_ptr<pb::Message> message(prototype.New());
        FillRandomly(random, *message, {.unknown_fields = false});
        all.push_back(record = message->SerializeAsString());
      }
      WriteRecords(Path(absl::StrCat("t/", file, ".pin")), file == seed % 2 ? partial : full,
                   records, {.page_records = 3, .row_group_records = 7});
    }
    const Records read = Must(ReadRecords(Path("t")));
    ASSERT_EQ(read.size(), all.size());
    for (size_t i = 0; i < all.size(); ++i)
      ASSERT_EQ(Canonical(prototype, read[i]), Canonical(prototype, all[i])) << i;

    WriteRecords(Path("all.pin"), full, all);
    for (int i = 0; i < full.root().field_count(); ++i) {
      const std::string sql = absl::StrCat("SELECT \"", full.root().field(i)->name(), "\" FROM t");
      EXPECT_EQ(Rows(sql), CsvRows(sql, {.tables = {{"t", Path("all.pin")}}})) << sql;
    }
  }
}

TEST_F(Tables, AreReadIntoOlderAndNewerClasses) {
  const auto version = [&](const std::string& body) {
    const std::string text = "syntax = 'proto3'; package edge3; message Nested {" + body + "}";
    return Must(Schema::FromProtoFiles({Write("nested.proto", text)}));
  };
  edge3::Nested written;
  written.add_parts()->set_name("unknown to the file");
  const std::string wire = written.SerializeAsString() + "\xc0\x3e\x07";  // Field 1000 is 7.
  WriteRecords(Path("a.pin"), version("int32 unknown_to_the_class = 1000;"), {wire});
  edge3::Nested read;
  EXPECT_TRUE(Must(Must(Reader::Open(Path("a.pin"))).Next(read)));
  EXPECT_EQ(read.parts(0).name(), "unknown to the file");
  EXPECT_EQ(read.SerializeAsString(), wire);

  WriteRecords(Path("b.pin"), version("double id = 1;"), {""});
  EXPECT_THAT(std::string(Must(Reader::Open(Path("b.pin"))).Next(read).status().message()),
              HasSubstr("field id (number 1) is double in"));
}

TEST_F(Tables, InferredSchemasMatchByKey) {
  const std::string first = R"({"a":1,"b":"x","n":1,"o":{"p":1},"v":[1],"z":null})"
                            "\n";
  const std::string second = R"({"c":true,"b":"y","o":{"q":2,"p":3},"a":2,"n":1.5,"v":"s","z":4})"
                             "\n";
  Write("1.jsonl", first);
  Write("2.jsonl", second);
  Output("mkdir t && for i in 1 2; do pinstripe shred $i.jsonl -o t/$i.pin; done");
  EXPECT_EQ(Rows("SELECT a, b, c, n * 2, o.p, o.q, z FROM t"),
            "1,x,NULL,2,1,NULL,NULL\n2,y,true,3.0,3,2,4\n");
  EXPECT_EQ(Output("pinstripe cat t"),
            first + R"({"a":2,"b":"y","n":1.5,"o":{"p":3,"q":2},"v":"s","z":4,"c":true})"
                    "\n");
  Shred("t/3.pin", Version(""), {});
  EXPECT_THAT(Error("SELECT a FROM t"), HasSubstr("has an inferred schema"));
}

TEST_F(Tables, ResultsMatchByName) {
  Shred("in.pin", Version("int32 a = 1; int32 b = 2; repeated int32 c = 3;"),
        {"a: 1 b: 2 c: [3, 4]"});
  Output(
      "mkdir t; pinstripe query \"SELECT a, b AS c, b FROM 'in.pin'\" -o t/1.pin;"
      "pinstripe query \"SELECT c, b + 5 AS b, 'x' AS d, a FROM 'in.pin'\" -o t/2.pin");
  EXPECT_EQ(Rows("SELECT a, b, SUM(c) WITHIN RECORD, d FROM t"), "1,2,2,NULL\n1,7,7,x\n");
}

TEST_F(Tables, FoldersAreColumnsAndPruneFiles) {
  const Schema schema = Version("int32 id = 1;");
  Shred("t/day=2024-01-31/shard=7/city=S%C3%A3o Paulo/a.pin", schema, {"id: 1", "id: 2"});
  Shred("t/day=2024-02-01/shard=10/city=__HIVE_DEFAULT_PARTITION__/a.pin", schema, {"id: 3"});
  Shred("t/id=9/zip=02134/loose.pin", schema, {"id: 4"});
  Shred("t/_temporary/a.pin", schema, {"id: 5"});
  EXPECT_EQ(Rows("SELECT MAX(zip) FROM t"), "02134\n");
  EXPECT_EQ(Rows("SELECT * EXCLUDE (zip) FROM t"),
            "1,2024-01-31,7,São Paulo\n2,2024-01-31,7,São "
            "Paulo\n3,2024-02-01,10,NULL\n4,NULL,NULL,NULL\n");
  EXPECT_EQ(Rows("SELECT shard + 1, COUNT(day), SUM(id) FROM t GROUP BY 1 ORDER BY 1"),
            "8,2,3\n11,1,3\nNULL,0,4\n");
  EXPECT_THAT(Rows("EXPLAIN ANALYZE SELECT id FROM t WHERE id > 0 AND day >= '2024-02-01'"),
              AllOf(HasSubstr("pages planned: 1"), HasSubstr("row groups opened: 1")));
  EXPECT_EQ(Output("pinstripe cat t --where 'shard = 10'"), "{\"id\":3}\n");
}

TEST_F(Tables, ManyFilesNeedFewDescriptors) {
  Shred("one.pin", Version("int32 id = 1;"), {"id: 2"});
  std::filesystem::create_directories(Path("t"));
  for (int i = 0; i < 1000; ++i)
    std::filesystem::copy_file(Path("one.pin"), Path(absl::StrCat("t/", i, ".pin")));
  EXPECT_EQ(Output("ulimit -n 32; pinstripe query --threads 4 --to json "
                   "\"SELECT SUM(id * id) AS n FROM 't'\"; pinstripe cat --threads 4 t | wc -l"),
            "{\"n\":4000}\n1000\n");
}

// Counts as a remote store would: an announced range is one request, and so is any other read.
class FarAway final : public FileSystem {
 public:
  absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const override {
    return std::vector{pattern.substr(std::strlen("far:"))};
  }
  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return std::make_unique<Input>(*this, Must(RandomAccessInput::Open(path)));
  }

  mutable uint64_t requests = 0;
  mutable uint64_t bytes = 0;

 private:
  struct Input final : RandomAccessInput {
    Input(const FarAway& of, std::unique_ptr<RandomAccessInput> local)
        : store(of), file(std::move(local)) {}

    const std::string& name() const override { return file->name(); }
    uint64_t size_bytes() const override { return file->size_bytes(); }
    bool prefers_large_reads() const override { return true; }
    std::shared_ptr<void> WillRead(std::span<const ByteRange> ranges) const override {
      const auto held = std::make_shared<std::vector<ByteRange>>(ranges.begin(), ranges.end());
      for (const ByteRange& range : ranges) Count(range.size_bytes);
      announced.emplace_back(held);
      return held;
    }
    absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
      const auto covers = [&](const ByteRange& range) {
        return range.offset <= offset && offset + into.size() <= range.offset + range.size_bytes;
      };
      if (std::ranges::none_of(announced, [&](const auto& ranges) {
            return !ranges.expired() && std::ranges::any_of(*ranges.lock(), covers);
          })) {
        Count(into.size());
      }
      return file->ReadAt(offset, into);
    }
    void Count(uint64_t size) const {
      ++store.requests;
      store.bytes += size;
    }

    const FarAway& store;
    std::unique_ptr<RandomAccessInput> file;
    mutable std::vector<std::weak_ptr<std::vector<ByteRange>>> announced;
  };
};

TEST_F(Tables, FarAwayFilesGiveUpLittleMoreThanTheColumnsRead) {
  constexpr uint64_t kRecords = 40'000;
  constexpr uint64_t kRowGroups = 4;
  Random random(1);
  Records records(kRecords);
  for (std::string& record : records) {
    for (const char tag : {'\x0d', '\x15', '\x1d', '\x25'}) record += tag + random.Bytes(4);
  }
  WriteRecords(Path("a.pin"),
               Version("fixed32 a = 1; fixed32 b = 2; fixed32 c = 3; fixed32 d = 4;"), records,
               {.page_records = 1000, .row_group_records = kRecords / kRowGroups});
  const auto store = std::make_shared<FarAway>();
  const auto expect_thrift = [&] {
    EXPECT_LT(std::exchange(store->bytes, 0), 1.3 * 2 * 4 * kRecords);
    EXPECT_LE(std::exchange(store->requests, 0), 4 + 3 * kRowGroups);
  };
  const std::string sql = "SELECT SUM(a % 7 + c % 5) FROM t";
  EXPECT_EQ(
      CsvRows(sql,
              {.tables = {{"t", "far:" + Path("a.pin")}}, .resources = {1}, .file_system = store}),
      CsvRows(sql, {.tables = {{"t", Path("a.pin")}}}));
  expect_thrift();
  EXPECT_EQ(Must(ReadRecords("far:" + Path("a.pin"),
                             {.columns = {"a", "c"}, .file_system = store, .resources = {1}})),
            Must(ReadRecords(Path("a.pin"), {.columns = {"a", "c"}})));
  expect_thrift();
}

}  // namespace
}  // namespace pinstripe::test
