#pragma once

#include <span>
#include <string_view>

#include "pinstripe/schema.h"
#include "schema/column.h"

namespace pinstripe::query {

// What `payload.name` opens, or null unless `payload` is an Any or bytes and `name` is in
// parentheses. Fails if none of `schemas` has that type.
const Column* FindEnvelope(const Column& payload, std::string_view name,
                           std::span<const Schema> schemas);

// The column that has the values of `column`: itself, unless it is an extension of a message set.
const Column& ColumnWithValues(const Column& column);

}  // namespace pinstripe::query
