#include "table/envelope.h"

#include "assembler/state_machine.h"
#include "assembler/stripe_reader.h"
#include "base/status.h"
#include "format/column_reader.h"
#include "table/memory_row_group.h"
#include "wire/message_set.h"

namespace pinstripe {
namespace {

// A page of a singular string of a message, or of the payloads themselves.
class Texts {
 public:
  absl::Status Read(const RowGroupReader& row_group, size_t page, const Column& column,
                    std::optional<uint32_t> parent_count) {
    PIN_ASSIGN_OR_RETURN(reader_, ColumnReader::Open(row_group, column));
    if (parent_count)
      PIN_RETURN_IF_ERROR(reader_->ReadShape(page, *parent_count, ShapeForm::kOffsets, offsets_));
    PIN_ASSIGN_OR_RETURN(values_, reader_->ReadValues(page, buffers_));
    return absl::OkStatus();
  }

  PaddedView operator[](uint32_t i) const {
    if (offsets_.empty()) return values_.string(i);
    return offsets_[i] < offsets_[i + 1] ? values_.string(offsets_[i]) : PaddedView();
  }

 private:
  std::optional<ColumnReader> reader_;
  ValueBuffers buffers_;
  Buffer<uint32_t> offsets_;
  Values values_;
};

// For each payload of a page, the bytes of the message in it, if it has one of the right type.
class Payloads {
 public:
  absl::Status Read(const RowGroupReader& row_group, size_t page, const Column& envelope,
                    uint32_t count) {
    envelope_ = &envelope;
    const Column& payload = *envelope.parent();
    if (envelope.field() != nullptr) return ReadSets(row_group, page, payload);
    if (payload.message_type() == nullptr)
      return messages_.Read(row_group, page, payload, std::nullopt);
    PIN_RETURN_IF_ERROR(urls_.Read(row_group, page, *payload.Child(1), count));
    return messages_.Read(row_group, page, *payload.Child(2), count);
  }

  // Call it for each payload in turn. The result is valid until the next call.
  std::optional<PaddedView> Take(uint32_t i) {
    if (envelope_->field() != nullptr) return TakeExtension();
    const bool is_other_type =
        envelope_->parent()->message_type() != nullptr &&
        urls_[i].substr(urls_[i].rfind('/') + 1) != Std(envelope_->message_type()->full_name());
    return is_other_type ? std::nullopt : std::optional(messages_[i]);
  }

 private:
  absl::Status ReadSets(const RowGroupReader& row_group, size_t page, const Column& set) {
    Projection whole;
    whole.Add(set);
    StripeReader stripes;
    PIN_RETURN_IF_ERROR(stripes.Open(row_group, whole, set));
    PIN_ASSIGN_OR_RETURN(const Stripe stripe, stripes.Read(page));
    Assemble(stripe, sets_);
    unread_sets_ = sets_.view();
    return absl::OkStatus();
  }

  // Several items of one extension are merged, as their bytes are by being put end to end.
  std::optional<PaddedView> TakeExtension() {
    const uint32_t tag = MakeTag(envelope_->field()->number(), WireType::kDelimited);
    extension_.Reset(0);
    bool found = false;
    PaddedView set = TakeRecord(unread_sets_);
    for (WireField field; !set.empty() && TakeField(set, kMaxNesting, field) == nullptr;) {
      field = Unwrapped(field);
      if (field.tag == tag) extension_.Append(field.payload);
      found |= field.tag == tag;
    }
    return found ? std::optional(extension_.view()) : std::nullopt;
  }

  const Column* envelope_ = nullptr;
  Texts urls_;
  Texts messages_;
  Buffer<char> sets_;
  PaddedView unread_sets_;
  Buffer<char> extension_;
};

}  // namespace

absl::StatusOr<OpenRowGroup> OpenEnvelope(const RowGroupReader& row_group, size_t page,
                                          const Column& envelope, const Projection& needed,
                                          ParseTables& tables) {
  const Column& payload = *envelope.parent();
  const bool names_its_type = payload.message_type() != nullptr;
  PIN_ASSIGN_OR_RETURN(const ColumnReader reader, ColumnReader::Open(row_group, payload));
  const uint32_t count = reader.count(page);
  Payloads payloads;
  if (count > 0) PIN_RETURN_IF_ERROR(payloads.Read(row_group, page, envelope, count));

  MemoryRowGroup opened(envelope, tables, needed);
  for (size_t earlier = 0; earlier < page; ++earlier) opened.EndPage();
  Buffer<uint32_t> holders;
  holders.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    const std::optional<PaddedView> message = payloads.Take(i);
    if (!message) continue;
    const absl::Status status = opened.Add(*message);
    if (status.ok()) {
      holders.push_back(i);
    } else if (names_its_type || !absl::IsInvalidArgument(status)) {
      return At(absl::StrCat(row_group.file().name(), ": ", envelope.path()), status);
    }
  }
  opened.EndPage(holders.data(), count);
  return opened.Finish(row_group.file().schema(), row_group.file().name());
}

}  // namespace pinstripe
