// Odd and malformed wire bytes, against libprotobuf's generated code.
#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <toml++/toml.h>

#include <map>

#include "testdata/cases/edge2.pb.h"
#include "testdata/cases/edge3.pb.h"
#include "tests/support/random.h"
#include "tests/support/records.h"

#if GOOGLE_PROTOBUF_VERSION < 4022000
// libprotobuf would log each of the thousands of bad strings.
const google::protobuf::LogSilencer kSilencer;
#endif

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;
using absl::HexStringToBytes;
using testing::HasSubstr;

struct Case {
  std::string name;
  std::string wire;
  std::optional<std::string> canonical;
  // Part of the error for a stored case that is refused. Mutated records have none.
  std::string fault;
};

std::map<std::string, std::vector<Case>> CasesByType() {
  std::map<std::string, std::vector<Case>> cases;
  for (const auto& [name, node] : toml::parse_file(SourcePath("testdata/cases/wire.toml"))) {
    const toml::table& table = *node.as_table();
    Case& added = cases[*table["type"].value<std::string>()].emplace_back();
    added.name = name.str();
    added.wire = HexStringToBytes(*table["hex"].value<std::string>());
    added.fault = table["rejected"].value_or("");
    if (const auto canonical = table["canonical"].value<std::string>())
      added.canonical = HexStringToBytes(*canonical);
    EXPECT_EQ(added.fault.empty(), added.canonical.has_value())
        << added.name << " needs either canonical bytes or the text of its error";
  }
  return cases;
}

const pb::Message& Prototype(const std::string& type) {
  return *pb::MessageFactory::generated_factory()->GetPrototype(
      pb::DescriptorPool::generated_pool()->FindMessageTypeByName(type));
}

// Writes all of `cases` to one file, whose accepted records must come back equal. The file must be
// the same as if the refused ones had never been offered.
void CheckCases(const pb::Message& prototype, const std::vector<Case>& cases) {
  const Folder folder;
  const Schema schema = Must(Schema::FromDescriptor(*prototype.GetDescriptor()));
  Writer writer = Must(Writer::Create(folder.Path("all.pin"), schema));
  std::vector<const Case*> accepted;
  Records accepted_records;
  for (const Case& one : cases) {
    const absl::Status status = writer.WriteSerialized(one.wire);
    ASSERT_EQ(status.code(), one.canonical.has_value() ? absl::StatusCode::kOk
                                                       : absl::StatusCode::kInvalidArgument)
        << one.name << ": " << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(one.fault)) << one.name;
    if (!status.ok()) continue;
    accepted.push_back(&one);
    accepted_records.push_back(one.wire);
  }
  Must(writer.Close());
  const Records records = Must(ReadRecords(folder.Path("all.pin")));
  ASSERT_EQ(records.size(), accepted.size());
  for (size_t i = 0; i < records.size(); ++i) {
    ASSERT_EQ(absl::BytesToHexString(Canonical(prototype, records[i])),
              absl::BytesToHexString(*accepted[i]->canonical))
        << accepted[i]->name;
  }
  WriteRecords(folder.Path("accepted.pin"), schema, accepted_records);
  EXPECT_TRUE(ReadFile(folder.Path("all.pin")) == ReadFile(folder.Path("accepted.pin")));
}

TEST(Wire, EdgeCasesGiveTheStoredVerdicts) {
  const auto cases_by_type = CasesByType();
  ASSERT_FALSE(cases_by_type.empty());
  for (const auto& [type, cases] : cases_by_type) {
    CheckCases(Prototype(type), cases);
    for (const Case& one : cases) CheckCases(Prototype(type), {one});
  }
}

void Mutate(Random& random, const Records& others, std::string& wire) {
  const size_t at = random.Below(wire.size() + 1);
  const std::string& other = others[random.Below(others.size())];
  const uint64_t how = at == wire.size() ? 0 : random.Below(6);
  if (how <= 1) wire += other;
  if (how == 2) wire[at] = static_cast<char>(wire[at] ^ 1 << random.Below(8));
  if (how == 3) wire[at] = static_cast<char>(random.Below(random.OneIn(2) ? 40 : 256));
  if (how == 4) wire.erase(at, 1 + random.Below(3));
  if (how == 5) wire.insert(at, other.substr(random.Below(other.size() + 1), random.Below(8)));
}

TEST(Wire, MutatedRecordsGiveLibprotobufsVerdictAndResult) {
  for (const auto& [type, stored] : CasesByType()) {
    for (uint64_t seed = 0; seed < SeedCount(2); ++seed) {
      Random random(seed);
      const std::unique_ptr<pb::Message> message(Prototype(type).New());
      Records originals;
      for (const Case& one : stored) originals.push_back(one.wire);
      while (originals.size() < 2 * stored.size() + 8) {
        message->Clear();
        FillRandomly(random, *message);
        originals.push_back(DeterministicBytes(*message));
      }
      std::vector<Case> cases(3000);
      for (Case& one : cases) {
        one.wire = originals[random.Below(originals.size())];
        for (uint64_t left = 1 + random.Below(3); left > 0; --left)
          Mutate(random, originals, one.wire);
        one.name = type + " " + absl::BytesToHexString(one.wire);
        if (message->ParseFromString(one.wire)) one.canonical = DeterministicBytes(*message);
      }
      ASSERT_NO_FATAL_FAILURE(CheckCases(Prototype(type), cases)) << "seed " << seed;
    }
  }
}

TEST(Wire, OrdinaryOdditiesStayOnTheFastPath) {
  const Folder folder;
  const Records records = {
      HexStringToBytes("3201611a0920011a01702002080120073201621a02080220080803"),  // Out of order.
      HexStringToBytes("0800"),                        // A written default.
      HexStringToBytes("200120022003"),                // An unpacked list.
      HexStringToBytes("d005010801e30308011314e403"),  // Unknown fields.
  };
  EXPECT_EQ(
      WriteRecords(folder.Path("t.pin"), SchemaOf<edge3::Nested>(), records).normalised_records, 0);
  EXPECT_EQ(
      WriteRecords(folder.Path("t.pin"), SchemaOf<edge3::Nested>(), {HexStringToBytes("12001200")})
          .normalised_records,
      1);
}

TEST(Wire, MapEntriesKeepTheirOrderAndTheirBytes) {
  const Folder folder;
  const Records records = {HexStringToBytes("12050a017a100012030a016112050a016d1002")};
  WriteRecords(folder.Path("t.pin"), SchemaOf<edge3::Maps>(), records);
  EXPECT_EQ(Must(ReadRecords(folder.Path("t.pin"))), records);
}

TEST(Wire, LastOfManyMapEntriesWins) {
  std::string wire;
  for (int i = 0; i <= 100; ++i)
    wire += FromText<edge3::Maps>(absl::StrCat("counts { key: 'k", i % 100, "' value: ", i, " }"));
  const Folder folder;
  WriteRecords(folder.Path("t.pin"), SchemaOf<edge3::Maps>(), {wire});
  const std::string record = Must(ReadRecords(folder.Path("t.pin")))[0];
  EXPECT_EQ(record, wire.substr(FromText<edge3::Maps>("counts { key: 'k0' value: 0 }").size()));
}

TEST(Wire, RefusalNamesTheFieldAndTheCause) {
  const Folder folder;
  const auto refusal = [&](const Schema& schema, const char* hex) {
    return std::string(Must(Writer::Create(folder.Path("t.pin"), schema))
                           .WriteSerialized(HexStringToBytes(hex))
                           .message());
  };
  EXPECT_THAT(refusal(SchemaOf<edge3::Nested>(), "1a031a01ff"),
              HasSubstr("field parts.name: the string is not valid UTF-8"));
  EXPECT_THAT(refusal(SchemaOf<edge3::Nested>(), "12041a0461620801"),
              HasSubstr("field part.name: a length runs past the end"));
  EXPECT_THAT(refusal(SchemaOf<edge2::Strict>(), "080512020801"),
              HasSubstr("field pair.b: it is required"));
}

TEST(Wire, PathPastTheRecursionLimitIsRefusedByName) {
  const Folder folder;
  WriteRecords(folder.Path("t.pin"), SchemaOf<edge3::Tree>(), {});
  EXPECT_OK(ReadRecords(folder.Path("t.pin"), {.columns = {"child.child.child.child.child.child"}})
                .status());
  EXPECT_THAT(std::string(ReadRecords(folder.Path("t.pin"),
                                      {.columns = {"child.child.child.child.child.child.n"}})
                              .status()
                              .message()),
              HasSubstr("is kept as bytes"));
}

}  // namespace
}  // namespace pinstripe::test
