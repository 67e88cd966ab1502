#pragma once

#include <absl/status/statusor.h>

#include "pinstripe/schema.h"
#include "text/json/inferred/shape.h"

namespace pinstripe::json {

// The schema for records of this shape, by the conventions of schema/inferred.h.
absl::StatusOr<Schema> SchemaFor(Shape&& record);

}  // namespace pinstripe::json
