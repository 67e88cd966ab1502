#include "text/value_text.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/byte_set.h"
#include "base/text/characters.h"
#include "base/text/utf8.h"

namespace pinstripe {
namespace {

// What libprotobuf escapes, and what could drive a terminal.
bool IsEscaped(char32_t code) {
  constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0x0, 0x9f},        {0xad, 0xad},       {0x600, 0x603},    {0x6dd, 0x6dd},
      {0x70f, 0x70f},     {0x17b4, 0x17b5},   {0x200b, 0x200f},  {0x2028, 0x202e},
      {0x2060, 0x2064},   {0x206a, 0x206f},   {0xfeff, 0xfeff},  {0xfff9, 0xfffb},
      {0x1d173, 0x1d17a}, {0xe0001, 0xe0001}, {0xe0020, 0xe007f}};
  if (DrivesTerminal(static_cast<int32_t>(code))) return true;
  for (const auto& [first, last] : kRanges) {
    if (code <= last) return code >= first;
  }
  return false;
}

void AppendEscape(char32_t code, Buffer<char>& out) {
  constexpr std::string_view kShort = "\"\\\b\f\n\r\t";
  if (const size_t i = code < 0x80 ? kShort.find(static_cast<char>(code)) : kShort.npos;
      i != kShort.npos) {
    out.push_back('\\');
    out.push_back("\"\\bfnrt"[i]);
  } else if (code < 0x10000) {
    Append(out, absl::StrFormat("\\u%04x", uint32_t{code}));
  } else {
    AppendEscape(0xd800 + ((code - 0x10000) >> 10), out);
    AppendEscape(0xdc00 + (code & 0x3ff), out);
  }
}

// Copies the front of `text` that needs no second look.
void TakePlain(std::string_view& text, Buffer<char>& out) {
  static constexpr ByteSet kSpecial("\"\\<>", /*has_unprintable=*/true);
  text.remove_prefix(AppendUntilAny(kSpecial, text, out));
}

// Prints as "%.15g" does, or "%.17g" where that is needed to read back (for floats, 6 and 9).
template <typename Real>
void AppendReal(Real value, Buffer<char>& out) {
  if (std::isnan(value)) return Append(out, "\"NaN\"");
  if (std::isinf(value)) return Append(out, value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
  constexpr int kShort = std::numeric_limits<Real>::digits10;
  constexpr int kLong = std::numeric_limits<Real>::max_digits10;
  char* const begin = out.Extend(kNumberTextBytes);
  char* end = nullptr;
  bool is_final = false;
  if (const double magnitude = std::abs(value);
      magnitude >= 1e-4 && magnitude < (kShort == 6 ? 1e6 : 1e15)) {
    // The shortest form is far quicker to find, and the same unless its length lies between the
    // two.
    end = WriteFixed(value, begin);
    const char* digits = std::find_if(begin, end, [](char c) { return c > '0'; });
    const ptrdiff_t count = end - digits - std::count<const char*>(digits, end, '.');
    is_final = count <= kShort || count == kLong;
  } else {
    end = std::to_chars(begin, out.end(), value, std::chars_format::general, kShort).ptr;
    Real read_back = 0;
    std::from_chars(begin, end, read_back);
    // To libprotobuf, a subnormal float fails to read back.
    is_final = read_back == value && (kShort != 6 || std::fpclassify(value) != FP_SUBNORMAL);
  }
  if (!is_final)
    end = std::to_chars(begin, out.end(), value, std::chars_format::general, kLong).ptr;
  out.resize(end - out.data());
}

}  // namespace

bool AppendJsonString(std::string_view text, Buffer<char>& out) {
  out.push_back('"');
  TakePlain(text, out);
  if (!text.empty() && !IsUtf8(text)) return false;
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text[0]);
    const int size = std::max(1, std::countl_one(lead));
    char32_t code = size == 1 ? lead : lead & (0x7f >> size);
    for (int i = 1; i < size; ++i) code = code << 6 | (text[i] & 0x3f);
    IsEscaped(code) ? AppendEscape(code, out) : out.Append(text.substr(0, size));
    text.remove_prefix(size);
    TakePlain(text, out);
  }
  out.push_back('"');
  return true;
}

// Abseil's would allocate a string for each value, which takes longer than encoding does.
char* WriteBase64(std::string_view bytes, char* to) {
  static constexpr auto kPairs = [] {
    constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<uint16_t, 1 << 12> pairs{};
    for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = kDigits[i >> 6] | kDigits[i & 63] << 8;
    return pairs;
  }();
  const auto write = [&to](uint64_t bits) {
    Store<uint32_t>(kPairs[bits >> 12 & 0xfff] | kPairs[bits & 0xfff] << 16, to);
    to += 4;
  };
  for (; bytes.size() >= 8; bytes.remove_prefix(6)) {
    const uint64_t bits = __builtin_bswap64(Load<uint64_t>(bytes.data()));
    write(bits >> 40);
    write(bits >> 16);
  }
  const auto byte = [bytes](size_t i) -> uint32_t {
    return i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0;
  };
  for (size_t i = 0; i < bytes.size(); i += 3)
    write(byte(i) << 16 | byte(i + 1) << 8 | byte(i + 2));
  if (bytes.size() % 3 != 0) to[-1] = '=';
  if (bytes.size() % 3 == 1) to[-2] = '=';
  return to;
}

void AppendBase64(std::string_view bytes, Buffer<char>& out) {
  WriteBase64(bytes, out.Extend((bytes.size() + 2) / 3 * 4));
}

void AppendJsonNumber(double value, Buffer<char>& out) { AppendReal(value, out); }
void AppendJsonNumber(float value, Buffer<char>& out) { AppendReal(value, out); }

}  // namespace pinstripe
