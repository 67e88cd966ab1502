#include "text/text_format/text_printer.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_cat.h>

#include <bit>
#include <cmath>

#include "base/byte_set.h"
#include "base/status.h"
#include "text/value_text.h"

namespace pinstripe {
namespace {

using google::protobuf::FieldDescriptor;

std::string KeyOf(const FieldDescriptor& field) {
  return absl::StrCat(field.is_extension()
                          ? absl::StrCat("[", field.PrintableNameForExtension(), "]")
                          : std::string(field.name()),
                      field.message_type() != nullptr ? " {" : ": ");
}

void AppendQuoted(std::string_view text, Buffer<char>& out) {
  static constexpr ByteSet kEscaped("\"'\\", /*has_unprintable=*/true);
  constexpr std::string_view kShort = "\"'\\\n\r\t";
  out.push_back('"');
  while (true) {
    text.remove_prefix(AppendUntilAny(kEscaped, text, out));
    if (text.empty()) break;
    for (; !text.empty() && kEscaped.contains(text[0]); text.remove_prefix(1)) {
      out.push_back('\\');
      if (const auto* at = std::ranges::find(kShort, text[0]); at != kShort.end()) {
        out.push_back("\"'\\nrt"[at - kShort.begin()]);
      } else {
        for (const int shift : {6, 3, 0})
          out.push_back(static_cast<char>('0' + (static_cast<uint8_t>(text[0]) >> shift & 7)));
      }
    }
  }
  out.push_back('"');
}

template <typename Real>
void AppendReal(Real value, Buffer<char>& out) {
  if (std::isfinite(value)) return AppendJsonNumber(value, out);
  Append(out, std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

void AppendScalar(const FieldPlan& field, const WireField& value, Buffer<char>& out) {
  const uint64_t number = NumberFromWire(field.type, value.number);
  switch (field.type) {
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
      return AppendQuoted(value.payload, out);
    case FieldDescriptor::TYPE_DOUBLE:
      return AppendReal(std::bit_cast<double>(number), out);
    case FieldDescriptor::TYPE_FLOAT:
      return AppendReal(std::bit_cast<float>(static_cast<uint32_t>(number)), out);
    case FieldDescriptor::TYPE_BOOL:
      return Append(out, number != 0 ? "true" : "false");
    case FieldDescriptor::TYPE_UINT64:
    case FieldDescriptor::TYPE_FIXED64:
      return AppendInteger(number, out);
    case FieldDescriptor::TYPE_ENUM:
      if (const auto* named = field.field->enum_type()->FindValueByNumber(static_cast<int>(number)))
        return Append(out, Std(named->name()));
      [[fallthrough]];
    default:
      return AppendInteger(static_cast<int64_t>(number), out);
  }
}

bool ComesBefore(const FieldPlan& key, const WireField& a, const WireField& b) {
  if (key.type == FieldDescriptor::TYPE_STRING) return a.payload < b.payload;
  const uint64_t left = NumberFromWire(key.type, a.number);
  const uint64_t right = NumberFromWire(key.type, b.number);
  if (key.field->cpp_type() == FieldDescriptor::CPPTYPE_UINT64) return left < right;
  return static_cast<int64_t>(left) < static_cast<int64_t>(right);
}

}  // namespace

TextPrinter::TextPrinter(const google::protobuf::Descriptor& type, bool is_one_line)
    : plans_(KeyOf), root_(plans_.For(type)), separator_(is_one_line ? ' ' : '\n') {}

bool TextPrinter::Fields(MessagePlan& plan, PaddedView wire, int depth, Buffer<char>& out) {
  if (depth > kMaxNesting) return false;
  uint32_t least_number = 0;
  for (WireField value; !wire.empty();) {
    if (TakeField(wire, kMaxNesting, value) != nullptr) return false;
    const uint32_t number = NumberOf(value.tag);
    FieldPlan* field = plan.Find(number);
    if (field == nullptr || number < least_number || !field->Knows(value)) return false;
    least_number = field->repeated && !field->is_map ? number : number + 1;
    if (field->IsNothing(value)) continue;
    const bool ok = field->is_map ? Map(*field, value, wire, depth, out)
                    : WireTypeOf(value.tag) == field->wire_type
                        ? Field(*field, value, depth, out)
                        : Packed(*field, value.payload, depth, out);
    if (!ok) return false;
  }
  return true;
}

bool TextPrinter::Packed(FieldPlan& field, PaddedView wire, int depth, Buffer<char>& out) {
  WireField value = {.tag = MakeTag(field.field->number(), field.wire_type)};
  for (const char* at = wire.data(); at != wire.end();) {
    at = ReadNumber(at, field.wire_type, value.number);
    if (at == nullptr || at > wire.end() || !field.Knows(value)) return false;
    Field(field, value, depth, out);
  }
  return true;
}

// Entries are in the order of their keys, and have both fields even if those are defaults.
bool TextPrinter::Map(FieldPlan& field, WireField entry, PaddedView& wire, int depth,
                      Buffer<char>& out) {
  FieldPlan& key = plans_.MessageOf(field).fields[0];
  FieldPlan& value = plans_.MessageOf(field).fields[1];
  absl::InlinedVector<std::pair<WireField, WireField>, 8> entries;
  const uint32_t tag = entry.tag;
  for (PaddedView rest = wire; entry.tag == tag;) {
    if (!field.Knows(entry)) return false;
    wire = rest;
    entries.emplace_back(LastField(entry.payload, MakeTag(1, key.wire_type)),
                         LastField(entry.payload, MakeTag(2, value.wire_type)));
    if (rest.empty() || TakeField(rest, kMaxNesting, entry) != nullptr) break;
  }
  std::ranges::sort(
      entries, [&](const auto& a, const auto& b) { return ComesBefore(key, a.first, b.first); });
  for (const auto& [its_key, its_value] : entries) {
    Indent(depth, out);
    out.Append(field.key.view());
    out.push_back(separator_);
    if (!Field(key, its_key, depth + 1, out) || !Field(value, its_value, depth + 1, out))
      return false;
    Indent(depth, out);
    out.push_back('}');
    out.push_back(separator_);
  }
  return true;
}

bool TextPrinter::Field(FieldPlan& field, const WireField& value, int depth, Buffer<char>& out) {
  if (field.type == FieldDescriptor::TYPE_GROUP) return false;
  Indent(depth, out);
  AppendPadded(field.key.view(), out);
  if (field.type == FieldDescriptor::TYPE_MESSAGE) {
    out.push_back(separator_);
    if (!Fields(plans_.MessageOf(field), value.payload, depth + 1, out)) return false;
    Indent(depth, out);
    out.push_back('}');
  } else {
    AppendScalar(field, value, out);
  }
  out.push_back(separator_);
  return true;
}

void TextPrinter::Indent(int depth, Buffer<char>& out) const {
  if (separator_ == '\n') std::fill_n(out.Extend(2 * size_t(depth)), 2 * depth, ' ');
}

}  // namespace pinstripe
