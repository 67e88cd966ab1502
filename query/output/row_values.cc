#include "query/output/row_values.h"

#include "base/scratch.h"
#include "query/values/mixed.h"
#include "query/values/text.h"

namespace pinstripe::query {
namespace {

void SetMixed(const MixedValue& mixed, Value& value) {
  using To = Value::Kind;
  // In the order of MixedKind.
  constexpr To kKinds[] = {To::kBool,   To::kInteger, To::kDouble, To::kTimestamp,
                           To::kString, To::kBytes,   To::kMessage};
  value.kind = kKinds[static_cast<int>(mixed.kind)];
  value.integer = mixed.integer;
  value.real = mixed.real;
  value.text = mixed.text;
}

void SetScalar(const Type& type, const Vector& values, uint32_t row, Value& value) {
  using To = Value::Kind;
  if (type.kind == Kind::kMixed) {
    SetMixed(MixedValue::At(type, values, row), value);
  } else if (type.is_real()) {
    value.kind = To::kDouble;
    value.real = values.real(row);
  } else if (type.is_text()) {
    value.kind = type.kind == Kind::kString ? To::kString : To::kBytes;
    value.text = values.text(row);
  } else {
    value.kind = type.kind == Kind::kInteger ? To::kInteger
                 : type.kind == Kind::kEnum  ? To::kEnum
                 : type.kind == Kind::kDate  ? To::kDate
                 : type.is_instant()         ? To::kTimestamp
                 : type.is_time()            ? To::kDuration
                 : type.kind == Kind::kBool  ? To::kBool
                                             : To::kInteger;
    value.integer = values.integer(row);
    if (type.kind == Kind::kEnum) value.text = FormatValue(type, values, row);
  }
}

}  // namespace

void SetCell(ResultBatch& batch, const LayoutColumn& column, uint32_t row, JsonWriter& json,
             Value& value, size_t depth) {
  const Member& member = column.member;
  if (depth < column.lists.size()) {
    const auto [begin, end] = batch.Within(*column.lists[depth], row);
    value.kind = Value::Kind::kList;
    value.items.resize(end - begin);
    for (uint32_t item = begin; item < end; ++item)
      SetCell(batch, column, item, json, value.items[item - begin], depth + 1);
  } else if (!member.is_map && batch.IsNull(member, row)) {
    value = {};
  } else if (member.type().kind != Kind::kMessage) {
    SetScalar(member.type(), batch.values(member), row, value);
  } else {
    Scratch<char> text;
    json.AppendCell(batch, column, row, text, depth);
    value.kind = Value::Kind::kMessage;
    value.text = text.view();
  }
}

}  // namespace pinstripe::query
