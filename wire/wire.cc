#include "wire/wire.h"

namespace pinstripe {

using google::protobuf::FieldDescriptor;

WireType WireTypeOf(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return WireType::kFixed64;
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return WireType::kFixed32;
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
    case FieldDescriptor::TYPE_MESSAGE:
      return WireType::kDelimited;
    case FieldDescriptor::TYPE_GROUP:
      return WireType::kStartGroup;
    default:
      return WireType::kVarint;
  }
}

#if GOOGLE_PROTOBUF_VERSION >= 4024000
bool HasClosedEnum(const FieldDescriptor& field) {
  return field.legacy_enum_field_treated_as_closed();
}
bool MustBeUtf8(const FieldDescriptor& field) { return field.requires_utf8_validation(); }
#else
namespace {
bool InProto3(const FieldDescriptor& field) {
  return field.file()->syntax() == google::protobuf::FileDescriptor::SYNTAX_PROTO3;
}
}  // namespace

// The extension parser checks every enum and no string, whatever the syntax.
bool HasClosedEnum(const FieldDescriptor& field) {
  return field.type() == FieldDescriptor::TYPE_ENUM && (field.is_extension() || !InProto3(field));
}
bool MustBeUtf8(const FieldDescriptor& field) {
  return field.type() == FieldDescriptor::TYPE_STRING && !field.is_extension() && InProto3(field);
}
#endif

namespace {

// Moves `rest` past a group's end tag, and gives what came before that tag.
const char* TakeGroup(PaddedView& rest, uint32_t number, int depth_left, PaddedView& payload) {
  if (depth_left <= 0) return "messages nest more than 100 deep";
  const PaddedView all = rest;
  while (!rest.empty()) {
    uint64_t tag = 0;
    const char* after_tag = ReadShortVarint(rest.data(), tag);
    if (after_tag != nullptr && after_tag <= rest.end() && WireTypeOf(tag) == WireType::kEndGroup) {
      if (NumberOf(tag) != number) return "a group is closed by the end tag of another field";
      payload = all.Between(all.data(), rest.data());
      rest = rest.Between(after_tag, rest.end());
      return nullptr;
    }
    WireField inner;
    if (const char* fault = TakeField(rest, depth_left - 1, inner)) return fault;
  }
  return "a group is never closed";
}

}  // namespace

const char* TakeField(PaddedView& message, int depth_left, WireField& field) {
  constexpr const char* kCutShort = "the message ends inside a field";
  const char* end = message.end();
  uint64_t tag = 0;
  const char* value = ReadShortVarint(message.data(), tag);
  field.tag = 0;
  if (value == nullptr) return message.size() < 5 ? kCutShort : "a tag has more than five bytes";
  if (value > end) return kCutShort;
  field.tag = static_cast<uint32_t>(tag);
  if (NumberOf(field.tag) == 0) return "a tag has the field number 0";
  const char* next = nullptr;
  switch (const WireType type = WireTypeOf(field.tag)) {
    case WireType::kVarint:
    case WireType::kFixed32:
    case WireType::kFixed64:
      next = ReadNumber(value, type, field.number);
      if (next == nullptr && end - value >= 10) return "a varint has more than ten bytes";
      if (next == nullptr || next > end) return kCutShort;
      field.payload = message.Between(value, next);
      break;
    case WireType::kDelimited: {
      uint64_t length = 0;
      value = ReadLength(value, end, length);
      if (value == nullptr) return "a length runs past the end of the message";
      field.payload = message.Part(value, length);
      next = value + length;
      break;
    }
    case WireType::kStartGroup: {
      PaddedView rest = message.Between(value, end);
      if (const char* fault = TakeGroup(rest, NumberOf(field.tag), depth_left, field.payload))
        return fault;
      next = rest.data();
      break;
    }
    case WireType::kEndGroup:
      return "an end tag closes no group";
    default:
      return "a tag has a wire type that does not exist";
  }
  field.whole = message.Between(message.data(), next);
  message = message.Between(next, end);
  return nullptr;
}

WireField LastField(PaddedView message, uint32_t tag) {
  WireField last;
  for (WireField field; !message.empty() && TakeField(message, kMaxNesting, field) == nullptr;) {
    if (field.tag == tag) last = field;
  }
  return last;
}

}  // namespace pinstripe
