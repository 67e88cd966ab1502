#include "pinstripe/printable.h"

#include <absl/strings/str_format.h>

#include "base/text/characters.h"

namespace pinstripe {
namespace {

std::string Escape(int32_t character) {
  if (character == '\n') return "\\n";
  if (character == '\t') return "\\t";
  if (character == '\r') return "\\r";
  return character < 0x80 ? absl::StrFormat("\\x%02X", std::abs(character))
                          : absl::StrFormat("\\u%04X", character);
}

std::string Escaped(std::string_view text, bool keeps_lines) {
  std::string out;
  const char* copied = text.data();
  while (!text.empty()) {
    const char* start = text.data();
    const int32_t character = TakeCharacter(text);
    if (!DrivesTerminal(character) || (keeps_lines && character == '\n')) continue;
    out.append(copied, start).append(Escape(character));
    copied = text.data();
  }
  out.append(copied, text.data());
  return out;
}

}  // namespace

std::string Printable(std::string_view text) { return Escaped(text, /*keeps_lines=*/false); }

std::string PrintableLines(std::string_view text) { return Escaped(text, /*keeps_lines=*/true); }

size_t DisplayWidth(std::string_view text) {
  if (CountCharacters(text) == text.size()) return text.size();
  size_t width = 0;
  while (!text.empty()) width += WidthOf(TakeCharacter(text));
  return width;
}

}  // namespace pinstripe
