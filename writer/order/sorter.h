// An external merge sort of records. Each batch becomes sorted runs on a worker; at the end the
// runs are merged. To cluster, the runs wait unsorted until the ranks of all values are known.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <memory>
#include <vector>

#include "format/record_order.h"
#include "shredder/parse_table.h"
#include "writer/batch/pipeline.h"
#include "writer/batch/runs.h"
#include "writer/order/curve.h"

namespace pinstripe {

class Sorter {
 public:
  // Borrows `tables` and `options`. `memory_bytes` is beside that of the workers.
  Sorter(RecordOrder order, ParseTables& tables, const WriteOptions& options, int threads,
         uint64_t memory_bytes)
      : order_(std::move(order)),
        tables_(tables),
        options_(options),
        threads_(threads),
        store_(memory_bytes) {}

  // It refuses bad records as the shredder would, and makes runs of the others.
  std::unique_ptr<BatchWorker> NewWorker(const Column& root);
  // Takes the workers' runs, in the order of their batches.
  void Add(Run run);

  // Passes on all records so far, in order, and forgets them. No worker may be busy.
  absl::Status Drain(absl::FunctionRef<absl::Status(std::string_view record)> take);
  // Passes on, in no useful order, the records that have come since the last call, and keeps them.
  absl::Status VisitNew(absl::FunctionRef<absl::Status(std::string_view record)> take);

 private:
  class Worker;

  absl::Status SortAlongCurve();
  absl::Status Report(const char* activity, uint64_t done_bytes) const;

  RecordOrder order_;
  ParseTables& tables_;
  const WriteOptions& options_;
  int threads_;
  RunStore store_;
  KeySample sample_;
  std::vector<Run> runs_;
  size_t visited_runs_ = 0;
  uint64_t total_bytes_ = 0;
};

}  // namespace pinstripe
