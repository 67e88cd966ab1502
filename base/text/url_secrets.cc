#include "base/text/url_secrets.h"

#include <algorithm>

namespace pinstripe {

std::string MaskUrlSecrets(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  std::string masked(text);
  for (size_t mark = text.find("://"); mark != kNone; mark = text.find("://", mark + 1)) {
    const size_t start = mark + 3;
    const std::string_view url =
        text.substr(start, text.find_first_of(" \t\r\n'\"", start) - start);
    const auto mask = [&](size_t first, size_t end) {
      std::fill_n(masked.data() + start + first, end - first, '*');
    };
    const size_t at = url.substr(0, url.find('/')).rfind('@');
    if (const size_t colon = url.find(':'); at != kNone && colon < at) mask(colon + 1, at);
    const std::string_view before = text.substr(0, mark);
    const bool is_http = before.ends_with("http") || before.ends_with("https");
    if (const size_t query = url.find('?'); is_http && query != kNone) mask(query + 1, url.size());
  }
  return masked;
}

}  // namespace pinstripe
