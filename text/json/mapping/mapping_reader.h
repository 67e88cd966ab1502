#pragma once

#include <google/protobuf/descriptor.h>

#include <memory>

#include "text/json/scan/boundaries.h"
#include "text/text_syntax.h"

namespace pinstripe::json {

RecordForm FormOf(const google::protobuf::Descriptor& root);

// Reads records in the protobuf JSON mapping. Borrows `root`.
std::unique_ptr<TextConverter> NewMappingReader(const google::protobuf::Descriptor& root,
                                                bool drop_unknown_keys);

}  // namespace pinstripe::json
