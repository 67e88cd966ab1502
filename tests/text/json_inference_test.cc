// JSON input without a schema: every value comes back as it was written.
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <map>

#include "tests/support/json.h"
#include "tests/support/random.h"

namespace pinstripe::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Takes a value without white space off the front, and gives it with every object's keys sorted.
std::string TakeSorted(std::string_view& text) {
  const char open = text[0];
  if (open != '{' && open != '[') {
    size_t size = open == '"' ? 1 : text.find_first_of(",]}") - 1;
    while (open == '"' && text[size] != '"') size += text[size] == '\\' ? 2 : 1;
    return std::string(std::exchange(text, text.substr(size + 1)).substr(0, size + 1));
  }
  std::vector<std::string> parts;
  for (text.remove_prefix(1); text[0] != open + 2; text.remove_prefix(text[0] == ',' ? 1 : 0)) {
    parts.push_back(TakeSorted(text));
    if (open == '[') continue;
    text.remove_prefix(1);
    parts.back() += ":" + TakeSorted(text);
  }
  text.remove_prefix(1);
  if (open == '{') std::ranges::sort(parts);
  return open + absl::StrJoin(parts, ",") + static_cast<char>(open + 2);
}

std::vector<std::string> Sorted(const std::string& lines) {
  std::vector<std::string> records;
  for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    std::string_view rest = Std(line);
    records.push_back(TakeSorted(rest));
  }
  return records;
}

std::string RoundTrip(const Schema& schema, const std::string& lines, size_t step = kOneRun) {
  const Converted read = ConvertJson(schema, lines, step);
  EXPECT_THAT(read.faults, IsEmpty());
  return PrintedJson(schema, read.records);
}

std::string RoundTrip(const std::string& lines) { return RoundTrip(InferSchema(lines), lines); }

// Writes each value as `cat` would. What a path holds depends mostly on the path, so that there are
// plain columns as well as mixed ones.
class JsonMaker {
 public:
  explicit JsonMaker(uint64_t seed) : random_(seed), oddness_(2 + random_.Below(100)) {}

  std::string Lines() {
    const uint64_t path = random_.Bits();
    std::string lines;
    for (uint64_t left = 1 + random_.Below(30); left > 0; --left) lines += Object(path, 0) + "\n";
    return lines;
  }

 private:
  static uint64_t Mix(uint64_t path, uint64_t step) {
    return (path ^ path >> 29 ^ step) * 0x9e3779b97f4a7c15;
  }

  std::string Object(uint64_t path, int depth) {
    static const std::string kKeys[] = {"a",
                                        "A",
                                        "a_b",
                                        "aB",
                                        "a-b",
                                        "a.b",
                                        "",
                                        "_",
                                        "9",
                                        "日本",
                                        "@key:a",
                                        "@spelling:a",
                                        "[x]",
                                        "AEntry",
                                        "a__spelling",
                                        "message",
                                        "q\\\"\\n",
                                        "\\u0000",
                                        "\\udc00",
                                        "a_key_that_is_longer_than_most"};
    std::map<std::string, std::string> members;
    const bool is_map = depth > 0 && (path >> 20) % 4 == 0;
    for (uint64_t left = random_.Below(depth == 0 ? 12 : 5); left > 0; --left) {
      const uint64_t key = random_.Below(std::size(kKeys));
      members[is_map ? absl::StrCat(random_.Below(500)) : kKeys[key]] =
          Value(Mix(path, is_map ? 0 : key), depth + 1);
    }
    std::vector<std::string> parts;
    for (const auto& [key, value] : members) parts.push_back(absl::StrCat("\"", key, "\":", value));
    if (random_.OneIn(4)) std::ranges::reverse(parts);
    return "{" + absl::StrJoin(parts, ",") + "}";
  }

  std::string Value(uint64_t path, int depth) {
    static const std::vector<std::string> kScalars[] = {
        {"null"},
        {"true", "false"},
        {"0", "7", "-1", "9007199254740992", "1234567890123456"},
        {"9007199254740993", "-9223372036854775808", "9223372036854775807", "3"},
        {"18446744073709551615", "9223372036854775808", "0"},
        {"18446744073709551616", "-9223372036854775809",
         "123456789012345678901234567890123456789012"},
        {"1.5", "-0.0", "2.0", "1e+100", "0.30000000000000004", "5e-324", "0.00012345678901234567"},
        {"0.10000000000000001", "3.14159265358979323846264338", "1e999", "-1e-999", "-0", "12",
         "9007199254740993.0"},
        {R"("")", R"("text")", R"("é\n\\")", R"("\ud800x\udfff")", R"("12")",
         R"("2023-02-29T00:00:00Z")"},
        {R"("2024-05-01T12:00:00Z")", R"("1969-12-31T23:59:59.250Z")"},
        {R"("2024-05-01 12:00:00")", R"("2024-01-01T00:00:00.10+05:30")",
         R"("2024-05-01t00:00:00-0800")", R"("0001-01-01T00:00:00.000Z")",
         R"("2024-05-01T12:00:00.123456789-00")"}};
    const uint64_t kinds = std::size(kScalars) + (depth < 4 ? 8 : 0);
    const uint64_t kind = random_.OneIn(oddness_) ? random_.Below(kinds) : (path >> 40) % kinds;
    if (kind < std::size(kScalars)) return kScalars[kind][random_.Below(kScalars[kind].size())];
    if (kind % 2 == 0) return Object(path, depth);
    std::vector<std::string> elements(random_.Below(4));
    for (std::string& element : elements) element = Value(Mix(path, 99), depth + 1);
    return "[" + absl::StrJoin(elements, ",") + "]";
  }

  Random random_;
  uint64_t oddness_;
};

TEST(JsonInference, RandomRecordsComeBackUnderASchemaThatCompiles) {
  for (uint64_t seed = 0; seed < SeedCount(30); ++seed) {
    SCOPED_TRACE(seed);
    const std::string lines = JsonMaker(seed).Lines();
    const Schema schema = InferSchema(lines, 1 + seed * 7);
    ASSERT_TRUE(schema.inferred());
    ASSERT_EQ(schema.ProtoText(), InferSchema(lines).ProtoText());
    ASSERT_EQ(Sorted(RoundTrip(schema, lines, 1 + seed * 7)), Sorted(lines));
    const Folder folder;
    const Schema compiled =
        Must(Schema::FromProtoFiles({folder.Write("t.proto", schema.ProtoText())}));
    ASSERT_EQ(ConvertJson(compiled, lines).records, ConvertJson(schema, lines).records);
  }
}

TEST(JsonInference, CommonSchemaHoldsTheRecordsOfEach) {
  for (uint64_t seed = 0; seed < SeedCount(20); ++seed) {
    SCOPED_TRACE(seed);
    JsonMaker maker(seed);
    const std::string first = maker.Lines();
    const std::string second = maker.Lines();
    const Schema schemas[] = {InferSchema(first), InferSchema(second)};
    ASSERT_EQ(Sorted(RoundTrip(Must(CommonInferredSchema(schemas)), first + second)),
              Sorted(first + second));
  }
}

TEST(JsonInference, DamagedTextIsRefusedOrComesBack) {
  for (uint64_t seed = 0; seed < SeedCount(30); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::string text = JsonMaker(seed).Lines();
    for (int i = 0; i < 5; ++i)
      text[random.Below(text.size())] = "{}[]\",:\\\n 0e-\xff"[random.Below(15)];
    const Schema schema = InferSchema(text);
    const Converted read = ConvertJson(schema, text);
    EXPECT_THAT(read.faults, testing::Each(Not(HasSubstr("schema"))));
    const std::string printed = PrintedJson(schema, read.records);
    ASSERT_EQ(Sorted(RoundTrip(printed)), Sorted(printed));
  }
}

TEST(JsonInference, UsualValuesGetPlainFields) {
  const std::string text =
      InferSchema(R"({"id":1,"at":"2024-05-01T12:00:00Z","ms":2,"tags":["a"],"user":{"ok":true}})"
                  R"({"id":9007199254740993,"ms":2.5,"user":null,"user-agent":"x","id":"bad" oops})"
                  R"({"ms":2.5,"user":null,"user-agent":"x"})")
          .ProtoText();
  for (const char* field :
       {"optional int64 id = 1;", ".google.protobuf.Timestamp at", "optional double ms",
        "repeated string tags", ".User user", "optional bool ok",
        R"(string user_agent = 8 [json_name = "user-agent"])"})
    EXPECT_THAT(text, HasSubstr(field));
}

TEST(JsonInference, KeysThatAreDataMakeMaps) {
  const auto name = [](int i) {
    return std::string{static_cast<char>('a' + i % 26), static_cast<char>('a' + i / 26 % 26),
                       static_cast<char>('a' + i / 676 % 26), static_cast<char>('a' + i / 17576)};
  };
  std::string lines;
  for (int i = 0; i < 300; ++i)
    absl::StrAppend(&lines, R"({"ids":{")", i, R"(":1},"words":{")", name(i),
                    R"(":"x"},"fixed":{"a":1}})", "\n");
  const Schema schema = InferSchema(lines);
  EXPECT_TRUE(schema.root().FindFieldByName("ids")->is_map());
  EXPECT_TRUE(schema.root().FindFieldByName("words")->is_map());
  EXPECT_FALSE(schema.root().FindFieldByName("fixed")->is_map());
  EXPECT_EQ(RoundTrip(schema, lines), lines);

  lines = "{}\n";
  for (int i = 0; i < 20'001; ++i) absl::StrAppend(&lines, "{\"", name(i), "\":1}\n");
  EXPECT_TRUE(InferSchema(lines).root().field(0)->is_map());
  EXPECT_EQ(RoundTrip(lines), lines);
}

TEST(JsonInference, DeepValuesComeBack) {
  std::string value = "1";
  for (int depth = 0; depth < 900; ++depth)
    value = depth % 3 == 0 ? "[" + value + ",null]" : R"({"k":)" + value + "}";
  EXPECT_EQ(RoundTrip(value), value + "\n");
}

TEST(JsonInference, ARepeatedKeyWithOneValueCountsOnce) {
  EXPECT_EQ(RoundTrip(R"({"a":[1],"b":{"x":1},"c":null,"a":[1],"b":{"x":1},"c":null})"),
            "{\"a\":[1],\"b\":{\"x\":1},\"c\":null}\n");
}

}  // namespace
}  // namespace pinstripe::test
