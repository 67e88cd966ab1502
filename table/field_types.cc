#include "table/field_types.h"

#include <cstdint>
#include <utility>

namespace pinstripe {
namespace {

using Field = google::protobuf::FieldDescriptor;

// One type stands for all that are encoded alike.
FieldType FamilyOf(FieldType type) {
  switch (type) {
    case Field::TYPE_INT32:
    case Field::TYPE_UINT32:
    case Field::TYPE_UINT64:
    case Field::TYPE_BOOL:
    case Field::TYPE_ENUM:
      return Field::TYPE_INT64;
    case Field::TYPE_SINT32:
      return Field::TYPE_SINT64;
    case Field::TYPE_SFIXED32:
      return Field::TYPE_FIXED32;
    case Field::TYPE_SFIXED64:
      return Field::TYPE_FIXED64;
    case Field::TYPE_STRING:
    case Field::TYPE_MESSAGE:
      return Field::TYPE_BYTES;
    default:
      return type;
  }
}

FieldType WiderVarint(FieldType later, FieldType earlier) {
  if (earlier == Field::TYPE_BOOL) return later;
  if (later == Field::TYPE_BOOL) return earlier == Field::TYPE_ENUM ? Field::TYPE_INT32 : earlier;
  const auto is_int32 = [](FieldType type) {
    return type == Field::TYPE_INT32 || type == Field::TYPE_ENUM;
  };
  if ((is_int32(later) && is_int32(earlier)) || later == Field::TYPE_UINT64) return later;
  return later == Field::TYPE_UINT32 && earlier == Field::TYPE_UINT64 ? earlier : Field::TYPE_INT64;
}

}  // namespace

bool AreCompatible(FieldType a, FieldType b) {
  if (FamilyOf(a) != FamilyOf(b)) return false;
  return FamilyOf(a) != Field::TYPE_BYTES || a == b || a == Field::TYPE_BYTES ||
         b == Field::TYPE_BYTES;
}

FieldType WiderType(FieldType later, FieldType earlier) {
  if (later == earlier) return later;
  switch (FamilyOf(later)) {
    case Field::TYPE_INT64:
      return WiderVarint(later, earlier);
    case Field::TYPE_SINT64:
      return Field::TYPE_SINT64;
    case Field::TYPE_BYTES:
      return later == Field::TYPE_MESSAGE || earlier == Field::TYPE_MESSAGE ? Field::TYPE_MESSAGE
                                                                            : Field::TYPE_BYTES;
    default:
      return later;
  }
}

IntegerRange RangeOf(FieldType type) {
  switch (Field::TypeToCppType(type)) {
    case Field::CPPTYPE_BOOL:
      return {0, 1};
    case Field::CPPTYPE_ENUM:
    case Field::CPPTYPE_INT32:
      return {INT32_MIN, INT32_MAX};
    case Field::CPPTYPE_UINT32:
      return {0, UINT32_MAX};
    case Field::CPPTYPE_INT64:
      return {INT64_MIN, INT64_MAX};
    case Field::CPPTYPE_UINT64:
      return {0, UINT64_MAX};
    default:
      return {};
  }
}

bool HoldsAll(FieldType wide, FieldType narrow) {
  return RangeOf(wide).Contains(RangeOf(narrow).least) &&
         RangeOf(wide).Contains(RangeOf(narrow).greatest);
}

FieldType WithOtherSign(FieldType type) {
  for (const auto& [is_signed, is_unsigned] :
       {std::pair(Field::TYPE_INT64, Field::TYPE_UINT64),
        std::pair(Field::TYPE_SFIXED32, Field::TYPE_FIXED32),
        std::pair(Field::TYPE_SFIXED64, Field::TYPE_FIXED64)}) {
    if (type == is_signed) return is_unsigned;
    if (type == is_unsigned) return is_signed;
  }
  return type;
}

std::string TypeNameOf(const Field& field) {
  if (field.message_type() != nullptr) return std::string(field.message_type()->full_name());
  if (field.enum_type() != nullptr) return std::string(field.enum_type()->full_name());
  return std::string(field.type_name());
}

}  // namespace pinstripe
