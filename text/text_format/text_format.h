// Protobuf's text format as input, parsed by libprotobuf.
#pragma once

#include <memory>

#include "pinstripe/schema.h"
#include "text/text_syntax.h"

namespace pinstripe {

// An input is a record a line. It is one record if `is_one_record`, or if one of its first lines
// ends by opening a message and the next is indented, as printers lay a message out.
std::unique_ptr<TextSyntax> NewTextFormatSyntax(const Schema& schema, bool is_one_record);

}  // namespace pinstripe
