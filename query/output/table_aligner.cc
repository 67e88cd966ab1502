#include "query/output/table_aligner.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "pinstripe/printable.h"
#include "query/output/cell_lines.h"
#include "query/values/mixed.h"
#include "schema/inferred.h"

namespace pinstripe::query {
namespace {

constexpr size_t kGap = 2;
// Text in a narrower column is hard to read.
constexpr size_t kLeastWrappedWidth = 16;

std::string_view TakeLine(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(line.size() + 1);
  return line;
}

bool IsNested(const LayoutColumn& column) {
  const Type& type = column.member.field->type;
  const bool is_variant = type.message_type != nullptr && inferred::IsVariant(*type.message_type);
  return !column.lists.empty() || column.member.is_map ||
         (type.kind == Kind::kMessage && !is_variant);
}

size_t Padding(std::string_view text, size_t width) {
  return width - std::min(width, DisplayWidth(text));
}

}  // namespace

TableAligner::TableAligner(const Layout& layout, const TextOptions& options, Output& output)
    : options_(options), output_(output) {
  for (const LayoutColumn& column : layout.columns) {
    columns_.push_back(
        {.is_number = column.lists.empty() && PlainType(column.member.type()).is_number(),
         .is_nested = options.width != 0 && IsNested(column)});
  }
}

void TableAligner::Write(std::string_view lines) {
  constexpr size_t kHeldBytes = 1 << 20;
  if (!names_.empty()) return WriteRows(lines);
  held_ += lines;
  if (held_.size() > kHeldBytes && options_.max_rows == 0) WriteHeld();
}

void TableAligner::Finish(TextSummary& summary) {
  if (names_.empty()) WriteHeld();
  summary.has_more_rows |= rows_ < summary.rows;
  summary.rows = rows_;
  summary.has_cut_values = has_cut_values_;
}

const TableAligner::Cells& TableAligner::CellsOf(std::string_view line) {
  cells_.clear();
  for (const absl::string_view cell : absl::StrSplit(Absl(line), '\t')) {
    TableColumn& column = columns_[cells_.size()];
    if (column.is_nested) column.relaxed = Relaxed(Std(cell));
    cells_.push_back(column.is_nested ? column.relaxed : Std(cell));
  }
  return cells_;
}

void TableAligner::WriteHeld() {
  // One long cell should not push every other row apart.
  constexpr size_t kMaxPaddedWidth = 100;
  const std::string held = std::exchange(held_, {});
  std::string_view rows = held;
  names_ = absl::StrSplit(Absl(TakeLine(rows)), '\t');
  size_t count = 0;
  for (std::string_view rest = rows; !rest.empty(); ++count) {
    const Cells& cells = CellsOf(TakeLine(rest));
    for (size_t i = 0; i < cells.size(); ++i)
      columns_[i].value_width = std::max(columns_[i].value_width, DisplayWidth(cells[i]));
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    name_width_ = std::max(name_width_, DisplayWidth(names_[i]));
    columns_[i].width = std::min(std::max(columns_[i].value_width, DisplayWidth(names_[i])),
                                 options_.width != 0 ? SIZE_MAX : kMaxPaddedWidth);
  }
  name_width_ = std::clamp<size_t>(options_.width / 2, 1, std::max<size_t>(name_width_, 1));
  as_blocks_ = options_.width != 0 && !Shrink();
  if (options_.width != 0 && options_.max_rows != 0) ShareLines(count);
  if (!as_blocks_) {
    std::vector<std::string> rule;
    for (const TableColumn& column : columns_) rule.emplace_back(column.width, '-');
    std::string header;
    AppendWrapped({names_.begin(), names_.end()}, /*is_header=*/true, header);
    AppendAligned({rule.begin(), rule.end()}, header);
    Check(output_.Write(header));
  }
  WriteRows(rows);
}

// Narrows the widest columns until all fit, or returns false and leaves them. Long names give way
// before values do, and numbers stay whole.
bool TableAligner::Shrink() {
  size_t most_for_names = options_.width;
  size_t most = options_.width;
  const auto narrowed = [&](const TableColumn& column) {
    const size_t for_values = std::min(column.value_width, column.is_number ? SIZE_MAX : most);
    return std::max(for_values, std::min(column.width, most_for_names));
  };
  for (; most >= kLeastWrappedWidth;
       --(most_for_names > kLeastWrappedWidth ? most_for_names : most)) {
    size_t total = 0;
    for (const TableColumn& column : columns_) total += narrowed(column) + kGap;
    if (total > options_.width + kGap) continue;
    // A nested value needs room to be laid out.
    const bool cramps = std::ranges::any_of(columns_, [&](const TableColumn& column) {
      return column.is_nested && column.width > 4 * most && 2 * most < options_.width;
    });
    if (cramps) return false;
    for (TableColumn& column : columns_) column.width = narrowed(column);
    return true;
  }
  return false;
}

// Spreads the lines that `max_rows` allows over the rows that there are.
void TableAligner::ShareLines(size_t rows) {
  const size_t least_row_lines = as_blocks_ ? columns_.size() + 1 : 1;
  max_rows_ = std::max<uint64_t>(options_.max_rows / least_row_lines, 1);
  const size_t row_lines = options_.max_rows / std::clamp<uint64_t>(rows, 1, max_rows_);
  // In a block, the long cells of a row lie one below another.
  const size_t stacked = std::ranges::count_if(columns_, [&](const TableColumn& column) {
    return as_blocks_ && name_width_ + kGap + column.width > options_.width;
  });
  max_cell_lines_ = std::max<size_t>(row_lines / std::max<size_t>(stacked, 1), 1);
}

void TableAligner::AppendAligned(const Cells& cells, std::string& text) const {
  size_t spaces = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    const size_t padding = Padding(cells[i], columns_[i].width);
    if (columns_[i].is_number) spaces += padding;
    if (!cells[i].empty()) text.append(std::exchange(spaces, 0), ' ').append(cells[i]);
    spaces += (columns_[i].is_number ? 0 : padding) + kGap;
  }
  text += '\n';
}

std::vector<std::string> TableAligner::Fit(std::string_view cell, bool is_nested, size_t width,
                                           size_t max_lines) {
  const CellLines fitted(cell, is_nested, width, max_lines);
  has_cut_values_ |= fitted.is_cut();
  return fitted.lines();
}

void TableAligner::AppendWrapped(const Cells& cells, bool is_header, std::string& text) {
  if (options_.width == 0) return AppendAligned(cells, text);
  const size_t max_lines = is_header ? SIZE_MAX : max_cell_lines_;
  std::vector<std::vector<std::string>> lines;
  for (size_t i = 0; i < cells.size(); ++i) {
    const TableColumn& column = columns_[i];
    // A cell that came after the widths were settled may overflow a little.
    const size_t width =
        column.is_number && !is_header ? SIZE_MAX : std::max(column.width, kLeastWrappedWidth);
    size_t line = 0;
    for (std::string& part : Fit(cells[i], column.is_nested && !is_header, width, max_lines)) {
      if (line == lines.size()) lines.emplace_back(cells.size());
      lines[line++][i] = std::move(part);
    }
  }
  for (const auto& line : lines) AppendAligned({line.begin(), line.end()}, text);
}

void TableAligner::AppendBlock(const Cells& cells, std::string& text) {
  const std::string title = Concat("-- row ", rows_, " ");
  text.append(title).append(Padding(title, options_.width), '-') += '\n';
  // Past a few screens, even one row would be a flood.
  const size_t shown = options_.max_rows != 0 && cells.size() / 5 > options_.max_rows
                           ? 5 * options_.max_rows
                           : cells.size();
  const size_t width = std::max(options_.width, name_width_ + kGap + 2) - name_width_ - kGap;
  for (size_t i = 0; i < shown; ++i) {
    std::vector<std::string> names = Fit(names_[i], false, name_width_, SIZE_MAX);
    std::vector<std::string> values = Fit(cells[i], columns_[i].is_nested, width, max_cell_lines_);
    names.resize(std::max(names.size(), values.size()));
    values.resize(names.size());
    for (size_t line = 0; line < names.size(); ++line) {
      const size_t spaces = values[line].empty() ? 0 : Padding(names[line], name_width_) + kGap;
      text.append(names[line]).append(spaces, ' ').append(values[line]) += '\n';
    }
  }
  if (shown == cells.size()) return;
  text += Concat("… and ", cells.size() - shown, " more columns\n");
  has_cut_values_ = true;
}

void TableAligner::WriteRows(std::string_view lines) {
  constexpr size_t kWrittenBytes = 1 << 16;
  std::string text;
  while (!lines.empty() && rows_ < max_rows_) {
    ++rows_;
    const Cells& cells = CellsOf(TakeLine(lines));
    as_blocks_ ? AppendBlock(cells, text) : AppendWrapped(cells, /*is_header=*/false, text);
    if (text.size() > kWrittenBytes) Check(output_.Write(std::exchange(text, {})));
  }
  Check(output_.Write(text));
}

}  // namespace pinstripe::query
