#include "library/record_printer.h"

#include "base/status.h"
#include "wire/record_frames.h"

namespace pinstripe {

RecordPrinter::RecordPrinter(const google::protobuf::Descriptor& type, Framing framing)
    : type_(type), framing_(framing) {
  general_printer_.SetSingleLineMode(framing == Framing::kText);
}

absl::Status RecordPrinter::Print(PaddedView record, Buffer<char>& out) {
  if (!IsTextual(framing_)) {
    AppendFramed(framing_, record, out);
    return absl::OkStatus();
  }
  if (framing_ != Framing::kJson) return PrintText(record, out);
  absl::Status status = json_printer_.Print(type_, record, out);
  out.push_back('\n');
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(status.message(), "; use --to text or --to delimited")};
}

absl::Status RecordPrinter::PrintText(PaddedView record, Buffer<char>& out) {
  if (!text_printer_.has_value()) text_printer_.emplace(type_, framing_ == Framing::kText);
  const size_t start = out.size();
  if (!text_printer_->Print(record, out)) {
    out.resize(start);
    PIN_RETURN_IF_ERROR(PrintAnyText(record, out));
  }
  if (out.size() == start) Append(out, absl::StrCat(Absl(kEmptyRecordLine), " "));
  out.back() = '\n';
  return absl::OkStatus();
}

absl::Status RecordPrinter::PrintAnyText(PaddedView record, Buffer<char>& out) {
  if (message_ == nullptr) {
    quiet_.emplace();
    message_.reset(factory_.GetPrototype(&type_)->New());
  }
  if (!message_->ParsePartialFromArray(record.data(), static_cast<int>(record.size())) ||
      !general_printer_.PrintToString(*message_, &text_)) {
    return absl::DataLossError("libprotobuf cannot print it");
  }
  Append(out, text_);
  return absl::OkStatus();
}

}  // namespace pinstripe
