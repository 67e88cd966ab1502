#include "text/json/json_printer.h"

#include <absl/strings/str_replace.h>

#include <bit>
#include <cmath>

#include "base/scratch.h"
#include "base/status.h"
#include "schema/column_names.h"
#include "text/json/inferred/inferred_printer.h"
#include "text/print_plan.h"
#include "text/value_text.h"
#include "text/well_known_text.h"
#include "wire/message_set.h"
#include "wire/normaliser.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// From the comma before it to the bracket that opens its list.
std::string KeyOf(const FieldDescriptor& field) {
  return absl::StrCat(",\"",
                      field.is_extension() ? absl::StrCat("[", field.full_name(), "]")
                                           : absl::StrReplaceAll(ColumnName(field),
                                                                 {{"\\", "\\\\"}, {"\"", "\\\""}}),
                      "\":",
                      field.is_map()        ? "{"
                      : field.is_repeated() ? "["
                                            : "");
}

}  // namespace

// The methods return false on a failure, which `cause_` and `path_` then describe.
class JsonPrinter::Impl {
 public:
  absl::Status Print(const Descriptor& type, PaddedView wire, Buffer<char>& out) {
    out_.swap(out);
    depth_ = 0;
    if (last_plan_ == nullptr || &last_plan_->type != &type) last_plan_ = &plans_.For(type);
    const bool ok = Message(*last_plan_, wire);
    out_.swap(out);
    if (ok) return absl::OkStatus();
    const absl::Status status =
        absl::FailedPreconditionError(absl::StrCat("JSON cannot hold ", cause_));
    return path_.empty() ? status : At("field " + std::exchange(path_, "").substr(1), status);
  }

  bool left_out_unknown_fields() const {
    return left_out_unknown_fields_ || inferred_.left_out_unknown_fields();
  }

 private:
  bool Fail(const char* cause) {
    cause_ = cause;
    return false;
  }

  bool Message(MessagePlan& plan, PaddedView wire) {
    if (plan.is_inferred) {
      const char* cause = inferred_.Print(plan.type, wire, out_);
      return cause == nullptr || Fail(cause);
    }
    // An Any starts the count of nesting anew, so the wire's own limit does not bound this.
    if (++depth_ > 4 * kMaxNesting) return Fail("messages that nest so deep");
    const bool ok = plan.well_known == Descriptor::WELLKNOWNTYPE_UNSPECIFIED
                        ? Object(plan, wire)
                        : WellKnown(plan, wire);
    --depth_;
    return ok;
  }

  bool Object(MessagePlan& plan, PaddedView wire) {
    const size_t start = out_.size();
    return Members(plan, wire) && Enclose(start, '{', '}');
  }

  // Each member or element was written after a comma. The first comma becomes the opening bracket.
  bool Enclose(size_t start, char open, char close) {
    if (out_.size() == start) out_.Extend(1);
    out_[start] = open;
    out_.push_back(close);
    return true;
  }

  bool Members(MessagePlan& plan, PaddedView wire) {
    const FieldPlan* open_list = nullptr;
    const auto close_list = [&] {
      if (open_list != nullptr) out_.back() = open_list->is_map ? '}' : ']';
    };
    for (WireField value; !wire.empty();) {
      if (TakeField(wire, kMaxNesting, value) != nullptr) return Fail("malformed bytes");
      FieldPlan* field = plan.Find(NumberOf(value.tag));
      if (field == nullptr && IsMessageSet(plan.type)) [[unlikely]] {
        if (!Item(plan, Unwrapped(value))) return false;
        continue;
      }
      if (field == nullptr || !field->Knows(value)) [[unlikely]] {
        left_out_unknown_fields_ = true;
        continue;
      }
      if (field->IsNothing(value)) [[unlikely]]
        continue;
      if (field != open_list) {
        close_list();
        open_list = field->repeated ? field : nullptr;
        AppendPadded(field->key.view(), out_);
      }
      if (!(field->repeated ? Elements(*field, value) : Value(*field, value))) [[unlikely]] {
        path_ = absl::StrCat(".", field->field->name(), path_);
        return false;
      }
    }
    close_list();
    return true;
  }

  // An item of a message set was not shredded, so its bytes may be irregular.
  [[gnu::noinline]] bool Item(MessagePlan& set, WireField item) {
    FieldPlan* extension = set.Find(NumberOf(item.tag));
    if (extension == nullptr) return left_out_unknown_fields_ = true;
    Scratch<char> regular;
    if (!Normalise(*extension->field->message_type(), item.payload, kMaxNesting, regular).ok())
      return Fail("an extension that does not parse");
    item.payload = regular.view();
    out_.Append(extension->key.view());
    return Value(*extension, item);
  }

  // Writes a comma after each.
  bool Elements(FieldPlan& field, const WireField& value) {
    if (WireTypeOf(value.tag) == field.wire_type) {
      if (!(field.is_map ? Entry(plans_.MessageOf(field), value.payload) : Value(field, value)))
        return false;
      out_.push_back(',');
      return true;
    }
    for (const char* at = value.payload.data(); at != value.payload.end();) {
      uint64_t number = 0;
      at = ReadNumber(at, field.wire_type, number);
      if (at == nullptr || at > value.payload.end()) return Fail("malformed bytes");
      Number(field, number);
      out_.push_back(',');
    }
    return true;
  }

  // The field's last value in `wire`, or its default.
  bool Part(FieldPlan& field, PaddedView wire) {
    return Value(field, LastField(wire, MakeTag(field.field->number(), field.wire_type)));
  }

  bool Entry(MessagePlan& entry, PaddedView wire) {
    const size_t start = out_.size();
    if (!Part(entry.fields[0], wire)) return false;
    if (out_[start] != '"') {
      out_.push_back('"');
      std::rotate(out_.begin() + start, out_.end() - 1, out_.end());
      out_.push_back('"');
    }
    out_.push_back(':');
    return Part(entry.fields[1], wire);
  }

  bool String(std::string_view text) {
    return AppendJsonString(text, out_) || Fail("a string that is not UTF-8");
  }

  bool Base64(std::string_view bytes) {
    out_.push_back('"');
    AppendBase64(bytes, out_);
    out_.push_back('"');
    return true;
  }

  bool Value(FieldPlan& field, const WireField& value) {
    switch (field.type) {
      case FieldDescriptor::TYPE_STRING:
        return String(value.payload);
      case FieldDescriptor::TYPE_BYTES:
        return Base64(value.payload);
      case FieldDescriptor::TYPE_MESSAGE:
      case FieldDescriptor::TYPE_GROUP:
        return Message(plans_.MessageOf(field), value.payload);
      default:
        Number(field, value.number);
        return true;
    }
  }

  template <typename Integer>
  void Quoted(Integer value) {
    out_.push_back('"');
    AppendInteger(value, out_);
    out_.push_back('"');
  }

  void Number(const FieldPlan& field, uint64_t wire) {
    const uint64_t number = NumberFromWire(field.type, wire);
    switch (field.type) {
      case FieldDescriptor::TYPE_DOUBLE:
        return AppendJsonNumber(std::bit_cast<double>(number), out_);
      case FieldDescriptor::TYPE_FLOAT:
        return AppendJsonNumber(std::bit_cast<float>(static_cast<uint32_t>(number)), out_);
      case FieldDescriptor::TYPE_BOOL:
        return Append(out_, number != 0 ? "true" : "false");
      case FieldDescriptor::TYPE_UINT64:
      case FieldDescriptor::TYPE_FIXED64:
        return Quoted(number);
      case FieldDescriptor::TYPE_INT64:
      case FieldDescriptor::TYPE_SINT64:
      case FieldDescriptor::TYPE_SFIXED64:
        return Quoted(static_cast<int64_t>(number));
      case FieldDescriptor::TYPE_ENUM:
        if (field.field->enum_type()->full_name() == "google.protobuf.NullValue")
          return Append(out_, "null");
        if (const auto* named =
                field.field->enum_type()->FindValueByNumber(static_cast<int>(number))) {
          String(named->name());
          return;
        }
        [[fallthrough]];
      default:
        return AppendInteger(static_cast<int64_t>(number), out_);
    }
  }

  bool Spelled(const std::optional<std::string>& text, const char* cause) {
    return text.has_value() ? String(*text) : Fail(cause);
  }

  bool WellKnown(MessagePlan& plan, PaddedView wire) {
    if (plan.fields.empty()) return Object(plan, wire);
    PaddedView rest = wire;
    for (WireField value; !rest.empty() && TakeField(rest, kMaxNesting, value) == nullptr;) {
      const FieldPlan* field = plan.Find(NumberOf(value.tag));
      left_out_unknown_fields_ |= field == nullptr || !field->Knows(value);
    }
    switch (plan.well_known) {
      case Descriptor::WELLKNOWNTYPE_TIMESTAMP:
        return Spelled(TimestampText(wire),
                       "a Timestamp outside the years 1 to 9999, or with stray nanoseconds");
      case Descriptor::WELLKNOWNTYPE_DURATION:
        return Spelled(DurationText(wire),
                       "a Duration over 10,000 years, or with stray nanoseconds");
      case Descriptor::WELLKNOWNTYPE_FIELDMASK:
        return Spelled(FieldMaskText(wire), "a FieldMask whose paths are not in snake case");
      case Descriptor::WELLKNOWNTYPE_ANY:
        return Any(plan.type, wire);
      case Descriptor::WELLKNOWNTYPE_VALUE:
        return DynamicValue(plan, wire);
      case Descriptor::WELLKNOWNTYPE_STRUCT:
      case Descriptor::WELLKNOWNTYPE_LISTVALUE:
        return BareList(plan.fields[0], wire);
      default:
        return Part(plan.fields[0], wire);
    }
  }

  bool BareList(FieldPlan& field, PaddedView wire) {
    out_.push_back(field.is_map ? '{' : '[');
    for (WireField value; !wire.empty() && TakeField(wire, kMaxNesting, value) == nullptr;) {
      if (value.tag == MakeTag(1, WireType::kDelimited) && !Elements(field, value)) return false;
    }
    if (out_.back() != ',') out_.Extend(1);
    out_.back() = field.is_map ? '}' : ']';
    return true;
  }

  bool DynamicValue(MessagePlan& plan, PaddedView wire) {
    for (WireField value; !wire.empty() && TakeField(wire, kMaxNesting, value) == nullptr;) {
      FieldPlan* kind = plan.Find(NumberOf(value.tag));
      if (kind == nullptr || WireTypeOf(value.tag) != kind->wire_type) continue;
      const bool finite = kind->type != FieldDescriptor::TYPE_DOUBLE ||
                          std::isfinite(std::bit_cast<double>(value.number));
      return finite ? Value(*kind, value) : Fail("a Value that is NaN or infinite");
    }
    Append(out_, "null");
    return true;
  }

  bool Any(const Descriptor& any, PaddedView wire) {
    const std::string_view url = LastField(wire, MakeTag(1, WireType::kDelimited)).payload;
    const PaddedView payload = LastField(wire, MakeTag(2, WireType::kDelimited)).payload;
    const size_t start = out_.size();
    if (url.empty() && payload.empty()) return Enclose(start, '{', '}');
    Append(out_, R"(,"@type":)");
    if (!String(url)) return false;
    const Descriptor* type =
        any.file()->pool()->FindMessageTypeByName(std::string(url.substr(url.rfind('/') + 1)));
    Scratch<char> regular;
    if (type == nullptr || !Normalise(*type, payload, kMaxNesting, regular).ok()) {
      // The mapping has no form for a type that the schema lacks; this one loses nothing.
      Append(out_, R"(,"@value":)");
      return Base64(payload) && Enclose(start, '{', '}');
    }
    MessagePlan& plan = plans_.For(*type);
    const bool plain = plan.well_known == Descriptor::WELLKNOWNTYPE_UNSPECIFIED;
    if (!plain) Append(out_, R"(,"value":)");
    return (plain ? Members(plan, regular.view()) : Message(plan, regular.view())) &&
           Enclose(start, '{', '}');
  }

  PrintPlans plans_{KeyOf};
  MessagePlan* last_plan_ = nullptr;
  InferredPrinter inferred_;
  Buffer<char> out_;
  int depth_ = 0;
  const char* cause_ = "";
  std::string path_;
  bool left_out_unknown_fields_ = false;
};

JsonPrinter::JsonPrinter() : impl_(std::make_unique<Impl>()) {}
JsonPrinter::~JsonPrinter() = default;

absl::Status JsonPrinter::Print(const Descriptor& type, PaddedView wire, Buffer<char>& out) {
  return impl_->Print(type, wire, out);
}

bool JsonPrinter::left_out_unknown_fields() const { return impl_->left_out_unknown_fields(); }

}  // namespace pinstripe
