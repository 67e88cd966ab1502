#include "text/text_format/plain_text_reader.h"

#include <absl/strings/ascii.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "base/byte_set.h"
#include "base/status.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

using google::protobuf::FieldDescriptor;

void SkipSpace(std::string_view& text) {
  while (!text.empty() && absl::ascii_isspace(text[0])) text.remove_prefix(1);
}

bool TakeSymbol(std::string_view& text, char symbol) {
  SkipSpace(text);
  const bool is_there = text.starts_with(symbol);
  if (is_there) text.remove_prefix(1);
  return is_there;
}

// A name or a number, and anything of the kind that sticks to it.
std::string_view TakeWord(std::string_view& text) {
  static constexpr ByteSet kInWord(
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.");
  SkipSpace(text);
  size_t size = 0;
  while (size < text.size() && kInWord.contains(text[size])) ++size;
  return std::exchange(text, text.substr(size)).substr(0, size);
}

// A leading zero would make it octal.
template <typename Number>
std::optional<Number> Decimal(std::string_view word) {
  const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
  if (digits.empty() || !absl::ascii_isdigit(digits[0]) ||
      (digits.size() > 1 && digits[0] == '0' && digits[1] != '.'))
    return std::nullopt;
  Number number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

std::optional<uint64_t> BitsOf(const FieldDescriptor& field, std::string_view word) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return Decimal<int32_t>(word);
    case FieldDescriptor::CPPTYPE_INT64:
      return Decimal<int64_t>(word);
    case FieldDescriptor::CPPTYPE_UINT32:
      return Decimal<uint32_t>(word);
    case FieldDescriptor::CPPTYPE_UINT64:
      return Decimal<uint64_t>(word);
    case FieldDescriptor::CPPTYPE_BOOL:
      if (word != "true" && word != "false") return std::nullopt;
      return word == "true" ? 1 : 0;
    case FieldDescriptor::CPPTYPE_ENUM:
      if (const auto* value = field.enum_type()->FindValueByName(std::string(word)))
        return value->number();
      return std::nullopt;
    default:
      const std::optional<double> real = Decimal<double>(word);
      if (!real.has_value()) return std::nullopt;
      if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE)
        return std::bit_cast<uint64_t>(*real);
      if (std::abs(*real) > std::numeric_limits<float>::max()) return std::nullopt;
      return std::bit_cast<uint32_t>(static_cast<float>(*real));
  }
}

// What follows a backslash: one of the letters that printers use, or three octal digits.
bool TakeEscape(std::string_view& text, Buffer<char>& wire) {
  constexpr std::string_view kLetters = "\"'\\nrt";
  const auto is_octal = [&](size_t i, char most) { return text[i] >= '0' && text[i] <= most; };
  if (text.size() >= 3 && is_octal(0, '3') && is_octal(1, '7') && is_octal(2, '7')) {
    wire.push_back(static_cast<char>((text[0] & 7) << 6 | (text[1] & 7) << 3 | (text[2] & 7)));
    text.remove_prefix(3);
    return true;
  }
  const size_t letter = text.empty() ? kLetters.npos : kLetters.find(text[0]);
  if (letter == kLetters.npos) return false;
  wire.push_back("\"'\\\n\r\t"[letter]);
  text.remove_prefix(1);
  return true;
}

// Starts after the opening quote.
bool TakeString(std::string_view& text, Buffer<char>& wire) {
  static constexpr ByteSet kSpecial(std::string_view("\"\\\n\0", 4));
  while (true) {
    if (!text.starts_with('\\')) {
      // The rest may be a whole file, for which no room should be made.
      constexpr size_t kStepBytes = 4096;
      const size_t plain_bytes = AppendUntilAny(kSpecial, text.substr(0, kStepBytes), wire);
      text.remove_prefix(plain_bytes);
      if (plain_bytes == kStepBytes) continue;
    }
    if (text.empty()) return false;
    const char special = std::exchange(text, text.substr(1))[0];
    if (special != '\\' || !TakeEscape(text, wire)) return special == '"';
  }
}

}  // namespace

bool PlainTextReader::Read(std::string_view text, Buffer<char>& wire) {
  const size_t start = wire.size();
  text_ = text;
  given_.clear();
  const bool is_read = TakeFields(root_, 0, wire) && text_.empty();
  if (!is_read) wire.resize(start);
  return is_read;
}

PlainTextReader::Type& PlainTextReader::TypeFor(const google::protobuf::Descriptor& descriptor) {
  const auto [found, is_new] = types_.try_emplace(&descriptor);
  for (int i = 0; is_new && i < descriptor.field_count(); ++i) {
    const FieldDescriptor* field = descriptor.field(i);
    if (field->type() == FieldDescriptor::TYPE_GROUP) continue;
    const void* once = field->containing_oneof();
    if (once == nullptr && !field->is_repeated()) once = field;
    found->second.fields[Std(field->name())] = {field, field->type(),
                                                MakeTag(field->number(), WireTypeOf(*field)), once};
  }
  return found->second;
}

bool PlainTextReader::TakeFields(Type& type, int depth, Buffer<char>& wire) {
  const size_t first_given = given_.size();
  uint32_t highest_tag = 0;
  for (SkipSpace(text_); !text_.empty() && text_[0] != '}'; SkipSpace(text_)) {
    const auto found = type.fields.find(TakeWord(text_));
    if (found == type.fields.end()) return false;
    Field& field = found->second;
    if (field.once != nullptr) {
      // Fields mostly come in the order of their numbers, and then only a oneof can come twice.
      const bool may_recur = field.tag <= highest_tag || field.once != field.descriptor;
      if (may_recur && std::ranges::count(std::span(given_).subspan(first_given), field.once) > 0)
        return false;
      given_.push_back(field.once);
    }
    highest_tag = std::max(highest_tag, field.tag);
    if (!TakeValue(field, depth, wire)) return false;
  }
  given_.resize(first_given);
  return true;
}

bool PlainTextReader::TakeValue(Field& field, int depth, Buffer<char>& wire) {
  const bool is_message = field.type == FieldDescriptor::TYPE_MESSAGE;
  if (!TakeSymbol(text_, ':') && !is_message) return false;
  AppendVarint(wire, field.tag);
  const WireType wire_type = WireTypeOf(field.tag);
  if (wire_type != WireType::kDelimited) {
    const std::optional<uint64_t> bits = BitsOf(*field.descriptor, TakeWord(text_));
    if (!bits.has_value()) return false;
    const bool is_zigzag =
        field.type == FieldDescriptor::TYPE_SINT32 || field.type == FieldDescriptor::TYPE_SINT64;
    if (wire_type == WireType::kVarint) AppendVarint(wire, is_zigzag ? ZigZag(*bits) : *bits);
    if (wire_type == WireType::kFixed32) AppendFixed(wire, static_cast<uint32_t>(*bits));
    if (wire_type == WireType::kFixed64) AppendFixed(wire, *bits);
    return true;
  }
  const size_t length_at = wire.size();
  wire.Extend(1);
  if (is_message) {
    if (depth + 1 >= kMaxNesting || !TakeSymbol(text_, '{')) return false;
    if (field.message == nullptr) field.message = &TypeFor(*field.descriptor->message_type());
    if (!TakeFields(*field.message, depth + 1, wire) || !TakeSymbol(text_, '}')) return false;
  } else if (!TakeSymbol(text_, '"') || !TakeString(text_, wire)) {
    return false;
  }
  wire.reserve(wire.size() + kMaxVarintBytes);
  wire.resize(CloseLength(&wire[length_at], wire.end()) - wire.data());
  return true;
}

}  // namespace pinstripe
