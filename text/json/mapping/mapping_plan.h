// What reading the protobuf JSON mapping needs of a schema, without calls into its descriptors.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <google/protobuf/descriptor.h>

#include <memory>
#include <vector>

#include "text/json/scan/key_lookup.h"
#include "text/json/scan/wire_writing.h"

namespace pinstripe::json {

struct MessageMapping;

struct FieldMapping {
  // Grouped by how a value is read.
  enum class Kind : uint8_t { kString, kVarint, kMessage, kOtherScalar, kGroup };
  enum class Count : uint8_t { kOne, kList, kPackedList, kMap };

  explicit FieldMapping(const google::protobuf::FieldDescriptor& field);

  Kind kind;
  Count count;
  google::protobuf::FieldDescriptor::Type type;
  bool takes_null;  // Null is a value of its type, and does not mean that it is absent.
  Tag tag;
  // Of an integer or enum.
  int64_t min = 0;
  uint64_t max = 0;
  // The last object that gave it, or any field of its oneof, lies at `given_in`.
  uint64_t last_object = 0;
  uint64_t* given_in = nullptr;
  MessageMapping* message = nullptr;  // Made on first use.
  const google::protobuf::FieldDescriptor* field;
  // If it is one of OpenTelemetry's ids, the length of that in hex.
  size_t hex_digits = 0;
  absl::flat_hash_map<std::string_view, int> enum_numbers;
};

// A type has a plan for each depth that it occurs at, so no plan serves two open objects.
struct MessageMapping {
  MessageMapping(const google::protobuf::Descriptor& type, int depth);

  const google::protobuf::Descriptor& type;
  int depth;
  google::protobuf::Descriptor::WellKnownType well_known;
  KeyLookup<FieldMapping*> keys;
  std::vector<FieldMapping> fields;  // By number.
};

}  // namespace pinstripe::json
