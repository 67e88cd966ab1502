#include "query/expr/inferred_fields.h"

#include <absl/strings/match.h>
#include <google/protobuf/descriptor.pb.h>

#include "query/expr/mixed_calls.h"
#include "query/functions/mixed_functions.h"
#include "query/runtime/failure.h"
#include "schema/inferred.h"
#include "text/json/json_printer.h"

namespace pinstripe::query {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

const Descriptor* StoredType(const Field& field) {
  const Field* origin = &field;
  while (origin->column == nullptr && origin->source != nullptr) origin = origin->source;
  return origin->column != nullptr ? origin->column->message_type() : nullptr;
}

// Null unless it is a message of an inferred schema.
const Descriptor* InferredType(const Field& field) {
  const Descriptor* type = StoredType(field);
  return type != nullptr && inferred::IsInferred(*type) ? type : nullptr;
}

const FieldDescriptor* StoredField(const Field& field) {
  return field.column != nullptr ? field.column->field() : nullptr;
}

bool HasMixedMark(const Field& field) {
  return StoredField(field) != nullptr && inferred::IsMixed(*StoredField(field));
}

// Whether it is a message with a field, its arm, for each kind of value.
bool HasArms(const Field& field) {
  const Descriptor* type = field.type.kind == Kind::kMessage ? StoredType(field) : nullptr;
  if (type == nullptr || (field.column != nullptr && field.column->kept_as_bytes())) return false;
  return inferred::IsVariant(*type) || type->full_name() == "google.protobuf.Value" ||
         (type->name() == "AnyValue" && absl::StartsWith(type->full_name(), "opentelemetry."));
}

Field* ArmOf(Field& variant, inferred::Arm arm) {
  const auto* field = InferredType(variant)->FindFieldByNumber(arm);
  return field != nullptr ? FindChild(variant, Std(field->name())) : nullptr;
}

// The arms that can hold a value.
std::vector<Field*> ArmsOf(Field& message) {
  std::vector<Field*> arms;
  const Descriptor& type = *StoredType(message);
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    // The one enum is google.protobuf.NullValue.
    if (field.enum_type() != nullptr || inferred::IsSpelling(field) || inferred::IsUntyped(field))
      continue;
    if (Field* arm = FindChild(message, Std(field.name()))) arms.push_back(arm);
  }
  return arms;
}

// True where `field` occurs, within the scope of `holder`.
const Expr* Occurs(ExprBuilder& builder, Field& field, const Field& holder) {
  const Expr* present = builder.Not(builder.IsNull(builder.Read(*Presence(field))));
  return field.repeated ? builder.Some(present, *holder.scope) : present;
}

const Expr* OnlyWhere(ExprBuilder& builder, const Expr* condition, const Expr* value) {
  return builder.Case({condition, value, builder.Null(value->type)});
}

// A message as JSON, but a string without its quotes.
const Expr* JsonText(ExprBuilder& builder, Field& message) {
  const auto print = [&type = *StoredType(message)](const Call& call) {
    ValueStore& out = call.arena.NewStore(Storage::kText);
    JsonPrinter printer;
    Buffer<char> json;
    for (uint32_t row = 0; row < call.size; ++row, json.clear()) {
      Check(printer.Print(type, call.args[0].text(row), json));
      out.AppendText(json[0] == '"' ? json.view().substr(1, json.size() - 2) : json.view());
    }
    return out.view();
  };
  return builder.Apply("json", Fallible({kString, print}), {builder.Read(message)});
}

// Strings among which are times.
const Expr* ReadMarkedStrings(ExprBuilder& builder, Field& field) {
  const Expr* written = builder.Read(field);
  MixedParts parts{.as_written = written};
  parts[MixedKind::kTime] = builder.Apply("inferred", InferredTime(), {written});
  parts[MixedKind::kText] = OnlyWhere(builder, builder.IsNull(parts[MixedKind::kTime]), written);
  return builder.Mixed(parts, builder.Apply("inferred", InferredTimeOrText(), {written}));
}

// Doubles among which are integers, as their spellings tell.
const Expr* ReadMarkedDoubles(ExprBuilder& builder, Field& field) {
  Field* spelling = Spelling(field);
  const Expr* stored = builder.Read(field);
  if (spelling == nullptr)
    return Unpacked(builder, builder.Apply("key", Retyped(kMixedNumber), {stored}));
  const auto spells_integer = [](const RowArguments& row, ValueStore& out) {
    const std::string_view text = row.text(0);
    out.AppendInteger(text == "%d" || text.find_first_not_of("-0123456789") == text.npos);
  };
  MixedParts parts{.as_double = stored};
  parts[MixedKind::kInteger] = OnlyWhere(
      builder,
      builder.Apply("spells integer", RowWise(kBool, spells_integer), {builder.Read(*spelling)}),
      builder.Cast(stored, CastTarget::Of(kInteger), /*or_null=*/true));
  parts[MixedKind::kReal] = stored;
  return builder.Mixed(parts);
}

void AddPart(ExprBuilder& builder, const Expr* value, const Expr*& part) {
  part = part != nullptr ? builder.Coalesce({part, value}) : value;
}

const Expr* ReadArms(ExprBuilder& builder, Field& message) {
  const std::vector<Field*> arms = ArmsOf(message);
  if (arms.empty()) return builder.NullLike(builder.Read(*Presence(message)), {});
  const bool is_variant = IsVariant(message);
  const auto has_digits = [&](const Field* arm) {
    return is_variant && arm == ArmOf(message, inferred::kBigIntegerArm);
  };
  if (arms.size() == 1 && !has_digits(arms[0])) return ReadValue(builder, *arms[0]);
  MixedParts parts;
  Exprs is_compound;
  Exprs written;
  for (Field* arm : arms) {
    if (arm->type.kind == Kind::kMessage || arm->repeated) {
      is_compound.push_back(Occurs(builder, *arm, message));
      continue;
    }
    const Expr* value = ReadValue(builder, *arm);
    if (has_digits(arm)) value = builder.Cast(value, CastTarget::Of(kHugeInteger));
    const MixedParts of_arm = builder.PartsOf(value);
    for (const MixedKind kind : kMixedKinds) {
      if (of_arm[kind] != nullptr) AddPart(builder, of_arm[kind], parts[kind]);
    }
    if (of_arm.as_written != nullptr) written.push_back(of_arm.as_written);
    if (value->type.is_instant())
      written.push_back(
          OnlyWhere(builder, Occurs(builder, *arm, message), JsonText(builder, message)));
  }
  if (!is_compound.empty())
    parts[MixedKind::kJson] =
        OnlyWhere(builder, builder.Or(is_compound), JsonText(builder, message));
  const Expr* value = builder.Mixed(parts);
  if (written.empty()) return value;
  written.push_back(builder.Cast(value, CastTarget::Of(kString)));
  parts.as_written = builder.Coalesce(written);
  return builder.Mixed(parts, value);
}

}  // namespace

bool IsVariant(const Field& field) {
  const Descriptor* type = InferredType(field);
  return type != nullptr && inferred::IsVariant(*type);
}

bool IsInferredMap(const Field& field) {
  const Descriptor* type = InferredType(field);
  return type != nullptr && type->options().map_entry() && field.repeated;
}

bool IsInferredObject(const Field& field) {
  const Descriptor* type = InferredType(field);
  return type != nullptr && !type->options().map_entry() && !inferred::IsVariant(*type);
}

bool IsCompoundArm(const Field& field) {
  const FieldDescriptor* stored = StoredField(field);
  return stored != nullptr && inferred::IsVariant(*stored->containing_type()) &&
         (stored->number() == inferred::kObjectArm || stored->number() == inferred::kArrayArm);
}

bool IsInferredValue(const Field& field) {
  const FieldDescriptor* stored = StoredField(field);
  return stored != nullptr && inferred::IsInferred(*stored->containing_type());
}

bool StoresMixedValues(const Field& field) { return HasArms(field) || HasMixedMark(field); }

Field& ObjectIn(Field& field) {
  if (!IsVariant(field)) return field;
  if (Field* object = ArmOf(field, inferred::kObjectArm)) return *object;
  Field* array = ArmOf(field, inferred::kArrayArm);
  return array != nullptr ? ObjectIn(*array) : field;
}

Field* ListIn(Field& field) {
  if (field.repeated) return &field;
  Field* array = IsVariant(field) ? ArmOf(field, inferred::kArrayArm) : nullptr;
  return array != nullptr && array->type.kind != Kind::kNull ? array : nullptr;
}

const Expr* ReadValue(ExprBuilder& builder, Field& field) {
  if (HasArms(field)) return ReadArms(builder, field);
  if (!HasMixedMark(field)) return Unpacked(builder, builder.Read(field));
  return field.type == kString ? ReadMarkedStrings(builder, field)
                               : ReadMarkedDoubles(builder, field);
}

const Expr* ShownValue(ExprBuilder& builder, Field& field) {
  if (!StoresMixedValues(field) || !IsInferredValue(field)) return nullptr;
  // These arms hold what no value of an expression can: a list, or more digits than 128 bits have.
  if (IsVariant(field) && (ArmOf(field, inferred::kArrayArm) != nullptr ||
                           ArmOf(field, inferred::kBigIntegerArm) != nullptr))
    return nullptr;
  const Expr* value = ReadValue(builder, field);
  return value->type.kind != Kind::kMessage && value->scope == field.scope ? value : nullptr;
}

const Expr* ReadPresence(ExprBuilder& builder, Field& field) {
  if (!HasArms(field)) {
    Field* presence = Presence(field);
    return presence != nullptr ? builder.Read(*presence) : builder.Integer(1, kBool);
  }
  Exprs is_set;
  for (Field* arm : ArmsOf(field)) is_set.push_back(Occurs(builder, *arm, field));
  if (Field* spelling = IsVariant(field) ? ArmOf(field, inferred::kSpellingArm) : nullptr) {
    // An empty list is an item of the list around it, but a key that holds one has no value.
    is_set.push_back(field.repeated
                         ? Occurs(builder, *spelling, field)
                         : builder.PlainCall("<>", {builder.Read(*spelling), builder.Text("[]")}));
  }
  if (is_set.empty()) return builder.NullLike(builder.Read(*Presence(field)), kBool);
  return OnlyWhere(builder, builder.Or(is_set), builder.Integer(1, kBool));
}

}  // namespace pinstripe::query
