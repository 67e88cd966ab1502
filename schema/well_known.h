#pragma once

#include <absl/status/status.h>
#include <google/protobuf/descriptor.h>

namespace pinstripe {

// A message with the name of a well-known type is read as one, so it is InvalidArgument unless it
// has that type's fields.
absl::Status CheckWellKnownFields(const google::protobuf::Descriptor& type);

}  // namespace pinstripe
