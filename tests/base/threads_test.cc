#include "base/threads.h"

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "base/ordered_pool.h"

namespace pinstripe::test {
namespace {

using testing::HasSubstr;

constexpr size_t kOrderedTasks = 9;

struct NumberInput {
  void Clear() { number = SIZE_MAX; }
  size_t number = SIZE_MAX;
};
using NumberPool = OrderedPool<NumberInput, size_t>;
using TaskStep = std::function<absl::Status(size_t task)>;

absl::Status Succeed(size_t /*task*/) { return absl::OkStatus(); }

std::vector<size_t> NumbersBelow(size_t end) {
  std::vector<size_t> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// The parameters are whether to use OrderedPool rather than ParallelForInOrder, and the threads.
class OrderedWork : public testing::TestWithParam<std::tuple<bool, int>> {
 public:
  absl::Status RunTasks(const TaskStep& run, const TaskStep& deliver) {
    const auto [uses_pool, threads] = GetParam();
    delivered.clear();
    const auto run_unevenly = [&](size_t task) {
      if (task % 3 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return run(task);
    };
    const auto record = [&](size_t task) {
      PIN_RETURN_IF_ERROR(deliver(task));
      delivered.push_back(task);
      return absl::OkStatus();
    };
    if (!uses_pool) {
      return CatchAsStatus([&, threads = threads] {
        return ParallelForInOrder(
            threads, kOrderedTasks, [&](int, size_t task) { return run_unevenly(task); },
            [&](int, size_t task) { return record(task); });
      });
    }
    const auto work = [&](NumberInput& input, size_t& out) {
      return run_unevenly(out = input.number);
    };
    NumberPool pool(
        threads, 2, [&] { return work; }, record);
    for (size_t task = 0; task < kOrderedTasks; ++task) {
      NumberInput input = {task};
      if (pool.Submit(input).ok()) {
        EXPECT_EQ(input.number, SIZE_MAX);
      }
      if (task == 5) pool.Drain().IgnoreError();
    }
    return pool.Drain();
  }

  // Makes every task from some position on go wrong, in either step, for each position.
  void ExpectFirstFailure(const TaskStep& go_wrong, absl::StatusCode code, bool names_task) {
    for (size_t first = 0; first < kOrderedTasks; ++first) {
      const TaskStep step = [&](size_t task) { return (task < first ? Succeed : go_wrong)(task); };
      for (const bool in_delivery : {false, true}) {
        SCOPED_TRACE(absl::StrCat(first, in_delivery ? " in delivery" : " in work"));
        const absl::Status status = in_delivery ? RunTasks(Succeed, step) : RunTasks(step, Succeed);
        EXPECT_EQ(status.code(), code);
        EXPECT_THAT(status.ToString(), HasSubstr(names_task ? absl::StrCat("task ", first) : ""));
        EXPECT_EQ(delivered, NumbersBelow(first));
      }
    }
  }

  std::vector<size_t> delivered;
};

TEST_P(OrderedWork, DeliversEveryTaskInOrder) {
  EXPECT_EQ(RunTasks(Succeed, Succeed), absl::OkStatus());
  EXPECT_EQ(delivered, NumbersBelow(kOrderedTasks));
}

TEST_P(OrderedWork, EndsAtTheFirstFailure) {
  ExpectFirstFailure([](size_t task) { return absl::DataLossError(absl::StrCat("task ", task)); },
                     absl::StatusCode::kDataLoss, true);
}

TEST_P(OrderedWork, EndsAtTheFirstException) {
  ExpectFirstFailure(
      [](size_t task) -> absl::Status { throw std::runtime_error(absl::StrCat("task ", task)); },
      absl::StatusCode::kUnknown, true);
  ExpectFirstFailure([](size_t) -> absl::Status { throw 7; }, absl::StatusCode::kUnknown, false);
  ExpectFirstFailure([](size_t) -> absl::Status { throw std::bad_alloc(); },
                     absl::StatusCode::kResourceExhausted, false);
}

TEST_P(OrderedWork, DoesNotRunFarAheadOfASlowDelivery) {
  const auto [uses_pool, threads] = GetParam();
  const size_t most_in_flight = threads + (uses_pool && threads > 1 ? 2 : 0);
  std::atomic<size_t> begun = 0;
  const auto count = [&](size_t task) { return Succeed(task + ++begun); };
  const auto deliver = [&](size_t task) {
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    EXPECT_LE(begun, task + most_in_flight);
    return absl::OkStatus();
  };
  EXPECT_EQ(RunTasks(count, deliver), absl::OkStatus());
}

INSTANTIATE_TEST_SUITE_P(, OrderedWork, testing::Combine(testing::Bool(), testing::Values(1, 3)));

TEST(OrderedPool, StartsNoThreadForALoneInput) {
  std::thread::id worker;
  const auto work = [&](NumberInput&, size_t&) {
    worker = std::this_thread::get_id();
    return absl::OkStatus();
  };
  NumberPool pool(
      3, 2, [&] { return work; }, Succeed);
  for (const bool is_last : {true, false}) {
    NumberInput input;
    EXPECT_EQ(pool.Submit(input, is_last), absl::OkStatus());
    EXPECT_EQ(pool.Drain(), absl::OkStatus());
    EXPECT_EQ(worker == std::this_thread::get_id(), is_last);
  }
}

// Python ends its daemon threads in this way.
TEST(ParallelForInOrder, LetsTheCallingThreadExitAndStopsTheOthers) {
  std::atomic<bool> is_exiting = false;
  bool returned = false;
  const auto run = [&](int worker, size_t) {
    if (worker == 0 && !is_exiting.exchange(true)) pthread_exit(nullptr);
    while (!is_exiting) std::this_thread::yield();
    return absl::OkStatus();
  };
  std::thread([&] {
    CatchAsStatus([&] { return ParallelForInOrder(3, kOrderedTasks, run, run); }).IgnoreError();
    returned = true;
  }).join();
  EXPECT_FALSE(returned);
}

}  // namespace
}  // namespace pinstripe::test
