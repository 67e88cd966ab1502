// Records that go from one process to another.
#pragma once

#include <span>
#include <string_view>

#include "query/exec/core/operator.h"

namespace pinstripe::query {

void SaveBatch(Batch& batch, const Relation& relation, Buffer<char>& out);

// Each of `parts`, which it borrows, is a series of saved batches.
std::unique_ptr<Operator> MakeSavedBatches(Relation& relation,
                                           std::span<const std::string_view> parts);

}  // namespace pinstripe::query
