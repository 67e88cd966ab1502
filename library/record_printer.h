#pragma once

#include <absl/status/status.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>

#include <memory>
#include <optional>
#include <string>

#include "pinstripe/framing.h"
#include "schema/quiet_protobuf.h"
#include "text/json/json_printer.h"
#include "text/text_format/text_printer.h"

namespace pinstripe {

// Puts records into any framing. Use it from one thread.
class RecordPrinter {
 public:
  RecordPrinter(const google::protobuf::Descriptor& type, Framing framing);

  absl::Status Print(PaddedView record, Buffer<char>& out);

  bool left_out_unknown_fields() const { return json_printer_.left_out_unknown_fields(); }

 private:
  absl::Status PrintText(PaddedView record, Buffer<char>& out);
  absl::Status PrintAnyText(PaddedView record, Buffer<char>& out);

  const google::protobuf::Descriptor& type_;
  Framing framing_;
  JsonPrinter json_printer_;
  std::optional<TextPrinter> text_printer_;
  // For the records that our own printer declines.
  google::protobuf::DynamicMessageFactory factory_;
  std::unique_ptr<google::protobuf::Message> message_;
  google::protobuf::TextFormat::Printer general_printer_;
  std::optional<QuietProtobuf> quiet_;
  std::string text_;
};

}  // namespace pinstripe
