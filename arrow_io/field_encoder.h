#pragma once

#include <absl/container/flat_hash_map.h>
#include <google/protobuf/descriptor.h>

#include <optional>
#include <vector>

#include "arrow_io/in_column.h"
#include "base/buffer.h"
#include "wire/wire.h"

namespace pinstripe::arrow_io {

// Writes the values of one column as one field, in wire bytes. A value that the field would alter
// fails. Any number of threads may share it.
class FieldEncoder {
 public:
  // For the rows themselves. Borrows both. Fails if a column has no field, or cannot go into it.
  FieldEncoder(const InColumn& rows, const google::protobuf::Descriptor& type);

  // Appends the fields of a row, or of any struct.
  void AppendFields(ArrayValue cell, Buffer<char>& out) const;

 private:
  using Field = google::protobuf::FieldDescriptor;

  // What the column's values become.
  enum class Form : uint8_t {
    kList,  // The occurrences of a repeated field.
    kMessage,
    kWrapper,  // See kWrapperNote.
    kEmptyMessage,
    kTime,
    kText,
    kDecimalText,
    kEnumByName,
    kInteger,
    kReal,
    kNothing,
  };

  FieldEncoder(const InColumn& column, const Field& field, bool is_item);
  Form ChooseForm(bool is_item) const;
  void BindMembers(const google::protobuf::Descriptor& type);

  void Append(ArrayValue cell, Buffer<char>& out) const;
  void AppendUnknownFields(ArrayValue message, Buffer<char>& out) const;
  void AppendList(ArrayValue cell, Buffer<char>& out) const;
  void AppendValue(ArrayValue cell, Buffer<char>& out) const;
  void AppendPayload(ArrayValue cell, Buffer<char>& out) const;
  uint64_t IntegerOnWire(ArrayValue cell) const;
  uint64_t RealOnWire(ArrayValue cell) const;
  [[noreturn]] void Refuse(std::string_view value) const;

  const InColumn* column_;
  const Field* field_ = nullptr;
  Form form_ = Form::kMessage;
  WireType wire_type_ = WireType::kDelimited;
  uint32_t tag_ = 0;
  // Of a list: its field of NULLs, if it has one.
  const Field* nulls_ = nullptr;
  bool is_packed_ = false;
  bool zigzags_ = false;
  bool is_closed_enum_ = false;
  query::Int128 least_ = 0;
  query::Int128 greatest_ = 0;
  // Of a struct's member: which of the struct's children it is, and the oneof that it is in.
  size_t child_index_ = 0;
  const google::protobuf::OneofDescriptor* oneof_ = nullptr;
  // Of a message: which child of its column has its unknown fields, if any.
  std::optional<size_t> unknown_fields_index_;
  // A struct's members by field number, or else the one encoder of a list's items.
  std::vector<FieldEncoder> inner_;
};

}  // namespace pinstripe::arrow_io
