// A message with the option message_set_wire_format writes each extension as a group, an *item*,
// that holds the extension's number and its bytes. Items are stored as unknown fields, so that they
// come back exactly; these functions find the extensions in them.
#pragma once

#include <google/protobuf/descriptor.pb.h>

#include "wire/wire.h"

namespace pinstripe {

inline bool IsMessageSet(const google::protobuf::Descriptor& type) {
  return type.options().message_set_wire_format();
}

// If `field` of a message set is an item, the extension in it as an ordinary field, or else
// `field`. The result's `whole` stays that of `field`.
inline WireField Unwrapped(WireField field) {
  if (field.tag != MakeTag(1, WireType::kStartGroup)) return field;
  const uint64_t number = LastField(field.payload, MakeTag(2, WireType::kVarint)).number;
  const WireField message = LastField(field.payload, MakeTag(3, WireType::kDelimited));
  if (message.tag == 0 || number > google::protobuf::FieldDescriptor::kMaxNumber) return field;
  field.tag = MakeTag(static_cast<uint32_t>(number), WireType::kDelimited);
  field.payload = message.payload;
  return field;
}

}  // namespace pinstripe
