#include "text/json/mapping/mapping_scalars.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <cmath>

#include "base/text/suggest.h"
#include "text/json/scan/bytes_text.h"
#include "text/json/scan/time_text.h"

namespace pinstripe::json {
namespace {

using google::protobuf::FieldDescriptor;

PaddedView StringOr(Tokens& tokens, const char* token, std::string_view wanted) {
  if (*token != '"') Mismatch(token, wanted);
  return tokens.String(token);
}

[[gnu::always_inline]] inline Number NumberOr(Tokens& tokens, const char* token,
                                              std::string_view wanted) {
  if (*token == '-' || absl::ascii_isdigit(*token)) return Tokens::NumberAt(token);
  const PaddedView text = StringOr(tokens, token, wanted);
  Number number;
  if (!ParseNumber(text.data(), number) || number.text.size() != text.size())
    Mismatch(token, wanted);
  return number;
}

[[noreturn]] void OutOfRange(const FieldMapping& field, const char* token) {
  throw Fault{token,
              absl::StrCat(Tokens::Describe(token), " does not fit ", field.field->type_name(),
                           "; fix the value or declare the field with another type")};
}

template <typename Real>
Real ReadReal(Tokens& tokens, const FieldMapping& field, const char* token) {
  if (*token == '"') {
    const std::string_view text = tokens.String(token);
    if (text == "NaN") return NAN;
    if (text == "Infinity") return INFINITY;
    if (text == "-Infinity") return -INFINITY;
  }
  const auto value = static_cast<Real>(NearestDouble(NumberOr(tokens, token, "a number")));
  if (!std::isfinite(value)) OutOfRange(field, token);
  return value;
}

bool ReadBool(Tokens& tokens, const char* token) {
  if (*token == 't' || *token == 'f') return Tokens::BoolAt(token);
  // The keys of a map are quoted.
  const PaddedView text = StringOr(tokens, token, "true or false");
  if (text != "true" && text != "false") Mismatch(token, "true or false");
  return text == "true";
}

uint64_t ReadEnum(Tokens& tokens, const FieldMapping& field, const char* token) {
  if (*token == 'n' && field.takes_null) {
    Tokens::ExpectNull(token);
    return 0;
  }
  if (*token != '"' || token[1] == '-' || absl::ascii_isdigit(token[1]))
    return ReadInteger(tokens, field, token);
  const std::string_view name = tokens.String(token);
  if (const auto found = field.enum_numbers.find(name); found != field.enum_numbers.end())
    return int64_t{found->second};
  std::vector<std::string> names;
  for (const auto& [known, number] : field.enum_numbers) names.emplace_back(known);
  std::ranges::sort(names);
  const std::string hint = SuggestNearest(name, names);
  throw Fault{
      token, absl::StrCat(field.field->enum_type()->full_name(), " has no value ",
                          Tokens::Describe(token), hint.empty() ? "; add it to the schema" : hint)};
}

// Hex digits are base64 too, and read that way would be another id. So text that is all hex, or hex
// with "0x", dashes or a slip, is taken for hex. Base64 that has the size of an id is hardly a
// slip.
bool IsMeantAsHex(std::string_view text, bool has_size_as_base64) {
  if (text.empty() || text.ends_with('=')) return false;
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  const size_t others =
      std::ranges::count_if(text, [](char c) { return !absl::ascii_isxdigit(c) && c != '-'; });
  return others <= (has_size_as_base64 ? 0 : text.size() / 12);
}

}  // namespace

void Mismatch(const char* token, std::string_view wanted) {
  throw Fault{token, absl::StrCat("the schema wants ", Absl(wanted), ", not ",
                                  Tokens::Describe(token), "; fix the value or the schema")};
}

uint64_t ReadUnusualInteger(Tokens& tokens, const FieldMapping& field, const char* token) {
  const Number number = NumberOr(tokens, token, "an integer");
  const std::optional<__int128> value =
      number.is_short_integer() ? number.short_integer() : WholeValue(number.text);
  if (!value || *value < field.min || *value > field.max) OutOfRange(field, token);
  return static_cast<uint64_t>(*value);
}

char* WriteScalar(Tokens& tokens, const FieldMapping& field, const char* token, char* out) {
  switch (field.type) {
    case FieldDescriptor::TYPE_DOUBLE:
      return WriteFixed(ReadReal<double>(tokens, field, token), out);
    case FieldDescriptor::TYPE_FLOAT:
      return WriteFixed(ReadReal<float>(tokens, field, token), out);
    case FieldDescriptor::TYPE_BOOL:
      return WriteFixed<char>(ReadBool(tokens, token) ? 1 : 0, out);
    case FieldDescriptor::TYPE_ENUM:
      return WriteVarint(ReadEnum(tokens, field, token), out);
    case FieldDescriptor::TYPE_BYTES:
      return WriteBytes(tokens, field.hex_digits, token, out);
    default:
      break;
  }
  const uint64_t value = ReadInteger(tokens, field, token);
  switch (field.type) {
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return WriteFixed(static_cast<uint32_t>(value), out);
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return WriteFixed(value, out);
    case FieldDescriptor::TYPE_SINT32:
    case FieldDescriptor::TYPE_SINT64:
      return WriteVarint(ZigZag(value), out);
    default:
      return WriteVarint(value, out);
  }
}

char* WriteBytes(Tokens& tokens, size_t hex_digits, const char* token, char* out) {
  const char* wanted = hex_digits == 0 ? "bytes in base64" : "an id in hex or base64";
  const PaddedView text = StringOr(tokens, token, wanted);
  char* end = text.size() == hex_digits ? DecodeHex(text, out + 1) : nullptr;
  if (end != nullptr) return CloseLength(out, end);
  end = DecodeBase64(text, out + 1);
  if (hex_digits != 0 && IsMeantAsHex(text, end == out + 1 + hex_digits / 2)) [[unlikely]] {
    throw Fault{token, absl::StrCat(Tokens::Describe(token), " is no id: that has exactly ",
                                    hex_digits, " hex digits and nothing else; mend it, and pad a ",
                                    "short one with zeros on the left")};
  }
  if (end == nullptr) Mismatch(token, wanted);
  return CloseLength(out, end);
}

char* WriteTimestamp(Tokens& tokens, const char* token, char* out) {
  constexpr std::string_view kWanted = "a time with its zone, such as \"2024-05-01T12:00:00Z\"";
  IsoTime time;
  if (!ParseIsoTime(StringOr(tokens, token, kWanted), time) || time.zone.empty())
    Mismatch(token, kWanted);
  return WriteSecondsAndNanos(time.since_epoch.seconds, time.since_epoch.nanos, out);
}

char* WriteDuration(Tokens& tokens, const char* token, char* out) {
  constexpr std::string_view kWanted = "a duration such as \"1.5s\"";
  const std::optional<SecondsAndNanos> length = ParseDuration(StringOr(tokens, token, kWanted));
  if (!length) Mismatch(token, kWanted);
  return WriteSecondsAndNanos(length->seconds, length->nanos, out);
}

char* WriteFieldMask(Tokens& tokens, const char* token, char* out) {
  const std::string_view paths =
      StringOr(tokens, token, "paths such as \"user.displayName,photo\"");
  for (const absl::string_view path : absl::StrSplit(Absl(paths), ',', absl::SkipEmpty())) {
    char* const length = Tag(1, WireType::kDelimited).Write(out);
    out = length + 1;
    for (const char c : path) {
      if (absl::ascii_isupper(c)) *out++ = '_';
      *out++ = absl::ascii_tolower(c);
    }
    out = CloseLength(length, out);
  }
  return out;
}

}  // namespace pinstripe::json
