#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <span>
#include <string>

#include "pinstripe/schema.h"
#include "table/field_types.h"

namespace pinstripe {

struct NamedSchema {
  Schema schema;
  // Of a file that has it, for errors.
  std::string name;
};

// Whether the files of one version have a number in `field` that lies outside `range`.
using StoresValuesOutside = std::function<absl::StatusOr<bool>(
    const google::protobuf::FieldDescriptor& field, IntegerRange range)>;

// A schema that the records of all `versions` can be read as. The first has the last word on
// names, and on signs unless `stores_values_outside` objects. A conflict is InvalidArgument, and
// names the field and both files.
absl::StatusOr<Schema> Unite(std::span<const NamedSchema> versions,
                             const StoresValuesOutside& stores_values_outside = nullptr);

// Fails if `united` has given the name of one of the fields of `version` to another field.
absl::Status CheckKeepsNames(const NamedSchema& version, const Schema& united);
// The error for that: `field` is in `file`, and its name now belongs to `later_number`.
absl::Status NameHasMoved(const google::protobuf::FieldDescriptor& field, const std::string& file,
                          int later_number);

// Fails, naming the field, unless wire bytes of `stored` mean the same when parsed as `wanted`.
// `wanted_name` says where that comes from, such as "the program".
absl::Status CheckReadableAs(const NamedSchema& stored, const google::protobuf::Descriptor& wanted,
                             const std::string& wanted_name);

// The same, and fails too if a type narrows or a list becomes one value. A RecordAdapter has to
// check the rest, which depends on the values.
absl::Status CheckStorableAs(const NamedSchema& stored, const google::protobuf::Descriptor& wanted,
                             const std::string& wanted_name);

}  // namespace pinstripe
