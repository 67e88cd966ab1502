#include "arrow_io/field_encoder.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>

#include "arrow_io/decimals.h"
#include "arrow_io/notes.h"
#include "base/text/suggest.h"
#include "query/functions/cast.h"
#include "query/runtime/failure.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "schema/column.h"
#include "table/field_types.h"

namespace pinstripe::arrow_io {
namespace {

namespace pb = google::protobuf;
using query::Concat;
using query::Fail;
using query::Int128;
using Kind = ArrowType::Kind;

// Appends what `fill` does, after its length.
template <typename Fill>
void AppendWithLength(Buffer<char>& out, Fill fill) {
  const size_t length = out.size();
  out.Extend(1);
  fill();
  out.reserve(out.size() + kMaxVarintBytes);
  out.resize(CloseLength(&out[length], out.end()) - out.data());
}

std::string DeclaredType(const pb::FieldDescriptor& field) {
  return (field.is_repeated() ? "repeated " : "") + TypeNameOf(field);
}

void AppendTag(uint32_t tag, Buffer<char>& out) {
  tag < 0x80 ? out.push_back(static_cast<char>(tag)) : AppendVarint(out, tag);
}

}  // namespace

FieldEncoder::FieldEncoder(const InColumn& rows, const pb::Descriptor& type) : column_(&rows) {
  BindMembers(type);
}

FieldEncoder::FieldEncoder(const InColumn& column, const Field& field, bool is_item)
    : column_(&column),
      field_(&field),
      form_(ChooseForm(is_item)),
      wire_type_(WireTypeOf(field)),
      tag_(MakeTag(field.number(), wire_type_)),
      is_packed_(field.is_packed()),
      zigzags_(field.type() == Field::TYPE_SINT32 || field.type() == Field::TYPE_SINT64),
      is_closed_enum_(field.enum_type() != nullptr && HasClosedEnum(field)),
      oneof_(field.real_containing_oneof()) {
  const Field::CppType type = field.cpp_type();
  const bool is_signed = type != Field::CPPTYPE_UINT32 && type != Field::CPPTYPE_UINT64;
  const int bits = type == Field::CPPTYPE_INT64 || type == Field::CPPTYPE_UINT64 ? 64 : 32;
  least_ = is_signed ? -(Int128{1} << (bits - 1)) : 0;
  greatest_ = least_ + (Int128{1} << bits) - 1;
  if (form_ == Form::kMessage) {
    BindMembers(*field.message_type());
  } else if (form_ == Form::kWrapper) {
    inner_.push_back({column, *field.message_type()->field(0), false});
  } else if (form_ == Form::kList) {
    inner_.push_back({column.children[0], field, true});
    nulls_ = NullsOf(field);
  }
}

FieldEncoder::Form FieldEncoder::ChooseForm(bool is_item) const {
  const ArrowType& from = column_->type;
  const query::Kind to = query::Type::Of(*field_).kind;
  const pb::Descriptor* message = field_->message_type();
  const bool is_number = from.is_integer() || from.kind == Kind::kReal;
  if (from.kind == Kind::kNull) return Form::kNothing;
  if (field_->is_repeated() && !is_item) {
    if (from.is_list()) return Form::kList;
  } else if (from.is_list()) {
    if (NoteOf(*field_) == kWrapperNote && message != nullptr && message->field_count() > 0)
      return Form::kWrapper;
  } else if (message != nullptr) {
    if (from.kind == Kind::kStruct) return Form::kMessage;
    if (from.kind == Kind::kBinary) return Form::kText;
    if (from.kind == Kind::kBool && message->field_count() == 0) return Form::kEmptyMessage;
    if (from.kind == Kind::kTimestamp && to == query::Kind::kTimestamp) return Form::kTime;
    if (from.kind == Kind::kDuration && to == query::Kind::kDuration) return Form::kTime;
  } else if (to == query::Kind::kString || to == query::Kind::kBytes) {
    if (from.is_text()) return Form::kText;
    if (from.kind == Kind::kDecimal) return Form::kDecimalText;
  } else if (to == query::Kind::kBool) {
    if (from.kind == Kind::kBool) return Form::kInteger;
  } else if (to == query::Kind::kEnum && from.kind == Kind::kString) {
    return Form::kEnumByName;
  } else if (is_number || (from.kind == Kind::kDecimal &&
                           (from.decimal_scale == 0 || to == query::Kind::kDouble))) {
    return to == query::Kind::kFloat || to == query::Kind::kDouble ? Form::kReal : Form::kInteger;
  }
  Fail("column ", column_->path, " (Arrow format '", column_->format, "') cannot go into ",
       field_->full_name(), ", which is ", DeclaredType(*field_));
}

void FieldEncoder::BindMembers(const pb::Descriptor& type) {
  absl::flat_hash_map<std::string, const Field*> fields;
  std::vector<std::string> names;
  for (const Field* field : FieldsOf(type)) {
    names.push_back(field->is_extension() ? Concat("(", field->full_name(), ")")
                                          : ColumnNameOf(*field));
    fields[names.back()] = field;
    fields.emplace(field->json_name(), field);
  }
  // Writers of Arrow name a map's key and value as they please.
  const bool is_entry =
      field_ != nullptr && (field_->is_map() || NoteOf(*field_) == kMapNote) &&
      column_->children.size() == 2 && type.field_count() == 2 &&
      !(fields.contains(column_->children[0].name) && fields.contains(column_->children[1].name));
  for (size_t i = 0; i < column_->children.size(); ++i) {
    const InColumn& member = column_->children[i];
    if (member.name == kUnknownFieldsName && fields[member.name] == nullptr &&
        member.type.kind == Kind::kList && member.children[0].type.kind == Kind::kBinary) {
      unknown_fields_index_ = i;
      continue;
    }
    const Field* field = is_entry ? type.field(static_cast<int>(i)) : fields[member.name];
    if (field == nullptr) {
      Fail("column ", member.path, " has no field in ", type.full_name(),
           SuggestNearest(member.name, names));
    }
    inner_.push_back({member, *field, false});
    inner_.back().child_index_ = i;
  }
  const auto number_of = [](const FieldEncoder& member) { return member.field_->number(); };
  std::ranges::sort(inner_, {}, number_of);
  if (const auto twin = std::ranges::adjacent_find(inner_, {}, number_of); twin != inner_.end())
    Fail("two columns go into ", twin->field_->full_name());
}

void FieldEncoder::AppendFields(ArrayValue cell, Buffer<char>& out) const {
  absl::InlinedVector<const pb::OneofDescriptor*, 4> chosen;
  for (const FieldEncoder& member : inner_) {
    const ArrayValue value =
        member.column_->At(*cell.array->children[member.child_index_], cell.index);
    if (member.oneof_ != nullptr && !value.is_null()) {
      if (std::ranges::count(chosen, member.oneof_) > 0)
        Fail("column ", member.column_->path, " is set beside another of the oneof ",
             member.oneof_->name());
      chosen.push_back(member.oneof_);
    }
    if (value.is_null() && field_ != nullptr && field_->is_map()) member.Refuse("NULL");
    member.Append(value, out);
  }
  if (unknown_fields_index_) AppendUnknownFields(cell, out);
}

void FieldEncoder::AppendUnknownFields(ArrayValue message, Buffer<char>& out) const {
  const InColumn& list = column_->children[*unknown_fields_index_];
  const ArrayValue cell = list.At(*message.array->children[*unknown_fields_index_], message.index);
  if (cell.is_null()) return;
  const auto [begin, end] = list.Extent(cell);
  for (int64_t i = begin; i < end; ++i) {
    const ArrayValue field = list.children[0].At(*cell.array->children[0], i);
    if (!field.is_null()) out.Append(list.children[0].Text(field));
  }
}

void FieldEncoder::Append(ArrayValue cell, Buffer<char>& out) const {
  if (form_ == Form::kList) return AppendList(cell, out);
  if (cell.is_null()) return;
  AppendTag(tag_, out);
  AppendValue(cell, out);
}

void FieldEncoder::AppendList(ArrayValue cell, Buffer<char>& out) const {
  const FieldEncoder& items = inner_[0];
  absl::InlinedVector<int64_t, 4> gaps;
  if (cell.is_null()) {
    if (nulls_ == nullptr && field_->file()->package() == kDerivedPackage) Refuse("NULL");
    if (nulls_ == nullptr) return;
    gaps.push_back(kWholeListIsNull);
  } else if (const auto extent = column_->Extent(cell); extent.first < extent.second) {
    const auto append_items = [&] {
      for (int64_t i = extent.first; i < extent.second; ++i) {
        const ArrayValue item = items.column_->At(*cell.array->children[0], i);
        if (item.is_null()) {
          if (nulls_ == nullptr) Refuse("a NULL item");
          gaps.push_back(i - extent.first);
          continue;
        }
        if (!is_packed_) AppendTag(tag_, out);
        items.AppendValue(item, out);
      }
    };
    if (is_packed_) AppendTag(MakeTag(field_->number(), WireType::kDelimited), out);
    is_packed_ ? AppendWithLength(out, append_items) : append_items();
  }
  if (gaps.empty()) return;
  AppendTag(MakeTag(nulls_->number(), WireType::kDelimited), out);
  AppendWithLength(out, [&] {
    for (const int64_t gap : gaps) AppendVarint(out, ZigZag(static_cast<uint64_t>(gap)));
  });
}

// All that follows the tag.
void FieldEncoder::AppendValue(ArrayValue cell, Buffer<char>& out) const {
  if (wire_type_ == WireType::kStartGroup) {
    AppendPayload(cell, out);
    return AppendTag(MakeTag(field_->number(), WireType::kEndGroup), out);
  }
  if (form_ == Form::kText) return AppendDelimited(out, column_->Text(cell));
  if (wire_type_ == WireType::kDelimited)
    return AppendWithLength(out, [&] { AppendPayload(cell, out); });
  const uint64_t number = form_ == Form::kReal ? RealOnWire(cell) : IntegerOnWire(cell);
  if (wire_type_ == WireType::kVarint) return AppendVarint(out, number);
  wire_type_ == WireType::kFixed64 ? AppendFixed(out, number)
                                   : AppendFixed(out, static_cast<uint32_t>(number));
}

void FieldEncoder::AppendPayload(ArrayValue cell, Buffer<char>& out) const {
  const ArrowType& type = column_->type;
  if (form_ == Form::kMessage) return AppendFields(cell, out);
  if (form_ == Form::kWrapper) return inner_[0].Append(cell, out);
  if (form_ == Form::kText) return out.Append(column_->Text(cell));
  if (form_ == Form::kDecimalText)
    return out.Append(DecimalText(column_->Integer(cell), type.decimal_scale));
  if (form_ == Form::kEmptyMessage) return cell.Bit(1) ? void() : Refuse("false");
  const query::Type& time_type =
      type.kind == Kind::kTimestamp ? query::kTimestamp : query::kDuration;
  const Int128 time = column_->Integer(cell) * type.tick_nanoseconds;
  // The years 1 to 9999, and 10,000 years either way, as the two messages are specified.
  const auto [least, greatest] = time_type.is_instant() ? std::pair(-62135596800, 253402300799)
                                                        : std::pair(-315576000000, 315576000000);
  if (time < Int128{least} * query::kSecond || time >= Int128{greatest + 1} * query::kSecond)
    Refuse(Concat(query::FormatInteger(time / query::kSecond), " seconds"));
  query::AppendTimeMessage(time_type, time, out);
}

uint64_t FieldEncoder::IntegerOnWire(ArrayValue cell) const {
  Int128 value = 0;
  if (column_->type.kind == Kind::kBool) return cell.Bit(1) ? 1 : 0;
  if (column_->type.kind == Kind::kReal) {
    const double real = column_->Real(cell);
    if (std::trunc(real) != real || std::abs(real) > 0x1p64) Refuse(Concat(real));
    value = static_cast<Int128>(real);
  } else if (form_ == Form::kEnumByName) {
    const std::string name(column_->Text(cell));
    const pb::EnumValueDescriptor* named = field_->enum_type()->FindValueByName(name);
    const std::optional<Int128> number =
        named != nullptr ? named->number() : query::ParseInteger(name);
    if (!number) Refuse(query::Excerpt(name));
    value = *number;
  } else {
    value = column_->Integer(cell);
  }
  if (value < least_ || value > greatest_ ||
      (is_closed_enum_ &&
       field_->enum_type()->FindValueByNumber(static_cast<int>(value)) == nullptr))
    Refuse(query::FormatInteger(value));
  return zigzags_ ? ZigZag(static_cast<uint64_t>(value)) : static_cast<uint64_t>(value);
}

uint64_t FieldEncoder::RealOnWire(ArrayValue cell) const {
  if (const int scale = column_->type.decimal_scale; scale > 0) {
    const std::optional<double> real = RealOfDigits(column_->Integer(cell), scale);
    if (!real)
      Refuse(Concat("all of ", DecimalText(column_->Integer(cell), scale), "; cast it to string"));
    return std::bit_cast<uint64_t>(*real);
  }
  const bool is_real = column_->type.kind == Kind::kReal;
  const double real = is_real ? column_->Real(cell) : static_cast<double>(column_->Integer(cell));
  if (!is_real &&
      (std::abs(real) >= 0x1p127 || static_cast<Int128>(real) != column_->Integer(cell)))
    Refuse(query::FormatInteger(column_->Integer(cell)));
  if (wire_type_ == WireType::kFixed64) return std::bit_cast<uint64_t>(real);
  const auto narrow = static_cast<float>(real);
  if (narrow != real && !std::isnan(real)) Refuse(Concat("exactly ", real));
  return std::bit_cast<uint32_t>(narrow);
}

void FieldEncoder::Refuse(std::string_view value) const {
  Fail("column ", column_->path, ": ", DeclaredType(*field_), " cannot hold ", value);
}

}  // namespace pinstripe::arrow_io
