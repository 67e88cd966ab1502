#include "query/output/json_writer.h"

#include <cmath>

#include "base/scratch.h"
#include "query/values/mixed.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "text/value_text.h"
#include "text/well_known_text.h"

namespace pinstripe::query {
namespace {

void AppendString(const Field& field, std::string_view text, Buffer<char>& out) {
  if (AppendJsonString(text, out)) return;
  Fail(field.path(), ": JSON cannot hold ", Excerpt(text),
       ", which is not UTF-8; select HEX or BASE64 of it");
}

void AppendTime(const Field& field, const Type& type, const Vector& values, uint32_t row,
                Buffer<char>& out) {
  Scratch<char> wire;
  AppendTimeMessage(type, values.integer(row), wire);
  const bool instant = type.is_instant();
  const std::optional<std::string> text =
      instant ? TimestampText(wire.view()) : DurationText(wire.view());
  if (!text)
    FailOutOfRange(field.path(), ": JSON cannot hold the ", instant ? "timestamp " : "interval ",
                   FormatValue(type, values, row), "; CAST it to VARCHAR");
  AppendString(field, *text, out);
}

template <typename AppendItem>
void AppendList(std::pair<uint32_t, uint32_t> rows, std::string_view brackets, Buffer<char>& out,
                AppendItem append) {
  out.push_back(brackets[0]);
  for (uint32_t row = rows.first; row < rows.second; ++row) {
    if (row > rows.first) out.push_back(',');
    append(row);
  }
  out.push_back(brackets[1]);
}

}  // namespace

void JsonWriter::AppendScalar(const Field& field, const Type& type, const Vector& values,
                              uint32_t row, Buffer<char>& out) {
  switch (type.kind) {
    case Kind::kMixed: {
      const MixedValue value = MixedValue::At(type, values, row);
      if (value.kind == MixedKind::kJson) return Append(out, value.text);
      return AppendScalar(field, TypeOf(value.kind), OneValue(value).view(), 0, out);
    }
    case Kind::kMessage:
      return Check(At(field.path(), messages_.Print(*type.message_type, values.text(row), out)));
    case Kind::kString:
      return AppendString(field, values.text(row), out);
    case Kind::kBytes:
      out.push_back('"');
      AppendBase64(values.text(row), out);
      return out.push_back('"');
    case Kind::kTimestamp:
    case Kind::kDuration:
      return AppendTime(field, type, values, row, out);
    case Kind::kDate:
      return AppendString(field, FormatDate(values.integer(row)), out);
    case Kind::kEnum:
      if (const auto* named =
              type.enum_type->FindValueByNumber(static_cast<int>(values.integer(row)))) {
        return AppendString(field, named->name(), out);
      }
      break;
    case Kind::kFloat:
    case Kind::kDouble:
      if (const double real = values.real(row); !std::isfinite(real)) {
        return AppendString(field,
                            std::isnan(real) ? "NaN"
                            : real > 0       ? "Infinity"
                                             : "-Infinity",
                            out);
      }
      break;
    default:
      break;
  }
  query::AppendValue(type, values, row, out);
}

void JsonWriter::AppendValue(ResultBatch& batch, const Member& member, uint32_t row,
                             Buffer<char>& out) {
  if (batch.IsNull(member, row)) return Append(out, "null");
  if (member.has_members()) return AppendObject(batch, member, row, out);
  AppendScalar(*member.field, member.type(), batch.values(member), row, out);
}

void JsonWriter::AppendMap(ResultBatch& batch, const Member& map, uint32_t row, Buffer<char>& out) {
  const Field& key = *map.members[0].field;
  AppendList(batch.Within(*map.field, row), "{}", out, [&](uint32_t entry) {
    AppendString(key, FormatValue(key.type, batch.values(key), entry), out);
    out.push_back(':');
    AppendValue(batch, map.members[1], entry, out);
  });
}

void JsonWriter::AppendObject(ResultBatch& batch, const Member& group, uint32_t row,
                              Buffer<char>& out) {
  out.push_back('{');
  bool first = true;
  for (const Member& member : group.members) {
    const Field& field = *member.field;
    const std::pair rows = field.repeated ? batch.Within(field, row) : std::pair(row, row + 1);
    if (!group.field->is_root() &&
        (field.repeated ? rows.first == rows.second : batch.IsNull(member, row)))
      continue;
    if (!std::exchange(first, false)) out.push_back(',');
    if (member.json_key.empty()) AppendString(field, member.name, out);  // This fails.
    Append(out, member.json_key);
    if (member.is_map) {
      AppendMap(batch, member, row, out);
    } else if (field.repeated) {
      AppendList(rows, "[]", out, [&](uint32_t item) { AppendValue(batch, member, item, out); });
    } else {
      AppendValue(batch, member, row, out);
    }
  }
  out.push_back('}');
}

void JsonWriter::AppendCell(ResultBatch& batch, const LayoutColumn& column, uint32_t row,
                            Buffer<char>& out, size_t depth) {
  if (depth < column.lists.size()) {
    AppendList(batch.Within(*column.lists[depth], row), "[]", out,
               [&](uint32_t item) { AppendCell(batch, column, item, out, depth + 1); });
  } else if (column.member.is_map) {
    AppendMap(batch, column.member, row, out);
  } else {
    AppendValue(batch, column.member, row, out);
  }
}

}  // namespace pinstripe::query
