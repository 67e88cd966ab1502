// Input: the choice of a type or of inference, and of a size for the runs, then text. What is
// accepted must not depend on the runs, must be JSON to simdjson's parser, and must read back as it
// is printed. Under an inferred schema it must also be printed with the values that it had.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>
#include <simdjson.h>

#include <map>

#include "schema/limits.h"
#include "tests/fuzz/message_types.h"
#include "tests/fuzz/target.h"
#include "tests/support/json.h"
#include "text/json/json_printer.h"
#include "wire/normaliser.h"

namespace pinstripe::test {
namespace {

using simdjson::dom::element;

// Choices from here on infer a schema.
constexpr size_t kInferred = 128;

// With sorted keys, of which the last counts.
std::string Sorted(element value) {
  if (value.is_double()) return absl::StrFormat("%a", static_cast<double>(value));
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (const element item : simdjson::dom::array(value)) parts.push_back(Sorted(item));
    return "[" + absl::StrJoin(parts, ",") + "]";
  }
  if (!value.is_object()) return simdjson::minify(value);
  std::map<std::string, std::string> members;
  for (const auto [key, member] : simdjson::dom::object(value))
    members[std::string(key)] = Sorted(member);
  return "{" + absl::StrJoin(members, ",", absl::PairFormatter(":")) + "}";
}

// Nothing, if it has what simdjson refuses and we keep: huge numbers, and half a surrogate pair.
std::optional<std::string> SimdjsonsReading(const std::string& json) {
  simdjson::dom::parser parser;
  element value;
  const simdjson::error_code error = parser.parse(json).get(value);
  if (error == simdjson::SUCCESS) return Sorted(value);
  EXPECT_THAT(error,
              testing::AnyOf(simdjson::NUMBER_ERROR, simdjson::STRING_ERROR, simdjson::DEPTH_ERROR))
      << json;
  return std::nullopt;
}

// As `cat` would, unless the shredder would refuse the record.
absl::StatusOr<std::string> Printed(const Schema& schema, const std::string& record) {
  Buffer<char> padded;
  padded.Append(record);
  Buffer<char> regular;
  PIN_RETURN_IF_ERROR(Normalise(schema.root(), padded.view(), kMaxNesting, regular));
  regular.reserve(1);
  Buffer<char> json;
  EXPECT_OK(JsonPrinter().Print(schema.root(), regular.view(), json));
  return std::string(json.view());
}

void RunJson(std::string_view input) {
  const size_t choice = TakeChoice(input);
  const size_t step = 1 + TakeChoice(input);
  const Schema schema = choice >= kInferred ? InferSchema(input, step)
                                            : MessageTypes()[choice % MessageTypes().size()].schema;
  const bool drops_keys = choice < kInferred && step % 4 == 0;
  const Converted whole = ConvertJson(schema, input, kOneRun, drops_keys);
  const Converted in_runs = ConvertJson(schema, input, step, drops_keys);
  ASSERT_EQ(in_runs.faults.empty(), whole.faults.empty());
  if (whole.faults.empty()) {
    ASSERT_EQ(in_runs.records, whole.records);
  }

  for (size_t i = 0; i < whole.records.size(); ++i) {
    const std::optional<std::string> original = SimdjsonsReading(whole.sources[i]);
    const absl::StatusOr<std::string> printed = Printed(schema, whole.records[i]);
    if (schema.inferred()) {
      ASSERT_OK(printed.status());
    }
    if (!printed.ok()) continue;
    const std::optional<std::string> back = SimdjsonsReading(*printed);
    if (schema.inferred() && original.has_value()) {
      ASSERT_EQ(back, original) << *printed;
    }
    const Converted again = ConvertJson(schema, *printed);
    ASSERT_EQ(again.records.size(), 1) << *printed << absl::StrJoin(again.faults, "");
    ASSERT_EQ(SimdjsonsReading(Must(Printed(schema, again.records[0]))), back);
  }
}

constexpr const char* kValues[] = {"null",
                                   "true",
                                   "0",
                                   "-0",
                                   "-0.0",
                                   "1.50e2",
                                   "0.1",
                                   "0.10000000000000001",
                                   "1e400",
                                   "5e-324",
                                   "9007199254740993",
                                   "-9223372036854775808",
                                   "18446744073709551615",
                                   "18446744073709551616",
                                   R"("")",
                                   R"("12")",
                                   R"("NaN")",
                                   R"("YWJj")",
                                   R"("\u00e9\ud83d\ude00\n")",
                                   R"("\udc00")",
                                   R"("2024-02-29T23:59:59.5-07:30")",
                                   R"("0001-01-01 00:00:00")",
                                   R"("-1.5s")",
                                   R"("aB,c.d")",
                                   "[]",
                                   "{}",
                                   "[1,null,[2.5]]",
                                   R"([{"a":1},{"a":"x"}])",
                                   R"({"a":1,"a":{"b":2}})",
                                   R"({"1":0,"2":0,"3":0,"4":0,"5":0,"6":0,"7":0,"8":0,"9":null})",
                                   R"({"@type":"x/known.Envelope","flag":true})",
                                   R"({"@type":"x/y","@value":"YQ=="})",
                                   R"({"value":{"a":[]},"@type":"x/google.protobuf.Struct"})"};

std::vector<std::string> JsonSeeds() {
  std::vector<std::string> seeds;
  Random random(1);
  for (size_t i = 0; i < 4 * MessageTypes().size(); ++i) {
    const size_t type = i % MessageTypes().size();
    const auto& [prototype, schema] = MessageTypes()[type];
    std::vector<std::string> records;
    for (int tries = 0; tries < 3; ++tries) {
      const std::unique_ptr<google::protobuf::Message> message(prototype.New());
      FillRandomly(random, *message, {.unknown_fields = false, .sparsity = 3});
      Buffer<char> wire;
      wire.Append(DeterministicBytes(*message));
      Buffer<char> json;
      if (JsonPrinter().Print(schema.root(), wire.view(), json).ok())
        records.emplace_back(json.view());
    }
    const std::string text =
        random.OneIn(3) ? "[" + absl::StrJoin(records, ",") + "]" : absl::StrJoin(records, "\n");
    for (const size_t choice : {type, kInferred})
      seeds.push_back(Choice(choice) + Choice(random.Bits()) + text);
  }
  for (const char* value : kValues)
    seeds.push_back(Choice(kInferred) + Choice(9) +
                    absl::StrCat(R"({"a":)", value, "}\n", R"({"a":1,"b":[)", value, "]}"));
  return seeds;
}

// Puts another value in the place of a scalar, or before an element.
void ReplaceValue(Random& random, std::string& input) {
  const size_t before = input.find_first_of(":[", random.Below(input.size()));
  if (before == std::string::npos) return;
  std::string value = kValues[random.Below(std::size(kValues))];
  for (uint64_t left = random.OneIn(8) ? random.Below(60) : 0; left > 0; --left)
    value = random.OneIn(2) ? "[" + value + "]" : R"({"a":)" + value + "}";
  if (input[before] == '[') {
    input.insert(before + 1, input[before + 1] == ']' ? value : value + ",");
  } else {
    input.replace(before + 1, input.find_first_of(",}", before) - before - 1, value);
  }
}

}  // namespace

FuzzTarget JsonTarget() { return {"json", RunJson, JsonSeeds, ReplaceValue}; }

}  // namespace pinstripe::test
