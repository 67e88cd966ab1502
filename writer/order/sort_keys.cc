#include "writer/order/sort_keys.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/bytes.h"
#include "base/status.h"
#include "format/encodings/strings.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;

bool IsTime(const Column& column) {
  const Descriptor* type = column.message_type();
  // A schema may give those names to messages of its own.
  const auto has_integer = [&](uint32_t number) {
    const Column* part = column.Child(number);
    return part != nullptr && part->kind() == ValueKind::kSigned && !part->repeated();
  };
  return column.kind() == ValueKind::kNone &&
         (type->well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP ||
          type->well_known_type() == Descriptor::WELLKNOWNTYPE_DURATION) &&
         has_integer(1) && has_integer(2);
}

absl::StatusOr<const Column*> KeyNamed(const Column& root, const std::string& path) {
  PIN_ASSIGN_OR_RETURN(const Column* column, root.Find(path));
  PIN_RETURN_IF_ERROR(CheckIsKey(*column));
  return column;
}

void AppendInteger(__int128 value, Buffer<char>& out) {
  const unsigned __int128 magnitude = value < 0 ? ~value : value;
  const unsigned bits = magnitude >> 64 != 0 ? 64 + BitWidth(magnitude >> 64) : BitWidth(magnitude);
  const unsigned size = (bits + 7) / 8;
  char* to = out.Extend(1 + size);
  *to = static_cast<char>(value < 0 ? 0x7f - size : 0x80 + size);
  for (unsigned i = size; i > 0; --i, value >>= 8) to[i] = static_cast<char>(value);
}

void AppendDouble(double value, Buffer<char>& out) {
  const int64_t magnitude = std::isnan(value) ? INT64_MAX : std::bit_cast<int64_t>(std::abs(value));
  AppendInteger(value < 0 ? -magnitude : magnitude, out);
}

void AppendString(std::string_view value, Buffer<char>& out) {
  out.push_back(1);
  for (size_t zero = 0; (zero = value.find('\0')) != std::string_view::npos;) {
    out.Append(value.substr(0, zero + 1));
    out.push_back('\xff');
    value.remove_prefix(zero + 1);
  }
  out.Append(value);
  AppendFixed<uint16_t>(out, 0);
}

}  // namespace

absl::Status CheckIsKey(const Column& column) {
  for (const Column* step = &column; step != nullptr; step = step->parent()) {
    if (step->repeated()) {
      return absl::InvalidArgumentError(
          step->path() + " is repeated, so a record has no one value to be placed by");
    }
  }
  if (column.message_type() != nullptr && !IsTime(column))
    return absl::InvalidArgumentError("it is a message; name one of its fields");
  return absl::OkStatus();
}

absl::StatusOr<RecordOrder> OrderFor(const Column& root, const WriteOptions& options) {
  if (!options.sort_by.empty() && !options.cluster_by.empty())
    return absl::InvalidArgumentError("records can be sorted or clustered, but not both");
  const bool clusters = !options.cluster_by.empty();
  RecordOrder order;
  for (const std::string& path : clusters ? options.cluster_by : options.sort_by) {
    const absl::StatusOr<const Column*> column = KeyNamed(root, path);
    if (!column.ok())
      return At((clusters ? "cannot cluster by " : "cannot sort by ") + path, column.status());
    if (std::ranges::count(order.columns, *column) == 0) order.columns.push_back(*column);
  }
  // A curve through one dimension is a sort, which promises more.
  order.clustered = clusters && order.columns.size() > 1;
  if (order.clustered && order.columns.size() > kMaxClusterColumns) {
    return absl::InvalidArgumentError(
        absl::StrCat("records can be clustered by at most ", kMaxClusterColumns, " columns"));
  }
  return order;
}

KeyColumn::KeyColumn(const Column& column) : column_(&column) {
  for (const Column* step = &column; step->parent() != nullptr; step = step->parent())
    path_.insert(path_.begin(), step->number());
}

KeyColumn::Places KeyColumn::Places::Child(uint32_t field_number) const {
  Places places = {nullptr, std::vector<uint32_t>(of_record.size(), kNone)};
  if (column == nullptr) return places;
  for (const std::unique_ptr<PageColumn>& child : column->children) {
    if (child->column->number() == field_number) places.column = child.get();
  }
  if (places.column == nullptr) return places;
  PageColumn& child = *places.column;
  child.Unstage();
  for (uint32_t record = 0, next = 0; record < of_record.size() && next < child.size; ++record) {
    if (child.parents[next] == of_record[record]) places.of_record[record] = next++;
  }
  return places;
}

void KeyColumn::Open(PageColumn& root) {
  value_ = {&root, std::vector<uint32_t>(root.size)};
  std::iota(value_.of_record.begin(), value_.of_record.end(), 0);
  for (const uint32_t field_number : path_) {
    holder_ = std::move(value_);
    value_ = holder_.Child(field_number);
  }
  if (!column_->absent_is_default()) holder_ = value_;
  if (IsTime(*column_)) {
    value_ = holder_.Child(1);
    nanos_ = holder_.Child(2);
  }
}

void KeyColumn::AppendKey(uint32_t record, PaddedPointer<const char> text,
                          Buffer<char>& out) const {
  if (holder_.of_record[record] == Places::kNone) return out.push_back(kNullKey);
  const ValueKind kind = column_->kind();
  AppendKeyOf(kind, value_.ValueOrZero(record), text,
              kind == ValueKind::kNone ? nanos_.ValueOrZero(record) : 0, out);
}

void AppendKeyOf(ValueKind kind, uint64_t value, PaddedPointer<const char> text, uint64_t nanos,
                 Buffer<char>& out) {
  switch (kind) {
    case ValueKind::kSigned:
      return AppendInteger(static_cast<int64_t>(value), out);
    case ValueKind::kUnsigned:
      return AppendInteger(value, out);
    case ValueKind::kFloat:
      return AppendDouble(std::bit_cast<float>(static_cast<uint32_t>(value)), out);
    case ValueKind::kDouble:
      return AppendDouble(std::bit_cast<double>(value), out);
    case ValueKind::kBytes:
      return AppendString(SliceOf(text, value), out);
    case ValueKind::kNone:
      return AppendInteger(
          __int128{1'000'000'000} * static_cast<int64_t>(value) + static_cast<int64_t>(nanos), out);
  }
}

}  // namespace pinstripe
