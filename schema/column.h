// The column tree: one node for each path of fields that leads down from the record.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <google/protobuf/descriptor.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace pinstripe {

// How a column's values are held. Every number is a uint64_t.
enum class ValueKind : uint8_t {
  kNone,      // A message or group: it has child columns instead.
  kSigned,    // Sign-extended, with zigzag undone. Enums too.
  kUnsigned,  // Zero-extended. Bools too, as 0 or 1.
  kFloat,     // The 32 bits of a float, zero-extended.
  kDouble,    // The bits of a double.
  kBytes,     // Strings, bytes, unknown fields and messages that are kept as bytes.
};

// The child of a message that holds its unknown fields: one value each, tag included.
inline constexpr uint32_t kUnknownFieldsNumber = 0;
inline constexpr std::string_view kUnknownFieldsName = "(unknown)";

// A message type is split into columns this many times on one path, and kept as bytes below that.
inline constexpr int kMaxRecursion = 6;

// Nodes are made on first use, so a recursive type costs only what is reached. They belong to the
// Schema and never move, so their addresses identify them. Any number of threads may share them.
class Column {
 public:
  explicit Column(const google::protobuf::Descriptor& root);

  // Null for the root.
  const Column* parent() const { return parent_; }
  // Null for the root, for unknown fields and for an envelope that is no extension.
  const google::protobuf::FieldDescriptor* field() const { return field_; }
  // Null unless this is the root, a message or a group.
  const google::protobuf::Descriptor* message_type() const { return message_type_; }

  uint32_t number() const { return number_; }
  ValueKind kind() const { return kind_; }
  bool repeated() const { return repeated_; }
  bool is_unknown_fields() const { return parent_ != nullptr && number_ == kUnknownFieldsNumber; }
  // What Opened gives.
  bool is_envelope() const { return envelope_ == this; }
  // The innermost of those that it is or lies in, or null.
  const Column* envelope() const { return envelope_; }
  // A message past kMaxRecursion: its values are wire bytes, and it has no children.
  bool kept_as_bytes() const { return message_type_ != nullptr && kind_ == ValueKind::kBytes; }
  // Whether absence from a present parent means zero or "", rather than NULL: true of scalars with
  // implicit presence, and of a map's scalar keys and values.
  bool absent_is_default() const { return absent_is_default_; }
  // Whether a zero or "" is left out of a record, as it is with implicit presence. A map's keys and
  // values come back as they came, since producers differ on writing their zeros.
  bool omits_zeros() const { return omits_zeros_; }

  // The fields on its path.
  int depth() const { return depth_; }
  // The highest levels that an entry can have, as in the paper.
  int repetition_level() const { return repetition_level_; }
  int definition_level() const { return definition_level_; }

  // "name", "(full.extension.name)" or "(unknown)".
  std::string name() const;
  // The names from the root down, joined by dots; empty for the root.
  std::string path() const;

  // The field or extension with this number, or null if there is none.
  const Column* Child(uint32_t number) const;
  // Takes a field's name or JSON name, or an extension's short or full name, with or without
  // parentheses. If nothing matches exactly, a unique match in another letter case does. Otherwise
  // the result is InvalidArgument and suggests the nearest name.
  absl::StatusOr<const Column*> ChildNamed(std::string_view name) const;
  // Follows a dotted path of such names.
  absl::StatusOr<const Column*> Find(std::string_view path) const;

  // The message of `type` that this Any, or these bytes, may hold: a child that no file stores and
  // that Child does not find. `type` has to outlive its use.
  // Of a message set, whose items are stored as unknown fields, it is the message of `extension`.
  const Column& Opened(const google::protobuf::Descriptor& type,
                       const google::protobuf::FieldDescriptor* extension = nullptr) const;

  // Of the root: lets ChildNamed find `field` by a name that it once had, anywhere in the tree.
  void AddFormerName(const google::protobuf::FieldDescriptor& field, std::string_view name) const;

 private:
  Column(const Column& parent, const google::protobuf::FieldDescriptor* field);
  const Column* FormerlyNamed(std::string_view name) const;

  const Column* parent_ = nullptr;
  const google::protobuf::FieldDescriptor* field_ = nullptr;
  const google::protobuf::Descriptor* message_type_ = nullptr;
  const Column* envelope_ = nullptr;
  uint32_t number_ = 0;
  ValueKind kind_ = ValueKind::kNone;
  bool repeated_ = false;
  bool absent_is_default_ = false;
  bool omits_zeros_ = false;
  int depth_ = 0;
  int repetition_level_ = 0;
  int definition_level_ = 0;
  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<uint32_t, std::unique_ptr<Column>> children_;
  mutable std::vector<std::unique_ptr<Column>> envelopes_;
  mutable std::vector<std::pair<std::string, const google::protobuf::FieldDescriptor*>>
      former_names_;
};

// Orders the children of a message: by number, with unknown fields last.
inline uint32_t PlaceInMessage(const Column* child) { return child->number() - 1; }

// The fields and known extensions of `type`, by number.
std::vector<const google::protobuf::FieldDescriptor*> FieldsOf(
    const google::protobuf::Descriptor& type);

// The field or known extension with this number, or null.
const google::protobuf::FieldDescriptor* FieldNumbered(const google::protobuf::Descriptor& type,
                                                       uint32_t number);

}  // namespace pinstripe
