#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string_view>

#include "pinstripe/schema.h"
#include "text/json/json_printer.h"
#include "text/text_syntax.h"

namespace pinstripe {

// Takes records from one inferred schema to another, by way of the JSON that they stand for.
// Use it from one thread.
class InferredConverter {
 public:
  InferredConverter(Schema from, const Schema& to);

  // Replaces `record` with bytes that are valid until the next call.
  absl::Status Convert(PaddedView& record);

 private:
  Schema from_;
  JsonPrinter printer_;
  std::unique_ptr<TextSyntax> syntax_;
  std::unique_ptr<TextConverter> parser_;
  Buffer<char> json_;
  Buffer<char> wire_;
};

}  // namespace pinstripe
