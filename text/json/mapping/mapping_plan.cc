#include "text/json/mapping/mapping_plan.h"

#include <absl/strings/match.h>

#include <limits>

#include "schema/column.h"

namespace pinstripe::json {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

FieldMapping::Kind KindOf(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_STRING:
      return FieldMapping::Kind::kString;
    case FieldDescriptor::TYPE_INT32:
    case FieldDescriptor::TYPE_INT64:
    case FieldDescriptor::TYPE_UINT32:
    case FieldDescriptor::TYPE_UINT64:
      return FieldMapping::Kind::kVarint;
    case FieldDescriptor::TYPE_MESSAGE:
      return FieldMapping::Kind::kMessage;
    case FieldDescriptor::TYPE_GROUP:
      return FieldMapping::Kind::kGroup;
    default:
      return FieldMapping::Kind::kOtherScalar;
  }
}

FieldMapping::Count CountOf(const FieldDescriptor& field) {
  if (!field.is_repeated()) return FieldMapping::Count::kOne;
  if (field.is_map()) return FieldMapping::Count::kMap;
  return field.is_packed() ? FieldMapping::Count::kPackedList : FieldMapping::Count::kList;
}

bool TakesNull(const FieldDescriptor& field) {
  if (field.enum_type() != nullptr)
    return field.enum_type()->full_name() == "google.protobuf.NullValue";
  return field.message_type() != nullptr &&
         field.message_type()->well_known_type() == Descriptor::WELLKNOWNTYPE_VALUE;
}

size_t HexDigitsOf(const FieldDescriptor& field) {
  if (!absl::StartsWith(field.full_name(), "opentelemetry.proto.")) return 0;
  if (field.name() == "trace_id" || field.name() == "profile_id") return 32;
  return field.name() == "span_id" || field.name() == "parent_span_id" ? 16 : 0;
}

template <typename Integer>
void SetRange(FieldMapping& plan) {
  plan.min = std::numeric_limits<Integer>::min();
  plan.max = std::numeric_limits<Integer>::max();
}

}  // namespace

FieldMapping::FieldMapping(const FieldDescriptor& field)
    : kind(KindOf(field)),
      count(CountOf(field)),
      type(field.type()),
      takes_null(TakesNull(field)),
      tag(field.number(), count == Count::kPackedList ? WireType::kDelimited : WireTypeOf(field)),
      field(&field),
      hex_digits(HexDigitsOf(field)) {
  SetRange<int32_t>(*this);
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_INT64) SetRange<int64_t>(*this);
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32) SetRange<uint32_t>(*this);
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_UINT64) SetRange<uint64_t>(*this);
  for (int i = 0; field.enum_type() != nullptr && i < field.enum_type()->value_count(); ++i) {
    const auto& value = *field.enum_type()->value(i);
    enum_numbers.emplace(Std(value.name()), value.number());
  }
}

MessageMapping::MessageMapping(const Descriptor& type, int depth)
    : type(type), depth(depth), well_known(type.well_known_type()) {
  for (const FieldDescriptor* field : FieldsOf(type)) fields.emplace_back(*field);
  // A schema may define something else under a well-known name.
  if (fields.size() < (well_known == Descriptor::WELLKNOWNTYPE_VALUE ? 6 : 1))
    well_known = Descriptor::WELLKNOWNTYPE_UNSPECIFIED;

  std::vector<uint64_t*> oneofs(type.oneof_decl_count());
  for (FieldMapping& plan : fields) {
    const FieldDescriptor& field = *plan.field;
    plan.given_in = &plan.last_object;
    if (field.containing_oneof() != nullptr) {
      uint64_t*& shared = oneofs[field.containing_oneof()->index()];
      plan.given_in = shared = shared != nullptr ? shared : plan.given_in;
    }
    keys.Add(field.is_extension() ? absl::StrCat("[", field.full_name(), "]")
                                  : std::string(field.name()),
             &plan);
  }
  // Where one field's JSON name is another's declared name, the declared one wins, as `cat` prints
  // it.
  for (FieldMapping& plan : fields) {
    const std::string_view name = Std(plan.field->json_name());
    if (!plan.field->is_extension() && keys.Find(name) == nullptr) keys.Add(name, &plan);
  }
}

}  // namespace pinstripe::json
