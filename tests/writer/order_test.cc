// Sorting and clustering as records are written.
#include <absl/base/config.h>
#include <absl/strings/str_cat.h>
#include <google/protobuf/dynamic_message.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/support/shredding.h"
#include "writer/order/curve.h"

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;
using testing::HasSubstr;

using Order = Shredding;

// Whether it is NULL, whether it is NaN, the number, the nanoseconds of a time, and the string.
using Key = std::tuple<bool, bool, long double, int, std::string>;

// By libprotobuf's reflection.
Key KeyOf(const pb::Message& message, const std::string& path) {
  const size_t dot = path.find('.');
  const pb::FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(path.substr(0, dot));
  const pb::Reflection& get = *message.GetReflection();
  if (field->has_presence() && !get.HasField(message, field)) return {true, false, 0, 0, ""};
  const auto number = [](long double value) {
    return Key(false, std::isnan(value), std::isnan(value) ? 0 : value, 0, "");
  };
  switch (field->cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return number(get.GetInt32(message, field));
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return number(get.GetInt64(message, field));
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return number(get.GetUInt32(message, field));
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return number(get.GetUInt64(message, field));
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return number(get.GetDouble(message, field));
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
      return number(get.GetFloat(message, field));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return number(get.GetBool(message, field) ? 1 : 0);
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      return number(get.GetEnumValue(message, field));
    case pb::FieldDescriptor::CPPTYPE_STRING:
      return {false, false, 0, 0, get.GetString(message, field)};
    default:
      const pb::Message& inner = get.GetMessage(message, field);
      if (dot != std::string::npos) return KeyOf(inner, path.substr(dot + 1));
      return {false, false, std::get<2>(KeyOf(inner, "seconds")),
              static_cast<int>(std::get<2>(KeyOf(inner, "nanos"))), ""};
  }
}

void AddKeyPaths(const pb::Descriptor& type, const std::string& prefix, int depth,
                 std::vector<std::string>& paths) {
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor& field = *type.field(i);
    if (field.is_repeated()) continue;
    const std::string path = prefix + std::string(field.name());
    if (field.message_type() == nullptr) paths.push_back(path);
    if (field.message_type() != nullptr && depth > 0)
      AddKeyPaths(*field.message_type(), path + ".", depth - 1, paths);
  }
}

void ExpectStablySorted(const Folder& folder, const pb::Message& prototype, const Records& records,
                        const WriteOptions& options) {
  const Schema schema = Must(Schema::FromDescriptor(*prototype.GetDescriptor()));
  WriteRecords(folder.Path("t.pin"), schema, records, options);
  const Records sorted = Must(ReadRecords(folder.Path("t.pin")));
  WriteRecords(folder.Path("t.pin"), schema, records);
  std::multimap<std::vector<Key>, std::string> by_key;
  const std::unique_ptr<pb::Message> message(prototype.New());
  for (const std::string& record : Must(ReadRecords(folder.Path("t.pin")))) {
    ASSERT_TRUE(message->ParseFromString(record));
    std::vector<Key> keys;
    for (const std::string& path : options.sort_by) keys.push_back(KeyOf(*message, path));
    by_key.emplace(keys, record);
  }
  ASSERT_EQ(sorted.size(), records.size());
  size_t i = 0;
  for (const auto& [keys, record] : by_key) ASSERT_TRUE(sorted[i++] == record) << "record " << i;
}

TEST_F(Order, SortsRandomSchemasStablyInAnyMemory) {
  for (uint64_t seed = 0; seed < SeedCount(10); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    pb::DescriptorPool pool;
    const pb::Descriptor* type = pool.BuildFile(RandomSchema(random))->FindMessageTypeByName("M0");
    std::vector<std::string> paths;
    AddKeyPaths(*type, "", 2, paths);
    if (paths.empty()) continue;
    pb::DynamicMessageFactory factory;
    const std::unique_ptr<pb::Message> message(factory.GetPrototype(type)->New());
    Records records(120);
    for (std::string& record : records) {
      // Two messages in a row make an irregular record, whose later values win.
      for (int parts = random.OneIn(5) ? 2 : 1; parts > 0; --parts) {
        message->Clear();
        FillRandomly(random, *message);
        record += message->SerializeAsString();
      }
    }
    WriteOptions options = {.row_group_records = seed % 2 == 0 ? 25U : 1000U,
                            .resources = {1 + static_cast<int>(seed % 3), seed % 4 == 0 ? 1U : 0U}};
    for (uint64_t keys = 1 + random.Below(3); keys > 0; --keys)
      options.sort_by.push_back(paths[random.Below(paths.size())]);
    ExpectStablySorted(*this, *message, records, options);
  }
}

TEST_F(Order, SortsEdgeValuesAsSqlDoes) {
  Records flat;
  for (const char* real : {"nan", "inf", "0", "-0.0", "-nan", "-inf", "1e-320", "-1", "0"})
    flat.push_back(FromText<edge3::Flat>(absl::StrCat("id: ", flat.size(), " opt_dbl: ", real)));
  for (const char* bytes : {"a\\0", "a", "\\377", "a\\0\\0", "a\\0\\377", "a\\1", "", "a\\0", "a"})
    flat.push_back(
        FromText<edge3::Flat>(absl::StrCat("i64: -", flat.size(), " raw: '", bytes, "'")));
  ExpectStablySorted(*this, edge3::Flat(), flat, {.sort_by = {"opt_dbl", "raw", "i64"}});

  Records times;
  for (const char* time : {"", "stamp { seconds: 1 }", "stamp { seconds: -1 nanos: 5 }", "stamp {}",
                           "stamp { nanos: 999999999 }", "elapsed { seconds: -1 nanos: -5 }",
                           "elapsed { seconds: -1 }", "stamp { seconds: 253402300799 }"})
    times.push_back(FromText<edge3::Known>(time));
  ExpectStablySorted(*this, edge3::Known(), times, {.sort_by = {"stamp", "elapsed"}});
}

TEST_F(Order, StaysWithinTheMemoryLimit) {
#if defined(ABSL_HAVE_ADDRESS_SANITIZER) || defined(ABSL_HAVE_THREAD_SANITIZER)
  GTEST_SKIP() << "the sanitizer's own memory would count";
#endif
  // Random bytes do not compress, so the row groups in flight are as large as they can be.
  Output(R"(head -c 100M /dev/urandom | base64 -w 600 | sed 's/.*/{"a":"&","b":1}/' >in.jsonl)");
  for (const std::string flags : {"", "--cluster-by a,b"}) {
    const std::string peak_kib = Output(
        "python3 -c 'import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], "
        "sys.argv[1:]), 0)[2].ru_maxrss)' "
        "pinstripe shred in.jsonl -o t.pin --threads 8 --memory-limit 200MB " +
        flags + "; rm t.pin");
    EXPECT_LT(std::stol(peak_kib) * 1024, 200'000'000) << flags;
  }
}

TEST_F(Order, MergesInSeveralPassesWhenMemoryIsTiny) {
  Records records = Numbered(8000);
  records[5] = FromText<edge3::Nested>("id: 6 strs: '" + std::string(400'000, 'x') + "'");
  Records shuffled = records;
  std::ranges::shuffle(shuffled, std::mt19937(1));  // NOLINT: seeded on purpose.
  Write("in", Delimited(shuffled));
  const std::string arguments = "in --row-group-records 300 --sort-by id";
  EXPECT_TRUE(Shredded(arguments + " --memory-limit 1KB") == records);
  ExpectFailure("TMPDIR=missing " + shred + arguments + " --memory-limit 1KB", "missing");
  Output("TMPDIR=missing " + shred + arguments);
}

TEST_F(Order, RefusesKeysWithoutOneValue) {
  Write("in", "");
  ExpectFailure(shred + "in --sort-by id,parts.n", "cannot sort by parts.n: parts is repeated");
  ExpectFailure(shred + "in --cluster-by part", "cannot cluster by part: it is a message");
  ExpectFailure(shred + "in --sort-by idd", "did you mean id?");
  ExpectFailure(shred + "in --sort-by id --cluster-by id", "excludes", 2);
  EXPECT_EQ(Shredded("in --cluster-by id,part.n"), Records{});
}

TEST_F(Order, TheCurveVisitsEachCellByUnitSteps) {
  constexpr unsigned kBits = 3;
  for (size_t dimensions = 2; dimensions <= 4; ++dimensions) {
    std::vector<std::vector<uint32_t>> cells(1 << (kBits * dimensions));
    for (uint32_t code = 0; code < cells.size(); ++code) {
      std::vector<uint32_t> cell(dimensions);
      for (size_t i = 0; i < dimensions; ++i) cell[i] = (code >> (kBits * i)) % (1 << kBits);
      std::vector<uint32_t> point = cell;
      cells.at(HilbertPosition(point, kBits)) = cell;
    }
    for (size_t position = 1; position < cells.size(); ++position) {
      int distance = 0;
      for (size_t i = 0; i < dimensions; ++i)
        distance += std::abs(static_cast<int>(cells[position].at(i) - cells[position - 1].at(i)));
      ASSERT_EQ(distance, 1) << position;
    }
  }
}

TEST_F(Order, ClusteredOnThreeColumnsANarrowRangeOfEachReadsFewPages) {
  constexpr size_t kRecords = 60'000;
  constexpr size_t kPageRecords = 50;
  Random random(1);
  Records records;
  // Literals, in order: ascending times, skewed doubles and strings with a long common start.
  std::map<std::string, std::vector<std::string>> literals;
  std::vector<size_t> ranks[2];
  for (std::vector<size_t>& shuffled : ranks) {
    for (size_t i = 0; i < kRecords; ++i) {
      shuffled.push_back(i);
      std::swap(shuffled[i], shuffled[random.Below(i + 1)]);
    }
  }
  const auto skewed = [](size_t rank) { return std::pow(static_cast<double>(rank), 3); };
  const auto url = [](size_t rank) {
    return "https://example.org/" + std::to_string(100'000 + rank);
  };
  for (size_t i = 0; i < kRecords; ++i) {
    edge3::Flat record;
    record.set_i64(static_cast<int64_t>(i) - 1000);
    record.set_dbl(skewed(ranks[0][i]));
    record.set_str(url(ranks[1][i]));
    records.push_back(record.SerializeAsString());
    literals["i64"].push_back(std::to_string(record.i64()));
    literals["dbl"].push_back(std::to_string(skewed(i)));
    literals["str"].push_back("'" + url(i) + "'");
  }
  Write("in", Delimited(records));
  const std::string cluster =
      "pinstripe shred in --proto edge3.proto --type Flat --cluster-by i64,dbl,str "
      "--row-group-records 10000 --page-records " +
      std::to_string(kPageRecords);
  Output(cluster + " -o t.pin --threads 3; " + cluster +
         " -o u.pin --memory-limit 1MB; cmp t.pin u.pin");
  Records clustered = Must(ReadRecords(Path("t.pin")));
  std::ranges::sort(clustered);
  std::ranges::sort(records);
  EXPECT_TRUE(clustered == records);

  for (const auto& [column, values] : literals) {
    for (const size_t first : {size_t{0}, kRecords / 3, kRecords * 99 / 200, kRecords * 9 / 10}) {
      const std::string plan = Output(absl::StrCat(
          "pinstripe query \"EXPLAIN ANALYZE SELECT SUM(i64) FROM 't.pin' WHERE ", column,
          " BETWEEN ", values[first], " AND ", values[first + kRecords / 100], "\""));
      const std::string label = "skipped: ";
      const size_t skipped = std::stoul(plan.substr(plan.find(label) + label.size()));
      EXPECT_GT(skipped, kRecords / kPageRecords * 7 / 10) << plan;
    }
  }
}

}  // namespace
}  // namespace pinstripe::test
