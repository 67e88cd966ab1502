#include "assembler/stripe_reader.h"

#include "base/status.h"

namespace pinstripe {

namespace {

bool MayHoldOmittedZeros(const Column& column, const Statistics& statistics) {
  if (!column.omits_zeros()) return false;
  if (column.kind() == ValueKind::kUnsigned) return statistics.min == 0;
  return column.kind() == ValueKind::kSigned && static_cast<int64_t>(statistics.min) <= 0 &&
         static_cast<int64_t>(statistics.max) >= 0;
}

// The stripe has one value in every parent. They may lie in `number_buffer` already.
void DropZeros(Stripe& stripe, Buffer<uint32_t>& parent_buffer, Buffer<uint64_t>& number_buffer) {
  uint32_t* const parents = parent_buffer.Reset(stripe.count);
  uint64_t* const numbers = number_buffer.Reset(stripe.count);
  const Values values = stripe.values;
  uint32_t kept = 0;
  for (uint32_t parent = 0, count = stripe.count; parent < count; ++parent) {
    const uint64_t number = values.number(parent);
    parents[kept] = parent;
    numbers[kept] = number;
    kept += number != 0 ? 1 : 0;
  }
  parents[kept] = kNoParent;
  stripe.count = kept;
  stripe.parents = parents;
  stripe.values = {.numbers = number_buffer};
}

}  // namespace

absl::Status StripeReader::Open(const RowGroupReader& row_group, const Projection& projection,
                                const Column& top) {
  sources_.clear();
  PIN_ASSIGN_OR_RETURN(ColumnReader top_reader, ColumnReader::Open(row_group, top));
  sources_.push_back({std::move(top_reader)});
  for (size_t next = 0; next < sources_.size(); ++next) {
    const Column& column = sources_[next].reader.column();
    if (column.kind() != ValueKind::kNone) continue;
    PIN_ASSIGN_OR_RETURN(const std::vector<const Column*> children,
                         projection.Children(row_group, column));
    sources_[next].first_child = sources_.size();
    sources_[next].child_count = children.size();
    for (const Column* child : children) {
      PIN_ASSIGN_OR_RETURN(ColumnReader reader, ColumnReader::Open(row_group, *child));
      sources_.push_back({std::move(reader)});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Stripe> StripeReader::Read(size_t page) {
  // Each buffer grows to the largest column that it has served, and the columns change.
  constexpr size_t kMaxIdleBytes = 48 << 20;
  size_t held_bytes = 0;
  for (const Buffers& buffers : buffers_)
    held_bytes += 4 * buffers.parents.capacity() + buffers.values.capacity_bytes();
  if (held_bytes > kMaxIdleBytes) buffers_.clear();
  buffers_used_ = 0;
  Stripe stripe;
  PIN_RETURN_IF_ERROR(Read(0, page, 0, stripe));
  return stripe;
}

absl::Status StripeReader::Read(size_t source, size_t page, uint32_t parent_count, Stripe& stripe) {
  auto& [reader, first_child, child_count] = sources_[source];
  if (buffers_used_ == buffers_.size()) buffers_.emplace_back();
  Buffers& buffers = buffers_[buffers_used_++];
  stripe.column = &reader.column();
  stripe.count = reader.count(page);
  if (source > 0 && (reader.shape_bytes(page) > 0 || stripe.count != parent_count)) {
    PIN_RETURN_IF_ERROR(reader.ReadShape(page, parent_count, ShapeForm::kParents, buffers.parents));
    stripe.parents = buffers.parents.data();
  }
  if (stripe.column->kind() != ValueKind::kNone) {
    PIN_ASSIGN_OR_RETURN(stripe.values, reader.ReadValues(page, buffers.values));
    if (stripe.parents == nullptr && MayHoldOmittedZeros(*stripe.column, reader.statistics(page)))
      DropZeros(stripe, buffers.parents, buffers.values.numbers);
  }
  for (size_t child = first_child; child < first_child + child_count; ++child) {
    if (sources_[child].reader.count(page) == 0) continue;
    PIN_RETURN_IF_ERROR(Read(child, page, stripe.count, stripe.children.emplace_back()));
  }
  return absl::OkStatus();
}

uint64_t StripeReader::bytes_read() const {
  uint64_t total = 0;
  for (const Source& source : sources_) total += source.reader.bytes_read();
  return total;
}

}  // namespace pinstripe
