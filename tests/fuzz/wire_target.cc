// Input: the choice of a type, then records with kSeparator between them. The shredder must refuse
// what libprotobuf's generated code refuses, and the others must be assembled into equal messages.
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "assembler/state_machine.h"
#include "assembler/stripe_reader.h"
#include "assembler/sweep.h"
#include "table/memory_row_group.h"
#include "tests/fuzz/message_types.h"
#include "tests/fuzz/target.h"
#include "text/json/json_printer.h"

namespace pinstripe::test {
namespace {

constexpr char kSeparator[] = "\xf7\xf6";

void RunWire(std::string_view input) {
  const auto& [prototype, schema] = MessageTypes()[TakeChoice(input, MessageTypes().size())];
  const std::unique_ptr<google::protobuf::Message> message(prototype.New());
  static ParseTables tables;
  const Projection everything = Must(Projection::FromPaths(schema.columns(), {}));
  MemoryRowGroup row_group(schema.columns(), tables, everything);
  Records accepted;
  for (const std::string& record : Records(absl::StrSplit(std::string(input), kSeparator))) {
    const absl::Status status = row_group.Add(record);
    ASSERT_EQ(status.ok(), message->ParseFromString(record))
        << absl::BytesToHexString(record) << " " << status;
    if (status.ok()) accepted.push_back(record);
  }
  if (accepted.empty()) return;

  row_group.EndPage();
  const OpenRowGroup opened = Must(row_group.Finish(schema, "memory"));
  StripeReader stripes;
  ASSERT_OK(stripes.Open(opened.reader, everything, schema.columns()));
  Buffer<char> assembled;
  const Stripe top = Must(stripes.Read(0));
  Assemble(top, assembled);
  Buffer<char> swept;
  SweepRecords(States(top).record(), swept);
  ASSERT_EQ(swept.view(), assembled.view());
  PaddedView rest = assembled.view();
  JsonPrinter printer;
  for (const std::string& record : accepted) {
    ASSERT_FALSE(rest.empty());
    const PaddedView back = TakeRecord(rest);
    const std::string canonical = Canonical(prototype, record);
    ASSERT_EQ(record == canonical ? std::string(back) : Canonical(prototype, std::string(back)),
              canonical)
        << absl::BytesToHexString(record);
    Buffer<char> json;
    printer.Print(schema.root(), back, json).IgnoreError();
  }
  EXPECT_TRUE(rest.empty());
}

std::vector<std::string> WireSeeds() {
  std::vector<std::string> seeds;
  Random random(1);
  for (size_t i = 0; i < 6 * MessageTypes().size(); ++i) {
    const size_t type = i % MessageTypes().size();
    Records records(1 + random.Below(8));
    for (std::string& record : records) {
      const std::unique_ptr<google::protobuf::Message> message(
          MessageTypes()[type].prototype.New());
      FillRandomly(random, *message, {.sparsity = 1 + records.size()});
      record = DeterministicBytes(*message);
    }
    seeds.push_back(Choice(type) + absl::StrJoin(records, kSeparator));
  }
  return seeds;
}

// Encloses the end of the input in a field, many times over, to reach the limits on nesting.
void Nest(Random& random, std::string& input) {
  const size_t separator = input.rfind(kSeparator);
  const size_t start = std::min(input.size(), separator == std::string::npos ? 1 : separator + 2);
  std::string record = input.substr(start);
  const uint64_t tags[] = {8 + 8 * random.Below(6), 8 + 8 * random.Below(6),
                           8 + 8 * random.Below(6)};
  const uint64_t period = 1 + random.Below(3);
  const bool groups = random.OneIn(4);
  for (uint64_t left = random.OneIn(8) ? random.Below(110) : 1; left > 0; --left) {
    const uint64_t tag = tags[left % period];
    record =
        groups ? Choice(tag + 3) + record + Choice(tag + 4) : Choice(tag + 2) + Delimited({record});
  }
  input.replace(start, std::string::npos, record);
}

}  // namespace

FuzzTarget WireTarget() { return {"wire", RunWire, WireSeeds, Nest}; }

}  // namespace pinstripe::test
