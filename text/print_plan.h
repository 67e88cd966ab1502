// What printing needs of a schema, without calls into its descriptors.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "wire/normaliser.h"
#include "wire/wire.h"

namespace pinstripe {

struct MessagePlan;

struct FieldPlan {
  // Or else libprotobuf would keep `value` as an unknown field.
  bool Knows(const WireField& value) const {
    if (WireTypeOf(value.tag) != wire_type)
      return packable && WireTypeOf(value.tag) == WireType::kDelimited;
    if (is_map) return !HasUnnamedValue(*field->message_type(), value.payload);
    return !closed_enum ||
           field->enum_type()->FindValueByNumber(static_cast<int>(value.number)) != nullptr;
  }

  // An empty packed list, or a default that was written out. Only bytes that were not shredded have
  // these.
  bool IsNothing(const WireField& value) const {
    if (WireTypeOf(value.tag) == WireType::kDelimited)
      return value.payload.empty() && (implicit_presence || packable);
    return implicit_presence && NumberFromWire(type, value.number) == 0;
  }

  const google::protobuf::FieldDescriptor* field;
  google::protobuf::FieldDescriptor::Type type;
  WireType wire_type;
  bool repeated;
  bool is_map;
  bool packable;
  bool closed_enum;
  bool implicit_presence;
  // What is printed before its value.
  Buffer<char> key;
  MessagePlan* message = nullptr;
};

using KeyOfField = std::string (*)(const google::protobuf::FieldDescriptor&);

struct MessagePlan {
  MessagePlan(const google::protobuf::Descriptor& message, KeyOfField key_of);

  FieldPlan* Find(uint32_t number) {
    if (number < by_number.size()) [[likely]]
      return by_number[number];
    const auto number_of = [](const FieldPlan& plan) {
      return static_cast<uint32_t>(plan.field->number());
    };
    const auto found = std::ranges::lower_bound(fields, number, {}, number_of);
    return found != fields.end() && number_of(*found) == number ? &*found : nullptr;
  }

  const google::protobuf::Descriptor& type;
  google::protobuf::Descriptor::WellKnownType well_known;
  bool is_inferred;
  std::vector<FieldPlan> fields;
  std::vector<FieldPlan*> by_number;
};

// Makes each plan when it is first asked for. Use it from one thread.
class PrintPlans {
 public:
  explicit PrintPlans(KeyOfField key_of) : key_of_(key_of) {}

  MessagePlan& For(const google::protobuf::Descriptor& type);
  MessagePlan& MessageOf(FieldPlan& field) {
    if (field.message == nullptr) [[unlikely]]
      field.message = &For(*field.field->message_type());
    return *field.message;
  }

 private:
  KeyOfField key_of_;
  absl::flat_hash_map<const google::protobuf::Descriptor*, std::unique_ptr<MessagePlan>> plans_;
};

}  // namespace pinstripe
