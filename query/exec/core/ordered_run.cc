#include "query/exec/core/ordered_run.h"

#include <algorithm>

#include "base/threads.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {

void RunInOrder(Operator& top, const Settings& settings, const ResultSink& sink) {
  const CheckingWhileWaiting checking(settings.check_interrupt);
  PartRunner runner(top, settings);
  // A join can make any amount of one part. Past this, a worker waits and then delivers as it goes.
  const size_t most_held_bytes =
      std::clamp<size_t>(settings.memory_limit_bytes / 8 / runner.workers(), 1 << 20, 128 << 20);
  // For each worker, its cursor while that has more.
  std::vector<Cursor*> cursors(runner.workers());
  const auto collect_some = [&](int worker) {
    while (Batch* batch = cursors[worker]->Next()) {
      if (sink.collect(worker, *batch) >= most_held_bytes) return;
    }
    cursors[worker] = nullptr;
  };
  const auto begin_part = [&](int worker, size_t part) {
    cursors[worker] = &runner.Open(worker, part);
    collect_some(worker);
    return absl::OkStatus();
  };
  const auto deliver_part = [&](int worker, size_t /*part*/) {
    for (sink.deliver(worker); cursors[worker] != nullptr; sink.deliver(worker))
      collect_some(worker);
    return absl::OkStatus();
  };
  Check(ParallelForInOrder(runner.workers(), runner.parts(), begin_part, deliver_part));
}

}  // namespace pinstripe::query
