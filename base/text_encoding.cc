#include "base/text_encoding.h"

#include <absl/strings/str_cat.h>

namespace pinstripe {

absl::StatusOr<size_t> ByteOrderMarkSize(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with("\xef\xbb\xbf")) return 3;
  const bool is_utf32 = start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv);
  const bool has_zero_halves = start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
                               (start[0] == 0) == (start[2] == 0) &&
                               (start[1] == 0) == (start[3] == 0);
  if (!is_utf32 && !has_zero_halves && !start.starts_with("\xff\xfe") &&
      !start.starts_with("\xfe\xff"))
    return 0;
  const char* name = is_utf32 ? "UTF-32" : "UTF-16";
  return absl::InvalidArgumentError(absl::StrCat(
      "the text is ", name, "; save it as UTF-8, or convert it with iconv -f ", name, " -t UTF-8"));
}

void MendLineEnds(std::string& text, std::string_view comment_mark) {
  bool in_comment = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    char& c = text[i];
    if (c == '\r' && quote == 0 && text[i + 1] != '\n') c = '\n';
    if (c == '\n') {
      in_comment = false;
      quote = 0;
    } else if (quote != 0) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (in_comment) {
      continue;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (std::string_view(text).substr(i).starts_with(comment_mark)) {
      in_comment = true;
    } else if (c == '/' && text[i + 1] == '*') {
      // A quote within a block comment opens no string.
      i = std::min(text.find("*/", i + 2), text.size()) + 1;
    }
  }
}

}  // namespace pinstripe
