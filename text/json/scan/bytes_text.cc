#include "text/json/scan/bytes_text.h"

#include <array>
#include <cstdint>

namespace pinstripe::json {
namespace {

using DigitValues = std::array<int8_t, 256>;

// A character that is in neither alphabet is -1.
constexpr DigitValues ValuesOf(std::string_view alphabet, std::string_view other_alphabet) {
  DigitValues values;
  values.fill(-1);
  for (size_t i = 0; i < alphabet.size(); ++i)
    values[alphabet[i]] = values[other_alphabet[i]] = static_cast<int8_t>(i);
  return values;
}

// Joins `count` digits. Negative if any is not one.
int32_t Join(const DigitValues& values, int bits, const char* digits, size_t count) {
  int32_t joined = 0;
  for (size_t i = 0; i < count; ++i)
    joined = joined << bits | values[static_cast<uint8_t>(digits[i])];
  return joined;
}

}  // namespace

char* DecodeBase64(std::string_view text, char* out) {
  static constexpr DigitValues kValues =
      ValuesOf("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
               "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
  if (text.size() % 4 == 0)
    text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
  int32_t all = 0;
  const auto write = [&](int32_t group, size_t bytes) {
    all |= group;
    for (size_t i = 0; i < bytes; ++i) *out++ = static_cast<char>(group >> (16 - 8 * i));
  };
  for (; text.size() >= 4; text.remove_prefix(4)) write(Join(kValues, 6, text.data(), 4), 3);
  if (!text.empty())
    write(Join(kValues, 6, text.data(), text.size()) << (24 - 6 * text.size()), text.size() - 1);
  return all < 0 || text.size() == 1 ? nullptr : out;
}

char* DecodeHex(std::string_view text, char* out) {
  static constexpr DigitValues kValues = ValuesOf("0123456789abcdef", "0123456789ABCDEF");
  int32_t all = 0;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    const int32_t byte = Join(kValues, 4, text.data(), 2);
    all |= byte;
    *out++ = static_cast<char>(byte);
  }
  return all < 0 || !text.empty() ? nullptr : out;
}

}  // namespace pinstripe::json
