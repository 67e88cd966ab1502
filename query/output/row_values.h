// The cells of a result as the Values of the public interface.
#pragma once

#include "pinstripe/query.h"
#include "query/output/json_writer.h"
#include "query/output/layout.h"

namespace pinstripe::query {

// Overwrites `value`, whose memory serves row after row. `depth` counts the lists that are entered.
void SetCell(ResultBatch& batch, const LayoutColumn& column, uint32_t row, JsonWriter& json,
             Value& value, size_t depth = 0);

}  // namespace pinstripe::query
