// Each public call, while memory runs out or threads will not start. It has to give the right
// result or ResourceExhausted, and never hang, abort, throw or leave a damaged file.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <functional>

#include "base/control_groups.h"
#include "base/exceptions.h"
#include "base/ordered_pool.h"
#include "base/status.h"
#include "pinstripe/arrow.h"
#include "pinstripe/inspect.h"
#include "pinstripe/merge.h"
#include "pinstripe/query.h"
#include "pinstripe/reader.h"
#include "pinstripe/verify.h"
#include "tests/allocation/shortage.h"
#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/records.h"
#include "tools/common/failed_allocations.h"

namespace pinstripe::test {
namespace {

constexpr int kRecords = 600;

// Keeps only a hash of the bytes, since it must not allocate.
class Checksum final : public Output {
 public:
  absl::Status Write(std::string_view bytes) override {
    for (const char byte : bytes) sum = 31 * sum + byte;
    return absl::OkStatus();
  }
  uint64_t sum = 0;
};

class Shortages : public testing::Test, protected Folder {
 public:
  Shortages() {
    std::string lines;
    for (int i = 0; i < kRecords; ++i) {
      absl::StrAppend(&lines, R"({"id":)", i * 7 % kRecords, R"(,"name":"user )", i % 41,
                      R"(","spans":[{"us":)", i, R"(},{"us":1}]})", "\n");
    }
    json = {Write("in.jsonl", lines)};
    Must(ShredFiles(json, std::nullopt, inputs[0], std::nullopt, writing));
  }

  // Runs `call`, which may write to `printed` and `output`, under one shortage after another.
  void Check(const std::function<absl::Status()>& call) {
    ASSERT_EQ(call(), absl::OkStatus());
    const std::string expected = TakeResult();
    for (const Resource resource : {Resource::kBuffers, Resource::kThreads}) {
      BeginShortage({resource});
      call().IgnoreError();
      const int64_t requests = EndShortage();
      TakeResult();
      const int64_t trials = std::min<int64_t>(requests, SeedCount(60));
      Random random(requests);
      for (int64_t trial = 0; trial < trials; ++trial) {
        const int64_t first = trials == requests ? trial : random.Below(requests);
        for (const int64_t last : {first, INT64_MAX}) {
          EXPECT_EQ(RunInChild({resource, first, last}, call, expected), 0)
              << (resource == Resource::kBuffers ? "buffers " : "threads ") << first << " to "
              << last << " of " << requests;
        }
      }
    }
  }

  void RemoveOutputs() const {
    for (const std::string& name : Names()) {
      if (!name.starts_with("in.")) std::filesystem::remove(Path(name));
    }
  }

  const Resources resources = {.threads = 3, .memory_limit_bytes = 1 << 30};
  WriteOptions writing = {
      .row_group_records = 100, .row_group_bytes = 4000, .resources = resources};
  ReadOptions reading = {.resources = resources};
  const std::vector<std::string> inputs = {Path("in.pin")};
  const QueryOptions querying = {.tables = {{"t", inputs[0]}}, .resources = resources};
  std::vector<std::string> json;
  const std::string output = Path("out.pin");
  Checksum printed;

 private:
  // What a call has printed and written. It removes the output, and any partial file.
  std::string TakeResult() {
    std::string result = absl::StrCat(std::exchange(printed.sum, 0));
    if (std::filesystem::exists(output)) result += Delimited(Must(ReadRecords(output)));
    RemoveOutputs();
    return result;
  }

  // Returns the child's wait status, which is 0 if all was well.
  int RunInChild(const Shortage& shortage, const std::function<absl::Status()>& call,
                 const std::string& expected) {
    const pid_t child = fork();
    if (child == 0) {
      // An exception must not reach the test framework, which would go on in both processes.
      [&]() noexcept {
        constexpr int kSecondsForAHang = 20;
        alarm(kSecondsForAHang);
        BeginShortage(shortage);
        const absl::Status status = call();
        EndShortage();
        const bool is_right =
            status.ok() ? TakeResult() == expected
                        : absl::IsResourceExhausted(status) && !std::filesystem::exists(output);
        if (!is_right) std::cerr << "wrong outcome: " << status << "\n";
        _exit(is_right ? 0 : 1);
      }();
    }
    int wait_status = 0;
    waitpid(child, &wait_status, 0);
    RemoveOutputs();
    return wait_status;
  }
};

TEST_F(Shortages, Shred) {
  Check([&] { return ShredFiles(json, std::nullopt, output, std::nullopt, writing).status(); });
}

TEST_F(Shortages, TheCommandExitsIfOperatorNewFails) {
  const auto merge = [&](const Shortage& shortage) {
    BeginShortage(shortage);
    MergeFiles(inputs, output, std::nullopt, writing).IgnoreError();
    return EndShortage();
  };
  const int64_t requests = merge({Resource::kObjects});
  std::filesystem::remove(output);
  for (int tenths = 0; tenths < 8; ++tenths) {
    const auto fail = [&] {
      std::set_new_handler(tools::ExitOutOfMemory);
      merge({Resource::kObjects, requests * tenths / 10});
    };
    EXPECT_EXIT(fail(), testing::ExitedWithCode(1), "out of memory");
    EXPECT_FALSE(std::filesystem::exists(output));
  }
}

TEST_F(Shortages, WriteRecords) {
  const Schema schema = Must(Reader::Open(inputs[0])).schema();
  const Records records = Must(ReadRecords(inputs[0]));
  writing.compression = Compression::kZstd;
  Check([&] {
    PIN_ASSIGN_OR_RETURN(Writer writer, Writer::Create(output, schema, writing));
    // A failure has to be repeated by Close, or records would be lost unnoticed.
    for (const std::string& record : records) writer.WriteSerialized(record).IgnoreError();
    return writer.Close().status();
  });
}

TEST_F(Shortages, MergeInOrder) {
  writing.sort_by = {"id"};
  Check([&] { return MergeFiles(inputs, output, std::nullopt, writing).status(); });
}

// A writer that fails saves the records that it holds, and so must hold none that is half added.
TEST_F(Shortages, AFailedWriterKeepsOnlyWholeRecords) {
  const Schema schema = Must(Reader::Open(inputs[0])).schema();
  const Records records = Must(ReadRecords(inputs[0]));
  // In gRPC's framing, each compressed as a zlib stream of one stored block.
  std::string frames;
  for (const std::string& record : records) {
    const char size = static_cast<char>(record.size());
    frames += {1, 0, 0, 0, static_cast<char>(size + 11), 0x78, 1, 1, size, 0, char(~size), '\xff'};
    frames += record;
    uint32_t low = 1;
    uint32_t high = 0;
    for (const uint8_t byte : record) high = (high + (low += byte)) % 65521;
    frames += {char(high >> 8), char(high), char(low >> 8), char(low)};
  }
  const std::string input = Write("in.grpc", frames);
  writing.resources.threads = 1;
  for (const std::vector<std::string>& sort_by : {std::vector<std::string>{}, {"id"}}) {
    writing.sort_by = sort_by;
    absl::Status status = OutOfMemoryError();
    for (int64_t request = 0, requests = 1; request < requests; ++request) {
      Writer writer = Must(Writer::Create(output, schema, writing));
      ASSERT_EQ(writer.WriteSerialized(records[0]), absl::OkStatus());
      BeginShortage({Resource::kBuffers, request, request});
      writer.WriteFrom(input, Framing::kGrpc).IgnoreError();
      status = writer.Close().status();
      requests = EndShortage() + 1;
      ASSERT_TRUE(status.ok() || absl::IsResourceExhausted(status)) << request << ": " << status;
      if (RecoverFile(output + ".partial", output, {.overwrite = true}).ok() || status.ok()) {
        for (const std::string& record : Must(ReadRecords(output)))
          ASSERT_NE(std::ranges::find(records, record), records.end()) << request;
      }
      RemoveOutputs();
    }
    EXPECT_EQ(status, absl::OkStatus());
  }
}

TEST(ThreadShortage, OrderedWorkGoesOnWithTheThreadsThatStart) {
  struct Digit {
    void Clear() {}
    size_t value = 0;
  };
  std::string delivered;
  const auto copy = [](Digit& input, size_t& result) {
    result = input.value;
    return absl::OkStatus();
  };
  const auto deliver = [&](size_t task) {
    absl::StrAppend(&delivered, task);
    return absl::OkStatus();
  };
  for (int64_t first = 0; first < 6; ++first) {
    for (const int64_t last : {first, first + 2, INT64_MAX}) {
      BeginShortage({Resource::kThreads, first, last});
      absl::Status status = ParallelForInOrder(
          3, 7, [](int, size_t) { return absl::OkStatus(); },
          [&](int, size_t task) { return deliver(task); });
      OrderedPool<Digit, size_t> pool(
          3, 2, [&] { return copy; }, deliver);
      for (size_t task = 0; task < 7; ++task) {
        Digit digit = {task};
        status.Update(pool.Submit(digit));
      }
      status.Update(pool.Drain());
      EXPECT_GT(EndShortage(), first);
      EXPECT_EQ(status, absl::OkStatus());
      EXPECT_EQ(std::exchange(delivered, ""), "01234560123456") << first << " to " << last;
    }
  }
}

TEST_F(Shortages, Export) {
  const std::vector<std::string> both = {inputs[0], Write("in.copy.pin", ReadFile(inputs[0]))};
  reading.where = "id > 9";
  Check([&] { return ExportRecords(both, reading, Framing::kJson, printed).status(); });
}

TEST_F(Shortages, Read) {
  Check([&]() -> absl::Status {
    PIN_ASSIGN_OR_RETURN(Reader reader, Reader::OpenAll(inputs, reading));
    for (std::string_view record;;) {
      PIN_ASSIGN_OR_RETURN(const bool found, reader.NextSerialized(record));
      if (!found) return absl::OkStatus();
      PIN_RETURN_IF_ERROR(printed.Write(record));
    }
  });
}

TEST_F(Shortages, VerifyAndRecover) {
  const VerifyOptions options = {.resources = resources};
  Check([&]() -> absl::Status {
    PIN_ASSIGN_OR_RETURN(const FileReport report, VerifyFile(inputs[0], options));
    printed.sum = report.faults.size();
    return RecoverFile(inputs[0], output, options).status();
  });
}

TEST_F(Shortages, Inspect) {
  const InspectOptions options;
  Check([&] { return Inspect(inputs[0], options, printed); });
}

TEST_F(Shortages, Query) {
  const TextOptions csv = {.format = ResultFormat::kCsv};
  for (const char* sql :
       {"SELECT name, SUM(spans.us), COUNT(DISTINCT id), MEDIAN(id) FROM t GROUP BY 1 ORDER BY 1",
        "SELECT a.id, RANK() OVER (ORDER BY b.name) FROM t a JOIN t b USING (id) ORDER BY 1",
        "SELECT id, UPPER(name), spans FROM t WHERE name LIKE '%1%'"}) {
    SCOPED_TRACE(sql);
    Check([&] {
      PIN_ASSIGN_OR_RETURN(Query query, Query::Prepare(sql, querying));
      return query.WriteText(csv, printed);
    });
  }
}

TEST_F(Shortages, QueryToFile) {
  Check([&] {
    PIN_ASSIGN_OR_RETURN(Query query, Query::Prepare("SELECT id, spans FROM t", querying));
    return query.WriteFile(output, writing);
  });
}

TEST_F(Shortages, Arrow) {
  const ArrowOptions options;
  Check([&]() -> absl::Status {
    ArrowOwned<ArrowArrayStream> stream;
    PIN_RETURN_IF_ERROR(ScanToArrow(inputs[0], reading, stream, options));
    while (true) {
      ArrowOwned<ArrowArray> batch;
      if (const int error = stream.get_next(&stream, &batch); error != 0)
        return error == ENOMEM ? OutOfMemoryError() : absl::UnknownError("");
      if (batch.release == nullptr) return absl::OkStatus();
      printed.sum += batch.length;
    }
  });
}

TEST(AddressSpace, CommandsFinishOrSayThatMemoryRanOut) {
  const Folder folder;
  std::string lines;
  for (int i = 0; i < 3000; ++i)
    absl::StrAppend(&lines, R"({"id":)", i, R"(,"text":")", std::string(i, 'a' + i % 26), "\"}\n");
  folder.Write("in.jsonl", lines);
  folder.Output("pinstripe shred in.jsonl -o in.pin --row-group-records 500");
  for (const char* command : {"shred in.jsonl -o out.pin", "merge in.pin -o out.pin", "cat in.pin",
                              "query \"SELECT * FROM 'in.pin' ORDER BY text\"", "verify in.pin"}) {
    for (int megabytes = 60; megabytes <= 200; megabytes += 35) {
      const Outcome outcome = folder.Shell(
          absl::StrCat("rm -f out.pin; ulimit -v ", megabytes << 10, "; timeout 100 pinstripe ",
                       command, " --threads 8 --memory-limit 4GB >/dev/null"));
      SCOPED_TRACE(absl::StrCat(command, " in ", megabytes, " MB: ", outcome.err));
      const bool says_why = outcome.err.find("memory") != std::string::npos;
      EXPECT_TRUE(outcome.exit_status == 0 || (outcome.exit_status == 1 && says_why));
      if (!std::filesystem::exists(folder.Path("out.pin"))) continue;
      EXPECT_EQ(outcome.exit_status, 0);
      EXPECT_EQ(Must(VerifyFile(folder.Path("out.pin"))).intact_records, 3000);
    }
  }
}

// A folder that stands for the root of the file system.
class ControlGroups : public testing::Test, protected Folder {
 protected:
  void Put(const std::string& path, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(Path(path)).parent_path());
    Write(path, text);
  }
};

TEST_F(ControlGroups, TheTightestEnclosingGroupCounts) {
  EXPECT_EQ(GroupCores(Path("")), std::nullopt);
  Put("proc/self/cgroup", "0::/pod/app\n");
  Put("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  Put("sys/fs/cgroup/pod/app/memory.max", "max\n");
  EXPECT_EQ(GroupCores(Path("")), std::nullopt);
  EXPECT_EQ(GroupMemoryBytes(Path("")), std::nullopt);
  Put("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  Put("sys/fs/cgroup/cpu.max", "400000 50000\n");
  Put("sys/fs/cgroup/pod/memory.max", "4096\n");
  EXPECT_EQ(GroupCores(Path("")), 3);
  EXPECT_EQ(GroupMemoryBytes(Path("")), 4096);
}

TEST_F(ControlGroups, AContainerOfVersion1SeesItsGroupAsTheRoot) {
  Put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f\n0::/\n");
  Put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  Put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(GroupCores(Path("")), std::nullopt);
  Put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
  EXPECT_EQ(GroupCores(Path("")), 1);
  EXPECT_EQ(GroupMemoryBytes(Path("")), 8192);
}

}  // namespace
}  // namespace pinstripe::test
