#pragma once

#include <absl/status/status.h>
#include <google/protobuf/descriptor.h>

#include <memory>
#include <string_view>

#include "base/buffer.h"

namespace pinstripe {

// Turns wire bytes into the protobuf JSON mapping, with the fields' declared names, or, if their
// schema is inferred, into the JSON that they came from.
// Use it from one thread; the descriptors that it is given must outlive it.
class JsonPrinter {
 public:
  JsonPrinter();
  ~JsonPrinter();

  // Appends one JSON value. `wire` must be as Assemble writes it. A value that JSON
  // cannot hold, such as a Timestamp past the year 9999, is an error that names the field.
  absl::Status Print(const google::protobuf::Descriptor& type, PaddedView wire, Buffer<char>& out);

  // Whether unknown fields were met. JSON has no place for them.
  bool left_out_unknown_fields() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace pinstripe
