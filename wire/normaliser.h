// Judges wire bytes as libprotobuf would, and rewrites irregular ones.
#pragma once

#include <absl/status/status.h>
#include <google/protobuf/descriptor.h>

#include <string_view>

#include "base/buffer.h"

namespace pinstripe {

// Appends bytes that libprotobuf's generated code parses to the same message as `wire`, and in
// which no singular field, oneof or map key occurs twice, map entries hold nothing but a key and a
// value, and packed lists hold no number that a closed enum lacks.
//
// If libprotobuf would refuse `wire`, the result is InvalidArgument and names the field and the
// cause. Messages may nest `depth_left` deep inside it.
absl::Status Normalise(const google::protobuf::Descriptor& type, PaddedView wire, int depth_left,
                       Buffer<char>& out);

// Whether a map's entry holds a number that the closed enum of its value lacks, which makes the
// whole entry an unknown field.
bool HasUnnamedValue(const google::protobuf::Descriptor& entry_type, PaddedView entry);

}  // namespace pinstripe
