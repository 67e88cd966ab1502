#include "arrow_io/in_column.h"

#include <cmath>

#include "arrow_io/batch_check.h"
#include "query/runtime/failure.h"

namespace pinstripe::arrow_io {
namespace {

using query::Concat;
using query::Fail;

void CheckStream(ArrowArrayStream& stream, int error_number) {
  if (error_number == 0) return;
  const char* message = stream.get_last_error(&stream);
  query::Raise(absl::ErrnoToStatus(
      error_number, Concat("the Arrow stream failed: ", message != nullptr ? message : "")));
}

const char* KindOfRefused(std::string_view format) {
  if (format.starts_with("+u")) return "a union";
  if (format.starts_with("ti")) return "a calendar interval";
  if (format.starts_with("d:")) return "a decimal of over 38 digits, or with a negative scale";
  return format == "+r" ? "run-end encoded" : "of an unknown type";
}

// Whether it has the members that its type calls for, and codes that are integers.
bool IsWellFormed(const InColumn& column, bool has_dictionary) {
  using enum ArrowType::Kind;
  if (column.type.width < 0) return false;
  if (has_dictionary && !(column.code_type && column.code_type->is_integer())) return false;
  if (!column.type.is_list()) return column.type.kind == kStruct || column.children.empty();
  if (column.children.size() != 1) return false;
  const InColumn& item = column.children[0];
  return column.type.kind != kMap ||
         (item.type.kind == kStruct && item.children.size() == 2 && !item.code_type);
}

[[noreturn]] void RefuseMalformed(const std::string& path) {
  Fail("the schema of the Arrow stream is malformed", path.empty() ? "" : " in column ", path,
       "; mend the program that made it");
}

InColumn Describe(const ArrowSchema& schema, std::string path, int depth) {
  // libprotobuf's limit on the nesting of a record.
  constexpr int kMaxDepth = 100;
  const ArrowSchema& values = schema.dictionary != nullptr ? *schema.dictionary : schema;
  if (schema.format == nullptr || values.format == nullptr || values.n_children < 0 ||
      (values.n_children > 0 && values.children == nullptr))
    RefuseMalformed(path);
  const std::optional<ArrowType> type = ArrowType::Parse(values.format);
  if (!type || values.dictionary != nullptr) {
    Fail("column ", path, " is ", KindOfRefused(values.format), " (Arrow format '", values.format,
         "'), which protobuf cannot hold; cast it or leave it out");
  }
  if (depth > kMaxDepth) Fail("column ", path, " nests more than ", kMaxDepth, " levels deep");
  InColumn column{
      .name = schema.name != nullptr ? schema.name : "",
      .path = std::move(path),
      .format = values.format,
      .type = *type,
      .code_type = schema.dictionary != nullptr ? ArrowType::Parse(schema.format) : std::nullopt,
      .nullable = (schema.flags & ARROW_FLAG_NULLABLE) != 0 || schema.dictionary != nullptr};
  for (const ArrowSchema* child : std::span(values.children, values.n_children)) {
    if (child == nullptr) RefuseMalformed(column.path);
    const char* name = child->name != nullptr ? child->name : "";
    column.children.push_back(Describe(
        *child, type->is_list() ? column.path : Concat(column.path, depth == 0 ? "" : ".", name),
        depth + 1));
  }
  if (!IsWellFormed(column, schema.dictionary != nullptr)) RefuseMalformed(column.path);
  return column;
}

double RealOfHalf(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace

InColumn InColumn::Of(ArrowArrayStream& stream) {
  if (stream.release == nullptr) Fail("the Arrow stream has been released");
  ArrowOwned<ArrowSchema> schema;
  CheckStream(stream, stream.get_schema(&stream, &schema));
  if (schema.format == nullptr) RefuseMalformed("");
  if (std::string_view(schema.format) != "+s") Fail("the Arrow stream is one column, not a table");
  return Describe(schema, "", 0);
}

double InColumn::Real(ArrayValue cell) const {
  if (type.width == sizeof(double)) return cell.Number<double>();
  return type.width == sizeof(float) ? cell.Number<float>() : RealOfHalf(cell.Number<uint16_t>());
}

std::pair<int64_t, int64_t> InColumn::Extent(ArrayValue cell) const {
  if (type.extent == ArrowType::Extent::kFixed)
    return {cell.index * type.width, (cell.index + 1) * type.width};
  const auto entry = [&](int buffer, int ahead) {
    return type.width == 4 ? cell.Number<int32_t>(buffer, ahead)
                           : cell.Number<int64_t>(buffer, ahead);
  };
  const int64_t first = entry(1, 0);
  return {first, type.extent == ArrowType::Extent::kViews ? first + entry(2, 0) : entry(1, 1)};
}

std::string_view InColumn::Text(ArrayValue cell) const {
  if (type.extent != ArrowType::Extent::kViews) {
    const auto [first, end] = Extent(cell);
    return {cell.buffer(type.extent == ArrowType::Extent::kFixed ? 1 : 2) + first,
            static_cast<size_t>(end - first)};
  }
  // A size, then up to twelve bytes, or else four of them, a buffer's index and an offset.
  const char* view = cell.buffer(1) + 16 * cell.index;
  const auto size = Load<uint32_t>(view);
  if (size <= 12) return {view + 4, size};
  return {cell.buffer(2 + Load<int32_t>(view + 8)) + Load<int32_t>(view + 12), size};
}

void ForEachBatch(ArrowArrayStream& stream, const InColumn& rows,
                  absl::FunctionRef<void(const ArrowArray&)> visit) {
  while (true) {
    ArrowOwned<ArrowArray> batch;
    CheckStream(stream, stream.get_next(&stream, &batch));
    if (batch.release == nullptr) return;
    CheckBatch(rows, batch);
    visit(batch);
  }
}

}  // namespace pinstripe::arrow_io
