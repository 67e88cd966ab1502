#include "base/text/text_encoding.h"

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

}  // namespace pinstripe
