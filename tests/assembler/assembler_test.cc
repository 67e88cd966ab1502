// Each way of assembling, on pages of many blocks, against the bytes that libprotobuf wrote.
#include <google/protobuf/dynamic_message.h>

#include "assembler/state_machine.h"
#include "assembler/stripe_reader.h"
#include "assembler/sweep.h"
#include "table/memory_row_group.h"
#include "testdata/cases/edge3.pb.h"
#include "tests/support/random.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;

Records Split(const Buffer<char>& assembled) {
  Records records;
  for (PaddedView rest = assembled.view(); !rest.empty();) records.emplace_back(TakeRecord(rest));
  return records;
}

void CheckEveryWay(const Schema& schema, const Records& records) {
  ParseTables tables;
  const Projection everything = Must(Projection::FromPaths(schema.columns(), {}));
  MemoryRowGroup row_group(schema.columns(), tables, everything);
  for (const std::string& record : records) ASSERT_OK(row_group.Add(record));
  row_group.EndPage();
  const OpenRowGroup opened = Must(row_group.Finish(schema, "memory"));
  StripeReader stripes;
  ASSERT_OK(stripes.Open(opened.reader, everything, schema.columns()));
  const Stripe top = Must(stripes.Read(0));

  Buffer<char> swept;
  SweepRecords(States(top).record(), swept);
  ASSERT_TRUE(Split(swept) == records);
  // A few records go through the machine, and nearly all mostly through a sweep.
  for (const bool few : {true, false}) {
    std::vector<uint32_t> positions;
    Records expected;
    for (uint32_t i = 0; i < records.size(); ++i) {
      if ((i % 20 == 7) != few) continue;
      positions.push_back(i);
      expected.push_back(records[i]);
    }
    Buffer<char> some;
    Assemble(top, positions, some);
    ASSERT_TRUE(Split(some) == expected);
  }
}

TEST(Assembler, GivesBackRandomRecordsInEveryWay) {
  for (uint64_t seed = 0; seed < SeedCount(25) && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    pb::FileDescriptorSet files;
    *files.add_file() = RandomSchema(random);
    const Schema schema = Must(Schema::FromDescriptorSet(files.SerializeAsString(), "M0"));
    pb::DynamicMessageFactory factory;
    const std::unique_ptr<pb::Message> message(factory.GetPrototype(&schema.root())->New());
    Records records;
    for (size_t bytes = 0; bytes < 200'000 && records.size() < 3000;
         bytes += records.back().size()) {
      message->Clear();
      FillRandomly(random, *message, {.sparsity = 1 + seed % 4});
      records.push_back(DeterministicBytes(*message));
    }
    CheckEveryWay(schema, records);
  }
}

TEST(Assembler, GivesBackARecordWithMoreMessagesThanABlockHolds) {
  Records records;
  for (int i = 0; i < 30; ++i) {
    edge3::Nested record;
    for (int n = i % 10 == 7 ? 20'000 : i % 3; n > 0; --n) record.add_parts()->set_n(n % 300);
    records.push_back(record.SerializeAsString());
  }
  CheckEveryWay(SchemaOf<edge3::Nested>(), records);
}

}  // namespace
}  // namespace pinstripe::test
