#include "library/page_assembler.h"

#include <numeric>

#include "assembler/state_machine.h"
#include "base/status.h"

namespace pinstripe {

absl::StatusOr<std::unique_ptr<PageAssembler>> PageAssembler::Create(
    std::shared_ptr<const Table> table, const ReadOptions& options) {
  std::unique_ptr<PageAssembler> assembler(new PageAssembler(table));
  assembler->check_interrupt_ = options.resources.check_interrupt;
  PIN_ASSIGN_OR_RETURN(assembler->projection_,
                       Projection::FromPaths(table->schema().columns(), options.columns));
  if (!options.where.empty()) {
    PIN_ASSIGN_OR_RETURN(assembler->filter_, RecordFilter::Create(std::move(table), options.where));
  }
  return assembler;
}

absl::Status PageAssembler::Open(size_t part) {
  open_part_.reset();
  announcement_.reset();
  PIN_ASSIGN_OR_RETURN(row_group_, table_->OpenPart(part, projection_));
  PIN_ASSIGN_OR_RETURN(announcement_, projection_.WillRead(row_group_->reader, ChunkPart::kAll));
  PIN_RETURN_IF_ERROR(stripes_.Open(row_group_->reader, projection_, table_->schema().columns()));
  open_part_ = part;
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> PageAssembler::Append(size_t part, size_t page, uint64_t limit,
                                               Buffer<char>& out) {
  if (check_interrupt_) PIN_RETURN_IF_ERROR(check_interrupt_());
  const uint32_t record_count = table_->parts()[part].pages[page].record_count;
  if (filter_ != nullptr) PIN_RETURN_IF_ERROR(filter_->Select(part, page, positions_));
  const uint64_t count =
      std::min<uint64_t>(limit, filter_ != nullptr ? positions_.size() : record_count);
  if (count == 0) return 0;

  if (open_part_ != part) PIN_RETURN_IF_ERROR(Open(part));
  PIN_ASSIGN_OR_RETURN(const Stripe records, stripes_.Read(page));
  whole_page_ = count == record_count;
  if (whole_page_) {
    Assemble(records, out);
    return count;
  }
  positions_.resize(count);
  if (filter_ == nullptr) std::iota(positions_.begin(), positions_.end(), 0);
  Assemble(records, positions_, out);
  return count;
}

}  // namespace pinstripe
