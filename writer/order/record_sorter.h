// An external merge sort of records. Each batch becomes sorted runs on a worker; at the end the
// runs are merged. To cluster, the runs wait unsorted until the ranks of all values are known.
//
// It moves each record as one string of wire bytes, where the sorter of queries moves each column
// by itself. For whole nested records that one needs twice the memory, and more time once it
// spills.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <functional>
#include <vector>

#include "format/record_order.h"
#include "shredder/parse_table.h"
#include "writer/order/curve.h"
#include "writer/order/runs.h"
#include "writer/records/input_batch.h"

namespace pinstripe {

class RecordSorter {
 public:
  using Report = std::function<absl::Status(const Progress&)>;
  using MakeRuns = std::function<absl::Status(InputBatch&, std::vector<StoredRun>&)>;
  using Take = absl::FunctionRef<absl::Status(std::string_view record)>;

  // Borrows `tables`. `memory_bytes` is beside that of the workers. A failure of `report` ends
  // Drain.
  RecordSorter(RecordOrder order, ParseTables& tables, Report report, int threads,
               uint64_t memory_bytes)
      : order_(std::move(order)),
        tables_(tables),
        report_(std::move(report)),
        threads_(threads),
        store_(memory_bytes) {}

  // For one thread. It refuses bad records as the shredder would, and makes runs of the others.
  MakeRuns NewRunMaker(const Column& root, bool skip_bad);
  // Takes the workers' runs, in the order of their batches.
  void Add(StoredRun run);

  // Passes on all records so far, in order, and forgets them. No worker may be busy.
  absl::Status Drain(Take take);
  // Passes on, in no useful order, the records that have come since the last call, and keeps them.
  absl::Status VisitNew(Take take);

 private:
  class RunMaker;

  absl::Status SortAlongCurve();

  RecordOrder order_;
  ParseTables& tables_;
  Report report_;
  int threads_;
  RunStore store_;
  KeySample sample_;
  std::vector<StoredRun> runs_;
  size_t visited_runs_ = 0;
  uint64_t total_bytes_ = 0;
};

}  // namespace pinstripe
