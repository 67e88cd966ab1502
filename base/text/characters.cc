#include "base/text/characters.h"

#include <algorithm>
#include <bit>
#include <cwchar>

#include "base/text/utf8.h"

namespace pinstripe {

size_t CountCharacters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), IsContinuationByte);
}

size_t BytesOfCharacters(std::string_view text, size_t characters) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (!IsContinuationByte(text[i]) && characters-- == 0) return i;
  }
  return text.size();
}

int32_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = std::countl_one(lead);
  // Most letters that have a case take two bytes, and those are quickly checked.
  if (size < 2 || size > text.size() ||
      !(size == 2 ? lead >= 0xc2 && IsContinuationByte(text[1]) : IsUtf8(text.substr(0, size)))) {
    text.remove_prefix(1);
    return size == 0 ? lead : -lead;
  }
  int32_t character = lead & (0x7f >> size);
  for (size_t i = 1; i < size; ++i) character = character << 6 | (text[i] & 0x3f);
  text.remove_prefix(size);
  return character;
}

void AppendCharacter(int32_t character, Buffer<char>& out) {
  if (character < 0x80) return out.push_back(static_cast<char>(std::abs(character)));
  const int size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
  out.push_back(static_cast<char>(0xff00 >> size | character >> (6 * (size - 1))));
  for (int i = size - 2; i >= 0; --i) {
    out.push_back(static_cast<char>(0x80 | (character >> (6 * i) & 0x3f)));
  }
}

size_t BytesOfWidth(std::string_view text, size_t width) {
  for (std::string_view rest = text; !rest.empty();) {
    const size_t taken = text.size() - rest.size();
    const size_t columns = WidthOf(TakeCharacter(rest));
    if (columns > width) return taken;
    width -= columns;
  }
  return text.size();
}

size_t WidthOf(int32_t character) {
  if (character < 0x80) return 1;
  const locale_t before = uselocale(UnicodeLocale());
  const int width = wcwidth(character);
  uselocale(before);
  return std::abs(width);
}

locale_t UnicodeLocale() {
  static const locale_t kLocale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return kLocale;
}

}  // namespace pinstripe
