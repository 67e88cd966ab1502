#include "text/json/inferred/inferred_printer.h"

#include <absl/strings/str_format.h>

#include <bit>
#include <cmath>

#include "base/text/utf8.h"
#include "schema/inferred.h"
#include "text/value_text.h"
#include "text/well_known_text.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Takes the next field if it has this number.
bool TakeNumbered(PaddedView& rest, uint32_t number, WireField& field) {
  uint64_t tag = 0;
  return !rest.empty() && ReadShortVarint(rest.data(), tag) != nullptr && NumberOf(tag) == number &&
         TakeField(rest, kMaxNesting, field) == nullptr;
}

}  // namespace

const char* InferredPrinter::Print(const Descriptor& type, PaddedView wire, Buffer<char>& out) {
  cause_ = nullptr;
  out_.swap(out);
  MessagePlan& plan = PlanFor(type);
  // A record that is a map has no spelling for being empty.
  const bool is_record = type.index() == 0 && type.containing_type() == nullptr;
  is_record&& wire.empty() ? Append(out_, "{}") : Message(plan, wire);
  out_.swap(out);
  return cause_;
}

InferredPrinter::MessagePlan& InferredPrinter::PlanFor(const Descriptor& type) {
  const auto [found, is_new] = plans_.try_emplace(&type);
  MessagePlan& plan = found->second;
  if (!is_new) return plan;
  plan.is_variant = inferred::IsVariant(type);
  plan.is_time = type.well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const FieldDescriptor* spelling = inferred::SpellingOf(field);
    FieldPlan& added = plan.fields[field.number()];
    added = {
        .field = &field,
        .type = field.type(),
        .wire_type = WireTypeOf(field),
        .is_map = field.is_map(),
        .is_list = field.is_repeated(),
        .is_bare = inferred::IsSpelling(field) ||
                   (plan.is_variant && field.number() == inferred::kBigIntegerArm),
        .spelling_number = spelling != nullptr ? static_cast<uint32_t>(spelling->number()) : 0};
    if (plan.is_variant) continue;
    out_.swap(added.key);
    out_.push_back(',');
    String(inferred::KeyOf(field));
    out_.push_back(':');
    out_.swap(added.key);
  }
  return plan;
}

InferredPrinter::MessagePlan& InferredPrinter::MessageOf(FieldPlan& field) {
  if (field.message == nullptr) field.message = &PlanFor(*field.field->message_type());
  return *field.message;
}

void InferredPrinter::Message(MessagePlan& plan, PaddedView wire) {
  const size_t start = out_.size();
  for (WireField value; !wire.empty() && TakeField(wire, kMaxNesting, value) == nullptr;) {
    const auto found = plan.fields.find(NumberOf(value.tag));
    if (found == plan.fields.end()) [[unlikely]] {
      left_out_unknown_fields_ = true;
      continue;
    }
    FieldPlan& field = found->second;
    // What is left of a lone value that a condition has pruned.
    if (field.is_bare && value.payload == inferred::kLoneSpelling) continue;
    if (!plan.is_variant) AppendPadded(field.key.view(), out_);
    WireField spelling;
    if (field.is_list) {
      Repeated(field, value, wire);
    } else {
      if (field.spelling_number != 0) TakeNumbered(wire, field.spelling_number, spelling);
      Value(field, value, spelling.payload);
    }
    if (plan.is_variant) return;
  }
  if (plan.is_variant) return Append(out_, "null");
  // The first comma becomes the opening brace.
  if (out_.size() == start) out_.Extend(1);
  out_[start] = '{';
  out_.push_back('}');
}

// Takes the field's further values off `rest`.
void InferredPrinter::Repeated(FieldPlan& field, WireField value, PaddedView& rest) {
  const size_t start = out_.size();
  out_.push_back(field.is_map ? '{' : '[');
  do {
    if (WireTypeOf(value.tag) == field.wire_type) {
      field.is_map ? Entry(MessageOf(field), value.payload) : Value(field, value, {});
      out_.push_back(',');
      continue;
    }
    for (const char* at = value.payload.data(); at != nullptr && at < value.payload.end();) {
      at = ReadNumber(at, field.wire_type, value.number);
      Value(field, value, {});
      out_.push_back(',');
    }
  } while (TakeNumbered(rest, NumberOf(value.tag), value));
  if (out_.back() != ',') out_.Extend(1);
  out_.back() = field.is_map ? '}' : ']';
  WireField spelling;
  if (field.spelling_number != 0 && TakeNumbered(rest, field.spelling_number, spelling) &&
      spelling.payload == inferred::kLoneSpelling && out_.size() > start + 2) {
    std::memmove(&out_[start], &out_[start + 1], out_.size() - start - 2);
    out_.resize(out_.size() - 2);
  }
}

void InferredPrinter::Entry(MessagePlan& entry, PaddedView wire) {
  String(LastField(wire, MakeTag(1, WireType::kDelimited)).payload);
  out_.push_back(':');
  FieldPlan& value = entry.fields.at(2);
  Value(value, LastField(wire, MakeTag(2, value.wire_type)), {});
}

void InferredPrinter::Value(FieldPlan& field, const WireField& value, std::string_view spelling) {
  switch (field.type) {
    case FieldDescriptor::TYPE_STRING:
      return field.is_bare ? Bare(value.payload) : String(value.payload);
    case FieldDescriptor::TYPE_INT64:
      return AppendInteger(static_cast<int64_t>(value.number), out_);
    case FieldDescriptor::TYPE_UINT64:
      return AppendInteger(value.number, out_);
    case FieldDescriptor::TYPE_BOOL:
      return Append(out_, value.number != 0 ? "true" : "false");
    case FieldDescriptor::TYPE_DOUBLE:
      return Double(std::bit_cast<double>(value.number), spelling);
    case FieldDescriptor::TYPE_MESSAGE: {
      MessagePlan& plan = MessageOf(field);
      return plan.is_time ? Time(value.payload, spelling) : Message(plan, value.payload);
    }
    default:
      cause_ =
          "a value of a type that inferred schemas do not have; give the schema another package";
  }
}

// A spelling that was selected without its double or time is no JSON.
void InferredPrinter::Bare(std::string_view text) {
  const bool is_json = !text.empty() && std::string_view("%Tt ").find(text[0]) == text.npos;
  is_json&& IsUtf8(text) ? Append(out_, text) : String(text);
}

void InferredPrinter::String(std::string_view text) {
  const size_t start = out_.size();
  if (AppendJsonString(text, out_)) [[likely]]
    return;
  // Half of a surrogate pair is stored as UTF-8 would spell it, and goes back to being an escape.
  out_.resize(start);
  out_.push_back('"');
  for (Buffer<char> quoted; !text.empty(); quoted.clear()) {
    size_t size = 0;
    while (size < text.size() && !(text[size] == '\xed' && size + 2 < text.size() &&
                                   static_cast<uint8_t>(text[size + 1]) >= 0xa0))
      ++size;
    if (!AppendJsonString(text.substr(0, size), quoted)) {
      cause_ = "a string that is not UTF-8";
      return;
    }
    out_.Append(quoted.view().substr(1, quoted.size() - 2));
    if (size < text.size())
      Append(out_,
             absl::StrFormat("\\ud%03x", (text[size + 1] & 0x3f) << 6 | (text[size + 2] & 0x3f)));
    text.remove_prefix(std::min(size + 3, text.size()));
  }
  out_.push_back('"');
}

void InferredPrinter::Double(double value, std::string_view spelling) {
  if (!spelling.empty() && !spelling.starts_with('%')) return Bare(spelling);
  if (!std::isfinite(value)) return AppendJsonNumber(value, out_);
  char* const begin = out_.Extend(48);
  char* end = nullptr;
  if (spelling == "%17" || spelling == "%16") {
    end = std::to_chars(begin, out_.end(), value, std::chars_format::general,
                        spelling == "%17" ? 17 : 16)
              .ptr;
  } else {
    const bool plain = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
    end = std::to_chars(begin, out_.end(), value,
                        plain ? std::chars_format::fixed : std::chars_format::scientific)
              .ptr;
  }
  const bool whole = std::string_view(begin, end).find_first_of(".e") == std::string_view::npos;
  out_.resize(end - out_.data());
  if (whole && spelling != "%d") Append(out_, ".0");
}

void InferredPrinter::Time(PaddedView wire, std::string_view spelling) {
  const std::optional<std::string> text =
      spelling.size() < 2 ? TimestampText(wire)
                          : TimestampText(wire, spelling[0], spelling[1] - '0', spelling.substr(2));
  if (text.has_value()) return String(*text);
  cause_ = "a Timestamp outside the years 1 to 9999, or with stray nanoseconds";
}

}  // namespace pinstripe
