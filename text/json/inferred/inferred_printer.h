#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <google/protobuf/descriptor.h>

#include <string_view>

#include "base/buffer.h"
#include "wire/wire.h"

namespace pinstripe {

// Turns wire bytes of an inferred schema back into the JSON that they stand for, by the conventions
// of schema/inferred.h. Use it from one thread; the descriptors that it is given must outlive it.
class InferredPrinter {
 public:
  // `wire` must be as Assemble writes it. Returns null, or what JSON cannot hold.
  const char* Print(const google::protobuf::Descriptor& type, PaddedView wire, Buffer<char>& out);

  bool left_out_unknown_fields() const { return left_out_unknown_fields_; }

 private:
  struct MessagePlan;
  struct FieldPlan {
    const google::protobuf::FieldDescriptor* field = nullptr;
    google::protobuf::FieldDescriptor::Type type{};
    WireType wire_type{};
    bool is_map = false;
    bool is_list = false;
    bool is_bare = false;  // A string that is JSON text already: a spelling or a big integer.
    Buffer<char> key;      // From the comma before it to the colon. Empty in a variant.
    uint32_t spelling_number = 0;
    MessagePlan* message = nullptr;
  };
  struct MessagePlan {
    bool is_variant = false;
    bool is_time = false;
    absl::flat_hash_map<uint32_t, FieldPlan> fields;
  };

  MessagePlan& PlanFor(const google::protobuf::Descriptor& type);
  MessagePlan& MessageOf(FieldPlan& field);
  void Message(MessagePlan& plan, PaddedView wire);
  void Repeated(FieldPlan& field, WireField value, PaddedView& rest);
  void Entry(MessagePlan& entry, PaddedView wire);
  void Value(FieldPlan& field, const WireField& value, std::string_view spelling);
  void Bare(std::string_view text);
  void String(std::string_view text);
  void Double(double value, std::string_view spelling);
  void Time(PaddedView wire, std::string_view spelling);

  absl::node_hash_map<const google::protobuf::Descriptor*, MessagePlan> plans_;
  Buffer<char> out_;
  const char* cause_ = nullptr;
  bool left_out_unknown_fields_ = false;
};

}  // namespace pinstripe
