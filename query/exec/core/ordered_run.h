#pragma once

#include <absl/functional/function_ref.h>

#include "query/exec/core/operator.h"

namespace pinstripe::query {

// Where the batches of a result go. Each worker collects some, and then they are delivered in the
// order of the result, one call at a time.
struct ResultSink {
  // Returns how many bytes the worker holds now.
  absl::FunctionRef<size_t(int worker, Batch& batch)> collect;
  absl::FunctionRef<void(int worker)> deliver;
};

void RunInOrder(Operator& top, const Settings& settings, const ResultSink& sink);

}  // namespace pinstripe::query
