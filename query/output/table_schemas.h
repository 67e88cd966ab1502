// Schemas for results that keep the records of a table, or some keys of them, as they are stored.
#pragma once

#include <google/protobuf/descriptor.pb.h>

#include <span>
#include <string>
#include <vector>

#include "pinstripe/schema.h"
#include "schema/column.h"

namespace pinstripe::query {

// A field of such a result.
struct WantedField {
  std::string name;
  // The table's field that it is a copy of, if any, and which columns in that are selected.
  const Column* stored = nullptr;
  std::vector<const Column*> selected;
  // Otherwise a scalar type, or TYPE_MESSAGE for a Timestamp.
  google::protobuf::FieldDescriptorProto::Type type = {};
  bool repeated = false;
};

// The fields that WithAddedFields adds to a declared type have this many of the highest numbers.
inline constexpr int kAddedNumbers = 1 << 24;

// `table` with optional fields after those of its root, for values from outside the records, such
// as the keys of folders. Files of the two schemas can be one table.
Schema WithAddedFields(const Schema& table, std::span<const WantedField> added);

// An inferred schema whose keys are `keys`, in that order, each with its spelling if it has one.
// Within a key's value, fields have the numbers that they have in `table`, which is inferred too.
Schema InferredProjection(const Schema& table, std::span<const WantedField> keys);

}  // namespace pinstripe::query
