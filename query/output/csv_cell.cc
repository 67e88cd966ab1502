#include "query/output/csv_cell.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "base/byte_set.h"
#include "base/status.h"

namespace pinstripe::query {
namespace {

bool IsFormula(std::string_view text) {
  // Some spreadsheets trim a cell first, and some take the full-width forms of the signs too.
  constexpr std::string_view kStarts[] = {"=",  "+",  "-",  "@",  "\t", "\r",
                                          "\n", "＝", "＋", "－", "＠"};
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.empty() || (text[0] > '@' && text[0] <= '~') ||
      std::ranges::none_of(kStarts,
                           [&](std::string_view start) { return text.starts_with(start); }))
    return false;
  // A signed number only looks like a formula.
  double number = 0;
  const bool is_number = text.find_first_not_of("+-0123456789.eE") == std::string_view::npos &&
                         absl::SimpleAtod(Absl(text), &number);
  return !is_number && text != "-";
}

}  // namespace

void AppendCsvCell(std::string_view text, std::string_view null_text, bool disarms,
                   Buffer<char>& out) {
  static constexpr ByteSet kQuoted(",\"\n\r");
  // A spreadsheet may also split at semicolons and tabs, and would run the end of "a;=b".
  static constexpr ByteSet kQuotedToDisarm(",\"\n\r;\t");
  const size_t start = out.size();
  const bool is_formula = disarms && IsFormula(text);
  if (is_formula) out.push_back('\'');
  if (!text.empty() && text != null_text &&
      AppendUntilAny(disarms ? kQuotedToDisarm : kQuoted, text, out) == text.size())
    return;
  out.resize(start);
  Append(out, is_formula ? "\"'" : "\"");
  char* to = out.Extend(2 * text.size() + 1);
  for (const char c : text) {
    to[0] = c;
    to[1] = '"';
    to += 1 + (c == '"');
  }
  *to++ = '"';
  out.resize(to - out.data());
}

}  // namespace pinstripe::query
