// JSON as input: records one a line, in one array, or pretty-printed one after another.
#pragma once

#include <memory>

#include "pinstripe/schema.h"
#include "text/text_syntax.h"

namespace pinstripe {

// Reads the protobuf JSON mapping or, if `schema` is inferred, the JSON that it was inferred from.
std::unique_ptr<TextSyntax> NewJsonSyntax(const Schema& schema, bool drop_unknown_keys = false);

// For the runs that a JsonSurvey takes.
std::unique_ptr<TextCutter> NewJsonCutter();

}  // namespace pinstripe
