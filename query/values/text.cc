#include "query/values/text.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/descriptor.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/text/number_text.h"
#include "base/text/utf8.h"
#include "base/vectorized.h"
#include "query/runtime/failure.h"
#include "query/values/time.h"
#include "text/value_text.h"

namespace pinstripe::query {
namespace {

// The double with the float's shortest digits. Printing the float itself without an exponent would
// give all the digits of a large one.
double WithSameDigits(float value) {
  char digits[kNumberTextBytes];
  const char* end =
      std::to_chars(digits, std::end(digits), value, std::chars_format::scientific).ptr;
  double widened = value;
  std::from_chars(digits, end, widened);
  return widened;
}

void AppendReal(double value, Buffer<char>& out) {
  const char* end = WriteReal(value, out.Extend(kNumberTextBytes));
  out.resize(end - out.data());
}

void AppendEscapedBytes(std::string_view bytes, Buffer<char>& out) {
  constexpr char kDigits[] = "0123456789ABCDEF";
  for (const char byte : bytes) {
    if (absl::ascii_isprint(byte) && byte != '\\' && byte != '\'' && byte != '"') {
      out.push_back(byte);
    } else {
      const char escape[] = {'\\', 'x', kDigits[byte >> 4 & 15], kDigits[byte & 15]};
      out.Append(escape);
    }
  }
}

}  // namespace

char* WriteReal(double value, char* to) {
  if (const double magnitude = std::abs(value);
      magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16)) {
    to = WriteFixed(value, to);
    return value == static_cast<double>(static_cast<int64_t>(value)) ? std::copy_n(".0", 2, to)
                                                                     : to;
  }
  if (std::isnan(value)) return std::copy_n("nan", 3, to);
  return std::to_chars(to, to + kNumberTextBytes, value, std::chars_format::scientific).ptr;
}

std::string FormatInteger(Int128 value) {
  Buffer<char> text;
  AppendInteger(value, text);
  return std::string(text.view());
}

void AppendValue(const Type& type, const Vector& values, size_t i, Buffer<char>& out) {
  switch (type.kind) {
    case Kind::kBool:
      return Append(out, values.integer(i) != 0 ? "true" : "false");
    case Kind::kFloat:
      return AppendReal(WithSameDigits(static_cast<float>(values.real(i))), out);
    case Kind::kDouble:
      return AppendReal(values.real(i), out);
    case Kind::kString:
      return Append(out, values.text(i));
    case Kind::kBytes:
      return AppendEscapedBytes(values.text(i), out);
    case Kind::kDate:
      return AppendDate(values.integer(i), out);
    case Kind::kTimestamp:
      return AppendTimestamp(values.integer(i), out);
    case Kind::kDuration:
      return AppendDuration(values.integer(i), out);
    case Kind::kEnum:
      if (const auto* named =
              type.enum_type->FindValueByNumber(static_cast<int>(values.integer(i)))) {
        return Append(out, named->name());
      }
      [[fallthrough]];
    default:
      return values.wides != nullptr ? AppendInteger(values.integer(i), out)
                                     : AppendInteger(values.words[values.entry(i)], out);
  }
}

std::string FormatValue(const Type& type, const Vector& values, size_t i) {
  Buffer<char> text(0);
  AppendValue(type, values, i, text);
  return std::string(text.view());
}

bool AppendInCase(PaddedView text, bool upper, Buffer<char>& out) {
  const uint8_t all_bits = Vectorized(
      [text, first_letter = upper ? 'a' : 'A'](char* __restrict to) {
        uint8_t bits = 0;
        for (size_t i = 0; i < text.size(); ++i) {
          const bool changes = static_cast<uint8_t>(text[i] - first_letter) < 26;
          to[i] = static_cast<char>(text[i] ^ (changes ? 0x20 : 0));
          bits |= text[i];
        }
        return bits;
      },
      out.Extend(text.size()));
  if (all_bits < 0x80) return true;
  // A letter may change its length, so the text is rewritten from the first that does.
  const auto change = upper ? utf8proc_toupper : utf8proc_tolower;
  bool is_in_place = true;
  for (PaddedView rest = text; !rest.empty();) {
    if (is_in_place) rest.remove_prefix(AsciiPrefixSize(rest));
    if (rest.empty()) break;
    const size_t before = rest.size();
    const int32_t character = TakeCharacter(rest);
    const int32_t changed = character < 0 ? character : change(character);
    if (is_in_place && changed == character) continue;
    const size_t end = out.size();
    AppendCharacter(changed, out);
    if (!is_in_place) continue;
    const size_t size = out.size() - end;
    std::memmove(&out[end - before], &out[end], size);
    is_in_place = size == before - rest.size();
    out.resize(is_in_place ? end : end - before + size);
  }
  return is_in_place;
}

Vector InCase(const Vector& texts, bool upper, Arena& arena) {
  if (UsesManyEntries(texts) && texts.texts.offsets[0] == 0) {
    const Strings entries = texts.texts;
    // Then a character might reach across two of them.
    bool starts_inside = false;
    for (size_t i = 0; i < texts.entries; ++i)
      starts_inside |= IsContinuationByte(entries.data[entries.offsets[i]]);
    Buffer<char>& changed = arena.NewStore(Storage::kText).text();
    if (!starts_inside && AppendInCase(AllEntries(texts), upper, changed)) {
      Vector out = texts;
      out.texts.data = changed;
      out.dictionary = 0;
      return out;
    }
  }
  ValueStore& out = arena.NewStore(Storage::kText);
  for (uint32_t i = 0; i < texts.size; ++i) {
    AppendInCase(texts.text(i), upper, out.text());
    out.EndText();
  }
  return out.view();
}

std::string Excerpt(std::string_view text) {
  const std::string_view start = text.substr(0, BytesOfCharacters(text, 60));
  return Concat("'", Printable(start), start.size() < text.size() ? "...'" : "'");
}

}  // namespace pinstripe::query
