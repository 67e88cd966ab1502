// Random schemas and records, against libprotobuf.
#include <google/protobuf/dynamic_message.h>

#include <map>

#include "schema/column.h"
#include "tests/support/random.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;

// The fields to keep. One that is `whole` keeps everything below it.
struct Choice {
  bool whole = false;
  std::map<int, Choice> fields;
};

void Prune(pb::Message& message, const Choice& choice) {
  if (choice.whole) return;
  const pb::Reflection& reflection = *message.GetReflection();
  reflection.MutableUnknownFields(&message)->Clear();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    const auto chosen = choice.fields.find(field->number());
    if (chosen == choice.fields.end()) {
      if (!message.GetDescriptor()->options().map_entry() || field->number() != 1)
        reflection.ClearField(&message, field);
    } else if (field->message_type() != nullptr && field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i)
        Prune(*reflection.MutableRepeatedMessage(&message, field, i), chosen->second);
    } else if (field->message_type() != nullptr) {
      Prune(*reflection.MutableMessage(&message, field), chosen->second);
    }
  }
}

// Adds a random path to `choice`, and returns it.
std::string ChoosePath(Random& random, const pb::Descriptor& type, Choice& choice, int depth) {
  const std::vector<const pb::FieldDescriptor*> fields = FieldsOf(type);
  const pb::FieldDescriptor& field = *fields[random.Below(fields.size())];
  std::string name =
      field.is_extension() ? "(" + std::string(field.full_name()) + ")" : std::string(field.name());
  Choice& inner = choice.fields[field.number()];
  const pb::Descriptor* inner_type = field.message_type();
  if (inner_type == nullptr || FieldsOf(*inner_type).empty() || depth + 1 == kMaxRecursion ||
      random.OneIn(4)) {
    inner.whole = true;
    return name;
  }
  return name + "." + ChoosePath(random, *inner_type, inner, depth + 1);
}

WriteOptions RandomOptions(Random& random) {
  WriteOptions options;
  options.compression = static_cast<Compression>(random.Below(4));
  if (random.OneIn(2)) options.page_records = 1 + random.Below(50);
  if (random.OneIn(2)) options.row_group_records = 1 + random.Below(100);
  options.resources.threads = 1 + static_cast<int>(random.Below(3));
  return options;
}

void CheckSeed(uint64_t seed) {
  Random random(seed);
  pb::FileDescriptorSet files;
  *files.add_file() = RandomSchema(random);
  const Schema schema = Must(Schema::FromDescriptorSet(files.SerializeAsString(), "M0"));
  pb::DynamicMessageFactory factory;
  const pb::Message& prototype = *factory.GetPrototype(&schema.root());
  const std::unique_ptr<pb::Message> message(prototype.New());

  Records records(random.Below(120));
  const FillOptions fill = {.sparsity = random.OneIn(3) ? 12 : 1 + random.Below(3)};
  for (std::string& record : records) {
    message->Clear();
    FillRandomly(random, *message, fill);
    record = DeterministicBytes(*message);
  }
  const Folder folder;
  const std::string path = folder.Path("t.pin");
  EXPECT_EQ(WriteRecords(path, schema, records, RandomOptions(random)).normalised_records, 0);
  ASSERT_TRUE(Must(ReadRecords(path)) == records);

  // Writing verifies the order too.
  WriteOptions sorting = RandomOptions(random);
  for (const pb::FieldDescriptor* field : FieldsOf(schema.root())) {
    if (field->is_repeated() || field->is_extension() || field->message_type() != nullptr ||
        random.OneIn(2))
      continue;
    sorting.sort_by.emplace_back(field->name());
  }
  if (seed % 3 == 0) WriteRecords(folder.Path("sorted.pin"), schema, records, sorting);

  for (int round = 0; round < 4 && !FieldsOf(schema.root()).empty(); ++round) {
    Choice choice;
    ReadOptions options;
    for (uint64_t left = 1 + random.Below(4); left > 0; --left)
      options.columns.push_back(ChoosePath(random, schema.root(), choice, 0));
    if (round == 0) options.limit = random.Below(records.size() + 1);
    SCOPED_TRACE(testing::PrintToString(options.columns));
    const Records partial = Must(ReadRecords(path, options));
    ASSERT_EQ(partial.size(), options.limit.value_or(records.size()));
    for (size_t i = 0; i < partial.size(); ++i) {
      ASSERT_TRUE(message->ParsePartialFromString(records[i]));
      Prune(*message, choice);
      ASSERT_EQ(Canonical(prototype, partial[i]),
                Canonical(prototype, DeterministicBytes(*message)))
          << "record " << i;
    }
  }
}

TEST(RoundTrip, GivesBackEveryRecordAndEveryColumnSubset) {
  for (uint64_t seed = 0; seed < SeedCount(150) && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    CheckSeed(seed);
  }
}

}  // namespace
}  // namespace pinstripe::test
