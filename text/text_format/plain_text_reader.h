#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <google/protobuf/descriptor.h>

#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace pinstripe {

// Turns text format straight into wire bytes, where it is spelled as printers spell it: names,
// braces, decimal numbers and single strings. The rest of the grammar, and the wording of every
// fault, is left to libprotobuf. Use it from one thread; `type` must outlive it.
class PlainTextReader {
 public:
  explicit PlainTextReader(const google::protobuf::Descriptor& type) : root_(TypeFor(type)) {}

  // Appends the record and returns true, or else leaves `wire` as it was.
  bool Read(std::string_view text, Buffer<char>& wire);

 private:
  struct Type;
  struct Field {
    const google::protobuf::FieldDescriptor* descriptor;
    google::protobuf::FieldDescriptor::Type type;
    uint32_t tag;
    // What a message may have only once: the field or its oneof. Null if it is repeated.
    const void* once;
    Type* message = nullptr;
  };
  struct Type {
    absl::flat_hash_map<std::string_view, Field> fields;
  };

  Type& TypeFor(const google::protobuf::Descriptor& descriptor);
  // Stops at the end or at a closing brace.
  bool TakeFields(Type& type, int depth, Buffer<char>& wire);
  bool TakeValue(Field& field, int depth, Buffer<char>& wire);

  absl::node_hash_map<const google::protobuf::Descriptor*, Type> types_;
  Type& root_;
  std::string_view text_;
  // Of the messages that are open.
  std::vector<const void*> given_;
};

}  // namespace pinstripe
