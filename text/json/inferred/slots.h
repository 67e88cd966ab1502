// Where an inferred schema puts each kind of JSON value, without calls into its descriptors.
#pragma once

#include <absl/container/node_hash_map.h>
#include <google/protobuf/descriptor.h>

#include <deque>

#include "text/json/scan/key_lookup.h"
#include "text/json/scan/wire_writing.h"

namespace pinstripe::json {

struct ObjectSlots;

// The place of a key's value, an array's elements or a map's values. It has no tag for a kind of
// value that it cannot hold.
struct Slot {
  Tag string;
  Tag integer;
  bool is_unsigned = false;
  bool is_variant = false;   // Then it holds null as nothing at all.
  uint64_t last_object = 0;  // That had this key.
  Tag real;
  Tag boolean;
  Tag time;
  Tag big_integer;
  Tag spelling;
  Tag object;
  Tag array;
  Tag variant;  // If it has this, all values but null go into `arms`.
  bool is_packed = false;
  bool takes_lone_values = false;  // As lists of one.
  ObjectSlots* members = nullptr;  // Or else the object is a map.
  Slot* map_values = nullptr;
  Slot* elements = nullptr;
  Slot* arms = nullptr;
  uint32_t number = 0;  // Of a key's field.
};

struct ObjectSlots {
  const google::protobuf::Descriptor* type = nullptr;
  KeyLookup<Slot> keys;
};

class Slots {
 public:
  explicit Slots(const google::protobuf::Descriptor& root);

  Slot& record() { return record_; }

 private:
  ObjectSlots& ObjectFor(const google::protobuf::Descriptor& type);
  Slot& ArmsFor(const google::protobuf::Descriptor& variant);
  void AddField(const google::protobuf::FieldDescriptor& field, Slot& slot);
  void AddValue(const google::protobuf::FieldDescriptor& field, const Tag& tag, Slot& slot);

  absl::node_hash_map<const google::protobuf::Descriptor*, ObjectSlots> objects_;
  absl::node_hash_map<const google::protobuf::Descriptor*, Slot> variants_;
  std::deque<Slot> others_;
  Slot record_;
};

}  // namespace pinstripe::json
