#include "library/inspect/report.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <bit>

#include "base/status.h"
#include "base/text/utf8.h"
#include "pinstripe/printable.h"
#include "text/value_text.h"

namespace pinstripe {
namespace {

using google::protobuf::FieldDescriptor;

ReportCell Literal(std::string_view json) { return {std::string(json), std::string(json)}; }

// Drops what a cut has left of the last character.
std::string_view WholeCharacters(std::string_view text) {
  for (size_t dropped = 0; dropped < 4 && dropped <= text.size(); ++dropped) {
    const std::string_view rest = text.substr(0, text.size() - dropped);
    if (IsUtf8(rest)) return rest;
  }
  return text;
}

// Rows are aligned, and written, this many at a time.
constexpr size_t kRowsAtOnce = 4096;

}  // namespace

ReportCell ReportCell::Count(uint64_t count) {
  ReportCell cell = Literal(std::to_string(count));
  for (ptrdiff_t at = std::ssize(cell.shown) - 3; at > 0; at -= 3) cell.shown.insert(at, ",");
  cell.right_aligned = true;
  return cell;
}

ReportCell ReportCell::Label(std::string_view text) {
  Buffer<char> json;
  if (!AppendJsonString(text, json)) return Label(absl::CHexEscape(Absl(text)));
  return {std::string(json.view()), Printable(text)};
}

ReportCell ReportCell::Number(const Column& column, uint64_t number) {
  const FieldDescriptor& field = *column.field();
  if (field.type() == FieldDescriptor::TYPE_BOOL) return Literal(number != 0 ? "true" : "false");
  if (field.enum_type() != nullptr) {
    if (const auto* named = field.enum_type()->FindValueByNumber(static_cast<int>(number)))
      return Label(named->name());
  }
  Buffer<char> json;
  if (column.kind() == ValueKind::kSigned) AppendInteger(static_cast<int64_t>(number), json);
  if (column.kind() == ValueKind::kUnsigned) AppendInteger(number, json);
  if (column.kind() == ValueKind::kDouble) AppendJsonNumber(std::bit_cast<double>(number), json);
  if (column.kind() == ValueKind::kFloat)
    AppendJsonNumber(static_cast<float>(std::bit_cast<double>(number)), json);
  return Literal(json.view());
}

ReportCell ReportCell::Bytes(const Column& column, std::string_view bytes, bool is_cut) {
  const bool is_text =
      column.field() != nullptr && column.field()->type() == FieldDescriptor::TYPE_STRING;
  Buffer<char> json;
  ReportCell cell = is_text && AppendJsonString(is_cut ? WholeCharacters(bytes) : bytes, json)
                        ? Literal(json.view())
                        : Label("0x" + absl::BytesToHexString(Absl(bytes)));
  cell.is_cut = is_cut;
  if (is_cut) cell.shown += "...";
  return cell;
}

ReportCell ReportCell::Array(const std::vector<ReportCell>& items) {
  const auto add_json = [](std::string* out, const ReportCell& item) { *out += item.json; };
  return {absl::StrCat("[", absl::StrJoin(items, ",", add_json), "]")};
}

void Report::Separate() {
  if (!std::exchange(first_, false)) text_ += ',';
}

void Report::Key(std::string_view name) {
  Separate();
  absl::StrAppend(&text_, "\"", Absl(name), "\":");
}

void Report::Fact(std::string_view name, const ReportCell& value) {
  if (json_) {
    Key(name);
    text_ += value.json;
  } else {
    absl::StrAppend(&text_, absl::StrReplaceAll(Absl(name), {{"_", " "}}), ": ", value.shown, "\n");
  }
}

void Report::BeginList(std::string_view name, std::vector<std::string> headings) {
  headings_ = std::move(headings);
  widths_.clear();
  if (!json_) return;
  Key(name);
  text_ += '[';
  first_ = true;
}

absl::Status Report::Row(std::vector<ReportCell> cells) {
  rows_.push_back(std::move(cells));
  if (rows_.size() < kRowsAtOnce) return absl::OkStatus();
  LayOutRows();
  return output_.Write(std::exchange(text_, ""));
}

void Report::LayOutRows() {
  if (rows_.empty()) return;
  if (!json_ && widths_.empty()) {
    std::vector<ReportCell> heading_row = rows_[0];
    for (size_t i = 0; i < headings_.size(); ++i)
      heading_row[i].shown = absl::StrReplaceAll(headings_[i], {{"_", " "}});
    rows_.insert(rows_.begin(), std::move(heading_row));
    widths_.resize(headings_.size());
  }
  // One long value should not push every other row's cells off the screen.
  constexpr size_t kMaxWidth = 72;
  for (const std::vector<ReportCell>& row : rows_) {
    for (size_t i = 0; i < widths_.size(); ++i)
      widths_[i] = std::clamp(DisplayWidth(row[i].shown), widths_[i], kMaxWidth);
  }
  for (const std::vector<ReportCell>& row : rows_) {
    if (json_) BeginSection();
    for (size_t i = 0; i < row.size(); ++i) {
      if (json_) {
        Fact(headings_[i], row[i]);
        continue;
      }
      const std::string padding(widths_[i] - std::min(widths_[i], DisplayWidth(row[i].shown)), ' ');
      absl::StrAppend(&text_, "  ",
                      row[i].right_aligned ? padding + row[i].shown : row[i].shown + padding);
    }
    if (!json_) text_.resize(text_.find_last_not_of(' ') + 1);
    json_ ? EndSection() : text_.push_back('\n');
  }
  rows_.clear();
}

void Report::EndList() {
  LayOutRows();
  if (json_) text_ += ']';
  first_ = false;
}

void Report::BeginSection() {
  if (json_) Separate();
  if (json_ || !first_) text_ += json_ ? '{' : '\n';
  first_ = true;
}

void Report::EndSection() {
  if (json_) text_ += '}';
  first_ = false;
}

absl::Status Report::Finish() { return output_.Write(json_ ? text_ + "}\n" : text_); }

}  // namespace pinstripe
