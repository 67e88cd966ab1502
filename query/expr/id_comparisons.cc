#include "query/expr/id_comparisons.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "query/functions/comparison.h"
#include "query/values/text.h"

namespace pinstripe::query {
namespace {

// Shorter strings, such as "cafe" or "2024", are more often meant as they are.
constexpr size_t kLeastHexDigits = 8;

bool IsHex(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isxdigit); }

std::optional<std::string> BytesOfId(std::string_view text) {
  std::string digits(text.substr(absl::StartsWithIgnoreCase(Absl(text), "0x") ? 2 : 0));
  const bool has_uuid_dashes =
      text.size() == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
  if (has_uuid_dashes) std::erase(digits, '-');
  if (digits.size() >= kLeastHexDigits && digits.size() % 2 == 0 && IsHex(digits))
    return absl::HexStringToBytes(digits);
  // Ids of 8, 16, 20 or 32 bytes all end in padding, which tells them from words.
  std::string bytes;
  if (text.size() >= 12 && text.ends_with('=') &&
      (absl::Base64Unescape(Absl(text), &bytes) || absl::WebSafeBase64Unescape(Absl(text), &bytes)))
    return bytes;
  return std::nullopt;
}

bool IsOpenTelemetryId(const Expr* value) {
  const Column* column = value->op == Expr::Op::kField ? value->field->column : nullptr;
  return column != nullptr && value->type == kBytes &&
         absl::StartsWith(column->field()->full_name(), "opentelemetry.proto.") &&
         absl::EndsWith(column->field()->name(), "_id");
}

// What `value` is the text of, or a part of, as in LEFT(CAST(x AS VARCHAR), 8).
const Expr* WholeText(const Expr* value) {
  const bool keeps_characters =
      IsAmong(value->function_name, "left,right,substr,substring") ||
      (value->function_name.starts_with("cast ") && value->type == kString);
  return keeps_characters ? WholeText(value->args[0]) : value;
}

// Whether a regular expression asks for a hex digit in lower case.
bool NeedsSmallHexDigit(std::string_view pattern) {
  if (pattern.find_first_of("[|") != pattern.npos || pattern.find("(?") != pattern.npos)
    return false;
  for (size_t i = 0; i < pattern.size(); i += pattern[i] == '\\' ? 2 : 1) {
    if (pattern[i] >= 'a' && pattern[i] <= 'f') return true;
  }
  return false;
}

}  // namespace

bool AreBytesAndString(const Expr* a, const Expr* b) {
  return a->type.is_text() && b->type.is_text() && a->type != b->type;
}

const Expr* IdKey(ExprBuilder& builder, const Expr* value) {
  const auto decode = [](const RowArguments& row, ValueStore& out) {
    // Bytes may happen to spell an id themselves, so both sides go on until they do not.
    std::string bytes(row.text(0));
    while (std::optional<std::string> decoded = BytesOfId(bytes)) bytes = *std::move(decoded);
    out.AppendText(bytes);
  };
  return builder.Apply("id", RowWise(kBytes, decode),
                       {builder.Cast(value, CastTarget::Of(kBytes))});
}

const Expr* CompareIfIds(ExprBuilder& builder, std::string_view name, const Expr* a,
                         const Expr* b) {
  if (!AreBytesAndString(a, b)) return nullptr;
  const std::optional<std::string_view> text = StringConstant(b);
  const std::optional<std::string> id = text ? BytesOfId(*text) : std::nullopt;
  if (text && IsOpenTelemetryId(a) && !text->empty() && text->find("\\x") == text->npos) {
    const size_t size_bytes = a->field->column->name().ends_with("span_id") ? 8 : 16;
    if (!id || id->size() != size_bytes) {
      Fail(Excerpt(*text), " is no id; write all its ", 2 * size_bytes,
           " hex digits, or bytes as in x'00ff'");
    }
  }
  if (text && !id) return nullptr;
  if (name != "is distinct from" && !Outcomes(name).is_equality()) {
    if (!id) return nullptr;
    Fail(Excerpt(*text), " may be text or an id; for the bytes of the id write x'",
         absl::BytesToHexString(*id), "', and for the text CAST it AS BLOB");
  }
  if (!id || name == "is distinct from")
    return builder.PlainCall(name, {IdKey(builder, a), IdKey(builder, b)});
  // A test against a set of constants can skip pages.
  const Expr* equal = builder.Or(
      {builder.PlainCall("=", {a, builder.Text(*id, kBytes)}), builder.PlainCall("=", {a, b})});
  return name == "=" ? equal : builder.Not(equal);
}

void RefuseHopelessIdSearch(std::string_view name, const Exprs& args) {
  const std::optional<std::string_view> text =
      args.size() >= 2 ? StringConstant(args[1]) : std::nullopt;
  const bool is_pattern =
      IsAmong(name, "like,ilike,contains,starts_with,ends_with,prefix,suffix,strpos") ||
      name.starts_with("regexp");
  if (!text || (!is_pattern && !IsAmong(name, "=,<>"))) return;
  const Expr* whole = WholeText(args[0]);
  if (IsOpenTelemetryId(whole) && (is_pattern || (whole != args[0] && BytesOfId(*text)))) {
    Fail(whole->field->path(), " is bytes, not hex digits; search in LOWER(HEX(",
         whole->field->path(), "))");
  }
  const bool has_small_letter =
      IsAmong(name, "=,<>,like,contains,starts_with,ends_with")
          ? std::ranges::any_of(*text, absl::ascii_islower)
          : name.starts_with("regexp") && args.size() == 2 && NeedsSmallHexDigit(*text);
  if (IsAmong(whole->function_name, "hex,to_hex") && has_small_letter)
    Fail("HEX gives capital letters, so it never matches ", Excerpt(*text),
         "; compare the bytes themselves with it, or use LOWER(HEX(...))");
}

}  // namespace pinstripe::query
