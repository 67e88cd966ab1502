#include "query/output/text_writer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

#include "query/output/csv_cell.h"
#include "query/values/mixed.h"
#include "query/values/text.h"
#include "schema/inferred.h"
#include "wire/wire.h"

namespace pinstripe::query {
LineWriter::LineWriter(const Layout& layout, const TextOptions& options)
    : layout_(layout),
      options_(options),
      csv_(options.format == ResultFormat::kCsv),
      null_text_(csv_ ? options.null_text.value_or("")
                      : Printable(options.null_text.value_or("NULL"))) {}

void LineWriter::AppendText(std::string_view text, bool may_be_formula, Buffer<char>& out) const {
  if (!csv_) return Append(out, Printable(text));
  AppendCsvCell(text, null_text_, may_be_formula && !options_.raw, out);
}

void LineWriter::AppendHeader(Buffer<char>& out) {
  if (options_.format == ResultFormat::kJson) return;
  for (const LayoutColumn& column : layout_.columns) {
    AppendText(column.name, true, out);
    out.push_back(csv_ ? ',' : '\t');
  }
  out.back() = '\n';
}

void LineWriter::AppendScalar(const Type& type, const Vector& values, uint32_t row,
                              Buffer<char>& out) {
  if (type.kind == Kind::kString) return AppendText(values.text(row), true, out);
  if (type.kind != Kind::kBytes) return AppendValue(type, values, row, out);
  // On a terminal, ids are easier to read and to paste into a query as x'00ff'.
  if (!csv_ && options_.width != 0 && !std::ranges::all_of(values.text(row), absl::ascii_isprint))
    return Append(out, Concat("x'", absl::BytesToHexString(Absl(values.text(row))), "'"));
  cell_.Reset(0);
  AppendValue(type, values, row, cell_);
  AppendText(cell_.view(), true, out);
}

void LineWriter::AppendCell(ResultBatch& batch, const LayoutColumn& column, uint32_t row,
                            Buffer<char>& out) {
  const Field& field = *column.member.field;
  const bool single = column.lists.empty() && !column.member.is_map;
  if (single && batch.IsNull(column.member, row)) return Append(out, null_text_);
  const Type& type = column.member.type();
  if (single && type.kind == Kind::kMixed) {
    const MixedValue value = MixedValue::At(type, batch.values(column.member), row);
    return AppendScalar(TypeOf(value.kind), OneValue(value).view(), 0, out);
  }
  if (single && type.kind != Kind::kMessage)
    return AppendScalar(type, batch.values(column.member), row, out);
  cell_.Reset(0);
  json_.AppendCell(batch, column, row, cell_);
  // A variant that is shown as it is stored still looks as it would in a column of its own type.
  if (single && field.type.message_type != nullptr &&
      inferred::IsVariant(*field.type.message_type)) {
    if (cell_[0] != '"') return AppendText(cell_.view(), false, out);
    const WireField string = LastField(batch.values(field).text(row),
                                       MakeTag(inferred::kStringArm, WireType::kDelimited));
    return AppendText(string.tag != 0 ? string.payload : cell_.view().substr(1, cell_.size() - 2),
                      true, out);
  }
  AppendText(cell_.view(), true, out);
}

void LineWriter::AppendLine(ResultBatch& batch, uint32_t row, Buffer<char>& out) {
  if (options_.format == ResultFormat::kJson) {
    json_.AppendValue(batch, layout_.record, row, out);
    return out.push_back('\n');
  }
  for (const LayoutColumn& column : layout_.columns) {
    AppendCell(batch, column, row, out);
    out.push_back(csv_ ? ',' : '\t');
  }
  out.back() = '\n';
}

}  // namespace pinstripe::query
