// The protobuf wire format, as libprotobuf reads it. Raw pointers point into a PaddedView.
#pragma once

#include <google/protobuf/descriptor.h>

#include <cstdint>

#include "base/bytes.h"
#include "schema/limits.h"

namespace pinstripe {

enum class WireType : uint8_t {
  kVarint = 0,
  kFixed64 = 1,
  kDelimited = 2,
  kStartGroup = 3,
  kEndGroup = 4,
  kFixed32 = 5
};

inline uint32_t MakeTag(uint32_t number, WireType type) {
  return number << 3 | static_cast<uint32_t>(type);
}
inline uint32_t NumberOf(uint32_t tag) { return tag >> 3; }
inline WireType WireTypeOf(uint32_t tag) { return static_cast<WireType>(tag & 7); }

// Of a single, unpacked value.
WireType WireTypeOf(const google::protobuf::FieldDescriptor& field);

// Whether a number that the field's enum does not name becomes an unknown field.
bool HasClosedEnum(const google::protobuf::FieldDescriptor& field);
bool MustBeUtf8(const google::protobuf::FieldDescriptor& field);

// Turns a varint or fixed-width value of the field into the form that its ValueKind holds.
inline uint64_t NumberFromWire(google::protobuf::FieldDescriptor::Type type, uint64_t wire) {
  using google::protobuf::FieldDescriptor;
  switch (type) {
    case FieldDescriptor::TYPE_INT32:
    case FieldDescriptor::TYPE_SFIXED32:
    case FieldDescriptor::TYPE_ENUM:
      return static_cast<int32_t>(wire);
    case FieldDescriptor::TYPE_UINT32:
      return static_cast<uint32_t>(wire);
    case FieldDescriptor::TYPE_SINT32:
      return static_cast<int32_t>(UnZigZag(static_cast<uint32_t>(wire)));
    case FieldDescriptor::TYPE_SINT64:
      return UnZigZag(wire);
    case FieldDescriptor::TYPE_BOOL:
      return wire != 0 ? 1 : 0;
    default:
      return wire;
  }
}

// Reads a tag or a length, which has at most five bytes. Returns null if it has more.
inline const char* ReadShortVarint(const char* from, uint64_t& value) {
  value = static_cast<uint8_t>(*from);
  if (value < 0x80) [[likely]]
    return from + 1;
  value += (static_cast<uint8_t>(from[1]) - 1) * 128;
  if (static_cast<uint8_t>(from[1]) < 0x80) [[likely]]
    return from + 2;
  const char* end = ReadVarint(from, value);
  return end != nullptr && end - from <= 5 ? end : nullptr;
}

// Reads a length and checks that so many bytes come before `end`. Returns null if not.
inline const char* ReadLength(const char* from, const char* end, uint64_t& length) {
  from = ReadShortVarint(from, length);
  return from != nullptr && static_cast<ptrdiff_t>(length) <= end - from ? from : nullptr;
}

// Reads a varint, or a value of fixed width. The result may lie past the end, or be null.
inline const char* ReadNumber(const char* from, WireType type, uint64_t& value) {
  if (type == WireType::kVarint) return ReadVarint(from, value);
  value = type == WireType::kFixed32 ? Load<uint32_t>(from) : Load<uint64_t>(from);
  return from + (type == WireType::kFixed32 ? 4 : 8);
}

// Writes the length of what lies from `length + 1` to `end` into the one byte left for it, moving
// those bytes up if it takes more. Returns their new end.
inline char* CloseLength(char* length, char* end) {
  const size_t size = end - length - 1;
  if (size < 0x80) [[likely]] {
    *length = static_cast<char>(size);
    return end;
  }
  char varint[kMaxVarintBytes];
  const size_t varint_size = WriteVarint(size, varint) - varint;
  std::memmove(length + varint_size, length + 1, size);
  for (size_t i = 0; i < varint_size; ++i) length[i] = varint[i];
  return end + varint_size - 1;
}

struct WireField {
  uint32_t tag = 0;
  uint64_t number = 0;  // The value, if it is a varint or of fixed width.
  PaddedView payload;   // What a length or a group encloses, or the bytes of the number.
  PaddedView whole;     // From the tag on.
};

// Takes one field off the front of `message`, which must not be empty. Groups may nest
// `depth_left` deep. Returns null, or what is wrong with the field.
const char* TakeField(PaddedView& message, int depth_left, WireField& field);

// The last field of a well-formed message that has this tag; if there is none, all is zero or
// empty.
WireField LastField(PaddedView message, uint32_t tag);

}  // namespace pinstripe
