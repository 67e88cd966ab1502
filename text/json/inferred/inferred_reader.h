#pragma once

#include <google/protobuf/descriptor.h>

#include <memory>

#include "text/text_syntax.h"

namespace pinstripe::json {

// Reads JSON into an inferred schema, by the conventions of schema/inferred.h. Borrows `root`.
std::unique_ptr<TextConverter> NewInferredReader(const google::protobuf::Descriptor& root,
                                                 bool drop_unknown_keys);

}  // namespace pinstripe::json
