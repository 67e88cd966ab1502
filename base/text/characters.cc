#include "base/text/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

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
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  // Most letters that have a case take one or two bytes, and those are quickly checked.
  int32_t character = bytes[0];
  ssize_t size = 1;
  if (character >= 0xc2 && character < 0xe0 && text.size() > 1 && IsContinuationByte(text[1])) {
    character = (character & 0x1f) << 6 | (bytes[1] & 0x3f);
    size = 2;
  } else if (character >= 0x80) {
    size = utf8proc_iterate(bytes, std::ssize(text), &character);
  }
  text.remove_prefix(std::max<ssize_t>(size, 1));
  return size > 0 ? character : -bytes[0];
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
  // Terminals follow wcwidth, from which utf8proc's widths differ, as on the vowels of Indic
  // scripts. The locale is fixed, so the user's has no effect.
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUnicode);
  const int width = wcwidth(character);
  uselocale(before);
  return std::abs(width);
}

}  // namespace pinstripe
