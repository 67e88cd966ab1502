#include "query/output/cell_lines.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text/characters.h"

namespace pinstripe::query {
namespace {

// Indentation leaves at least this much of a line.
constexpr size_t kLeastRoom = 12;

// The size of the string in quotes that `text` starts with.
size_t QuotedSize(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && text[size] != '"') size += text[size] == '\\' ? 2 : 1;
  return std::min(size + 1, text.size());
}

// Takes all up to a `separator` that is outside quotes and brackets, and drops that and its space.
std::string_view TakeUntil(char separator, std::string_view& text) {
  size_t size = 0;
  for (int depth = 0; size < text.size() && (depth > 0 || text[size] != separator);) {
    const char c = text[size];
    depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    size += c == '"' ? QuotedSize(text.substr(size)) : 1;
  }
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(std::min(size + 2, text.size()));
  return taken;
}

bool IsObject(std::string_view value) { return value.size() > 2 && value[0] == '{'; }

// Lists of single values read well enough as running text.
bool IsDeepList(std::string_view value) {
  return value.starts_with("[{") || value.starts_with("[[");
}

bool IsWord(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

}  // namespace

std::string Relaxed(std::string_view json) {
  std::string text;
  while (!json.empty()) {
    const std::string_view token = json.substr(0, json[0] == '"' ? QuotedSize(json) : 1);
    json.remove_prefix(token.size());
    const std::string_view inner = token.substr(1, token.size() - 2);
    text += json.starts_with(':') && IsWord(inner) ? inner : token;
    if (token == "," || token == ":") text += ' ';
  }
  return text;
}

CellLines::CellLines(std::string_view text, bool is_nested, size_t width, size_t max_lines)
    : width_(width), max_lines_(max_lines) {
  // A few lines show more as running text.
  constexpr size_t kLeastLinesApart = 4;
  is_nested&& max_lines >= kLeastLinesApart ? AddValue("", text) : AddText("", text);
  if (!is_cut_) return;
  lines_.back().resize(BytesOfWidth(lines_.back(), width - 1));
  lines_.back() += "…";
}

bool CellLines::Fits(const std::string& lead, std::string_view text) const {
  return BytesOfWidth(text, width_ - lead.size()) == text.size();
}

void CellLines::AddText(std::string lead, std::string_view text) {
  do {
    is_cut_ = lines_.size() == max_lines_;
    if (is_cut_) return;
    // A character that is wider than the column overflows it.
    size_t size = std::max(BytesOfWidth(text, width_ - lead.size()), BytesOfCharacters(text, 1));
    const size_t space = text.substr(0, size).rfind(' ');
    const bool goes_on = size < text.size() && lines_.size() + 1 < max_lines_;
    if (goes_on && space != std::string_view::npos && space >= size / 2) size = space + 1;
    lines_.push_back(lead + std::string(text.substr(0, size)));
    text.remove_prefix(size);
    lead.assign(lead.size(), ' ');
  } while (!text.empty());
}

void CellLines::AddValue(std::string lead, std::string_view value) {
  const bool is_object = IsObject(value);
  if ((!is_object && !IsDeepList(value)) || lead.size() + kLeastRoom > width_ || Fits(lead, value))
    return AddText(lead, value);
  for (std::string_view rest = value.substr(1, value.size() - 2); !rest.empty() && !is_cut_;) {
    const std::string_view item = TakeUntil(',', rest);
    is_object ? AddMember(lead, item) : AddValue(lead + "- ", item);
    lead.assign(lead.size(), ' ');
  }
}

void CellLines::AddMember(const std::string& lead, std::string_view member) {
  std::string_view value = member;
  const std::string_view key = TakeUntil(':', value);
  if ((!IsObject(value) && !IsDeepList(value)) || Fits(lead, member)) return AddText(lead, member);
  AddText(lead, member.substr(0, key.size() + 1));
  AddValue(std::string(lead.size() + (IsObject(value) ? 2 : 0), ' '), value);
}

}  // namespace pinstripe::query
