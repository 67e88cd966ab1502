#include "table/inferred_converter.h"

#include "base/status.h"
#include "text/json/syntax.h"

namespace pinstripe {
namespace {

class OneRecord final : public RecordSink {
 public:
  using RecordSink::RecordSink;

  void Accept(std::string_view /*source*/) override {}
  bool Refuse(std::string_view /*source*/, const char* /*at*/, const absl::Status& fault) override {
    status = fault;
    return false;
  }

  absl::Status status;
};

}  // namespace

InferredConverter::InferredConverter(Schema from, const Schema& to)
    : from_(std::move(from)), syntax_(NewJsonSyntax(to)), parser_(syntax_->NewConverter()) {}

absl::Status InferredConverter::Convert(PaddedView& record) {
  json_.clear();
  wire_.Reset(0);
  PIN_RETURN_IF_ERROR(printer_.Print(from_.root(), record, json_));
  OneRecord sink(wire_);
  parser_->Convert({.text = json_.view(), .is_last = true}, sink);
  record = wire_.view();
  return sink.status;
}

}  // namespace pinstripe
