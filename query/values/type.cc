#include "query/values/type.h"

#include <google/protobuf/descriptor.h>

#include "query/runtime/failure.h"
#include "query/values/time.h"
#include "schema/column_names.h"
#include "schema/inferred.h"

namespace pinstripe::query {

using google::protobuf::FieldDescriptor;

Type Type::Of(const google::protobuf::Descriptor& message) {
  if (message.full_name() == "google.protobuf.Timestamp") return kTimestamp;
  if (message.full_name() == "google.protobuf.Duration") return kDuration;
  return {.kind = Kind::kMessage, .message_type = &message};
}

Type Type::Of(const FieldDescriptor& field) {
  if (inferred::IsUntyped(field)) return {};
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return kBool;
    case FieldDescriptor::CPPTYPE_UINT64:
      return {Kind::kInteger, Range::kUnsigned};
    case FieldDescriptor::CPPTYPE_FLOAT:
      return {Kind::kFloat};
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return kDouble;
    case FieldDescriptor::CPPTYPE_STRING:
      return field.type() == FieldDescriptor::TYPE_STRING ? kString : kBytes;
    case FieldDescriptor::CPPTYPE_ENUM:
      return {.kind = Kind::kEnum, .enum_type = field.enum_type()};
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Of(*field.message_type());
    default:
      return kInteger;
  }
}

Int128 Type::min() const {
  if (is_time()) return -max();
  if (range == Range::kHuge) return kMinWide + 1;
  return range == Range::kUnsigned ? 0 : kMinWord;
}

Int128 Type::max() const {
  if (is_time()) return Int128{kMaxWord} * kSecond;
  if (range == Range::kHuge) return kMaxWide - 1;
  return range == Range::kSigned ? kMaxWord : kMaxUnsigned;
}

std::string Type::name() const {
  static constexpr const char* kNames[] = {"NULL",     "BOOLEAN", "BIGINT", "FLOAT", "DOUBLE",
                                           "VARCHAR",  "BLOB",    "enum",   "DATE",  "TIMESTAMP",
                                           "INTERVAL", "message", "JSON"};
  if (enum_type != nullptr) return Concat("enum ", enum_type->full_name());
  if (message_type != nullptr) return Concat("message ", message_type->full_name());
  if (range == Range::kUnsigned) return "UBIGINT";
  return range == Range::kHuge ? "HUGEINT" : kNames[static_cast<int>(kind)];
}

std::optional<MixedKind> MixedKindOf(const Type& type) {
  if (type.is_number()) return type.is_real() ? MixedKind::kReal : MixedKind::kInteger;
  if (type.is_text()) return type.kind == Kind::kString ? MixedKind::kText : MixedKind::kBytes;
  if (type.is_instant()) return MixedKind::kTime;
  return type.kind == Kind::kBool ? std::optional(MixedKind::kBool) : std::nullopt;
}

uint8_t MixedKindsOf(const Type& type) {
  if (type == kMixedNumber) return kNumberKinds;
  const std::optional<MixedKind> kind = MixedKindOf(type);
  return kind ? BitOf(*kind) : type.mixed_kinds;
}

Type TypeOf(MixedKind kind) {
  constexpr Type kTypes[] = {kBool, kHugeInteger, kDouble, kTimestamp, kString, kBytes, kString};
  return kTypes[static_cast<int>(kind)];
}

void RequireComparable(const Type& type) {
  if (type.kind != Kind::kMessage) return;
  std::vector<std::string> names;
  for (int i = 0; type.message_type != nullptr && i < type.message_type->field_count(); ++i)
    names.push_back(ColumnName(*type.message_type->field(i)));
  Fail("a message cannot be compared, sorted or grouped by, but a field of it can",
       ListFields(names));
}

Type CommonType(const Type& a, const Type& b) {
  if (a == b) return a;
  if (a.kind > b.kind) return CommonType(b, a);
  if (a.kind == Kind::kNull) return b;
  if (b.kind == Kind::kMixed && MixedKindsOf(a) != 0)
    return Type::Mixed(MixedKindsOf(a) | b.mixed_kinds);
  if (a.kind == Kind::kInteger && b.kind == Kind::kInteger) {
    return {Kind::kInteger, std::max({a.range, b.range, Range::kEither})};
  }
  if ((a.is_number() || a.kind == Kind::kBool) && b.is_number()) return b;
  if (a.is_text() && b.is_text()) return kBytes;
  if (a.is_instant() && b.is_instant()) return kTimestamp;
  if (b.kind == Kind::kEnum && a.is_number()) return CommonType(a, kInteger);
  if (b.kind == Kind::kEnum && (a.kind == Kind::kString || a.kind == Kind::kEnum)) return kString;
  Fail("cannot combine ", a.name(), " with ", b.name(), "; CAST one of them");
}

}  // namespace pinstripe::query
